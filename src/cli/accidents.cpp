#include "accidents.h"

#include <atomic>
#include <charconv>
#include <csignal>

#include "output.h"
#include "symdoctor/base/exhausted.h"
#include "symdoctor/base/text.h"

namespace symdoctor::cli {
namespace {

// A handler takes no context, so this is the program's one piece of global state.
struct LastWords {
  Arguments arguments;
  int stream = STDOUT_FILENO;
  int status = 2;
  std::vector<char> spare_memory;  // Enough to write the error with.
  std::atomic_flag is_ending;
};

LastWords& last_words() {
  static LastWords words;
  return words;
}

[[noreturn]] void end_with(const std::function<Error()>& error) {
  LastWords& words = last_words();
  while (words.is_ending.test_and_set()) {
    pause();  // Another thread has had the same accident, and is ending the process.
  }
  words.spare_memory = std::vector<char>();
  try {
    report_error(words.arguments, error(), words.stream);
  } catch (...) {
    tell("symdoctor: out of memory\n");
  }
  _exit(words.status);
}

Error changed_while_read(std::string_view path) {
  return {fmt::format("{} changed while it was being read; try again when the install has finished",
                      path.empty() ? "a file" : fmt::format("`{}`", path))};
}

// A line of the list is `START-END PERMISSIONS OFFSET DEVICE INODE PATH`, in rising order.
std::string file_mapped_at(const void* address) {
  const files::Contents mappings = files::real_file_system()->read_or_empty("/proc/self/maps");
  for (const std::string_view line : fields(mappings.bytes, "\n")) {
    std::uintptr_t end = 0;
    std::from_chars(line.data() + line.find('-') + 1, line.data() + line.size(), end, 16);
    if (reinterpret_cast<std::uintptr_t>(address) < end) {
      return std::string(line.substr(std::min(line.find('/'), line.size())));
    }
  }
  return "";
}

// Files are mapped, so reading one that has shrunk faults. That never happens inside malloc, so this may allocate.
void on_shrunken_file(int /*signal*/, siginfo_t* fault, void* /*context*/) {
  end_with([fault] { return changed_while_read(file_mapped_at(fault->si_addr)); });
}

}  // namespace

void catch_accidents() {
  struct sigaction action{};
  action.sa_sigaction = on_shrunken_file;
  action.sa_flags = SA_SIGINFO;
  sigaction(SIGBUS, &action, nullptr);
  // Destructors allocate too, those of JSON documents among them.
  std::set_terminate([] { end_with(current_error); });
  last_words().spare_memory.reserve(32768);
}

void report_accidents_as(const Command& command, const Arguments& arguments) {
  LastWords& words = last_words();
  words.arguments = arguments;
  words.stream = command.stream;
  words.status = command.error_status;
}

Error current_error() {
  if (!std::current_exception()) {
    return {"out of memory"};  // There was none even for an exception, so the runtime has terminated without one.
  }
  try {
    throw;
  } catch (const Error& error) {
    return error;
  } catch (const std::bad_alloc&) {
    return {"out of memory"};
  } catch (const Exhausted& error) {
    return {error.what()};
  } catch (const std::exception& error) {
    return {fmt::format("internal error: {}; please report it", error.what())};
  }
}

void check_unchanged(const files::FileSystem& files) {
  if (const std::optional<std::string> path = files.first_changed()) {
    throw changed_while_read(*path);
  }
}

}  // namespace symdoctor::cli
