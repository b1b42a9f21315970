// Both lists are laid out alike in the two classes, and each link points forward, so neither can have a cycle.

#include <elf.h>

#include "segments.h"

namespace symdoctor::elf {
namespace {

constexpr std::uint16_t k_index_mask = 0x7FFF;

void give_index(File& file, std::uint16_t index, const Version& version) {
  const std::size_t slot = index & k_index_mask;
  if (slot >= file.versions.size()) {
    file.versions.resize(slot + 1);
  }
  file.versions[slot] = version;
}

bool read_needs_of_library(Bytes list, std::uint64_t at, std::string_view library, File& file) {
  // Libraries may share one chain, which would make the list quadratic.
  while (file.version_needs.size() <= k_index_mask) {
    const std::optional<Elf64_Vernaux> need = read_at<Elf64_Vernaux>(list, at);
    const auto name = need ? c_string_at(file.symbols.strings, need->vna_name) : std::nullopt;
    if (!name) {
      return false;
    }
    file.version_needs.push_back({library, *name, need->vna_hash, (need->vna_flags & VER_FLG_WEAK) != 0});
    give_index(file, need->vna_other, {*name, library, need->vna_hash, need->vna_other > k_index_mask});
    if (need->vna_next == 0) {
      return true;
    }
    at += need->vna_next;
  }
  return false;
}

bool read_needs(Bytes list, File& file) {
  for (std::uint64_t at = 0; const std::optional<Elf64_Verneed> need = read_at<Elf64_Verneed>(list, at);) {
    const std::optional<std::string_view> library = c_string_at(file.symbols.strings, need->vn_file);
    if (!library || (at == 0 && need->vn_version != VER_NEED_CURRENT) ||
        !read_needs_of_library(list, at + need->vn_aux, *library, file)) {
      return false;
    }
    if (need->vn_next == 0) {
      return true;
    }
    at += need->vn_next;
  }
  return false;
}

bool read_definitions(Bytes list, File& file) {
  for (std::uint64_t at = 0; file.defined_versions.size() <= k_index_mask;) {
    const std::optional<Elf64_Verdef> definition = read_at<Elf64_Verdef>(list, at);
    const auto first_name = definition ? read_at<Elf64_Verdaux>(list, at + definition->vd_aux) : std::nullopt;
    const auto name = first_name ? c_string_at(file.symbols.strings, first_name->vda_name) : std::nullopt;
    if (!name || definition->vd_version != VER_DEF_CURRENT) {
      return false;
    }
    const Version version{.name = *name, .hash = definition->vd_hash};
    if ((definition->vd_flags & VER_FLG_BASE) != 0) {
      file.base_version = version;
    } else {
      file.defined_versions.push_back(version);
      give_index(file, definition->vd_ndx, version);
    }
    if (definition->vd_next == 0) {
      return true;
    }
    at += definition->vd_next;
  }
  return false;
}

}  // namespace

Parsed<void> read_versions(std::optional<Bytes> needs, std::optional<Bytes> definitions, File& file) {
  if (needs && !read_needs(*needs, file)) {
    return corrupt("its list of needed versions is malformed");
  }
  if (definitions && !read_definitions(*definitions, file)) {
    return corrupt("its list of defined versions is malformed");
  }
  file.has_version_definitions = definitions.has_value();
  return {};
}

}  // namespace symdoctor::elf
