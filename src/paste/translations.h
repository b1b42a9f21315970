#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace symdoctor::paste {

struct Translation {
  std::string_view english;
  std::string words;  // As cleaned() leaves them.
};

// glibc's messages in other languages, the longest first, since one may begin as another.
[[nodiscard]] const std::vector<Translation>& translations();

}  // namespace symdoctor::paste
