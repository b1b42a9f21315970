#include "symdoctor/elf/symbols.h"

#include <elf.h>

#include <algorithm>

namespace symdoctor::elf {
namespace {

constexpr std::uint16_t k_hidden_version = 0x8000;
constexpr std::uint8_t k_variant_pcs = 0x80;

std::string_view name_at(const Symbols& symbols, std::uint32_t offset) {
  const Bytes room = symbols.strings.substr(offset, Symbols::k_longest_name + 1);
  return c_string_at(room, 0).value_or(room.size() > Symbols::k_longest_name ? room : "");
}

std::optional<std::uint32_t> word_at(Bytes words, std::uint64_t index) {
  return read_at<std::uint32_t>(words, index * sizeof(std::uint32_t));
}

template <typename Raw>
std::optional<Symbol> symbol_at(const Symbols& symbols, std::uint64_t index, bool with_name) {
  const std::optional<Raw> raw = read_at<Raw>(symbols.table, index * sizeof(Raw));
  if (!raw || raw->st_name >= symbols.strings.size()) {
    return std::nullopt;
  }
  const std::uint16_t version = read_at<std::uint16_t>(symbols.version_indices, index * 2).value_or(0);
  return Symbol{.name = with_name ? name_at(symbols, raw->st_name) : "",
                .value = raw->st_value,
                .section = raw->st_shndx,
                .version_index = static_cast<std::uint16_t>(version & ~k_hidden_version),
                .binding = static_cast<std::uint8_t>(ELF64_ST_BIND(raw->st_info)),
                .type = static_cast<std::uint8_t>(ELF64_ST_TYPE(raw->st_info)),
                .visibility = static_cast<std::uint8_t>(ELF64_ST_VISIBILITY(raw->st_other)),
                .is_hidden_version = (version & k_hidden_version) != 0,
                .has_variant_pcs = (raw->st_other & k_variant_pcs) != 0};
}

// Two bits of a filter say "certainly not here" for most names, without touching the tables.
template <typename Word>
bool passes_filter(const Symbols& symbols, std::uint32_t hash) {
  constexpr std::uint32_t k_bits = 8 * sizeof(Word);
  const std::size_t index = (hash / k_bits) & (symbols.bloom.size() / sizeof(Word) - 1);
  const Word word = read_at<Word>(symbols.bloom, index * sizeof(Word)).value_or(0);
  return ((word >> (hash % k_bits)) & (word >> ((hash >> symbols.bloom_shift) % k_bits)) & 1) != 0;
}

std::uint32_t sysv_hash(std::string_view name) {
  std::uint32_t hash = 0;
  for (const char c : name) {
    hash = (hash << 4) + static_cast<unsigned char>(c);
    hash ^= (hash >> 24) & 0xF0;
  }
  return hash & 0x0FFFFFFF;
}

}  // namespace

bool Symbol::is_weak() const {
  return binding == STB_WEAK;
}

bool Symbol::is_exported() const {
  return is_defined() && (binding == STB_GLOBAL || binding == STB_WEAK || binding == STB_GNU_UNIQUE) &&
         (visibility == STV_DEFAULT || visibility == STV_PROTECTED);
}

Key::Key(std::string_view text) : name(text) {
  const auto byte = [&text](std::size_t at) -> std::uint32_t { return static_cast<unsigned char>(text[at]); };
  // Four steps at once, so that each does not wait for the last: C++ names run to thousands of bytes.
  for (; text.size() >= 4; text.remove_prefix(4)) {
    gnu_hash =
        gnu_hash * (33 * 33 * 33 * 33) + (byte(0) * (33 * 33 * 33) + byte(1) * (33 * 33) + byte(2) * 33 + byte(3));
  }
  for (; !text.empty(); text.remove_prefix(1)) {
    gnu_hash = gnu_hash * 33 + byte(0);
  }
}

std::optional<Symbol> Symbols::at(std::uint64_t index) const {
  return is_64_bit ? symbol_at<Elf64_Sym>(*this, index, true) : symbol_at<Elf32_Sym>(*this, index, true);
}

std::optional<Symbol> Symbols::nameless_at(std::uint64_t index) const {
  return is_64_bit ? symbol_at<Elf64_Sym>(*this, index, false) : symbol_at<Elf32_Sym>(*this, index, false);
}

Bytes Symbols::from_name(std::uint64_t index) const {
  // In both classes a symbol starts with its name's offset.
  const auto offset = read_at<std::uint32_t>(table, index * (is_64_bit ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym)));
  return offset && *offset < strings.size() ? strings.substr(*offset) : Bytes();
}

bool Symbols::may_mention(std::string_view text) const {
  return find_bytes(strings.substr(0, stated_strings_size), text) != Bytes::npos;
}

std::uint32_t Symbols::hashed_end() const {
  if (hash != Hash::gnu) {
    return static_cast<std::uint32_t>(chains.size() / 4);
  }
  // The table states no length. It ends with the chain that starts last.
  std::uint32_t last = 0;
  for (std::size_t bucket = 0; bucket < buckets.size() / 4; ++bucket) {
    last = std::max(last, *word_at(buckets, bucket));
  }
  if (last == 0 || last < first_hashed) {
    return first_hashed;
  }
  while ((word_at(chains, last - first_hashed).value_or(1) & 1) == 0) {
    ++last;
  }
  return last + 1;
}

std::vector<std::uint32_t> Symbols::gnu_hashes() const {
  std::vector<std::uint32_t> hashes(std::min<std::size_t>(hashed_end() - first_hashed, chains.size() / 4));
  for (std::size_t index = 0; index < hashes.size(); ++index) {
    hashes[index] = *word_at(chains, index) | 1;
  }
  return hashes;
}

bool Symbols::may_hold(const Key& key) const {
  if (hash != Hash::gnu) {
    return hash == Hash::sysv;
  }
  return is_64_bit ? passes_filter<std::uint64_t>(*this, key.gnu_hash)
                   : passes_filter<std::uint32_t>(*this, key.gnu_hash);
}

std::vector<Symbol> Symbols::named(const Key& key) const {
  std::vector<Symbol> found;
  const auto consider = [&](std::uint64_t index) {
    const Bytes text = from_name(index);
    if (std::optional<Symbol> symbol = nameless_at(index);
        symbol && text.size() > key.name.size() && text.starts_with(key.name) && text[key.name.size()] == '\0') {
      symbol->name = text.substr(0, key.name.size());
      found.push_back(*symbol);
    }
  };
  const auto bucket_count = static_cast<std::uint32_t>(buckets.size() / 4);
  if (bucket_count == 0) {
    return found;
  }
  std::size_t steps = 0;
  if (hash == Hash::sysv) {
    for (std::uint32_t index = *word_at(buckets, sysv_hash(key.name) % bucket_count);
         index != STN_UNDEF && ++steps <= k_longest_chain;) {
      consider(index);
      index = word_at(chains, index).value_or(STN_UNDEF);
    }
  } else if (may_hold(key)) {
    // A chain holds its symbols' hashes, with the lowest bit set on the last.
    for (std::uint64_t index = *word_at(buckets, key.gnu_hash % bucket_count);
         index != 0 && index >= first_hashed && ++steps <= k_longest_chain;) {
      const std::optional<std::uint32_t> link = word_at(chains, index - first_hashed);
      if (link && (*link | 1) == (key.gnu_hash | 1)) {
        consider(index);
      }
      index = (link.value_or(1) & 1) != 0 ? 0 : index + 1;
    }
  }
  return found;
}

}  // namespace symdoctor::elf
