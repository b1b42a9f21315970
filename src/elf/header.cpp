#include "symdoctor/elf/header.h"

#include <elf.h>
#include <fmt/format.h>

namespace symdoctor::elf {

std::optional<Header> header_of(Bytes bytes) {
  constexpr std::size_t k_shared_part = offsetof(Elf32_Ehdr, e_entry);
  if (!bytes.starts_with(ELFMAG) || bytes.size() < k_shared_part) {
    return std::nullopt;
  }
  const auto byte = [bytes](std::size_t at) { return static_cast<std::uint8_t>(bytes[at]); };
  const bool is_big = byte(EI_DATA) == ELFDATA2MSB;
  const auto half = [&](std::size_t at) {
    return static_cast<std::uint16_t>(is_big ? byte(at) << 8 | byte(at + 1) : byte(at + 1) << 8 | byte(at));
  };
  const std::uint32_t version = *read_at<std::uint32_t>(bytes, offsetof(Elf32_Ehdr, e_version));
  return Header{.elf_class = byte(EI_CLASS),
                .byte_order = byte(EI_DATA),
                .ident_version = byte(EI_VERSION),
                .os_abi = byte(EI_OSABI),
                .abi_version = byte(EI_ABIVERSION),
                .has_clean_padding = bytes.substr(EI_PAD, EI_NIDENT - EI_PAD).find_first_not_of('\0') == Bytes::npos,
                .type = half(offsetof(Elf32_Ehdr, e_type)),
                .machine = half(offsetof(Elf32_Ehdr, e_machine)),
                .version = is_big ? __builtin_bswap32(version) : version};
}

bool is_64_bit(const Header& header) {
  return header.elf_class == ELFCLASS64;
}

bool same_machine(const Header& a, const Header& b) {
  return a.elf_class == b.elf_class && a.byte_order == b.byte_order && a.machine == b.machine;
}

bool is_modelled(const Header& header) {
  const bool is_known = is_64_bit(header) ? header.machine == EM_X86_64 || header.machine == EM_AARCH64
                                          : header.elf_class == ELFCLASS32 && header.machine == EM_386;
  return is_known && header.byte_order == ELFDATA2LSB;
}

std::string machine_name(const Header& header) {
  // Not in the <elf.h> of older systems.
  constexpr std::uint16_t k_cuda = 190;
  constexpr std::uint16_t k_amdgpu = 224;
  constexpr std::uint16_t k_riscv = 243;
  constexpr std::uint16_t k_bpf = 247;
  constexpr std::uint16_t k_loongarch = 258;
  const bool wide = is_64_bit(header);
  const bool big = header.byte_order == ELFDATA2MSB;
  switch (header.machine) {
    case EM_X86_64:
      return wide ? "x86-64" : "x32";
    case EM_386:
      return "i386";
    case EM_AARCH64:
      return big ? "aarch64_be" : "aarch64";
    case EM_ARM:
      return "32-bit ARM";
    case EM_PPC64:
      return big ? "ppc64" : "ppc64le";
    case EM_PPC:
      return "32-bit PowerPC";
    case EM_S390:
      return wide ? "s390x" : "s390";
    case k_riscv:
      return wide ? "riscv64" : "riscv32";
    case k_loongarch:
      return "LoongArch";
    case EM_MIPS:
      return "MIPS";
    case EM_SPARC:
    case EM_SPARC32PLUS:
    case EM_SPARCV9:
      return "SPARC";
    case EM_IA_64:
      return "Itanium";
    case EM_PARISC:
      return "PA-RISC";
    case EM_68K:
      return "m68k";
    case EM_SH:
      return "SuperH";
    case EM_ALPHA:
      return "Alpha";
    case k_cuda:
      return "NVIDIA GPU";
    case k_amdgpu:
      return "AMD GPU";
    case k_bpf:
      return "BPF";
    default:
      return fmt::format("machine {}", header.machine);
  }
}

}  // namespace symdoctor::elf
