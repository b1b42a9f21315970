#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "symdoctor/base/bytes.h"

namespace symdoctor::elf {

struct Symbol {
  std::string_view name;
  std::uint64_t value = 0;
  std::uint16_t section = 0;
  std::uint16_t version_index = 0;  // Without the hidden bit.
  std::uint8_t binding = 0;
  std::uint8_t type = 0;
  std::uint8_t visibility = 0;
  bool is_hidden_version = false;  // `name@V` and not `name@@V`.
  bool has_variant_pcs = false;    // On AArch64, a function that cannot be bound lazily.

  [[nodiscard]] bool is_defined() const { return section != 0; }
  [[nodiscard]] bool is_weak() const;
  // Defined, and neither local nor hidden.
  [[nodiscard]] bool is_exported() const;
};

// A name with its hash, worked out once for a search through many files.
struct Key {
  explicit Key(std::string_view text);
  std::string_view name;
  std::uint32_t gnu_hash = 5381;
};

// The dynamic symbol table and its hash table. No tag gives a table's length, so each view runs to its segment's end.
struct Symbols {
  bool is_64_bit = true;
  Bytes table;
  Bytes strings;
  Bytes version_indices;
  std::uint64_t stated_strings_size = 0;  // DT_STRSZ, which the loader never checks.

  enum class Hash { none, gnu, sysv };
  Hash hash = Hash::none;
  Bytes bloom;
  std::uint32_t bloom_shift = 0;
  Bytes buckets;
  Bytes chains;
  std::uint32_t first_hashed = 0;

  // parse() turns down a file that is past these. Where a damaged one slips through, a name or a chain is cut there.
  static constexpr std::size_t k_longest_name = 65536;
  static constexpr std::size_t k_longest_chain = 16384;

  [[nodiscard]] std::optional<Symbol> at(std::uint64_t index) const;
  // Most of a large library's references are to itself. Not reading their names spares paging in megabytes.
  [[nodiscard]] std::optional<Symbol> nameless_at(std::uint64_t index) const;
  // The strings from a symbol's name on, to look at its start without seeking its end.
  [[nodiscard]] Bytes from_name(std::uint64_t index) const;
  // Whether any name may hold this text: one pass over the strings, to turn a file down before its symbols are read.
  [[nodiscard]] bool may_mention(std::string_view text) const;
  // One past the last symbol that the hash table reaches.
  [[nodiscard]] std::uint32_t hashed_end() const;
  // For a GNU table: the hash of each name that it reaches, with the lowest bit set.
  [[nodiscard]] std::vector<std::uint32_t> gnu_hashes() const;
  // False for most names that are not here, at the cost of reading one word.
  [[nodiscard]] bool may_hold(const Key& key) const;
  // The symbols of this name that the hash table reaches, in its order.
  [[nodiscard]] std::vector<Symbol> named(const Key& key) const;
};

// How a relocation uses its symbol, which decides what may satisfy it and when.
enum class Use : std::uint8_t {
  address,
  call,  // A jump slot: the only kind that lazy binding defers.
  copy,
  dynamic_tls,
  static_tls,  // Initial-exec.
  tls_descriptor,
};

struct Reference {
  std::uint32_t symbol_index = 0;  // 0 for thread-local storage of the file's own.
  Use use = Use::address;
};

struct Relocations {
  struct Table {
    Bytes bytes;
    std::size_t entry_size = 0;
  };
  std::uint16_t machine = 0;
  bool is_64_bit = true;
  std::size_t most_symbols = 0;  // As many as fit between the symbol table's start and its segment's end.
  std::vector<Table> tables;     // In the loader's order, without the leading relative entries.

  [[nodiscard]] std::size_t count() const;
  // Each pair of symbol and use once, in the order in which the loader meets them.
  [[nodiscard]] std::vector<Reference> references() const;
};

}  // namespace symdoctor::elf
