// Healthy programs fail to load things all the time: they try a library that may not be installed, ask for a symbol
// that may not exist, or load a dependency by hand and try again. A file that is there and does not fit is another
// matter.
#include "failures.h"

#include <algorithm>
#include <csignal>
#include <map>

#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/text.h"
#include "symdoctor/paste/paste.h"
#include "symdoctor/python/interpreter.h"

namespace symdoctor::run {
namespace {

using trace::TracedOpen;
using trace::TracedProcess;

// How programs end when they cannot go on without a library: an uncaught exception, the loader's own exit, an abort, or
// a call through a null pointer.
bool may_be_for_a_library(const process::Ending& ending) {
  return ending.kind == process::Ending::Kind::signalled ? ending.number == SIGABRT || ending.number == SIGSEGV
                                                         : ending.number == 1 || ending.number == 127;
}

bool was_interrupted(const process::Ending& ending) {
  return ending.kind == process::Ending::Kind::signalled && !may_be_for_a_library(ending) && ending.number != SIGBUS;
}

// The same for names that differ only in their numbers, as when a program tries one release after another. Many
// packages have a `_C.so`, so only a library's name counts in another folder.
std::string family_of(const std::string& name) {
  std::string rest(base_name(name));
  std::erase_if(rest, [](char c) { return is_digit(c) || c == '.'; });
  return rest.starts_with("lib") ? rest : join_path(dir_name(name), rest);
}

// The opens of one family.
struct Tries {
  std::size_t last_success = 0;
  std::map<std::string_view, std::size_t> last_by_name;
};

// A library with plug-ins of its own opens all that it finds, and does without those that lack a dependency.
bool is_opened_by_a_library(const TracedOpen& open) {
  const std::string_view name = base_name(open.caller);
  return name.starts_with("lib") && !name.starts_with("libpython") && !name.starts_with("libffi");
}

// One failure at most ended the process: the last of a file that is there, else the first name that was tried.
void leave_one_fatal(std::vector<Failure>& failures) {
  const auto is_fatal = [](const Failure& one) { return one.on_failure == OnFailure::fatal; };
  const auto sure = std::find_if(failures.rbegin(), failures.rend(),
                                 [&](const Failure& one) { return is_fatal(one) && !one.may_be_a_probe; });
  const Failure* last = sure != failures.rend() ? &*sure : first_where(failures, is_fatal);
  for (Failure& failure : failures) {
    failure.on_failure = is_fatal(failure) && &failure != last ? OnFailure::swallowed : failure.on_failure;
  }
}

}  // namespace

Miss miss_in(const std::string& message) {
  paste::PasteReader reader;
  reader.feed("dlerror: " + message);
  const paste::Paste paste = reader.finish();
  Miss miss = paste.errors.empty() ? Miss{.reason = message} : paste.errors.front().miss;
  miss.message = message;
  return miss;
}

std::vector<Failure> failures_in(const TracedProcess& process, const process::TracedEnding& ending) {
  const std::vector<TracedOpen>& opens = process.opens;
  std::map<std::string, Tries> families;
  std::size_t after_last_success = 0;
  for (std::size_t index = 0; index < opens.size(); ++index) {
    Tries& tries = families[family_of(opens[index].name)];
    tries.last_by_name[opens[index].name] = index;
    tries.last_success = opens[index].error.empty() ? index : tries.last_success;
    // Python imports parts of its own library to print a traceback.
    if (opens[index].error.empty() && !contains(opens[index].name, "/lib-dynload/")) {
      after_last_success = index + 1;
    }
  }
  // A helper that probed and left has nothing to do with the command's failure.
  const bool may_have_needed_one = may_be_for_a_library(ending.ending) &&
                                   (process.is_the_command || python::is_interpreter_name(base_name(process.program)));
  std::vector<Failure> failures;
  bool has_a_probe = false;
  for (std::size_t index = 0; index < opens.size(); ++index) {
    const TracedOpen& open = opens[index];
    const Tries& tries = families[family_of(open.name)];
    const bool is_settled_later = tries.last_success > index || tries.last_by_name.at(open.name) > index;
    if (open.error.empty() || open.is_inherited || is_settled_later) {
      continue;
    }
    Failure failure{.open = index, .miss = miss_in(open.error)};
    const bool is_absent = failure.miss.kind == MissKind::library;
    const bool is_itself_absent = is_absent && base_name(failure.miss.library) == base_name(open.name);
    const bool is_last = !ending.ending.succeeded() && !was_interrupted(ending.ending) && index >= after_last_success;
    // A program that dies for want of a library names it, in its own words or in the loader's.
    const std::string_view stem = library_stem(base_name(failure.miss.library));
    const bool was_named = ending.printed && (contains(*ending.printed, stem) ||
                                              contains(*ending.printed, library_stem(base_name(open.name))));
    const bool was_passed_over = is_absent && ending.printed && !trim(*ending.printed).empty() && !was_named;
    const bool is_fatal = is_last && !was_passed_over && (!is_itself_absent || may_have_needed_one);
    if (is_itself_absent && (!is_fatal || std::exchange(has_a_probe, true))) {
      continue;
    }
    const bool is_optional = is_absent && (tries.last_by_name.size() > 1 || is_opened_by_a_library(open));
    failure.on_failure = is_fatal ? OnFailure::fatal : is_optional ? OnFailure::optional : OnFailure::swallowed;
    failure.may_be_a_probe = is_itself_absent;
    failure.miss.object = is_absent ? (is_itself_absent ? "" : open.name) : failure.miss.object;
    failures.push_back(std::move(failure));
  }
  leave_one_fatal(failures);
  std::erase_if(failures, [](const Failure& one) { return one.may_be_a_probe && one.on_failure != OnFailure::fatal; });
  return failures;
}

}  // namespace symdoctor::run
