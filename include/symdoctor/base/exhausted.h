#pragma once

#include <stdexcept>

namespace symdoctor {

// This process has run out of address space or descriptors. Like std::bad_alloc it is thrown, and not returned, so that
// no caller takes it for something that the loader would refuse. The message is for the user.
struct Exhausted : std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace symdoctor
