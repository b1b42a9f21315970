#pragma once

// A message may be wrapped anywhere, and people add and drop spaces. So a phrase matches whatever its case, and
// whatever white space stands between its characters.

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace symdoctor::paste {

[[nodiscard]] constexpr bool is_space(char c) {
  return c == ' ' || (c >= '\t' && c <= '\r');
}

[[nodiscard]] std::size_t skip_spaces(std::string_view text, std::size_t at);
[[nodiscard]] std::size_t skip_spaces_back(std::string_view text, std::size_t end);
[[nodiscard]] std::string without_spaces(std::string_view text);

// Where the phrase ends, if it is what follows `at`.
[[nodiscard]] std::optional<std::size_t> phrase_after(std::string_view text, std::size_t at, std::string_view phrase);
// Where it begins, if it is what precedes `end`.
[[nodiscard]] std::optional<std::size_t> phrase_before(std::string_view text, std::size_t end, std::string_view phrase);

struct Span {
  std::size_t begin = 0;
  std::size_t end = 0;
};

// The nearest one that ends at most `reach` bytes before `end`, or begins at most that far after `at`.
[[nodiscard]] std::optional<Span> last_phrase(std::string_view text, std::size_t end, std::string_view phrase,
                                              std::size_t reach);
[[nodiscard]] std::optional<Span> next_phrase(std::string_view text, std::size_t at, std::string_view phrase,
                                              std::size_t reach);

// Finds many phrases in one pass. One of fewer than four characters is never found.
class Phrases {
 public:
  struct Hit {
    std::size_t phrase = 0;
    Span span;
  };

  explicit Phrases(std::vector<std::string> phrases);
  // In the order of their ends.
  [[nodiscard]] std::vector<Hit> find_in(std::string_view text) const;

 private:
  static constexpr unsigned k_slot_bits = 14;

  std::vector<std::string> m_phrases;
  // By a hash of their last four characters: 0 for none, else one more than an index into m_groups.
  std::array<std::uint16_t, 1U << k_slot_bits> m_slots{};
  std::vector<std::vector<std::size_t>> m_groups;
};

}  // namespace symdoctor::paste
