// LIEF writes, and our own reader checks: a new file must differ from the old one in what was asked for, and in
// nothing else that the loader reads.

#include <algorithm>
#include <tuple>

#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "symdoctor/elf/file.h"
#include "symdoctor/process/lief.h"
#include "writes.h"

namespace symdoctor::repair {
namespace {

elf::Links patched(elf::Links links, const std::vector<Patch>& patches) {
  for (const Patch& patch : patches) {
    if (patch.kind == Patch::Kind::add_needed) {
      links.needs.push_back({.name = patch.value});
    } else if (patch.kind == Patch::Kind::clear_execstack) {
      links.stack = elf::Stack::plain;
    } else {
      links.rpath = links.runpath = std::nullopt;
      (patch.kind == Patch::Kind::set_rpath ? links.rpath : links.runpath) = patch.value;
    }
  }
  return links;
}

auto comparable(const elf::Links& links) {
  auto needs =
      mapped(links.needs, [](const elf::Need& need) { return std::pair(need.kind, std::string_view(need.name)); });
  std::stable_sort(needs.begin(), needs.end(), [](const auto& a, const auto& b) { return a.first < b.first; });
  return std::tuple(needs, links.rpath, links.runpath, links.stack);
}

auto traits_of(const elf::File& file) {
  return std::tuple(file.header.machine, file.header.type, file.interpreter, file.soname, file.binds_now,
                    file.is_symbolic, file.is_pie, file.skips_default_folders, file.refuses_dlopen, file.has_relr,
                    file.has_small_alignment, file.isa_level, file.thread_storage.value_or(elf::ThreadStorage{}).size);
}

auto comparable(const elf::File& file, const std::vector<elf::Symbol>& symbols) {
  using Traits = std::tuple<std::string_view, std::string_view, std::string_view, int, int, bool>;
  std::vector<Traits> list = mapped(symbols, [&file](const elf::Symbol& symbol) {
    const elf::Version& version = elf::version_of(file, symbol);
    return Traits(symbol.name, version.name, version.library, symbol.binding, symbol.type, symbol.is_hidden_version);
  });
  std::sort(list.begin(), list.end());
  return list;
}

// What the edit has changed and should not have; empty for nothing.
std::string_view damage(const elf::File& old, const elf::File& now, const std::vector<Patch>& patches) {
  if (comparable(now.links) != comparable(patched(old.links, patches))) {
    return "needs or its search path";
  }
  if (traits_of(now) != traits_of(old)) {
    return "headers";
  }
  const std::vector<elf::Symbol> offered = elf::exported_symbols(old);
  const auto is_lost = [&](const elf::Symbol& symbol) {
    return !elf::exports(now, symbol.name) && elf::exports(old, symbol.name);
  };
  if (comparable(now, elf::exported_symbols(now)) != comparable(old, offered) || any_of(offered, is_lost)) {
    return "symbols";
  }
  if (comparable(now, elf::imported_symbols(now)) != comparable(old, elf::imported_symbols(old)) ||
      now.relocations.references().size() != old.relocations.references().size()) {
    return "relocations";
  }
  return {};
}

std::string edited(const Write& write, Bytes old) {
  const auto before = elf::parse(old);
  if (!before) {
    fail("cannot edit {}: {}", write.path, before.error().detail);
  }
  auto bytes = process::Lief().edit(old, write.patches);
  if (!bytes) {
    fail("cannot edit {}: {}", write.path, bytes.error().message);
  }
  const auto after = elf::parse(*bytes);
  if (const std::string_view part = after ? damage(*before, *after, write.patches) : "layout"; !part.empty()) {
    fail("cannot edit {}: LIEF's result is wrong in its {}", write.path, part);
  }
  return std::move(*bytes);
}

std::string stub(const Patch& patch, std::uint16_t machine) {
  auto bytes = process::Lief().stub(machine, std::string(base_name(patch.path)), patch.functions);
  if (!bytes) {
    fail("cannot make {}: {}", patch.path, bytes.error().message);
  }
  const auto file = elf::parse(*bytes);
  const auto is_defined = [&](const auto& function) { return elf::exports(*file, function.first); };
  if (!file || elf::exported_symbols(*file).size() != patch.functions.size() || !all_of(patch.functions, is_defined)) {
    fail("cannot make {}: LIEF's result does not define the functions", patch.path);
  }
  return std::move(*bytes);
}

}  // namespace

std::string contents_for(const Write& write, Bytes old, std::uint16_t machine) {
  if (write.patches.empty()) {
    return write.text;
  }
  return write.patches.front().kind == Patch::Kind::stub ? stub(write.patches.front(), machine) : edited(write, old);
}

}  // namespace symdoctor::repair
