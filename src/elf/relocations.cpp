// References come from relocations, not from the symbol table: an undefined symbol that nothing uses is harmless.

#include <elf.h>

#include <algorithm>

#include "symdoctor/elf/symbols.h"

namespace symdoctor::elf {
namespace {

std::optional<Use> use_on_x86_64(std::uint32_t type) {
  switch (type) {
    case R_X86_64_NONE:
    case R_X86_64_RELATIVE:
    case R_X86_64_IRELATIVE:
      return std::nullopt;
    case R_X86_64_JUMP_SLOT:
      return Use::call;
    case R_X86_64_COPY:
      return Use::copy;
    case R_X86_64_DTPMOD64:
    case R_X86_64_DTPOFF64:
      return Use::dynamic_tls;
    case R_X86_64_TPOFF64:
      return Use::static_tls;
    case R_X86_64_TLSDESC:
      return Use::tls_descriptor;
    default:
      return Use::address;
  }
}

std::optional<Use> use_on_i386(std::uint32_t type) {
  switch (type) {
    case R_386_NONE:
    case R_386_RELATIVE:
    case R_386_IRELATIVE:
      return std::nullopt;
    case R_386_JMP_SLOT:
      return Use::call;
    case R_386_COPY:
      return Use::copy;
    case R_386_TLS_DTPMOD32:
    case R_386_TLS_DTPOFF32:
      return Use::dynamic_tls;
    case R_386_TLS_TPOFF:
    case R_386_TLS_TPOFF32:
      return Use::static_tls;
    case R_386_TLS_DESC:
      return Use::tls_descriptor;
    default:
      return Use::address;
  }
}

std::optional<Use> use_on_aarch64(std::uint32_t type) {
  // The <elf.h> of older systems has other names for these.
  constexpr std::uint32_t k_tls_dtpmod = 1028;
  constexpr std::uint32_t k_tls_dtprel = 1029;
  constexpr std::uint32_t k_tls_tprel = 1030;
  switch (type) {
    case R_AARCH64_NONE:
    case R_AARCH64_RELATIVE:
    case R_AARCH64_IRELATIVE:
      return std::nullopt;
    case R_AARCH64_JUMP_SLOT:
      return Use::call;
    case R_AARCH64_COPY:
      return Use::copy;
    case k_tls_dtpmod:
    case k_tls_dtprel:
      return Use::dynamic_tls;
    case k_tls_tprel:
      return Use::static_tls;
    case R_AARCH64_TLSDESC:
      return Use::tls_descriptor;
    default:
      return Use::address;
  }
}

std::optional<Use> use_of(std::uint16_t machine, std::uint32_t type) {
  switch (machine) {
    case EM_X86_64:
      return use_on_x86_64(type);
    case EM_386:
      return use_on_i386(type);
    case EM_AARCH64:
      return use_on_aarch64(type);
    default:
      return Use::address;
  }
}

}  // namespace

std::size_t Relocations::count() const {
  std::size_t entries = 0;
  for (const Table& table : tables) {
    entries += table.bytes.size() / table.entry_size;
  }
  return entries;
}

std::vector<Reference> Relocations::references() const {
  std::vector<Reference> found;
  std::vector<std::uint8_t> uses_seen;
  found.reserve(std::min(count(), most_symbols));
  for (const Table& table : tables) {
    for (std::size_t at = 0; at + table.entry_size <= table.bytes.size(); at += table.entry_size) {
      const std::uint64_t info = is_64_bit ? *read_at<Elf64_Xword>(table.bytes, at + offsetof(Elf64_Rel, r_info))
                                           : *read_at<Elf32_Word>(table.bytes, at + offsetof(Elf32_Rel, r_info));
      // Every index past the table is equally wrong, so one stands for them all.
      const std::size_t index = std::min<std::size_t>(is_64_bit ? ELF64_R_SYM(info) : ELF32_R_SYM(info), most_symbols);
      const std::optional<Use> use = use_of(machine, is_64_bit ? ELF64_R_TYPE(info) : ELF32_R_TYPE(info));
      if (!use || (index == STN_UNDEF && use != Use::static_tls && use != Use::tls_descriptor)) {
        continue;
      }
      if (index >= uses_seen.size()) {
        uses_seen.resize(2 * index + 1);
      }
      const auto bit = static_cast<std::uint8_t>(1U << static_cast<unsigned>(*use));
      if ((uses_seen[index] & bit) == 0) {
        uses_seen[index] |= bit;
        found.push_back({static_cast<std::uint32_t>(index), *use});
      }
    }
  }
  return found;
}

}  // namespace symdoctor::elf
