// symdoctor-lief --protocol=1 VERB SIZE
//
// Reads SIZE bytes of an ELF file from stdin, then words that each end in a NUL, and answers on stdout.
//
//   verb     words                                             answer
//   edit     pairs: set-runpath, set-rpath, add-needed or      the new file
//            clear-execstack, then a value
//   stub     an ELF machine's number and a soname, then        the library
//            pairs: a function, then what it returns
//
// A failure is status 1, and the last line on stderr says why. No file is opened.

#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <LIEF/logging.hpp>
#include <cstdio>
#include <exception>

#include "symdoctor/base/text.h"
#include "symdoctor/lief/requests.h"

namespace symdoctor::lief {
namespace {

// A hostile file can make LIEF ask for any amount of memory.
void limit_resources([[maybe_unused]] std::uint64_t file_size) {
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
#ifndef SYMDOCTOR_SANITIZED  // AddressSanitizer reserves terabytes.
  const rlim_t most = (rlim_t{1} << 30) + 32 * file_size;
  const rlimit memory{most, most};
  setrlimit(RLIMIT_AS, &memory);
#endif
}

// Most of the time for a large file would go into page faults, which huge pages avoid.
FileBytes buffer_for(std::uint64_t size) {
  FileBytes buffer;
  buffer.reserve(size);
  const std::size_t into_page =
      reinterpret_cast<std::uintptr_t>(buffer.data()) % static_cast<std::size_t>(getpagesize());
  madvise(buffer.data() - into_page, size, MADV_HUGEPAGE);
  buffer.resize(size);
  return buffer;
}

Words read_words() {
  Words words;
  std::string word;
  for (int c = std::getchar(); c != EOF; c = std::getchar()) {
    if (c == '\0') {
      words.push_back(std::exchange(word, {}));
    } else {
      word += static_cast<char>(c);
    }
  }
  return words;
}

void serve(std::string_view verb, std::uint64_t size) {
  limit_resources(size);
  LIEF::logging::disable();
  FileBytes file = buffer_for(size);
  if (size != 0 && std::fread(file.data(), 1, size, stdin) != size) {
    fail("the input ends before the file does");
  }
  const Words words = read_words();
  if (verb == "edit") {
    edit(std::move(file), words);
  } else if (verb == "stub") {
    stub(words);
  } else {
    fail("there is no request `{}`", verb);
  }
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
    fail("cannot write the answer");
  }
}

Result<void> run(const Words& arguments) {
  const auto size = arguments.size() == 3 && arguments[0] == "--protocol=1" ? to_number(arguments[2]) : std::nullopt;
  if (!size) {
    return failure("symdoctor-lief is started by the symdoctor that it was built with, and not by hand");
  }
  try {
    return caught([&] { serve(arguments[1], *size); });
  } catch (const std::exception& error) {
    return failure("LIEF gave up on the file: {}", error.what());
  }
}

}  // namespace
}  // namespace symdoctor::lief

int main(int argc, char** argv) {
  const symdoctor::Result<void> result = symdoctor::lief::run({argv + 1, argv + argc});
  if (!result) {
    std::fprintf(stderr, "%s\n", result.error().message.c_str());
  }
  return result ? 0 : 1;
}
