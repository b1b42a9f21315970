#pragma once

#include <sys/types.h>

#include <optional>
#include <string>

#include "symdoctor/process/descriptor.h"

namespace symdoctor::process {

// Keeps the end of what a command writes to our stderr, where the command cannot tell: a file is read back, and a pipe
// gets another pipe before it. A terminal is left alone, since shells and pagers control theirs through stderr.
class ErrorTap {
 public:
  ErrorTap();

  // In the child, before it becomes the command.
  void connect() const;

  // Once the command has ended; all that it wrote has then gone on. Nothing when the stream could not be read.
  [[nodiscard]] std::optional<std::string> finish();

 private:
  Descriptor m_pipe;   // The command's end.
  Descriptor m_relay;  // The line to the process that copies.
  Descriptor m_file;
  off_t m_start = 0;
  bool m_takes_output = false;  // stdout is the same pipe, and the order of the two must hold.
};

// So that a helper process holds none of the user's pipes open.
void close_all_but(std::initializer_list<int> kept);

}  // namespace symdoctor::process
