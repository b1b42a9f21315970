// The grammar is that of the Itanium C++ ABI, section 5.1: `_ZNK5torch4Node4nameB5cxx11Ev` is a nested name (N) of a
// const member (K), three words with their lengths, a tag (B), the end (E) and the parameters.

#include "key.h"

#include <algorithm>

#include "spelling.h"
#include "symdoctor/base/text.h"

namespace symdoctor::names {
namespace {

std::uint64_t with_word(std::uint64_t key, std::string_view word) {
  return is_version_namespace(word) ? key : key * 31 + std::hash<std::string_view>()(without_numbers(word));
}

void skip_any(std::string_view& rest, std::string_view characters) {
  rest.remove_prefix(std::min(rest.find_first_not_of(characters), rest.size()));
}

std::string_view take_word(std::string_view& rest) {
  std::size_t length = 0;
  for (; !rest.empty() && is_digit(rest.front()); rest.remove_prefix(1)) {
    length = std::min(length * 10 + static_cast<std::size_t>(rest.front() - '0'), rest.size());
  }
  const std::string_view word = rest.substr(0, length);
  rest.remove_prefix(word.size());
  return word;
}

// Vtables, typeinfo, guard variables and thunks put a code before the name. A thunk adds offsets, each ended by `_`.
void skip_special(std::string_view& rest) {
  if (rest.size() < 2 || (rest.front() != 'T' && rest.front() != 'G')) {
    return;
  }
  const bool is_thunk = rest[1] == 'h' || rest[1] == 'v' || rest[1] == 'c';
  rest.remove_prefix(is_thunk ? std::min(rest.find('N'), rest.size()) : 2);
}

// The class that an abbreviation such as Ss stands for. The other string ABI spells it out.
std::string_view abbreviated(char code) {
  switch (code) {
    case 'a':
      return "allocator";
    case 'b':
    case 's':
      return "basic_string";
    case 'i':
      return "basic_istream";
    case 'o':
      return "basic_ostream";
    case 'd':
      return "basic_iostream";
    default:
      return {};
  }
}

}  // namespace

std::uint64_t key_of(std::string_view symbol) {
  if (!symbol.starts_with("_Z")) {
    return with_word(0, symbol);
  }
  std::string_view rest = symbol.substr(2);
  skip_special(rest);
  skip_any(rest, "ZL");
  const bool is_nested = rest.starts_with('N');
  skip_any(rest, is_nested ? "NrVKRO" : "");

  std::uint64_t key = 0;
  if (rest.size() >= 2 && rest.front() == 'S') {
    const std::string_view name = abbreviated(rest[1]);
    key = with_word(key, "std");
    rest.remove_prefix(2);
    if (!name.empty()) {
      return with_word(key, name);
    }
  }
  while (!rest.empty() && (is_digit(rest.front()) || rest.front() == 'B')) {
    const bool is_tag = rest.front() == 'B';
    rest.remove_prefix(is_tag ? 1 : 0);
    const std::string_view word = take_word(rest);
    key = is_tag ? key : with_word(key, word);
    if (!is_nested) {
      break;
    }
  }
  return key;
}

}  // namespace symdoctor::names
