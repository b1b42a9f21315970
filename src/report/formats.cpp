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
  return mapped<std::string>(k_formats, &Format::name);
}

const Format* format_named(std::string_view name) {
  const auto* found = first_where(k_formats, [name](const Format* format) { return format->name == name; });
  return found != nullptr ? *found : nullptr;
}

}  // namespace symdoctor::report
