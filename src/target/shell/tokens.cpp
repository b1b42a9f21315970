#include "shell/tokens.h"

#include <algorithm>

#include <utility>
#include "symdoctor/base/text.h"

namespace symdoctor::target::shell {
namespace {

constexpr std::string_view k_word_ends = " \t\n;&|()<>";

std::size_t end_of_word(std::string_view text, std::size_t at) {
  while (at < text.size() && !contains(k_word_ends, text.substr(at, 1))) {
    at = end_of_piece(text, at);
  }
  return at;
}

std::size_t past_here_document(std::string_view text, std::size_t at, std::string_view mark) {
  for (std::size_t end = 0; at < text.size(); at = end + 1) {
    end = std::min(text.find('\n', at), text.size());
    if (trim(text.substr(at, end - at), "\t") == mark) {
      return std::min(end + 1, text.size());
    }
  }
  return text.size();
}

}  // namespace

std::size_t end_of_piece(std::string_view text, std::size_t at, bool is_quoted, int depth) {
  constexpr int k_deepest = 32;
  const std::string_view rest = text.substr(at);
  if (rest[0] == '\\' || depth > k_deepest) {
    return depth > k_deepest ? text.size() : std::min(at + 2, text.size());
  }
  if ((rest[0] == '\'' && !is_quoted) || rest[0] == '`') {
    return std::min(text.find(rest[0], at + 1), text.size() - 1) + 1;
  }
  const char close = rest[0] == '"'                                             ? '"'
                     : rest.starts_with("$(") || (rest[0] == '(' && !is_quoted) ? ')'
                     : rest.starts_with("${")                                   ? '}'
                                                                                : '\0';
  if (close == '\0') {
    return at + 1;
  }
  for (at += rest[0] == '$' ? 2 : 1; at < text.size() && text[at] != close;) {
    at = end_of_piece(text, at, close == '"' || (close == '}' && is_quoted), depth + 1);
  }
  return std::min(at + 1, text.size());
}

std::vector<std::string> tokens_of(std::string_view text) {
  std::vector<std::string> tokens;
  std::vector<std::string_view> marks;  // Of the here-documents that begin on the next line.
  for (std::size_t at = 0; at < text.size();) {
    const std::string_view rest = text.substr(at);
    const std::size_t sign = rest.find_first_not_of("0123456789", rest.starts_with("&>") ? 1 : 0);
    if (rest[0] == ' ' || rest[0] == '\t' || rest.starts_with("\\\n")) {
      at += rest[0] == '\\' ? 2 : 1;
    } else if (rest[0] == '#') {
      at = std::min(text.find('\n', at), text.size());
    } else if (rest[0] == '\n') {
      tokens.emplace_back(";");
      ++at;
      for (const std::string_view mark : std::exchange(marks, {})) {
        at = past_here_document(text, at, mark);
      }
    } else if (sign < rest.size() && (rest[sign] == '<' || rest[sign] == '>')) {
      const std::size_t start = std::min(text.find_first_not_of("<>&|- \t", at + sign), text.size());
      at = end_of_word(text, start);
      if (rest.substr(sign).starts_with("<<") && !rest.substr(sign).starts_with("<<<")) {
        marks.push_back(trim(text.substr(start, at - start), "'\"\\"));
      }
    } else if (contains(k_word_ends, rest.substr(0, 1))) {
      const bool is_double = rest.size() > 1 && rest[1] == rest[0] && rest[0] != '(' && rest[0] != ')';
      at += tokens.emplace_back(rest.substr(0, is_double ? 2 : 1)).size();
    } else {
      std::size_t end = end_of_word(text, at);
      end = end < text.size() && text[end] == '(' && text[end - 1] == '=' ? end_of_piece(text, end) : end;  // An array.
      tokens.emplace_back(text.substr(at, end - at));
      at = end;
    }
  }
  return tokens;
}

}  // namespace symdoctor::target::shell
