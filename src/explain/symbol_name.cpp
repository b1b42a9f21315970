#include "symbol_name.h"

#include <algorithm>

#include "symdoctor/base/glob.h"
#include "symdoctor/base/text.h"
#include "symdoctor/names/demangle.h"

namespace symdoctor::explain {
namespace {

// The identifiers that a mangled name starts with. This needs no demangler, so it works on one that is cut short.
std::vector<std::string> leading_identifiers(std::string_view symbol) {
  std::vector<std::string> parts;
  symbol.remove_prefix(std::min(symbol.find_first_not_of("_ZNKVROLTI"), symbol.size()));
  while (!symbol.empty() && is_digit(symbol[0])) {
    const std::size_t digits = std::min(symbol.find_first_not_of("0123456789"), symbol.size());
    const std::string_view part = symbol.substr(digits, to_number(symbol.substr(0, digits)).value_or(0));
    parts.emplace_back(part);
    symbol.remove_prefix(digits + part.size());
  }
  return parts;
}

}  // namespace

SymbolName read_name(const std::string& symbol) {
  constexpr std::size_t k_longest = 80;
  SymbolName name{.text = names::readable(symbol),
                  .is_cxx = symbol.starts_with("_Z") || symbol.find_first_of(":( ") != std::string::npos};
  name.text.resize(std::min(name.text.size(), name.text.find('(', 1)));
  if (name.is_cxx && name.text.starts_with("_Z")) {
    name.parts = leading_identifiers(symbol);
    name.text = name.parts.empty() ? name.text : join(name.parts, "::");
  } else if (name.is_cxx) {
    const std::string_view head = std::string_view(name.text).substr(0, name.text.find_first_of("<["));
    const std::size_t start = head.substr(0, head.find("::")).find_last_of(" *&") + 1;
    for (const std::string_view part : fields(head.substr(start), ":")) {
      name.parts.emplace_back(part);
    }
  }
  if (name.text.size() > k_longest) {
    name.text = name.text.substr(0, std::min(k_longest, name.text.find('<', 1))) + "...";
  }
  return name;
}

std::string prefix_of(std::string_view symbol) {
  symbol.remove_prefix(std::min(symbol.find_first_not_of('_'), symbol.size()));
  std::size_t length = 1;
  const auto is_upper = [&](std::size_t at) { return symbol[at] >= 'A' && symbol[at] <= 'Z'; };
  while (length < symbol.size() && symbol[length] != '_' && (!is_upper(length) || is_upper(length - 1))) {
    ++length;
  }
  return length >= 2 && length + 1 < symbol.size() ? std::string(symbol.substr(0, length)) : "";
}

const std::string* release_namespace(const SymbolName& name) {
  for (std::size_t at = 0; at + 1 < name.parts.size() && at < 2; ++at) {
    const std::string& part = name.parts[at];
    if (is_digit(part.back()) && (contains(part, "_") || glob_matches("[vV]{n:#}", part)) && !part.starts_with("__")) {
      return &part;
    }
  }
  return nullptr;
}

}  // namespace symdoctor::explain
