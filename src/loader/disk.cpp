#include "symdoctor/loader/disk.h"

#include <map>
#include <mutex>
#include <unordered_map>
#include <utility>

#include "symdoctor/base/path.h"
#include "symdoctor/base/result.h"

namespace symdoctor::loader {
namespace {

// The lock is not held while an answer is worked out, so two threads may both do so. The first answer is kept.
template <typename Map>
class Memo {
 public:
  template <typename Make>
  const typename Map::mapped_type& get(const typename Map::key_type& key, Make make) {
    {
      const std::scoped_lock lock(m_mutex);
      if (const auto found = m_answers.find(key); found != m_answers.end()) {
        return found->second;
      }
    }
    typename Map::mapped_type answer = make();
    const std::scoped_lock lock(m_mutex);
    return m_answers.try_emplace(key, std::move(answer)).first->second;
  }

 private:
  std::mutex m_mutex;
  Map m_answers;
};

template <typename Answer>
using PathMemo = Memo<std::unordered_map<std::string, Answer>>;

}  // namespace

struct Disk::Memory {
  Memo<std::map<files::FileId, Image>> images;
  PathMemo<files::Outcome<const Image*>> paths;
  PathMemo<bool> folders;
  PathMemo<std::string> real_paths;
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
    return &m_memory->images.get(contents->status.id, [&] { return Image{*contents, elf::parse(contents->bytes)}; });
  });
}

const elf::File* Disk::elf_file(const std::string& path) const {
  const files::Outcome<const Image*> found = image(path);
  return found && (*found)->file ? &*(*found)->file : nullptr;
}

bool Disk::is_folder(const std::string& path) const {
  return m_memory->folders.get(path, [&] { return m_files->is_folder(path); });
}

std::string Disk::real_path(const std::string& path) const {
  return m_memory->real_paths.get(path, [&] {
    // Libraries share their folders, so resolving the folder once leaves one call for each file.
    const std::string_view name = base_name(path);
    if (path.starts_with('/') && !name.empty() && name != "." && name != "..") {
      std::string real = join_path(real_path(std::string(dir_name(path))), name);
      if (const auto link = m_files->read_link(real); !link && link.error() == std::errc::invalid_argument) {
        return real;
      }
    }
    return m_files->real_path_or_same(path);
  });
}

}  // namespace symdoctor::loader
