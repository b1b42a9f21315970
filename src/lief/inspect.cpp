#include <LIEF/ELF/Note.hpp>
#include <LIEF/ELF/Section.hpp>
#include <set>

#include "binary.h"
#include "symdoctor/base/bytes.h"
#include "symdoctor/base/text.h"

// After LIEF, whose enumerators have the names of these macros.
#include <elf.h>

namespace symdoctor::lief {
namespace {

using LIEF::ELF::Section;

void say(std::string_view key, std::string_view value) {
  const std::string pair = fmt::format("{}{}{}{}", key, '\0', value, '\0');
  std::fwrite(pair.data(), 1, pair.size(), stdout);
}

Bytes contents_of(const Section& section) {
  return {reinterpret_cast<const char*>(section.content().data()), section.content().size()};
}

// The entries are read where they lie: for libtorch_cpu.so, LIEF's own symbol objects take two seconds to make.
template <typename Sym>
void say_entries(Bytes table, Bytes strings, const Words& names) {
  const std::set<std::string_view> wanted(names.begin(), names.end());
  for (std::uint64_t offset = 0; const auto symbol = read_at<Sym>(table, offset); offset += sizeof(Sym)) {
    std::string_view name = c_string_at(strings, symbol->st_name).value_or("");
    name = name.substr(0, name.find('@'));  // In this table a version is part of the name.
    if (symbol->st_shndx == SHN_UNDEF || ELF64_ST_TYPE(symbol->st_info) == STT_FILE || !wanted.contains(name)) {
      continue;
    }
    const int visibility = ELF64_ST_VISIBILITY(symbol->st_other);
    if (visibility == STV_HIDDEN || visibility == STV_INTERNAL) {
      say("hidden", name);
    } else {
      say(ELF64_ST_BIND(symbol->st_info) == STB_LOCAL ? "local" : "exported", name);
    }
  }
}

void say_symbols(const Binary& binary, const Words& names) {
  const Section* table = binary.get(Section::TYPE::SYMTAB);
  if (table == nullptr || table->link() >= binary.sections().size()) {
    return;
  }
  say("symtab", "yes");
  const Bytes strings = contents_of(binary.sections()[table->link()]);
  if (binary.type() == LIEF::ELF::Header::CLASS::ELF64) {
    say_entries<Elf64_Sym>(contents_of(*table), strings, names);
  } else {
    say_entries<Elf32_Sym>(contents_of(*table), strings, names);
  }
}

void say_compilers(const Binary& binary) {
  const Section* comment = binary.get_section(".comment");
  if (comment == nullptr) {
    return;
  }
  std::set<std::string_view> seen;
  for (const std::string_view compiler : fields(contents_of(*comment), std::string_view("\0", 1))) {
    if (seen.insert(compiler).second) {
      say("compiler", compiler);
    }
  }
}

void say_build_id(const Binary& binary) {
  if (const LIEF::ELF::Note* note = binary.get(LIEF::ELF::Note::TYPE::GNU_BUILD_ID)) {
    std::string digits;
    for (const std::uint8_t byte : note->description()) {
      digits += fmt::format("{:02x}", byte);
    }
    say("build-id", digits);
  }
}

}  // namespace

Result<void> inspect(FileBytes file, const Words& names) {
  const auto binary = parse(std::move(file), {.parse_relocations = false,
                                              .parse_dyn_symbols = false,
                                              .parse_symtab_symbols = false,
                                              .parse_symbol_versions = false,
                                              .parse_overlay = false});
  if (!binary) {
    return pass_on(binary);
  }
  say_symbols(**binary, names);
  say_compilers(**binary);
  say_build_id(**binary);
  return {};
}

}  // namespace symdoctor::lief
