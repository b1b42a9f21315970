#include "symdoctor/elf/sections.h"

#include <elf.h>

#include <algorithm>

#include "symdoctor/elf/header.h"

namespace symdoctor::elf {
namespace {

template <typename Ehdr, typename Shdr>
Bytes find_section(Bytes file, std::string_view name) {
  const Ehdr header = read_at<Ehdr>(file, 0).value_or(Ehdr());
  const Bytes table = slice(file, header.e_shoff, header.e_shnum * sizeof(Shdr)).value_or("");
  const auto contents = [file](const Shdr& one) { return slice(file, one.sh_offset, one.sh_size).value_or(""); };
  const Bytes names = contents(read_at<Shdr>(table, header.e_shstrndx * sizeof(Shdr)).value_or(Shdr()));
  const std::string wanted = std::string(name) + '\0';
  for (std::uint64_t at = 0; const auto section = read_at<Shdr>(table, at); at += sizeof(Shdr)) {
    if (section->sh_type != SHT_NOBITS && slice(names, section->sh_name, wanted.size()) == wanted) {
      return contents(*section);
    }
  }
  return {};
}

template <typename Sym>
std::map<std::string_view, bool> find_defined(Bytes table, Bytes strings, const std::vector<std::string_view>& names) {
  constexpr std::size_t k_longest_name = 4096;
  std::map<std::string_view, bool> found;
  for (std::uint64_t at = 0; const auto symbol = read_at<Sym>(table, at); at += sizeof(Sym)) {
    Bytes name = strings.substr(std::min<std::size_t>(symbol->st_name, strings.size()), k_longest_name);
    name = name.substr(0, name.find('\0'));
    name = name.substr(0, name.find('@'));  // In this table a version is part of the name.
    if (symbol->st_shndx != SHN_UNDEF && ELF64_ST_TYPE(symbol->st_info) != STT_FILE &&
        std::binary_search(names.begin(), names.end(), name)) {
      const int visibility = ELF64_ST_VISIBILITY(symbol->st_other);
      found[name] |=
          ELF64_ST_BIND(symbol->st_info) != STB_LOCAL && visibility != STV_HIDDEN && visibility != STV_INTERNAL;
    }
  }
  return found;
}

}  // namespace

Bytes section_named(Bytes file, std::string_view name) {
  return is_64_bit(header_of(file).value_or(Header())) ? find_section<Elf64_Ehdr, Elf64_Shdr>(file, name)
                                                       : find_section<Elf32_Ehdr, Elf32_Shdr>(file, name);
}

std::map<std::string_view, bool> defined_in_symtab(Bytes file, std::vector<std::string_view> names) {
  std::sort(names.begin(), names.end());
  const auto find = is_64_bit(header_of(file).value_or(Header())) ? find_defined<Elf64_Sym> : find_defined<Elf32_Sym>;
  return find(section_named(file, ".symtab"), section_named(file, ".strtab"), names);
}

}  // namespace symdoctor::elf
