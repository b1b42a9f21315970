#include "purpose.h"

#include <set>

#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/text.h"
#include "symdoctor/loader/runtime.h"
#include "symdoctor/python/modules.h"
#include "symdoctor/rules/tables.h"

namespace symdoctor::scan {
namespace {

bool share_a_loader(const elf::File& a, const elf::File& b) {
  const bool names_no_libc = !loader::libc_of(a) || !loader::libc_of(b);
  return elf::same_machine(a.header, b.header) && (names_no_libc || loader::libc_of(a) == loader::libc_of(b));
}

// The builds of one file begin alike and lie within a few folders of each other: prebuilds/linux-arm64/hash.musl.node,
// @img/sharp-linuxmusl-x64/lib/sharp-linuxmusl-x64.node.
std::vector<std::string> families_of(std::string_view path) {
  constexpr int k_levels = 3;
  const std::string_view name = base_name(path);
  std::vector<std::string> families;
  for (std::string_view folder = dir_name(path); families.size() < k_levels; folder = dir_name(folder)) {
    families.push_back(join_path(folder, name.substr(0, name.find_first_of(".-_"))));
  }
  return families;
}

}  // namespace

Purposes::Purposes(const System& system, const ScanOptions& options, const ScanRoot& scan_root)
    : m_system(system), m_options(options), m_root(scan_root) {}

std::string Purposes::module_root(const std::string& path) const {
  std::string root;
  for (const std::string& folder : m_root.python ? m_root.python->search_path : std::vector<std::string>()) {
    const std::string real = m_system.disk().real_path(folder);
    root = is_under(path, real) && real.size() > root.size() ? real : root;
  }
  return root;
}

bool Purposes::is_required(const std::string& path) const {
  return path == m_root.root || is_matched(m_system, m_options.required, m_root.root, path);
}

bool Purposes::is_own(const std::string& path) const {
  if ((m_root.python && !m_root.is_named) || !module_root(path).empty() ||
      rules::is_listed(m_system.rules, "not-own", path) || m_system.records.owner(path)) {
    return false;
  }
  // Where owners cannot be read, even the shell has none.
  const std::string shell = is_in_system_folder(path) ? m_system.disk().real_path("/bin/sh") : "";
  return shell.empty() || m_system.records.owner(shell).has_value();
}

bool Purposes::is_on_a_path(const std::string& path) const {
  const std::string_view folder = base_name(dir_name(path));
  if (m_root.python) {
    return dir_name(path) == m_system.disk().real_path(m_root.python->prefix + "/bin");
  }
  // A toolkit has more folders of that name, whose programs are started by its own.
  if (folder == "bin" && rules::is_listed(m_system.rules, "not-own", path) && dir_name(path) != m_root.root + "/bin") {
    const std::vector<std::string_view> entries = fields(value_of(m_system.launch.environment, "PATH"), ":");
    return first_where(entries, [&](std::string_view entry) {
             return m_system.disk().real_path(std::string(entry)) == dir_name(path);
           }) != nullptr;
  }
  return folder == "bin" || folder == "sbin";
}

bool Purposes::must_start(const std::string& program) const {
  return is_on_a_path(program) || is_required(program) || is_own(program);
}

bool Purposes::must_load(const std::string& library) const {
  const std::string folder = lower(std::string(dir_name(library)).erase(0, m_root.root.size()));
  return is_required(library) || (m_root.is_named && !contains(folder, "plugin") && is_own(library));
}

void Purposes::drop_foreign_files(ScanFiles& scan_files) const {
  const Python& python = m_root.python;
  const elf::File* native = m_system.disk().elf_file(python ? python->executable : "/bin/sh");
  const auto is_foreign = [&](const ScanFile& entry) {
    if (entry.file == nullptr) {
      const std::string kind = elf::identify(m_system.disk().bytes(entry.path));
      return !python && (contains(kind, "(Mach-O)") || contains(kind, "(PE)"));
    }
    return (native != nullptr && !share_a_loader(*entry.file, *native)) ||
           (python && python::is_foreign(*python, entry.path));
  };
  std::set<std::string> families;
  for (const std::vector<ScanFile>* list : {&scan_files.libraries, &scan_files.programs}) {
    for (const ScanFile& entry : *list) {
      for (std::string& family : is_foreign(entry) ? std::vector<std::string>() : families_of(entry.path)) {
        families.insert(std::move(family));
      }
    }
  }
  const auto has_a_twin = [&](const std::string& path) {
    const std::vector<std::string> its = families_of(path);
    return path != m_root.root &&
           std::any_of(its.begin(), its.end(), [&](const std::string& one) { return families.contains(one); });
  };
  std::erase_if(scan_files.libraries, [&](const ScanFile& entry) {
    return is_foreign(entry) && (!must_load(entry.path) || has_a_twin(entry.path));
  });
  std::erase_if(scan_files.programs, [&](const ScanFile& entry) {
    return is_foreign(entry) && (!must_start(entry.path) || has_a_twin(entry.path));
  });
}

}  // namespace symdoctor::scan
