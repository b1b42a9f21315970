#pragma once

// What `explain` has to say.

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "symdoctor/model/report.h"

namespace symdoctor {

// The id of the last fix of each finding that rests on the text alone: the command that would settle it.
constexpr std::string_view k_check_there = "check-there";

// A complaint that the text holds.
struct QuotedError {
  Miss miss;
  std::size_t line = 0;
  std::size_t count = 1;
  bool is_cut_short = false;
  bool is_reproduced = false;  // The files on this machine fail in the same way.
};

struct Explanation {
  Report report;  // Its targets are those that reproduce an error.
  std::vector<QuotedError> errors;
  std::size_t left_out = 0;  // Complaints past the limit.
  bool is_blank = false;     // There was no text at all.
};

}  // namespace symdoctor
