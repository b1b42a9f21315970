// LIEF goes by its own code, so where the two agree on real files, neither is merely repeating the other.

#include <link.h>

#include <LIEF/ELF.hpp>
#include <set>
#include <string>
#include <vector>

#include "support/catch.h"
#include "support/scratch.h"
#include "symdoctor/elf/file.h"
#include "symdoctor/files/file_system.h"

using namespace symdoctor;

namespace {

using Names = std::multiset<std::string>;

// This program's own libraries: libc, libstdc++ and LIEF itself among them.
std::vector<std::string> loaded_libraries() {
  std::vector<std::string> paths;
  dl_iterate_phdr(
      [](dl_phdr_info* info, std::size_t, void* list) {
        if (info->dlpi_name[0] == '/') {
          static_cast<std::vector<std::string>*>(list)->emplace_back(info->dlpi_name);
        }
        return 0;
      },
      &paths);
  return paths;
}

Names spelled(const elf::File& file, const std::vector<elf::Symbol>& symbols) {
  Names names;
  for (const elf::Symbol& symbol : symbols) {
    names.insert(std::string(symbol.name) + "@" + std::string(elf::version_of(file, symbol).name));
  }
  return names;
}

std::string spelled(const LIEF::ELF::Symbol& symbol) {
  const LIEF::ELF::SymbolVersion* version = symbol.symbol_version();
  const bool is_named = version != nullptr && version->has_auxiliary_version() && (version->value() & 0x7FFF) > 1;
  return symbol.name() + "@" + (is_named ? version->symbol_version_auxiliary()->name() : "");
}

void compare(const std::string& path) {
  CAPTURE(path);
  const files::Contents contents = files::real_file_system()->read(path).value();
  const elf::File ours = elf::parse(contents.bytes).value();
  const auto theirs = LIEF::ELF::Parser::parse(path);
  REQUIRE(theirs);

  std::vector<std::string> needs;
  needs.reserve(ours.links.needs.size());
  for (const elf::Need& need : ours.links.needs) {
    needs.emplace_back(need.name);
  }
  CHECK(needs == theirs->imported_libraries());

  Names exports;
  for (const LIEF::ELF::Symbol& symbol : theirs->dynamic_symbols()) {
    if (symbol.shndx() != 0 && symbol.binding() != LIEF::ELF::Symbol::BINDING::LOCAL) {
      exports.insert(spelled(symbol));
    }
  }
  CHECK(!exports.empty());
  CHECK((spelled(ours, elf::exported_symbols(ours)) == exports));

  std::set<std::string> imports;
  for (const LIEF::ELF::Relocation& relocation : theirs->relocations()) {
    if (const LIEF::ELF::Symbol* symbol = relocation.symbol();
        symbol != nullptr && symbol->shndx() == 0 && !symbol->name().empty()) {
      imports.insert(spelled(*symbol));
    }
  }
  CHECK((spelled(ours, elf::imported_symbols(ours)) == Names(imports.begin(), imports.end())));
}

}  // namespace

TEST_CASE("needs, versioned exports and imports are those that LIEF reads") {
  testing::Scratch scratch;
  std::vector<std::string> paths = loaded_libraries();
  REQUIRE(paths.size() >= 4);
  paths.push_back(
      scratch.library("sysv.so", "int getpid(void); int f(void) { return getpid(); }", "-Wl,--hash-style=sysv"));
  for (const std::string& path : paths) {
    compare(path);
  }
}
