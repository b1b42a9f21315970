#include <algorithm>

#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/text.h"
#include "symdoctor/base/version.h"
#include "symdoctor/elf/series.h"
#include "symdoctor/inventory/components.h"

namespace symdoctor::inventory {
namespace {

using rules::Fields;
using rules::Probe;

// The file may be a program of many megabytes, so it is searched for the pattern's first word and not cut into lines.
std::optional<Captures> find_line(Bytes text, std::string_view pattern) {
  constexpr std::size_t k_longest_line = 256;
  constexpr std::string_view k_line_ends("\n\r\0", 3);
  const std::string_view word(pattern.begin(), std::find_if_not(pattern.begin(), pattern.end(), is_word));
  for (std::size_t at = 0; (at = find_bytes(text, word, at)) != Bytes::npos; at += word.size()) {
    const Bytes rest = text.substr(at, k_longest_line);
    const std::vector<std::string_view> words = fields(rest.substr(0, rest.find_first_of(k_line_ends)));
    std::optional<Captures> captures = glob_captures(pattern, join({words.begin(), words.end()}, " "));
    if (captures && (at == 0 || !is_word(text[at - 1]))) {
      return captures;
    }
  }
  return std::nullopt;
}

std::optional<Captures> try_on(const loader::Disk& disk, const Probe& probe, const std::string& path) {
  std::optional<Captures> captures = glob_captures(probe.path.empty() ? "*" : probe.path, disk.real_path(path));
  const files::Contents contents = probe.lines.empty() ? files::Contents() : disk.files().read_or_empty(path);
  for (const std::string& pattern : probe.lines) {
    std::optional<Captures> more = captures ? find_line(contents.bytes, pattern) : std::nullopt;
    if (!more) {
      return std::nullopt;
    }
    captures->merge(*more);
  }
  if (!captures || (probe.exports.empty() && probe.newest.empty())) {
    return captures;
  }
  const elf::File* file = disk.elf_file(path);
  if (file == nullptr || (!probe.exports.empty() && !elf::exports(*file, probe.exports))) {
    return std::nullopt;
  }
  (*captures)["newest"] = split_symbol_version(elf::newest_in(*file, probe.newest)).number;
  return captures;
}

std::vector<std::string> files_for(const System& system, const Copy& copy, const Probe& probe, const Fields& known) {
  if (probe.files.empty()) {
    return {copy.file.path};
  }
  const std::string folder = copy.plan->distributions.empty() ? std::string(dir_name(copy.file.path)) : copy.file.path;
  std::vector<std::string> paths;
  for (const std::string& text : probe.files) {
    if (const std::optional<std::string> pattern = rules::fill_from(system.rules, text, known)) {
      append(paths, system.files().find(folder, *pattern));
    }
  }
  return paths;
}

// libcudnn.so.8.9.7. With fewer than three numbers it is a soname, which tells no release.
std::string version_in_name(std::string_view path) {
  const std::string_view name = base_name(path);
  const std::string_view numbers = name.substr(std::min(library_stem(name).size() + 4, name.size()));
  return is_library_name(name) && fields(numbers, ".").size() >= 3 ? std::string(numbers) : "";
}

}  // namespace

Fields read_fields(const System& system, const python::Interpreter* python, const Copy& copy) {
  Fields known;
  if (python != nullptr) {
    known["python"] = python->version;
  }
  const std::optional<Package>& owner = copy.file.package;
  if (owner && any_glob_matches(copy.plan->packages, normal_package_name(owner->name))) {
    known["version"] = owner->version;
  } else if (const std::string version = version_in_name(copy.file.path); !version.empty()) {
    known["version"] = version;
  }
  for (const Probe& probe : copy.plan->probes) {
    if (std::all_of(probe.gives.begin(), probe.gives.end(),
                    [&](const auto& field) { return known.contains(field.first); })) {
      continue;
    }
    for (const std::string& path : files_for(system, copy, probe, known)) {
      if (std::optional<Captures> captures = try_on(system.disk(), probe, path)) {
        captures->insert(known.begin(), known.end());
        for (const auto& [field, text] : probe.gives) {
          if (const std::optional<std::string> value = rules::fill_from(system.rules, text, *captures)) {
            known.emplace(field, *value);
          }
        }
      }
    }
  }
  // A module's own word comes before the record's, which leaves out a label such as +cu124.
  if (copy.distribution) {
    known.emplace("version", copy.distribution->version);
  }
  return known;
}

}  // namespace symdoctor::inventory
