#pragma once

#include <string>
#include <string_view>

namespace symdoctor::paste {

// One line as it was printed, before terminals, JSON, URLs, HTML, Markdown and input methods had their way with it.
// An escaped line break comes out as a real one.
[[nodiscard]] std::string cleaned(std::string_view line);

}  // namespace symdoctor::paste
