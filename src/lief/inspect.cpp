#include <LIEF/ELF/Note.hpp>
#include <LIEF/ELF/Section.hpp>
#include <LIEF/ELF/Symbol.hpp>
#include <set>

#include "binary.h"
#include "symdoctor/base/text.h"

namespace symdoctor::lief {
namespace {

using LIEF::ELF::Symbol;

void say(std::string_view key, std::string_view value) {
  const std::string pair = fmt::format("{}{}{}{}", key, '\0', value, '\0');
  std::fwrite(pair.data(), 1, pair.size(), stdout);
}

std::string_view exposure_of(const Symbol& symbol) {
  if (symbol.visibility() == Symbol::VISIBILITY::HIDDEN || symbol.visibility() == Symbol::VISIBILITY::INTERNAL) {
    return "hidden";
  }
  return symbol.binding() == Symbol::BINDING::LOCAL ? "local" : "exported";
}

void say_symbols(const Binary& binary, const Words& names) {
  if (binary.has(LIEF::ELF::Section::TYPE::SYMTAB)) {
    say("symtab", "yes");
  }
  const std::set<std::string_view> wanted(names.begin(), names.end());
  for (const Symbol& symbol : binary.symtab_symbols()) {
    // In this table a version is part of the name.
    const std::string_view name = std::string_view(symbol.name()).substr(0, symbol.name().find('@'));
    if (symbol.shndx() != 0 && symbol.type() != Symbol::TYPE::FILE && wanted.contains(name)) {
      say(exposure_of(symbol), name);
    }
  }
}

void say_compilers(const Binary& binary) {
  const LIEF::ELF::Section* comment = binary.get_section(".comment");
  if (comment == nullptr) {
    return;
  }
  const std::string text(comment->content().begin(), comment->content().end());
  std::set<std::string_view> seen;
  for (const std::string_view compiler : fields(text, std::string_view("\0", 1))) {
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
                                              .parse_symtab_symbols = !names.empty(),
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
