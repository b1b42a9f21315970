#include "holdings.h"

#include <elf.h>

#include <algorithm>
#include <set>

#include "symdoctor/base/parallel.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/text.h"

namespace symdoctor::survey {
namespace {

struct Glance {
  files::Outcome<const loader::Image*> image = nullptr;  // Null for a file that is of no interest.
  bool is_link = false;
};

Glance probe(const intake::Request& request, const std::string& path, bool is_asked_for) {
  if (!is_library_name(base_name(path)) && !is_asked_for) {
    const files::Outcome<files::Status> status = request.files().status(path);
    if (!status || status->type != files::FileType::regular || (status->mode & 0111U) == 0) {
      return {};
    }
  }
  return {request.disk().image(path), request.disk().is_link(path)};
}

Finding cannot_read(const std::string& path, std::errc error, const Territory& territory) {
  const bool is_dangling = error == std::errc::no_such_file_or_directory;
  Finding finding = unreadable(path, is_dangling                          ? "it is a link to nothing"
                                     : error == std::errc::no_such_device ? "it is a FIFO, a socket or a device"
                                                                          : files::describe(error));
  // Packages leave such links where a companion is not installed. Whatever needs one has an error of its own.
  finding.severity = is_dangling && !territory.is_named ? Severity::note : Severity::warning;
  return finding;
}

bool is_program(const Held& held) {
  const elf::File& file = *held.file;
  return file.header.type == ET_EXEC || file.is_pie ||
         (file.interpreter && file.soname.empty() && !is_library_name(base_name(held.path)));
}

// Not `libfoo.so.1-gdb.py`, nor the text that tells a linker where the library is.
bool should_be_a_library(std::string_view name, Bytes bytes) {
  return is_library_name(name) && (elf::header_of(bytes) || (trim(name, "0123456789.").ends_with(".so") &&
                                                             !contains(elf::identify(bytes), "linker script")));
}

void add(const std::string& path, const loader::Image& image, Holdings& holdings) {
  const Held held{path, image.file ? &*image.file : nullptr};
  const std::optional<elf::Header> header = elf::header_of(image.contents.bytes);
  if (held.file == nullptr && image.file.error().kind == elf::Defect::Kind::past_limit) {
    holdings.findings.push_back(unreadable(path, image.file.error().detail));
    return;
  }
  if (held.file == nullptr) {
    const bool is_cut_program = header && (header->type == ET_EXEC || header->type == ET_DYN) &&
                                image.file.error().kind != elf::Defect::Kind::header;
    if (should_be_a_library(base_name(path), image.contents.bytes)) {
      holdings.libraries.push_back(held);
    } else if (is_cut_program) {
      holdings.programs.push_back(held);
    }
  } else if (is_program(held) && held.file->interpreter && held.file->has_dynamic_segment) {
    holdings.programs.push_back(held);
  } else if (!is_program(held) && held.file->has_dynamic_segment) {
    holdings.libraries.push_back(held);
  }
  holdings.elf_count += header ? 1 : 0;
}

}  // namespace

Holdings take_stock(const intake::Request& request, const ScanOptions& options, const Territory& territory) {
  const std::vector<std::string>& paths = territory.files;
  std::vector<Glance> probes(paths.size());
  parallel_for(
      paths.size(), [&](std::size_t i) { probes[i] = probe(request, paths[i], paths[i] == territory.root); },
      options.threads);
  Holdings holdings;
  std::set<const loader::Image*> seen;
  for (const bool is_link : {false, true}) {
    for (std::size_t i = 0; i < paths.size(); ++i) {
      if (probes[i].is_link != is_link) {
        continue;
      }
      if (!probes[i].image) {
        holdings.findings.push_back(cannot_read(paths[i], probes[i].image.error(), territory));
      } else if (const loader::Image* image = *probes[i].image; image && (seen.insert(image).second || !is_link)) {
        add(paths[i], *image, holdings);
      }
    }
  }
  return holdings;
}

}  // namespace symdoctor::survey
