#include "scan_files.h"

#include <elf.h>

#include <algorithm>
#include <set>

#include "symdoctor/base/parallel.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/text.h"

namespace symdoctor::scan {
namespace {

struct Glance {
  files::Outcome<const loader::ParsedFile*> image = nullptr;  // Null for a file that is of no interest.
  bool is_link = false;
};

Glance probe(const System& system, const std::string& path, bool is_asked_for) {
  if (!is_library_name(base_name(path)) && !path.ends_with(".node") && !is_asked_for) {
    const files::Outcome<files::Status> status = system.files().status(path);
    if (!status || status->type != files::FileType::regular || (status->mode & 0111U) == 0) {
      return {};
    }
  }
  return {system.disk().image(path), system.disk().is_link(path)};
}

Finding cannot_read(const std::string& path, std::errc error, const ScanRoot& scan_root) {
  const bool is_dangling = error == std::errc::no_such_file_or_directory;
  Finding finding = unreadable(path, is_dangling                          ? "it is a link to nothing"
                                     : error == std::errc::no_such_device ? "it is a FIFO, a socket or a device"
                                                                          : files::describe(error));
  // Packages leave such links where a companion is not installed. Whatever needs one has an error of its own.
  finding.severity = is_dangling && !scan_root.is_named ? Severity::note : Severity::warning;
  return finding;
}

bool is_program(const ScanFile& entry) {
  const elf::File& file = *entry.file;
  return file.header.type == ET_EXEC || file.is_pie ||
         (file.interpreter && file.soname.empty() && !is_library_name(base_name(entry.path)));
}

// Not `libfoo.so.1-gdb.py`, nor the text that tells a linker where the library is.
bool should_be_a_library(std::string_view name, Bytes bytes) {
  return is_library_name(name) && (elf::header_of(bytes) || (trim(name, "0123456789.").ends_with(".so") &&
                                                             !contains(elf::identify(bytes), "linker script")));
}

void add(const std::string& path, const loader::ParsedFile& image, ScanFiles& scan_files) {
  const ScanFile entry{path, image.file ? &*image.file : nullptr};
  const std::optional<elf::Header> header = elf::header_of(image.contents.bytes);
  if (entry.file == nullptr && image.file.error().kind == elf::Defect::Kind::past_limit) {
    scan_files.findings.push_back(unreadable(path, image.file.error().detail));
    return;
  }
  if (entry.file == nullptr) {
    const bool is_cut_program = header && (header->type == ET_EXEC || header->type == ET_DYN) &&
                                image.file.error().kind != elf::Defect::Kind::header;
    if (should_be_a_library(base_name(path), image.contents.bytes)) {
      scan_files.libraries.push_back(entry);
    } else if (is_cut_program) {
      scan_files.programs.push_back(entry);
    } else if (image.contents.bytes.starts_with("#!")) {
      scan_files.scripts.push_back(path);
    }
  } else if (is_program(entry) && entry.file->interpreter && entry.file->has_dynamic_segment) {
    scan_files.programs.push_back(entry);
  } else if (!is_program(entry) && entry.file->has_dynamic_segment) {
    scan_files.libraries.push_back(entry);
  }
  scan_files.elf_count += header ? 1 : 0;
}

}  // namespace

ScanFiles sort_files(const System& system, const ScanOptions& options, const ScanRoot& scan_root) {
  const std::vector<std::string>& paths = scan_root.files;
  std::vector<Glance> probes(paths.size());
  parallel_for(
      paths.size(), [&](std::size_t i) { probes[i] = probe(system, paths[i], paths[i] == scan_root.root); },
      options.threads);
  ScanFiles scan_files;
  std::set<const loader::ParsedFile*> seen;
  for (const bool is_link : {false, true}) {
    for (std::size_t i = 0; i < paths.size(); ++i) {
      if (probes[i].is_link != is_link) {
        continue;
      }
      if (!probes[i].image) {
        scan_files.findings.push_back(cannot_read(paths[i], probes[i].image.error(), scan_root));
      } else if (const loader::ParsedFile* image = *probes[i].image; image && (seen.insert(image).second || !is_link)) {
        add(paths[i], *image, scan_files);
      }
    }
  }
  return scan_files;
}

}  // namespace symdoctor::scan
