#pragma once

#include <chrono>
#include <cstddef>
#include <string>
#include <vector>

#include "symdoctor/base/bytes.h"
#include "symdoctor/base/result.h"
#include "symdoctor/model/environment.h"

namespace symdoctor::process {

struct Child {
  std::vector<std::string> arguments;  // The first is the program's path; PATH is not searched.
  Environment environment;             // The whole of it: nothing is inherited.
  std::string cwd;                     // Empty for our own.
  std::vector<Bytes> input;            // One piece after another, then the end of the file.
  std::chrono::milliseconds time_limit = std::chrono::minutes(1);
  std::size_t output_limit = std::size_t{1} << 24;  // For each stream. What comes after is dropped.
  bool is_shown = false;                            // Both streams also go to our stderr, as they come.
};

struct Ending {
  enum class Kind { exited, signalled, timed_out, interrupted };
  Kind kind = Kind::exited;
  int number = 0;  // The exit status or the signal.
  std::string output;
  std::string errors;
  bool is_output_cut = false;

  [[nodiscard]] bool succeeded() const { return kind == Kind::exited && number == 0; }
};

// Starts the child and waits for it. It is killed at its time limit, and when symdoctor dies. An error means that it
// could not be started. Safe to call from any thread.
[[nodiscard]] Result<Ending> run_captured(const Child& child);

// As exec takes them. It writes to none.
[[nodiscard]] std::vector<char*> pointers_to(const std::vector<std::string>& words);

// From now on SIGINT, SIGTERM and SIGHUP end the running child and refuse the next, so that we can clean up.
void catch_interrupts();
[[nodiscard]] bool was_interrupted();

// To follow a program's name: "exited with status 1", "was killed by signal 11 (Segmentation fault)".
[[nodiscard]] std::string describe(const Ending& ending);

}  // namespace symdoctor::process
