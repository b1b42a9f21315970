// Names and hash chains that are too long to walk for every lookup.

#include <fmt/format.h>

#include <algorithm>

#include "segments.h"

namespace symdoctor::elf {
namespace {

std::optional<std::uint32_t> entry_at(Bytes words, std::uint64_t index) {
  return read_at<std::uint32_t>(words, index * sizeof(std::uint32_t));
}

tl::unexpected<Defect> long_chain() {
  return past_limit(
      fmt::format("a chain of its hash table is longer than the limit of {} symbols", Symbols::k_longest_chain));
}

// In a sound table each symbol is on one chain, so all chains together are no longer than the table.
Parsed<void> check_sysv_chains(const Symbols& symbols) {
  std::size_t left = symbols.chains.size() / 4;
  for (std::size_t bucket = 0; bucket < symbols.buckets.size() / 4; ++bucket) {
    std::size_t length = 0;
    for (std::uint32_t index = *entry_at(symbols.buckets, bucket); index != 0 && index < symbols.chains.size() / 4;
         index = *entry_at(symbols.chains, index)) {
      if (left-- == 0) {
        return corrupt("a chain of its hash table is circular");
      }
      ++length;
    }
    if (length > Symbols::k_longest_chain) {
      return long_chain();
    }
  }
  return {};
}

// The table is too large to read whole. But a chain that is past the limit covers a multiple of it, so only those
// places are looked at.
Parsed<void> check_gnu_chains(const Symbols& symbols) {
  std::size_t bucket = symbols.buckets.size() / 4;
  std::uint64_t last = 0;
  while (bucket > 0 && last == 0) {
    last = *entry_at(symbols.buckets, --bucket);
  }
  last = std::min<std::uint64_t>(last - std::min<std::uint64_t>(last, symbols.first_hashed), symbols.chains.size() / 4);
  const auto goes_on = [&](std::uint64_t at) { return (entry_at(symbols.chains, at).value_or(1) & 1) == 0; };
  for (std::uint64_t probe = last % Symbols::k_longest_chain; probe <= last; probe += Symbols::k_longest_chain) {
    std::uint64_t begin = probe;
    std::uint64_t end = probe;
    for (; begin > 0 && probe - begin < Symbols::k_longest_chain && goes_on(begin - 1); --begin) {
    }
    for (; end - begin < Symbols::k_longest_chain && goes_on(end); ++end) {
    }
    if (end - begin >= Symbols::k_longest_chain) {
      const std::optional<Symbol> symbol = symbols.at(end - 1 + symbols.first_hashed);
      const bool is_sound = symbol && (Key(symbol->name).gnu_hash | 1) == (*entry_at(symbols.chains, end - 1) | 1);
      return is_sound ? long_chain() : corrupt("a chain of its hash table has no end");
    }
  }
  return {};
}

// One that the file only defines is harmless: no reference that is within the limit can mean it.
Parsed<void> check_names(const File& file) {
  constexpr std::size_t k_limit = Symbols::k_longest_name;
  const auto may_be_long = [](Bytes name) {
    return name.size() > k_limit && !c_string_at(name.substr(0, k_limit + 1), 0);
  };
  const auto is_past = [](const Symbol& symbol) { return symbol.name.size() > k_limit; };
  if (file.symbols.stated_strings_size > k_limit &&
      std::ranges::any_of(undefined_symbols(file, may_be_long), is_past)) {
    return past_limit(fmt::format("the name of a symbol is longer than the limit of {} bytes", k_limit));
  }
  return {};
}

}  // namespace

Parsed<void> check_limits(const File& file) {
  const bool is_sysv = file.symbols.hash == Symbols::Hash::sysv;
  return (is_sysv ? check_sysv_chains(file.symbols) : check_gnu_chains(file.symbols)).and_then([&] {
    return check_names(file);
  });
}

}  // namespace symdoctor::elf
