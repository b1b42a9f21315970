#include "symdoctor/loader/disk.h"

#include <climits>
#include <map>
#include <utility>

#include "lessons.h"
#include "symdoctor/base/memo.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/result.h"

namespace symdoctor::loader {

struct Disk::Memory {
  Memo<Image, files::FileId, std::map> images;
  Memo<files::Outcome<const Image*>> paths;
  Memo<bool> folders;
  Memo<std::string> real_paths;
  Lessons lessons;
};

Disk::Disk(std::shared_ptr<const files::FileSystem> files)
    : m_files(std::move(files)), m_memory(std::make_unique<Memory>()) {}

Disk::~Disk() = default;

files::Outcome<const Image*> Disk::image(const std::string& path) const {
  return m_memory->paths.get(path, [&]() -> files::Outcome<const Image*> {
    const files::Outcome<files::Contents> contents = m_files->read(path);
    if (!contents) {
      return pass_on(contents);
    }
    return &m_memory->images.get(contents->status.id, [&] {
      Image image{*contents, elf::parse(contents->bytes)};
      if (image.file) {
        image.file->symbols.path = path;
      }
      return image;
    });
  });
}

const elf::File* Disk::elf_file(const std::string& path) const {
  const files::Outcome<const Image*> found = image(path);
  return found && (*found)->file ? &*(*found)->file : nullptr;
}

Bytes Disk::bytes(const std::string& path) const {
  const files::Outcome<const Image*> found = image(path);
  return found ? (*found)->contents.bytes : Bytes();
}

const Disk::Lessons& Disk::lessons() const {
  return m_memory->lessons;
}

bool Disk::is_folder(const std::string& path) const {
  return m_memory->folders.get(path, [&] { return m_files->is_folder(path); });
}

std::string Disk::real_path(const std::string& path) const {
  return m_memory->real_paths.get(path, [&] {
    // Libraries share their folders, so resolving the folder once leaves one call for each file.
    const std::string_view name = base_name(path);
    if (path.starts_with('/') && path.size() < PATH_MAX && !name.empty() && name != "." && name != "..") {
      std::string real = join_path(real_path(std::string(dir_name(path))), name);
      if (const auto link = m_files->read_link(real); !link && link.error() == std::errc::invalid_argument) {
        return real;
      }
    }
    return m_files->real_path_or_same(path);
  });
}

}  // namespace symdoctor::loader
