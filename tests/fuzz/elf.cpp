#include "fuzz.h"
#include "symdoctor/elf/file.h"
#include "symdoctor/elf/sections.h"

namespace symdoctor::fuzzing {
namespace {

void read_symbols(Bytes input, const elf::File& file, const std::vector<elf::Symbol>& symbols) {
  constexpr std::size_t k_most_lookups = 24;
  for (std::size_t i = 0; i < std::min(symbols.size(), k_most_lookups); ++i) {
    const std::string_view name = symbols[i].name;
    require_within(input, name);
    require_within(input, elf::version_of(file, symbols[i]).name);
    bool is_offered = false;
    for (const elf::Symbol& found : file.symbols.named(elf::Key(name))) {
      require(found.name == name, "a lookup finds only the name that was asked for");
      is_offered = is_offered || found.is_exported();
    }
    require(elf::exports(file, name) == is_offered, "exports() agrees with the lookup");
    std::ignore = file.symbols.may_mention(name);
  }
}

}  // namespace

void fuzz(Bytes input) {
  require(!elf::identify(input).empty(), "every file is called something");
  require_within(input, elf::section_named(input, ".comment"));
  for (const auto& [name, is_global] : elf::defined_in_symtab(input, {"", "main"})) {
    require_within(input, name);
  }
  const tl::expected<elf::File, elf::Defect> file = elf::parse(input);
  if (!file) {
    require(is_printable(file.error().detail), "a defect is told in our own words");
    return;
  }
  require(file->loaded_size <= input.size(), "the loaded part lies within the file");
  for (const std::string_view text : {file->soname, file->interpreter.value_or(""), file->links.rpath.value_or(""),
                                      file->links.runpath.value_or("")}) {
    require_within(input, text);
  }
  for (const elf::Need& need : file->links.needs) {
    require_within(input, need.name);
  }
  for (const elf::VersionNeed& need : file->version_needs) {
    require_within(input, need.library);
    require_within(input, need.name);
  }
  if (!file->defined_versions.empty()) {
    const elf::Version& last = file->defined_versions.back();
    require(elf::defines_version(*file, {.name = last.name, .hash = last.hash}), "a listed version is defined");
  }
  for (const elf::Reference& reference : file->relocations.references()) {
    require(file->symbols.at(reference.symbol_index).has_value() ==
                file->symbols.nameless_at(reference.symbol_index).has_value(),
            "a symbol exists with its name or without");
  }
  read_symbols(input, *file, elf::exported_symbols(*file));
  read_symbols(input, *file, elf::imported_symbols(*file));
  read_symbols(input, *file, elf::undefined_symbols(*file));
}

}  // namespace symdoctor::fuzzing
