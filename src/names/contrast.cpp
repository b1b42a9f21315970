#include <algorithm>
#include <utility>

#include "spelling.h"
#include "symdoctor/base/text.h"
#include "symdoctor/names/demangle.h"
#include "symdoctor/names/near_miss.h"

namespace symdoctor::names {
namespace {

std::string with_namespaces(std::string_view symbol) {
  const std::optional<std::string> text = demangle(symbol);
  return text ? shortened(*text) : std::string(symbol);
}

std::pair<std::string, std::string> shortest_that_differ(std::string_view needed, std::string_view offered) {
  // `__cxx11` is noise where both sides have it, and the point where only one has.
  if (string_abi_of(needed) == string_abi_of(offered) && readable(needed) != readable(offered)) {
    return {readable(needed), readable(offered)};
  }
  if (with_namespaces(needed) != with_namespaces(offered)) {
    return {with_namespaces(needed), with_namespaces(offered)};
  }
  return {std::string(needed), std::string(offered)};
}

bool splits_word(std::string_view text, std::size_t at) {
  return at > 0 && at < text.size() && is_word(text[at - 1]) && is_word(text[at]);
}

}  // namespace

Contrast contrast(std::string_view needed, std::string_view offered) {
  const auto [a, b] = shortest_that_differ(needed, offered);
  auto head = static_cast<std::size_t>(std::mismatch(a.begin(), a.end(), b.begin(), b.end()).first - a.begin());
  while (splits_word(a, head) || splits_word(b, head)) {
    --head;
  }
  auto tail = static_cast<std::size_t>(std::mismatch(a.rbegin(), a.rend(), b.rbegin(), b.rend()).first - a.rbegin());
  tail = std::min(tail, std::min(a.size(), b.size()) - head);
  while (splits_word(a, a.size() - tail) || splits_word(b, b.size() - tail)) {
    --tail;
  }
  return {{a, head, a.size() - head - tail}, {b, head, b.size() - head - tail}};
}

}  // namespace symdoctor::names
