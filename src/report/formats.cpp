#include "symdoctor/report/formats.h"

#include <array>

#include "symdoctor/base/lists.h"

namespace symdoctor::report {
namespace {

#define SYMDOCTOR_ADDRESS(id) &k_##id,
constexpr std::array k_formats = {SYMDOCTOR_FORMATS(SYMDOCTOR_ADDRESS)};
#undef SYMDOCTOR_ADDRESS

}  // namespace

std::vector<std::string> format_names() {
  std::vector<std::string> names;
  names.reserve(k_formats.size());
  for (const Format* format : k_formats) {
    names.emplace_back(format->name);
  }
  return names;
}

const Format* format_named(std::string_view name) {
  const auto* found = first_where(k_formats, [name](const Format* format) { return format->name == name; });
  return found != nullptr ? *found : nullptr;
}

}  // namespace symdoctor::report
