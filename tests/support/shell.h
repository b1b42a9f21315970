#pragma once

#include <array>
#include <cstdio>
#include <stdexcept>
#include <string>

namespace symdoctor::testing {

// What a shell command prints. A command that fails is an exception.
inline std::string output_of(const std::string& command) {
  FILE* pipe = popen(command.c_str(), "r");  // NOLINT(bugprone-command-processor)
  if (pipe == nullptr) {
    throw std::runtime_error("cannot start: " + command);
  }
  std::string output;
  std::array<char, 4096> buffer{};
  while (feof(pipe) == 0 && ferror(pipe) == 0) {
    output.append(buffer.data(), fread(buffer.data(), 1, buffer.size(), pipe));
  }
  if (pclose(pipe) != 0) {
    throw std::runtime_error("failed: " + command + "\n" + output);
  }
  return output;
}

}  // namespace symdoctor::testing
