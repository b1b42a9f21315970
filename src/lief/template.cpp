// The smallest library that LIEF can add symbols to. It is spelled out here, and not compiled, so that it needs no
// other library and can be made for any machine that the loader model knows.

#include "template.h"

#include <elf.h>

#include <array>
#include <cstddef>
#include <cstring>

namespace symdoctor::lief {
namespace {

constexpr std::uint32_t k_function_size = 32;
// The largest page of these machines.
constexpr std::uint32_t k_page = 0x10000;
constexpr char k_section_names[] = "\0.hash\0.dynsym\0.dynstr\0.dynamic\0.text\0.shstrtab";
enum SectionIndex : std::uint16_t { none, hash, symbols, strings, dynamic, text, names, section_count };

template <typename... Values>
void put(FileBytes& bytes, const Values&... values) {
  const auto put_one = [&](const auto& value) {
    bytes.resize(bytes.size() + sizeof value);
    std::memcpy(&bytes[bytes.size() - sizeof value], &value, sizeof value);
  };
  (put_one(values), ...);
}

// Each starts with the landing pad that control-flow protection wants, which older processors skip.
void put_function(FileBytes& code, std::uint64_t machine, std::int64_t value) {
  using Opcodes = std::uint8_t;
  const std::size_t end = code.size() + k_function_size;
  if (machine == EM_X86_64) {  // endbr64; movabs rax, value; ret
    put(code, 0xfa1e0ff3U, Opcodes{0x48}, Opcodes{0xb8}, value, Opcodes{0xc3});
  } else if (machine == EM_386) {  // endbr32; mov eax, low; mov edx, high; ret
    put(code, 0xfb1e0ff3U, Opcodes{0xb8}, static_cast<std::int32_t>(value), Opcodes{0xba},
        static_cast<std::int32_t>(value >> 32), Opcodes{0xc3});
  } else {  // bti c; ldr x0, value; ret; nop
    put(code, 0xd503245fU, 0x58000060U, 0xd65f03c0U, 0xd503201fU, value);
  }
  code.resize(end);
}

template <typename Ehdr, typename Phdr, typename Shdr, typename Sym, typename Dyn>
Template lay_out(std::uint16_t machine, const FileBytes& code) {
  // The first segment holds the headers and the empty tables, and is writable for the sake of .dynamic.
  struct Head {
    Ehdr header;
    std::array<Phdr, 4> segments;
    std::array<std::uint32_t, 4> hash;
    Sym no_symbol;
    std::array<char, 8> strings;
    std::array<Dyn, 6> dynamic;
  };
  constexpr std::uint32_t code_offset = 0x1000;
  constexpr std::uint32_t code_address = k_page + code_offset;
  const auto code_size = static_cast<std::uint32_t>(code.size());
  const std::uint32_t names_offset = code_offset + code_size;
  const std::uint32_t sections_offset = names_offset + sizeof k_section_names;
  static_assert(sizeof k_section_names % 8 == 0);

  const auto segment = [](std::uint32_t type, std::uint32_t flags, std::uint32_t offset, std::uint32_t address,
                          std::uint32_t size) {
    Phdr made{};
    made.p_type = type;
    made.p_flags = flags;
    made.p_offset = offset;
    made.p_vaddr = made.p_paddr = address;
    made.p_filesz = made.p_memsz = size;
    made.p_align = type == PT_LOAD ? k_page : 8;
    return made;
  };
  constexpr std::uint32_t hash_at = offsetof(Head, hash);
  constexpr std::uint32_t symbols_at = offsetof(Head, no_symbol);
  constexpr std::uint32_t strings_at = offsetof(Head, strings);
  constexpr std::uint32_t dynamic_at = offsetof(Head, dynamic);
  const Head head{.header = {.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3,
                                         sizeof(Dyn) == 16 ? ELFCLASS64 : ELFCLASS32, ELFDATA2LSB, EV_CURRENT},
                             .e_type = ET_DYN,
                             .e_machine = machine,
                             .e_version = EV_CURRENT,
                             .e_phoff = sizeof(Ehdr),
                             .e_shoff = sections_offset,
                             .e_ehsize = sizeof(Ehdr),
                             .e_phentsize = sizeof(Phdr),
                             .e_phnum = 4,
                             .e_shentsize = sizeof(Shdr),
                             .e_shnum = section_count,
                             .e_shstrndx = names},
                  .segments = {segment(PT_LOAD, PF_R | PF_W, 0, 0, sizeof(Head)),
                               segment(PT_LOAD, PF_R | PF_X, code_offset, code_address, code_size),
                               segment(PT_DYNAMIC, PF_R | PF_W, dynamic_at, dynamic_at, sizeof(Head::dynamic)),
                               segment(PT_GNU_STACK, PF_R | PF_W, 0, 0, 0)},
                  .hash = {1, 1, 0, 0},  // One bucket and one chain, both empty.
                  .dynamic = {{{DT_HASH, {hash_at}},
                               {DT_SYMTAB, {symbols_at}},
                               {DT_SYMENT, {sizeof(Sym)}},
                               {DT_STRTAB, {strings_at}},
                               {DT_STRSZ, {sizeof(Head::strings)}},
                               {DT_NULL, {0}}}}};

  // The name's offset, type, flags, address, offset, size, link, info, alignment and the size of an entry.
  const std::array<Shdr, section_count> sections{{
      {},
      {1, SHT_HASH, SHF_ALLOC, hash_at, hash_at, sizeof(Head::hash), symbols, 0, 4, 4},
      {7, SHT_DYNSYM, SHF_ALLOC, symbols_at, symbols_at, sizeof(Sym), strings, 1, 4, sizeof(Sym)},
      {15, SHT_STRTAB, SHF_ALLOC, strings_at, strings_at, sizeof(Head::strings), none, 0, 1, 0},
      {23, SHT_DYNAMIC, SHF_ALLOC | SHF_WRITE, dynamic_at, dynamic_at, sizeof(Head::dynamic), strings, 0, 4,
       sizeof(Dyn)},
      {32, SHT_PROGBITS, SHF_ALLOC | SHF_EXECINSTR, code_address, code_offset, code_size, none, 0, 16, 0},
      {38, SHT_STRTAB, 0, 0, names_offset, sizeof k_section_names, none, 0, 1, 0},
  }};

  Template made{.code_section = text, .code_address = code_address, .function_size = k_function_size};
  put(made.file, head);
  made.file.resize(code_offset);
  made.file.insert(made.file.end(), code.begin(), code.end());
  put(made.file, k_section_names, sections);
  return made;
}

}  // namespace

Template stub_template(std::uint64_t machine, const std::vector<std::int64_t>& values) {
  if (machine != EM_X86_64 && machine != EM_386 && machine != EM_AARCH64) {
    fail("there is no stub template for ELF machine {}", machine);
  }
  FileBytes code;
  for (const std::int64_t value : values) {
    put_function(code, machine, value);
  }
  if (machine == EM_386) {
    return lay_out<Elf32_Ehdr, Elf32_Phdr, Elf32_Shdr, Elf32_Sym, Elf32_Dyn>(EM_386, code);
  }
  return lay_out<Elf64_Ehdr, Elf64_Phdr, Elf64_Shdr, Elf64_Sym, Elf64_Dyn>(static_cast<std::uint16_t>(machine), code);
}

}  // namespace symdoctor::lief
