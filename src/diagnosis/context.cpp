#include "context.h"

#include <algorithm>
#include <unordered_set>

#include "substitutes.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"

namespace symdoctor::diagnosis {

OwnedFile LoadContext::owned(const std::string& path) const {
  if (path.empty()) {
    return {};
  }
  const std::string stored = join_path(map.launch->cwd, path);
  if (disk().is_listed_as_file(stored) || system.files().status(stored)) {
    return system.owned(stored);
  }
  // A dangling link has no real path, but its folder has.
  const std::string real = join_path(disk().real_path(std::string(dir_name(stored))), base_name(stored));
  return {real, system.records.owner(real)};
}

Bytes LoadContext::bytes(ObjectId id) const {
  const files::Outcome<const loader::ParsedFile*> image = disk().image(path(id));
  return image ? (*image)->contents.bytes : Bytes();
}

std::optional<Package> LoadContext::installed(std::string_view name) const {
  return inventory::find_installed(system, plan.python.get(), name);
}

std::vector<ObjectId> LoadContext::direct_needs(ObjectId id) const {
  std::vector<ObjectId> needs;
  std::unordered_set<ObjectId> seen;
  for (const loader::Edge& edge : object(id).edges) {
    if (edge.object && seen.insert(*edge.object).second) {
      needs.push_back(*edge.object);
    }
  }
  return needs;
}

bool LoadContext::can_load(const elf::File& file) const {
  return file.has_dynamic_segment && !file.is_pie && elf::same_machine(file.header, map.runtime.header) &&
         loader::libc_of(file).value_or(map.runtime.libc) == map.runtime.libc;
}

std::vector<std::string> LoadContext::libraries_starting(std::string_view prefix, ObjectId needer) const {
  std::vector<std::string> paths = libraries.starting_with(prefix, map, plan.python.get(), needer);
  std::erase_if(paths, [this](const std::string& path) {
    const elf::File* file = disk().elf_file(path);
    return file == nullptr || !can_load(*file);
  });
  return paths;
}

std::vector<std::string> LoadContext::copies_of(std::string_view name, ObjectId needer) const {
  std::vector<std::string> copies;
  std::vector<const elf::File*> files;
  for (const std::string& path : libraries_starting(name, needer)) {
    if (base_name(path) == name && !is_in(files, disk().elf_file(path)) && may_stand_in(*this, needer, path)) {
      files.push_back(disk().elf_file(path));
      copies.push_back(path);
    }
  }
  return copies;
}

bool LoadContext::cures(const elf::File& file, const Fault& fault) const {
  if (fault.miss.kind == MissKind::version) {
    return std::any_of(file.defined_versions.begin(), file.defined_versions.end(),
                       [&fault](const elf::Version& version) { return version.name == fault.miss.version; });
  }
  // A file with no versions would answer a versioned reference, but it is no release of the library that was meant.
  const bool has_the_version =
      !fault.provider || elf::defines_version(file, {.name = fault.version.name, .hash = fault.version.hash});
  return has_the_version && loader::offers(map.runtime, file, fault.miss.symbol, fault.version);
}

Faults LoadContext::cured_by(const elf::File& file, const Faults& faults) const {
  Faults cured;
  std::copy_if(faults.begin(), faults.end(), std::back_inserter(cured),
               [&](const Fault* fault) { return cures(file, *fault); });
  return cured;
}

}  // namespace symdoctor::diagnosis
