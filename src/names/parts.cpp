#include "symdoctor/names/parts.h"

#include <algorithm>

#include "symdoctor/base/glob.h"
#include "symdoctor/base/text.h"
#include "symdoctor/names/demangle.h"

namespace symdoctor::names {
namespace {

// The namespaces and classes of a nested name, then its own name as far as it is there. Empty for any other name.
std::vector<std::string> nested_parts(std::string_view symbol) {
  if (!symbol.starts_with("_Z")) {
    const std::string_view head = symbol.substr(0, symbol.find_first_of("(<["));
    const std::vector<std::string_view> parts = fields(head.substr(head.find_last_of(" *&", head.find("::")) + 1), ":");
    return parts.size() > 1 ? std::vector<std::string>(parts.begin(), parts.end()) : std::vector<std::string>();
  }
  // Before the name stand the marks of a thunk with its offsets, or of a vtable, a guard or a local name.
  const bool is_thunk = symbol.starts_with("_ZTh") || symbol.starts_with("_ZTv");
  const std::size_t marks = symbol.starts_with("_ZT") || symbol.starts_with("_ZG") ? 4 : 2;
  symbol.remove_prefix(std::min(symbol.find_first_not_of(is_thunk ? "n_0123456789" : "Z", marks), symbol.size()));
  const bool is_nested = symbol.starts_with('N');
  symbol.remove_prefix(is_nested ? std::min(symbol.find_first_not_of("rVKRO", 1), symbol.size()) : 0);
  std::vector<std::string> parts(symbol.starts_with('S') ? 1 : 0, "std");
  while (is_nested && !symbol.empty() && is_digit(symbol[0])) {
    const std::size_t digits = std::min(symbol.find_first_not_of("0123456789"), symbol.size());
    parts.emplace_back(symbol.substr(digits, to_number(symbol.substr(0, digits)).value_or(0)));
    symbol.remove_prefix(digits + parts.back().size());
  }
  return parts;
}

}  // namespace

std::string short_name(std::string_view symbol) {
  constexpr std::size_t k_longest = 60;
  std::string name = readable(symbol);
  if (name.starts_with("_Z") && !nested_parts(name).empty()) {
    name = join(nested_parts(name), "::");
  }
  name.resize(std::min(name.size(), name.find('(', 1)));
  const bool is_long = name.size() > k_longest && name.find_first_of(":<") != std::string::npos;
  return is_long ? name.substr(0, std::min(2 * k_longest, name.find('<', 1))) + (contains(name, "<") ? "<...>" : "")
                 : name;
}

std::string scope_of(std::string_view symbol) {
  const std::vector<std::string> parts = nested_parts(symbol);
  return parts.empty() ? "" : parts.front();
}

std::string prefix_of(std::string_view symbol) {
  if (symbol.starts_with("_Z") || contains(symbol, "::")) {
    return scope_of(symbol);
  }
  symbol.remove_prefix(std::min(symbol.find_first_not_of('_'), symbol.size()));
  const auto is_upper = [&](std::size_t at) { return symbol[at] >= 'A' && symbol[at] <= 'Z'; };
  std::size_t length = 1;
  while (length < symbol.size() && symbol[length] != '_' && (!is_upper(length) || is_upper(length - 1))) {
    ++length;
  }
  return length >= 2 && length + 1 < symbol.size() ? std::string(symbol.substr(0, length)) : "";
}

std::string release_namespace_of(std::string_view symbol) {
  const std::vector<std::string> parts = nested_parts(symbol);
  for (std::size_t at = 0; at + 1 < parts.size() && at < 2; ++at) {
    if (any_glob_matches({"[!_]*_*[0-9]", "[vV]{n:#}"}, parts[at])) {
      return parts[at];
    }
  }
  return {};
}

}  // namespace symdoctor::names
