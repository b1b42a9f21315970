#include <unistd.h>

#include <csignal>
#include <string_view>
#include <tuple>

#include "symdoctor/cli/command.h"

namespace {

// Files are mapped, so one that shrinks while we read it faults.
void on_shrunken_file(int /*signal*/) {
  constexpr std::string_view k_message =
      "symdoctor: a file was cut short while it was being read; try again when the install has finished\n";
  std::ignore = write(STDERR_FILENO, k_message.data(), k_message.size());
  _exit(2);
}

// A handler, unlike SIG_IGN, is not handed down to the programs that we start.
void on_closed_pipe(int /*signal*/) {}

}  // namespace

int main(int argc, char** argv) {
  std::signal(SIGBUS, on_shrunken_file);
  if (std::signal(SIGPIPE, on_closed_pipe) == SIG_IGN) {
    std::signal(SIGPIPE, SIG_IGN);
  }
  return symdoctor::cli::run(argc, argv);
}
