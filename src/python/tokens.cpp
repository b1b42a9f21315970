#include "tokens.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "symdoctor/base/text.h"

namespace symdoctor::python {
namespace {

constexpr std::string_view k_triple_double = R"(""")";
constexpr std::string_view k_triple_single = "'''";

constexpr auto k_shapes_a_line = [] {
  std::array<bool, 256> table{};
  for (const char c : std::string_view("\"'#\\\n()[]{}")) {
    table[static_cast<unsigned char>(c)] = true;
  }
  return table;
}();

bool is_name_byte(char c) {
  return is_word(c) || static_cast<unsigned char>(c) >= 0x80;
}

bool is_quote(char c) {
  return c == '"' || c == '\'';
}

int nesting_of(char c) {
  if (c == '(' || c == '[' || c == '{') {
    return 1;
  }
  return c == ')' || c == ']' || c == '}' ? -1 : 0;
}

std::size_t end_of_line(std::string_view text, std::size_t at) {
  return std::min(text.find('\n', at), text.size());
}

std::size_t end_of_name(std::string_view text, std::size_t at) {
  while (at < text.size() && is_name_byte(text[at])) {
    ++at;
  }
  return at;
}

// Past a backslash and the character or line ending after it.
std::size_t past_escape(std::string_view text, std::size_t at) {
  return std::min(at + (text.substr(at + 1).starts_with("\r\n") ? 3 : 2), text.size());
}

struct Quoted {
  std::string_view inside;
  std::size_t end;
};

Quoted read_triple_quoted(std::string_view text, std::size_t at) {
  const std::size_t start = at + 3;
  const std::string_view quotes = text.substr(at, 3);
  for (at = text.find(quotes, start); at != std::string_view::npos; at = text.find(quotes, at + 1)) {
    const std::size_t backslashes = at - 1 - text.find_last_not_of('\\', at - 1);
    if (backslashes % 2 == 0) {
      return {text.substr(start, at - start), at + 3};
    }
  }
  return {text.substr(start), text.size()};
}

bool is_formatted(std::string_view text, std::size_t quote) {
  const auto is_mark = [&](std::size_t back, std::string_view letters) {
    return quote >= back && contains(letters, text.substr(quote - back, 1));
  };
  const std::size_t length = is_mark(1, "fFtT")                       ? (is_mark(2, "rR") ? 2 : 1)
                             : is_mark(1, "rR") && is_mark(2, "fFtT") ? 2
                                                                      : 0;
  return length != 0 && (quote == length || !is_name_byte(text[quote - length - 1]));
}

// A string that is left open ends with its line. From Python 3.12, the blanks of an f-string may hold any string.
Quoted read_quoted(std::string_view text, std::size_t at, int depth = 0) {
  constexpr int k_deepest = 8;
  const char quote = text[at];
  if (at + 2 < text.size() && text[at + 1] == quote && text[at + 2] == quote) {
    return read_triple_quoted(text, at);
  }
  const bool has_blanks = depth < k_deepest && is_formatted(text, at);
  const std::size_t start = ++at;
  for (int open = 0; at < text.size() && (text[at] != quote || open > 0) && text[at] != '\n';) {
    if (text[at] == '\\' || (has_blanks && open == 0 && text.substr(at).starts_with("{{"))) {
      at = past_escape(text, at);
    } else if (open > 0 && is_quote(text[at])) {
      at = read_quoted(text, at, depth + 1).end;
    } else {
      open = has_blanks ? std::max(open + int{text[at] == '{'} - int{text[at] == '}'}, 0) : 0;
      ++at;
    }
  }
  return {text.substr(start, at - start), at < text.size() && text[at] == quote ? at + 1 : at};
}

std::size_t end_of_logical_line(std::string_view text, std::size_t at) {
  std::ptrdiff_t depth = 0;
  while (at < text.size()) {
    const char c = text[at];
    if (!k_shapes_a_line[static_cast<unsigned char>(c)]) {
      ++at;
    } else if (is_quote(c)) {
      at = read_quoted(text, at).end;
    } else if (c == '#') {
      at = end_of_line(text, at);
    } else if (c == '\\') {
      at = past_escape(text, at);
    } else if (c == '\n' && depth <= 0) {
      break;
    } else {
      depth += nesting_of(c);
      ++at;
    }
  }
  return at;
}

// The escapes that repr() writes for a path. The rest stay as they are.
std::string unescaped(std::string_view text) {
  constexpr std::string_view k_names = "\\'\"ntr";
  constexpr std::string_view k_values = "\\'\"\n\t\r";
  std::string value;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const std::string_view rest = text[at] == '\\' ? text.substr(at + 1) : std::string_view();
    // Python spells a byte that is not UTF-8 as a lone surrogate.
    const std::size_t digits_at = rest.starts_with("udc") ? 3 : rest.starts_with('x') ? 1 : 0;
    unsigned char byte = 0;
    if (!rest.empty() && k_names.find(rest[0]) != std::string_view::npos) {
      value += k_values[k_names.find(rest[0])];
      ++at;
    } else if (digits_at != 0 && rest.size() >= digits_at + 2 &&
               std::from_chars(&rest[digits_at], &rest[digits_at] + 2, byte, 16).ec == std::errc()) {
      value += static_cast<char>(byte);
      at += digits_at + 2;
    } else {
      value += text[at];
    }
  }
  return value;
}

}  // namespace

int Token::nesting() const {
  return kind == Kind::symbol ? nesting_of(text[0]) : 0;
}

std::vector<Token> tokenize(std::string_view text) {
  std::vector<Token> tokens;
  tokens.reserve(16);
  for (std::size_t at = 0; at < text.size();) {
    const char c = text[at];
    if (static_cast<unsigned char>(c) <= ' ' || c == '\\') {
      ++at;
      continue;
    }
    const std::size_t name_end = end_of_name(text, at);
    const std::string_view name = text.substr(at, name_end - at);
    if (c == '#') {
      at = end_of_line(text, at);
    } else if (name_end < text.size() && is_quote(text[name_end]) &&
               name.find_first_not_of("rbfuRBFU") == std::string_view::npos) {
      const Quoted quoted = read_quoted(text, name_end);
      tokens.push_back({Token::Kind::string, quoted.inside, name});
      at = quoted.end;
    } else if (!name.empty()) {
      tokens.push_back({is_digit(c) ? Token::Kind::number : Token::Kind::name, name, {}});
      at = name_end;
    } else {
      const bool is_pair = text.substr(at + 1).starts_with('=') && contains("=!<>:+-|", text.substr(at, 1));
      tokens.push_back({Token::Kind::symbol, text.substr(at, is_pair ? 2 : 1), {}});
      at += tokens.back().text.size();
    }
  }
  return tokens;
}

std::optional<std::string> literal(const Token& token) {
  if (token.kind != Token::Kind::string ||
      (token.prefix.find_first_of("fF") != std::string_view::npos && contains(token.text, "{"))) {
    return std::nullopt;
  }
  return token.prefix.find_first_of("rR") == std::string_view::npos ? unescaped(token.text) : std::string(token.text);
}

std::size_t find_outside_brackets(Tokens tokens, std::string_view word) {
  std::ptrdiff_t depth = 0;
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    if (depth == 0 && tokens[at].is(word)) {
      return at;
    }
    depth += tokens[at].nesting();
  }
  return tokens.size();
}

std::vector<Tokens> arguments(Tokens tokens) {
  std::vector<Tokens> found;
  std::ptrdiff_t depth = 0;
  std::size_t start = 1;
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    depth += tokens[at].nesting();
    if (depth <= 0 || (depth == 1 && tokens[at].is(","))) {
      if (at > start) {
        found.push_back(tokens.subspan(start, at - start));
      }
      start = at + 1;
    }
    if (depth <= 0) {
      break;
    }
  }
  return found;
}

Lines::Lines(std::string_view source)
    : m_source(source.starts_with("\xEF\xBB\xBF") ? source.substr(3) : source),
      m_triple_double(m_source.find(k_triple_double)),
      m_triple_single(m_source.find(k_triple_single)) {
  settle();
}

std::string_view Lines::first_word() const {
  return m_source.substr(m_at, end_of_name(m_source, m_at) - m_at);
}

std::string_view Lines::take() {
  const std::size_t start = m_at;
  const std::size_t end = end_of_logical_line(m_source, start);
  m_at = end;
  settle();
  return m_source.substr(start, end - start);
}

std::string_view Lines::skip_deeper(std::size_t indent) {
  const std::size_t start = m_line_start;
  m_has_skipped_import = false;
  for (const std::size_t first = m_indent; !at_end() && m_indent > indent;) {
    m_has_skipped_import |= m_indent == first && (first_word() == "import" || first_word() == "from");
    const std::size_t end = end_of_line(m_source, m_at);
    const bool may_go_on = next_triple_quote() < end || m_source[end - 1] == '\\' ||
                           (m_source[end - 1] == '\r' && m_source[end - 2] == '\\');
    m_at = may_go_on ? end_of_logical_line(m_source, m_at) : end;
    settle();
  }
  return m_source.substr(start, m_line_start - start);
}

void Lines::settle() {
  m_line_start = m_at;
  while (m_at < m_source.size()) {
    const char c = m_source[m_at];
    if (c == ' ' && m_source.substr(m_at).starts_with("    ")) {
      m_at += 4;
    } else if (c == ' ' || c == '\t') {
      ++m_at;
    } else if (c == '\n' || c == '\r' || c == '\f') {
      m_line_start = ++m_at;
    } else if (c == '#') {
      m_at = end_of_line(m_source, m_at);
    } else {
      // Python 3 refuses indentation whose meaning depends on the width of a tab, so any width will do.
      m_indent = m_at - m_line_start;
      return;
    }
  }
  m_line_start = m_at;
  m_indent = 0;
}

std::size_t Lines::next_triple_quote() {
  if (m_triple_double < m_at) {
    m_triple_double = m_source.find(k_triple_double, m_at);
  }
  if (m_triple_single < m_at) {
    m_triple_single = m_source.find(k_triple_single, m_at);
  }
  return std::min(m_triple_double, m_triple_single);
}

}  // namespace symdoctor::python
