#include "symdoctor/loader/cache.h"

#include <algorithm>

#include "symdoctor/base/lists.h"
#include "symdoctor/base/text.h"

namespace symdoctor::loader {
namespace {

constexpr std::string_view k_old_magic = "ld.so-1.7.0";
constexpr std::string_view k_new_magic = "glibc-ld.so.cache1.1";
constexpr std::size_t k_old_header_size = 16;
constexpr std::size_t k_old_entry_size = 12;
constexpr std::size_t k_new_header_size = 48;
constexpr std::size_t k_new_entry_size = 24;
constexpr std::uint32_t k_extension_magic = 0xEAA42174;
constexpr std::uint32_t k_level_names_tag = 1;
constexpr std::uint64_t k_names_a_level = 1ULL << 62;

std::uint32_t word(Bytes bytes, std::uint64_t offset) {
  return read_at<std::uint32_t>(bytes, offset).value_or(0);
}

std::uint64_t take_number(std::string_view& text) {
  std::uint64_t number = 0;
  for (; !text.empty() && is_digit(text.front()); text.remove_prefix(1)) {
    number = number * 10 + static_cast<std::uint64_t>(text.front() - '0');
  }
  return number;
}

// ldconfig's order: runs of digits are numbers, and above any other character.
std::strong_ordering compare_names(std::string_view a, std::string_view b) {
  while (!a.empty() && !b.empty()) {
    std::strong_ordering order = is_digit(a.front()) <=> is_digit(b.front());
    if (order == 0 && is_digit(a.front())) {
      order = take_number(a) <=> take_number(b);
    } else if (order == 0) {
      order = a.front() <=> b.front();
      a.remove_prefix(1);
      b.remove_prefix(1);
    }
    if (order != 0) {
      return order;
    }
  }
  return a.size() <=> b.size();
}

}  // namespace

Cache::Cache(Bytes bytes) {
  if (!bytes.starts_with(k_old_magic)) {
    read_new(bytes, 0);
    return;
  }
  const std::optional<Bytes> entries = slice(bytes, k_old_header_size, word(bytes, 12) * k_old_entry_size);
  if (!entries) {
    return;
  }
  const std::uint64_t end = k_old_header_size + entries->size();
  m_entries = *entries;
  m_entry_size = k_old_entry_size;
  m_strings = bytes.substr(end);
  read_new(bytes, (end + 7) / 8 * 8);  // In the combined layout, only the new part counts.
}

void Cache::read_new(Bytes file, std::uint64_t start) {
  if (slice(file, start, k_new_magic.size()) != k_new_magic) {
    return;
  }
  constexpr std::uint32_t k_little_endian = 2;
  m_strings = file.substr(start);
  const std::uint32_t byte_order = word(m_strings, 28) & 3;
  m_entry_size = k_new_entry_size;
  m_entries = slice(m_strings, k_new_header_size, word(m_strings, 20) * k_new_entry_size).value_or(Bytes());
  if (byte_order != 0 && byte_order != k_little_endian) {
    m_entries = {};
  }

  constexpr std::size_t k_record_size = 16;
  const std::uint64_t extension = word(m_strings, 32);
  if (word(file, extension) == k_extension_magic) {
    const Bytes records = slice(file, extension + 8, word(file, extension + 4) * k_record_size).value_or(Bytes());
    for (std::size_t at = 0; at < records.size(); at += k_record_size) {
      if (word(records, at) == k_level_names_tag) {
        m_level_names = slice(file, word(records, at + 8), word(records, at + 12)).value_or(Bytes());
      }
    }
  }
}

std::optional<CacheEntry> Cache::at(std::size_t index) const {
  const std::optional<Bytes> raw = slice(m_entries, index * m_entry_size, m_entry_size);
  const auto name = raw ? c_string_at(m_strings, word(*raw, 4)) : std::nullopt;
  const auto path = raw ? c_string_at(m_strings, word(*raw, 8)) : std::nullopt;
  if (!name || !path) {
    return std::nullopt;
  }
  return CacheEntry{*name, *path, static_cast<std::int32_t>(word(*raw, 0)), word(*raw, 12),
                    read_at<std::uint64_t>(*raw, 16).value_or(0)};
}

// Lower is better; nothing for an entry that this process cannot use.
std::optional<std::size_t> Cache::rank(const CacheEntry& entry, const CacheFilter& filter) const {
  if (!is_in(filter.flags, entry.flags) || (filter.kernel != 0 && entry.least_kernel > filter.kernel)) {
    return std::nullopt;
  }
  if ((entry.hwcap & k_names_a_level) == 0) {
    return (entry.hwcap & ~filter.legacy_bits) == 0 ? std::optional(filter.levels.size()) : std::nullopt;
  }
  const auto offset = read_at<std::uint32_t>(m_level_names, (entry.hwcap & UINT32_MAX) * 4);
  const auto name = offset ? c_string_at(m_strings, *offset) : std::nullopt;
  const auto level = std::find(filter.levels.begin(), filter.levels.end(), name.value_or(""));
  const int isa_level = static_cast<int>(entry.hwcap >> 32 & 0x3FF) + 1;
  if (level == filter.levels.end() || isa_level > filter.x86_level) {
    return std::nullopt;
  }
  return level - filter.levels.begin();
}

std::optional<std::string_view> Cache::find(std::string_view name, const CacheFilter& filter) const {
  // Entries are sorted by name, from the greatest down.
  std::size_t first = 0;
  for (std::size_t end = size(); first < end;) {
    const std::size_t middle = first + (end - first) / 2;
    const std::optional<CacheEntry> entry = at(middle);
    if (!entry) {
      return std::nullopt;
    }
    if (compare_names(entry->name, name) > 0) {
      first = middle + 1;
    } else {
      end = middle;
    }
  }
  std::optional<std::string_view> best;
  std::size_t best_rank = SIZE_MAX;
  for (std::optional<CacheEntry> entry; (entry = at(first)) && compare_names(entry->name, name) == 0; ++first) {
    if (const std::size_t its_rank = rank(*entry, filter).value_or(SIZE_MAX); its_rank < best_rank) {
      best = entry->path;
      best_rank = its_rank;
    }
  }
  return best;
}

}  // namespace symdoctor::loader
