#include "symdoctor/base/glob.h"

#include <algorithm>

#include "symdoctor/base/result.h"
#include "symdoctor/base/text.h"

namespace symdoctor {
namespace {

struct Piece {
  enum class Kind { literal, one_of, any_text, capture, digits };
  Kind kind;
  std::string_view text;  // The bytes, the set or the capture's name.
};

bool is_magic(char c) {
  return c == '*' || c == '?' || c == '{' || c == '[' || c == '\\';
}

Result<Piece> take_capture(std::string_view& pattern) {
  const std::size_t close = pattern.find('}');
  std::string_view name = pattern.substr(1, close - 1);
  const bool digits = name.ends_with(":#");
  name.remove_suffix(digits ? 2 : 0);
  if (close == std::string_view::npos || name.empty() || !std::all_of(name.begin(), name.end(), is_word)) {
    return failure("`{{` must start a capture such as `{{name}}` or `{{name:#}}`");
  }
  pattern.remove_prefix(close + 1);
  return Piece{digits ? Piece::Kind::digits : Piece::Kind::capture, name};
}

Result<Piece> take_piece(std::string_view& pattern) {
  const auto take = [&](std::size_t length, Piece::Kind kind, std::string_view text) {
    pattern.remove_prefix(length);
    return Piece{kind, text};
  };
  switch (pattern.front()) {
    case '*':
      return take(1, Piece::Kind::any_text, {});
    case '?':
      return take(1, Piece::Kind::one_of, "!");
    case '{':
      return take_capture(pattern);
    case '[': {
      const std::size_t close = pattern.find(']', pattern.starts_with("[!") ? 3 : 2);
      if (close == std::string_view::npos) {
        return failure("`[` has no `]`");
      }
      return take(close + 1, Piece::Kind::one_of, pattern.substr(1, close - 1));
    }
    case '\\':
      if (pattern.size() < 2) {
        return failure("it ends in a backslash");
      }
      return take(2, Piece::Kind::literal, pattern.substr(1, 1));
    default: {
      const std::string_view run = {pattern.begin(), std::find_if(pattern.begin(), pattern.end(), is_magic)};
      return take(run.size(), Piece::Kind::literal, run);
    }
  }
}

Result<std::vector<Piece>> pieces_of(std::string_view pattern) {
  constexpr std::size_t k_longest_pattern = 1024;
  if (pattern.size() > k_longest_pattern) {
    return failure("it is longer than {} bytes", k_longest_pattern);
  }
  std::vector<Piece> pieces;
  while (!pattern.empty()) {
    const Result<Piece> piece = take_piece(pattern);
    if (!piece) {
      return pass_on(piece);
    }
    pieces.push_back(*piece);
  }
  return pieces;
}

bool is_in_set(std::string_view set, char c) {
  const auto byte = static_cast<unsigned char>(c);
  const bool negated = set.starts_with('!');
  for (std::size_t i = negated ? 1 : 0; i < set.size(); ++i) {
    const auto first = static_cast<unsigned char>(set[i]);
    i += i + 2 < set.size() && set[i + 1] == '-' ? 2 : 0;
    if (byte >= first && byte <= static_cast<unsigned char>(set[i])) {
      return !negated;
    }
  }
  return negated;
}

// For each piece and each position: does the rest of the pattern match the rest of the text?
class Table {
 public:
  Table(const std::vector<Piece>& pieces, std::string_view text)
      : m_width(text.size() + 1), m_cells((pieces.size() + 1) * m_width) {
    m_cells.back() = 1;
    for (std::size_t i = pieces.size(); i-- > 0;) {
      for (std::size_t at = m_width; at-- > 0;) {
        m_cells[i * m_width + at] = fits(pieces[i], i, text, at) ? 1 : 0;
      }
    }
  }

  [[nodiscard]] bool matches(std::size_t piece, std::size_t at) const { return m_cells[piece * m_width + at] != 0; }

 private:
  [[nodiscard]] bool fits(const Piece& piece, std::size_t i, std::string_view text, std::size_t at) const {
    const bool more = at < text.size();
    switch (piece.kind) {
      case Piece::Kind::literal:
        return text.substr(at).starts_with(piece.text) && matches(i + 1, at + piece.text.size());
      case Piece::Kind::one_of:
        return more && is_in_set(piece.text, text[at]) && matches(i + 1, at + 1);
      case Piece::Kind::any_text:
        return matches(i + 1, at) || (more && matches(i, at + 1));
      case Piece::Kind::capture:
        return more && (matches(i + 1, at + 1) || matches(i, at + 1));
      case Piece::Kind::digits:
        return more && is_digit(text[at]) &&
               (at + 1 < text.size() && is_digit(text[at + 1]) ? matches(i, at + 1) : matches(i + 1, at + 1));
    }
    return false;
  }

  std::size_t m_width;
  std::vector<unsigned char> m_cells;
};

// Most patterns are turned down by one of their literal runs, with no table.
bool has_every_literal(std::string_view pattern, std::string_view text) {
  if (!pattern.empty() && !is_magic(pattern.front()) && !text.starts_with(pattern.front())) {
    return false;
  }
  for (bool first = true; !pattern.empty(); first = false) {
    const Result<Piece> piece = take_piece(pattern);
    if (!piece) {
      return false;
    }
    if (piece->kind == Piece::Kind::literal) {
      const std::size_t at = (first ? text.substr(0, piece->text.size()) : text).find(piece->text);
      if (at == std::string_view::npos) {
        return false;
      }
      text.remove_prefix(at + piece->text.size());
    }
  }
  return true;
}

}  // namespace

std::optional<Captures> glob_captures(std::string_view pattern, std::string_view text) {
  if (!has_every_literal(pattern, text)) {
    return std::nullopt;
  }
  const Result<std::vector<Piece>> pieces = pieces_of(pattern);
  if (!pieces) {
    return std::nullopt;
  }
  const Table table(*pieces, text);
  if (!table.matches(0, 0)) {
    return std::nullopt;
  }
  Captures captures;
  std::size_t at = 0;
  for (std::size_t i = 0; i < pieces->size(); ++i) {
    const auto& [kind, name] = (*pieces)[i];
    std::size_t end = at + (kind == Piece::Kind::literal ? name.size() : kind == Piece::Kind::any_text ? 0 : 1);
    while (!table.matches(i + 1, end) || (kind == Piece::Kind::digits && end < text.size() && is_digit(text[end]))) {
      ++end;
    }
    if (kind == Piece::Kind::capture || kind == Piece::Kind::digits) {
      captures[std::string(name)] = text.substr(at, end - at);
    }
    at = end;
  }
  return captures;
}

bool glob_matches(std::string_view pattern, std::string_view text) {
  return glob_captures(pattern, text).has_value();
}

bool any_glob_matches(const std::vector<std::string>& patterns, std::string_view text) {
  return std::any_of(patterns.begin(), patterns.end(),
                     [text](const std::string& pattern) { return glob_matches(pattern, text); });
}

std::optional<std::string> glob_fault(std::string_view pattern) {
  const Result<std::vector<Piece>> pieces = pieces_of(pattern);
  return pieces ? std::nullopt : std::optional(pieces.error().message);
}

std::vector<std::string> glob_capture_names(std::string_view pattern) {
  std::vector<std::string> names;
  for (const Piece& piece : pieces_of(pattern).value_or(std::vector<Piece>())) {
    if (piece.kind == Piece::Kind::capture || piece.kind == Piece::Kind::digits) {
      names.emplace_back(piece.text);
    }
  }
  return names;
}

std::size_t glob_literal_length(std::string_view pattern) {
  std::size_t length = 0;
  for (const Piece& piece : pieces_of(pattern).value_or(std::vector<Piece>())) {
    length += piece.kind == Piece::Kind::literal ? piece.text.size() : 0;
  }
  return length;
}

}  // namespace symdoctor
