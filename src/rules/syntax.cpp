#include "syntax.h"

#include <algorithm>

#include "symdoctor/base/lists.h"
#include "symdoctor/base/text.h"
#include "symdoctor/base/version.h"

namespace symdoctor::rules {
namespace {

// Values may be built from values, so a few lines could otherwise ask for gigabytes.
constexpr std::size_t k_longest_filled_text = std::size_t{16} * 1024;

}  // namespace

bool is_constraint(std::string_view pattern) {
  return pattern.starts_with('<') || pattern.starts_with('>') || pattern.starts_with('=');
}

std::optional<Captures> fit(std::string_view pattern, std::string_view value) {
  if (pattern.empty() || value.empty()) {
    return pattern == value ? std::optional(Captures()) : std::nullopt;
  }
  if (is_constraint(pattern)) {
    return is_digit(value.front()) && satisfies(value, pattern) ? std::optional(Captures()) : std::nullopt;
  }
  return glob_captures(pattern, value);
}

std::optional<std::string> pattern_fault(std::string_view pattern) {
  if (is_constraint(pattern) && !contains(pattern, "{") && !any_of(pattern, is_digit)) {
    return "a comparison needs a version, as in `>=2.2`";
  }
  // A comparison has blanks where a glob has captures.
  const BlankValue any = [](std::string_view) { return "0"; };
  return is_constraint(pattern) && fill_blanks(pattern, any) ? std::nullopt : glob_fault(pattern);
}

Expression expression_of(std::string_view text) {
  const std::vector<std::string_view> parts = split(text, "|");
  Expression expression{.name = parts.empty() ? text : parts.front()};
  for (std::size_t i = 1; i < parts.size(); ++i) {
    const std::size_t dot = std::min(parts[i].find('.'), parts[i].size());
    expression.lookups.push_back({parts[i].substr(0, dot), parts[i].substr(std::min(dot + 1, parts[i].size()))});
  }
  return expression;
}

std::optional<std::string> fill_blanks(std::string_view text, const BlankValue& value_of) {
  std::string filled;
  while (filled.size() <= k_longest_filled_text) {
    const std::size_t brace = text.find_first_of("{}");
    filled += text.substr(0, brace);
    if (brace == std::string_view::npos) {
      return filled;
    }
    text.remove_prefix(brace);
    if (text.starts_with("{{") || text.starts_with("}}")) {
      filled += text.front();
      text.remove_prefix(2);
      continue;
    }
    const std::size_t close = text.find('}');
    const std::optional<std::string> value =
        close == 0 || close == std::string_view::npos ? std::nullopt : value_of(text.substr(1, close - 1));
    if (!value) {
      return std::nullopt;
    }
    filled += *value;
    text.remove_prefix(close + 1);
  }
  return std::nullopt;
}

}  // namespace symdoctor::rules
