// What the loader makes of one file. Some faults only make it look further, and others end the whole load; the order
// of the checks decides which a file gets.

#include <elf.h>
#include <fmt/format.h>

#include <cerrno>

#include "stages.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"

namespace symdoctor::loader {
namespace {

using elf::Defect;

constexpr const char* k_past_the_end = "ELF load command past end of file";

void decide(Attempt& attempt, Outcome outcome, std::string reason, int error_number = 0) {
  attempt.outcome = outcome;
  attempt.reason = std::move(reason);
  attempt.error_number = error_number;
}

void judge_open_error(Attempt& attempt, std::errc error) {
  const int number = static_cast<int>(error);
  if (error == std::errc::is_a_directory || error == std::errc::no_such_device) {
    decide(attempt, Outcome::refused, "cannot read file data", number);
  } else if (error == std::errc::no_such_file_or_directory) {
    decide(attempt, Outcome::absent, "", number);
  } else {
    const bool is_skipped = error == std::errc::permission_denied;
    decide(attempt, is_skipped ? Outcome::skipped : Outcome::ends_list, files::describe(error), number);
  }
}

const char* identification_fault(const elf::Header& header) {
  constexpr std::uint8_t k_gnu_abi_versions = 4;
  if (header.byte_order != ELFDATA2LSB) {
    return "ELF file data encoding not little-endian";
  }
  if (header.ident_version != EV_CURRENT) {
    return "ELF file version ident does not match current one";
  }
  if (header.os_abi != ELFOSABI_SYSV && header.os_abi != ELFOSABI_GNU) {
    return "ELF file OS ABI invalid";
  }
  if (header.abi_version >= (header.os_abi == ELFOSABI_GNU ? k_gnu_abi_versions : 1)) {
    return "ELF file ABI version invalid";
  }
  if (!header.has_clean_padding) {
    return "nonzero padding in e_ident";
  }
  return header.version != EV_CURRENT ? "ELF file version does not match current one" : nullptr;
}

// What is found wrong while the file is being mapped. These errors show the name that was asked for.
const char* mapping_fault(const Runtime& runtime, const elf::File& file) {
  if (file.has_small_alignment && runtime.refuses_small_alignment) {
    return "ELF load command alignment not page-aligned";
  }
  if (file.has_segment_past_end && runtime.checks_file_length) {
    return k_past_the_end;
  }
  if (file.header.type == ET_EXEC) {
    return "cannot dynamically load executable";
  }
  if (!file.has_dynamic_segment) {
    return "object file has no dynamic section";
  }
  return file.is_pie && runtime.refuses_pie ? "cannot dynamically load position-independent executable" : nullptr;
}

// Empty where the loader has no words: it maps the file, and crashes on touching it.
const char* defect_fault(const Runtime& runtime, const Defect& defect) {
  switch (defect.kind) {
    case Defect::Kind::header:
      return "only ET_DYN and ET_EXEC can be loaded";
    case Defect::Kind::header_size:
      return "ELF file's phentsize not the expected size";
    case Defect::Kind::headers_cut:
      return "cannot read file data";
    case Defect::Kind::no_segments:
      return "object file has no loadable segments";
    case Defect::Kind::skewed:
      return runtime.refuses_small_alignment ? "ELF load command address/offset not properly aligned"
                                             : "ELF load command address/offset not page-aligned";
    case Defect::Kind::truncated:
      return runtime.checks_file_length ? k_past_the_end : "";
    default:
      return "";
  }
}

void judge_as_glibc(const LinkMap& map, Attempt& attempt) {
  const elf::Header& own = map.runtime.header;
  const auto& [contents, file] = *attempt.image;
  const std::optional<elf::Header> header = elf::header_of(contents.bytes);
  const std::uint32_t kernel = map.config->cache_filter.kernel;
  if (contents.bytes.size() < (elf::is_64_bit(own) ? sizeof(Elf64_Ehdr) : sizeof(Elf32_Ehdr))) {
    decide(attempt, Outcome::refused, "file too short");
  } else if (!header) {
    decide(attempt, Outcome::refused, "invalid ELF header");
  } else if (header->elf_class != own.elf_class) {
    decide(attempt, Outcome::other_class,
           elf::is_64_bit(own) ? "wrong ELF class: ELFCLASS32" : "wrong ELF class: ELFCLASS64");
  } else if (const char* fault = identification_fault(*header)) {
    decide(attempt, Outcome::refused, fault);
  } else if (header->machine != own.machine) {
    decide(attempt, Outcome::skipped, "built for " + elf::machine_name(*header), ENOENT);
  } else if (!file) {
    decide(attempt, Outcome::refused, defect_fault(map.runtime, file.error()));
    attempt.error_names_path = file.error().kind < Defect::Kind::no_segments;
  } else if (kernel != 0 && file->least_kernel > kernel) {
    decide(attempt, Outcome::skipped, "built for a newer kernel", ENOENT);
  } else if (const char* late_fault = mapping_fault(map.runtime, *file)) {
    decide(attempt, Outcome::refused, late_fault);
    attempt.error_names_path = header->type == ET_EXEC && map.runtime.release < 28;
  } else {
    attempt.outcome = Outcome::usable;
  }
}

// The first file that opens is final. musl does not look at the machine, but then cannot relocate the file.
void judge_as_musl(const LinkMap& map, Attempt& attempt) {
  const tl::expected<elf::File, Defect>& file = attempt.image->file;
  if (file && file->has_dynamic_segment && elf::same_machine(file->header, map.runtime.header)) {
    attempt.outcome = Outcome::usable;
  } else {
    const bool crashes = !file && file.error().kind == Defect::Kind::truncated;
    decide(attempt, Outcome::refused, crashes ? "" : "Exec format error");
  }
}

const Patch* new_file_at(const Launch& launch, const std::string& path) {
  return first_where(launch.patches, [&](const Patch& patch) {
    return (patch.kind == Patch::Kind::link || patch.kind == Patch::Kind::stub) &&
           base_name(patch.path) == base_name(path) &&
           (patch.path == path ||
            dir_name(patch.path) == launch.disk->files().real_path_so_far(std::string(dir_name(path))));
  });
}

}  // namespace

Attempt try_path(const LinkMap& map, std::string path, const Place& place) {
  const Launch& launch = *map.launch;
  std::string stored = join_path(launch.cwd, path);
  Attempt attempt{.path = std::move(path), .place = place};
  if (const Patch* patch = new_file_at(launch, stored)) {
    if (patch->kind == Patch::Kind::stub) {
      attempt.outcome = Outcome::usable;
      attempt.file = &map.config->blank_file;
      attempt.stub = patch;
      return attempt;
    }
    stored = join_path(dir_name(patch->path), patch->value);
  }
  const files::Outcome<const ParsedFile*> image = launch.disk->image(stored);
  if (!image) {
    judge_open_error(attempt, image.error());
    return attempt;
  }
  attempt.image = *image;
  (map.runtime.libc == Libc::musl ? judge_as_musl : judge_as_glibc)(map, attempt);
  attempt.file = attempt.outcome == Outcome::usable ? &*attempt.image->file : nullptr;
  return attempt;
}

}  // namespace symdoctor::loader
