#include <malloc.h>

#include <csignal>

#include "symdoctor/cli/command.h"

int main(int argc, char** argv) {
  // With a handler, a closed pipe and a limit on file size are errors of write(). Unlike SIG_IGN, a handler is not
  // handed down to the programs that we start.
  for (const int number : {SIGPIPE, SIGXFSZ}) {
    if (std::signal(number, [](int /*signal*/) {}) == SIG_IGN) {
      std::signal(number, SIG_IGN);
    }
  }
  // By default a heap grows in steps so small that a scan makes thousands of system calls for it, and each large
  // vector is mapped and faulted in anew. Room that is not touched costs nothing.
  mallopt(M_TOP_PAD, 64 << 20);
  mallopt(M_MMAP_THRESHOLD, 8 << 20);
  return symdoctor::cli::run(argc, argv);
}
