#pragma once

namespace symdoctor::rules {

// What packages and libraries open by themselves.
struct Loading {};

}  // namespace symdoctor::rules
