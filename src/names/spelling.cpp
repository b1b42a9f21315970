#include "spelling.h"

#include <algorithm>
#include <array>
#include <vector>

#include "symdoctor/base/lists.h"
#include "symdoctor/base/text.h"

namespace symdoctor::names {
namespace {

using namespace std::string_view_literals;
constexpr std::size_t k_none = std::string_view::npos;

constexpr std::array k_containers = {"vector"sv,
                                     "list"sv,
                                     "forward_list"sv,
                                     "deque"sv,
                                     "set"sv,
                                     "multiset"sv,
                                     "map"sv,
                                     "multimap"sv,
                                     "unordered_set"sv,
                                     "unordered_map"sv,
                                     "unordered_multiset"sv,
                                     "unordered_multimap"sv,
                                     "unique_ptr"sv};
constexpr std::array k_defaults = {"char_traits"sv, "less"sv, "hash"sv, "equal_to"sv, "default_delete"sv};

int depth_change(char c) {
  return c == '<' || c == '(' || c == '[' || c == '{' ? 1 : c == '>' || c == ')' || c == ']' || c == '}' ? -1 : 0;
}

// The qualified name that ends at `end`.
std::string_view name_before(std::string_view text, std::size_t end) {
  std::size_t start = end;
  while (start > 0 && (is_word(text[start - 1]) || text[start - 1] == ':')) {
    --start;
  }
  return text.substr(start, end - start);
}

// "vector" of std::vector and of std::__1::vector; empty for a name outside std.
std::string_view standard_name(std::string_view name) {
  return name.starts_with("std::") ? name.substr(name.rfind(':') + 1) : std::string_view();
}

bool is_default_argument(std::string_view argument, std::string_view first) {
  const std::size_t open = argument.find('<');
  if (open == k_none || !argument.ends_with('>')) {
    return false;
  }
  const std::string_view name = standard_name(argument.substr(0, open));
  return name == "allocator" ||
         (is_in(k_defaults, name) && argument.substr(open + 1, argument.size() - open - 2) == first);
}

// Closes the template whose `<` is at the first of `marks`, and whose commas are at the others.
void close_template(std::string& text, std::vector<std::size_t> marks) {
  const std::size_t open = marks.front();
  const std::string name(standard_name(name_before(text, open)));
  const bool is_of_characters = name.starts_with("basic_");
  if (is_of_characters || is_in(k_containers, name)) {
    const std::string first = text.substr(open + 1, (marks.size() > 1 ? marks[1] : text.size()) - open - 1);
    for (; marks.size() > 1 && is_default_argument(trim(std::string_view(text).substr(marks.back() + 1)), first);
         marks.pop_back()) {
      text.resize(marks.back());
    }
    if (is_of_characters && marks.size() == 1 && (first == "char" || first == "wchar_t")) {
      text.resize(open - name.size());
      text.append(first == "char" ? "" : "w").append(name, "basic_"sv.size());
      return;
    }
  }
  text += '>';
}

// Replaces each word that `::` follows; an empty replacement takes the `::` with it.
template <typename Rename>
std::string with_namespaces_renamed(std::string_view text, Rename rename) {
  std::string renamed;
  for (std::size_t end = 0; (end = text.find("::")) != k_none; text.remove_prefix(end + 2)) {
    const std::string_view word = name_before(text, end);
    const bool is_nested = word.size() == end && !renamed.empty();
    const std::string_view kept = word.empty() ? word : rename(word, is_nested);
    renamed.append(text.substr(0, end - word.size())).append(kept).append(kept.empty() && !word.empty() ? "" : "::");
  }
  return renamed.append(text);
}

// Where the function's own name starts, after the return type that only a template has.
std::size_t start_of_name(std::string_view text) {
  std::size_t start = 0;
  int depth = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const bool starts_word = at == 0 || !is_word(text[at - 1]);
    if (depth == 0 && starts_word && text.substr(at).starts_with("operator") &&
        (at + 8 == text.size() || !is_word(text[at + 8]))) {
      break;
    }
    depth += depth_change(text[at]);
    start = depth == 0 && text[at] == ' ' ? at + 1 : start;
  }
  return start;
}

}  // namespace

std::string shortened(std::string_view text) {
  std::string out;
  std::vector<std::vector<std::size_t>> open;  // For each open bracket: its place in `out`, then those of its commas.
  for (const char c : text) {
    if (c == '>' && !open.empty() && out[open.back().front()] == '<' && !out.ends_with('-')) {
      out.resize(out.size() - (out.ends_with(' ') ? 1 : 0));
      close_template(out, std::move(open.back()));
      open.pop_back();
      continue;
    }
    if (c == '(' || (c == '<' && !out.ends_with("operator") && !out.ends_with("operator<"))) {
      open.push_back({out.size()});
    } else if (c == ')' && !open.empty()) {
      open.pop_back();
    } else if (c == ',' && !open.empty()) {
      open.back().push_back(out.size());
    }
    out += c;
  }
  return out;
}

std::string without_string_abi(std::string_view text) {
  return replace_all(replace_all(text, "[abi:cxx11]", ""), "::__cxx11::", "::");
}

std::string without_inline_namespaces(std::string_view text) {
  std::string untagged;
  for (std::size_t tag = 0; (tag = text.find("[abi:")) != k_none;) {
    untagged += text.substr(0, tag);
    text.remove_prefix(std::min(text.find(']', tag), text.size() - 1) + 1);
  }
  return with_namespaces_renamed(untagged.append(text), [](std::string_view word, bool is_nested) {
    return is_nested && is_version_namespace(word) ? std::string_view() : word;
  });
}

std::string without_namespace_numbers(std::string_view text) {
  return with_namespaces_renamed(text, [](std::string_view word, bool) { return without_numbers(word); });
}

bool is_version_namespace(std::string_view word) {
  if (word.empty() || !is_digit(word.back())) {
    return word == "__debug" || word == "__Cr";
  }
  const std::string_view stem = word.substr(0, word.find_last_not_of("0123456789_") + 1);
  return word.starts_with("__") || stem == "lts" || stem == "v" || stem == "V" || stem.ends_with("_v") ||
         stem.ends_with("_V");
}

std::string_view without_numbers(std::string_view word) {
  while (!word.empty() && is_digit(word.back())) {
    const std::size_t mark = word.find_last_not_of("0123456789");
    if (mark == k_none || mark == 0 || word[mark] != '_') {
      break;
    }
    word = word.substr(0, mark);
  }
  return word;
}

Signature signature_of(std::string_view text) {
  const std::size_t close = text.rfind(')');
  // What is local to a function ends in `(int)::counter` or in `{lambda(int)#2}`.
  if (close == k_none || text.find_first_of(":>}", close) != k_none) {
    return {std::string(text)};
  }
  std::size_t open = close;
  for (int depth = 1; depth > 0 && open > 0;) {
    --open;
    depth += text[open] == ')' ? 1 : text[open] == '(' ? -1 : 0;
  }
  const std::size_t thunk = text.substr(0, open).find("thunk to ");
  const std::size_t kind = thunk == k_none ? 0 : thunk + "thunk to "sv.size();
  const std::string_view head = text.substr(kind, open - kind);
  const std::size_t name = start_of_name(head);
  return {.name = std::string(text.substr(0, kind)).append(head.substr(name)),
          .types = std::string(head.substr(0, name)).append(text.substr(open, close + 1 - open))};
}

}  // namespace symdoctor::names
