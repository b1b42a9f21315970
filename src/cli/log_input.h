#pragma once

// The text that `explain` is given: a log, a paste, or the output of a program that still runs.

#include <string>

#include "symdoctor/base/result.h"
#include "symdoctor/paste/paste.h"

namespace symdoctor::cli {

struct LogEnding {
  bool is_text = true;  // False when so many of its bytes are control characters that "no error" means nothing.
  bool was_interrupted = false;  // By Ctrl-C.
  bool goes_on = false;          // The writer got that Ctrl-C too, and has not ended yet.
};

// Feeds a file, or `-`, to the reader. With `echoes`, what comes from a pipe is also written to stdout as it comes.
// An error is the reason alone.
[[nodiscard]] Result<LogEnding> read_log(const std::string& path, paste::PasteReader& reader, bool echoes);

// A program may save its work on Ctrl-C, and would die at its next line if nobody read it.
void read_to_the_end(bool echoes);

}  // namespace symdoctor::cli
