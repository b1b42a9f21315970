// Both lists are laid out alike in the two classes, and each link points forward, so neither can have a cycle.

#include <elf.h>

#include "segments.h"
#include "symdoctor/base/result.h"

namespace symdoctor::elf {
namespace {

constexpr std::uint16_t k_index_mask = 0x7FFF;
constexpr const char* k_bad_needs = "its list of needed versions is malformed";
constexpr const char* k_bad_definitions = "its list of defined versions is malformed";

void give_index(File& file, std::uint16_t index, const Version& version) {
  const std::size_t slot = index & k_index_mask;
  if (slot >= file.versions.size()) {
    file.versions.resize(slot + 1);
  }
  file.versions[slot] = version;
}

Parsed<void> read_needs_of_library(Bytes list, std::uint64_t at, std::string_view library, File& file) {
  // Libraries may share one chain, which would make the list quadratic.
  while (file.version_needs.size() <= k_index_mask) {
    const std::optional<Elf64_Vernaux> need = read_at<Elf64_Vernaux>(list, at);
    const auto name = need ? short_name_at(file.symbols.strings, need->vna_name) : corrupt(k_bad_needs);
    if (!name) {
      return pass_on(name);
    }
    file.version_needs.push_back({library, *name, need->vna_hash, (need->vna_flags & VER_FLG_WEAK) != 0});
    give_index(file, need->vna_other, {*name, library, need->vna_hash, need->vna_other > k_index_mask});
    if (need->vna_next == 0) {
      return {};
    }
    at += need->vna_next;
  }
  return corrupt(k_bad_needs);
}

Parsed<void> read_needs(Bytes list, File& file) {
  for (std::uint64_t at = 0; const std::optional<Elf64_Verneed> need = read_at<Elf64_Verneed>(list, at);) {
    if (at == 0 && need->vn_version != VER_NEED_CURRENT) {
      break;
    }
    Parsed<void> read = short_name_at(file.symbols.strings, need->vn_file).and_then([&](std::string_view library) {
      return read_needs_of_library(list, at + need->vn_aux, library, file);
    });
    if (!read || need->vn_next == 0) {
      return read;
    }
    at += need->vn_next;
  }
  return corrupt(k_bad_needs);
}

Parsed<void> read_definitions(Bytes list, File& file) {
  // Counts the entries that claim to be the base too, so that a hostile list cannot go on for gigabytes.
  for (std::uint64_t at = 0, count = 0; count <= k_index_mask; ++count) {
    const std::optional<Elf64_Verdef> definition = read_at<Elf64_Verdef>(list, at);
    const auto first_name = definition ? read_at<Elf64_Verdaux>(list, at + definition->vd_aux) : std::nullopt;
    if (!first_name || definition->vd_version != VER_DEF_CURRENT) {
      break;
    }
    const Parsed<std::string_view> name = short_name_at(file.symbols.strings, first_name->vda_name);
    if (!name) {
      return pass_on(name);
    }
    const Version version{.name = *name, .hash = definition->vd_hash};
    if ((definition->vd_flags & VER_FLG_BASE) != 0) {
      file.base_version = version;
    } else {
      file.defined_versions.push_back(version);
      give_index(file, definition->vd_ndx, version);
    }
    if (definition->vd_next == 0) {
      return {};
    }
    at += definition->vd_next;
  }
  return corrupt(k_bad_definitions);
}

}  // namespace

Parsed<void> read_versions(std::optional<Bytes> needs, std::optional<Bytes> definitions, File& file) {
  file.has_version_definitions = definitions.has_value();
  const Parsed<void> read = needs ? read_needs(*needs, file) : Parsed<void>();
  return read && definitions ? read_definitions(*definitions, file) : read;
}

}  // namespace symdoctor::elf
