#include "phrases.h"

namespace symdoctor::paste {
namespace {

// Each byte in lower case, and 0 for white space.
constexpr std::array<unsigned char, 256> k_folded = [] {
  std::array<unsigned char, 256> table{};
  for (unsigned byte = 0; byte < table.size(); ++byte) {
    const bool is_upper = byte >= 'A' && byte <= 'Z';
    table[byte] = is_space(static_cast<char>(byte)) ? 0 : static_cast<unsigned char>(is_upper ? byte + 32 : byte);
  }
  table[0] = 1;
  return table;
}();

unsigned char folded(char c) {
  return k_folded[static_cast<unsigned char>(c)];
}

constexpr std::uint32_t k_hash_factor = 0x9e3779b1;

}  // namespace

std::size_t skip_spaces(std::string_view text, std::size_t at) {
  while (at < text.size() && is_space(text[at])) {
    ++at;
  }
  return at;
}

std::size_t skip_spaces_back(std::string_view text, std::size_t end) {
  while (end > 0 && is_space(text[end - 1])) {
    --end;
  }
  return end;
}

std::string without_spaces(std::string_view text) {
  std::string result(text);
  std::erase_if(result, is_space);
  return result;
}

std::optional<std::size_t> phrase_after(std::string_view text, std::size_t at, std::string_view phrase) {
  for (const char wanted : phrase) {
    if (is_space(wanted)) {
      continue;
    }
    at = skip_spaces(text, at);
    if (at >= text.size() || folded(text[at]) != folded(wanted)) {
      return std::nullopt;
    }
    ++at;
  }
  return at;
}

std::optional<std::size_t> phrase_before(std::string_view text, std::size_t end, std::string_view phrase) {
  for (std::size_t left = phrase.size(); left > 0; --left) {
    if (is_space(phrase[left - 1])) {
      continue;
    }
    end = skip_spaces_back(text, end);
    if (end == 0 || folded(text[end - 1]) != folded(phrase[left - 1])) {
      return std::nullopt;
    }
    --end;
  }
  return end;
}

std::optional<Span> last_phrase(std::string_view text, std::size_t end, std::string_view phrase, std::size_t reach) {
  const unsigned char last = folded(phrase.back());
  for (std::size_t at = end; at > 0 && end - at <= reach; --at) {
    if (const auto begin = folded(text[at - 1]) == last ? phrase_before(text, at, phrase) : std::nullopt) {
      return Span{*begin, at};
    }
  }
  return std::nullopt;
}

std::optional<Span> next_phrase(std::string_view text, std::size_t at, std::string_view phrase, std::size_t reach) {
  const unsigned char first = folded(phrase.front());
  for (std::size_t begin = at; begin < text.size() && begin - at <= reach; ++begin) {
    if (const auto end = folded(text[begin]) == first ? phrase_after(text, begin, phrase) : std::nullopt) {
      return Span{begin, *end};
    }
  }
  return std::nullopt;
}

Phrases::Phrases(std::vector<std::string> phrases) : m_phrases(std::move(phrases)) {
  for (std::size_t index = 0; index < m_phrases.size(); ++index) {
    const std::string letters = without_spaces(m_phrases[index]);
    if (letters.size() < 4) {
      continue;
    }
    std::uint32_t tail = 0;
    for (const char c : letters) {
      tail = (tail << 8U) | folded(c);
    }
    std::uint16_t& slot = m_slots[(tail * k_hash_factor) >> (32 - k_slot_bits)];
    if (slot == 0) {
      m_groups.emplace_back();
      slot = static_cast<std::uint16_t>(m_groups.size());
    }
    m_groups[slot - 1].push_back(index);
  }
}

std::vector<Phrases::Hit> Phrases::find_in(std::string_view text) const {
  std::vector<Hit> hits;
  const unsigned char* const fold = k_folded.data();
  const std::uint16_t* const slots = m_slots.data();
  std::uint32_t tail = 0;
  std::size_t end = 0;
  for (const char c : text) {
    ++end;
    const unsigned char letter = fold[static_cast<unsigned char>(c)];
    if (letter == 0) {
      continue;
    }
    tail = (tail << 8U) | letter;
    if (const std::uint16_t slot = slots[(tail * k_hash_factor) >> (32 - k_slot_bits)]; slot != 0) {
      for (const std::size_t index : m_groups[slot - 1]) {
        if (const std::optional<std::size_t> begin = phrase_before(text, end, m_phrases[index])) {
          hits.push_back({index, {*begin, end}});
        }
      }
    }
  }
  return hits;
}

}  // namespace symdoctor::paste
