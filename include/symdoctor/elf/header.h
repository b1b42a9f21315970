#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "symdoctor/base/bytes.h"

namespace symdoctor::elf {

// The start of the ELF header, which is laid out alike in both classes. Numbers are the constants of <elf.h>.
struct Header {
  std::uint8_t elf_class = 0;
  std::uint8_t byte_order = 0;
  std::uint8_t ident_version = 0;
  std::uint8_t os_abi = 0;
  std::uint8_t abi_version = 0;
  bool has_clean_padding = true;
  std::uint16_t type = 0;
  std::uint16_t machine = 0;
  std::uint32_t version = 0;
};

// Nothing when the bytes do not start as an ELF file does.
[[nodiscard]] std::optional<Header> header_of(Bytes bytes);

[[nodiscard]] bool is_64_bit(const Header& header);
// Whether both could share a process.
[[nodiscard]] bool same_machine(const Header& a, const Header& b);
// x86-64, i386 and aarch64: the machines whose relocations we know.
[[nodiscard]] bool is_modelled(const Header& header);
// "x86-64", "ppc64le", "machine 9999"
[[nodiscard]] std::string machine_name(const Header& header);

// What a file is, to follow "it is": "a Git LFS pointer", "an aarch64 library", "empty".
[[nodiscard]] std::string identify(Bytes bytes);

}  // namespace symdoctor::elf
