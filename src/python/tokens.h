#pragma once

// Python's lexical layer, as much of it as finding imports takes. Any bytes are accepted.

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace symdoctor::python {

struct Token {
  enum class Kind { name, number, string, symbol };
  Kind kind = Kind::symbol;
  std::string_view text;    // Of a string, what lies between the quotes.
  std::string_view prefix;  // Of a string: `r`, `f`, `b`.

  [[nodiscard]] bool is(std::string_view word) const { return kind != Kind::string && text == word; }
  // 1 for an opening bracket, -1 for a closing one, else 0.
  [[nodiscard]] int nesting() const;
};

using Tokens = std::span<const Token>;

[[nodiscard]] std::vector<Token> tokenize(std::string_view text);
// The value of a string token; nothing for other tokens and for an f-string with blanks.
[[nodiscard]] std::optional<std::string> literal(const Token& token);
// Where a word first stands outside all brackets; the size when it does not.
[[nodiscard]] std::size_t find_outside_brackets(Tokens tokens, std::string_view word);
// The arguments of the bracket that `tokens` starts with.
[[nodiscard]] std::vector<Tokens> arguments(Tokens tokens);

// The logical lines of a source, without blank lines and comments.
class Lines {
 public:
  explicit Lines(std::string_view source);

  [[nodiscard]] bool at_end() const { return m_at == m_source.size(); }
  // Of the next line.
  [[nodiscard]] std::size_t indent() const { return m_indent; }
  [[nodiscard]] std::string_view first_word() const;
  std::string_view take();
  // Passes over the lines that are indented further than this, and returns them. Most of a module lies in such
  // blocks, so this looks only at line starts and at the lines that have a triple quote.
  std::string_view skip_deeper(std::size_t indent);
  // Whether the block that was last passed over has an import among its own statements.
  [[nodiscard]] bool has_skipped_import() const { return m_has_skipped_import; }

 private:
  void settle();
  [[nodiscard]] std::size_t next_triple_quote();

  std::string_view m_source;
  std::size_t m_line_start = 0;
  std::size_t m_at = 0;
  std::size_t m_indent = 0;
  bool m_has_skipped_import = false;
  std::size_t m_triple_double;
  std::size_t m_triple_single;
};

}  // namespace symdoctor::python
