#include <fcntl.h>
#include <sys/file.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <filesystem>

#include <sys/stat.h>
#include "symdoctor/base/path.h"
#include "symdoctor/install/stage.h"
#include "symdoctor/process/child.h"

namespace symdoctor::install {
namespace {

// /tmp is often small, and uv links files from its cache only within one file system.
std::vector<std::string> places_for_scratch(const Environment& environment) {
  const std::string_view home = value_of(environment, "HOME");
  return {std::string(value_of(environment, "TMPDIR")), std::string(value_of(environment, "XDG_CACHE_HOME")),
          home.empty() ? "" : join_path(home, ".cache"), "/tmp"};
}

process::Descriptor locked(const std::string& folder, int flags) {
  process::Descriptor file(open(join_path(folder, "lock").c_str(), flags | O_RDWR | O_NOFOLLOW | O_CLOEXEC, 0600));
  return file && flock(file.number(), LOCK_EX | LOCK_NB) == 0 ? std::move(file) : process::Descriptor();
}

void remove_tree(const std::string& path) {
  std::error_code ignored;
  std::filesystem::remove_all(path, ignored);
}

}  // namespace

Scratch::~Scratch() {
  m_lock.close();
  if (!m_path.empty()) {
    remove_tree(m_path);
  }
}

Result<std::string> Scratch::new_folder() {
  const auto disk = files::real_file_system();
  process::catch_interrupts();
  for (const std::string& place : m_path.empty() ? places_for_scratch(m_environment) : std::vector<std::string>()) {
    if (!place.starts_with('/')) {
      continue;
    }
    for (const std::string& old : disk->find(place, "symdoctor-trial-??????")) {
      if (disk->status(old).value_or(files::Status()).user == getuid() && locked(old, 0)) {
        remove_tree(old);
      }
    }
    if (std::string path = join_path(place, "symdoctor-trial-XXXXXX"); mkdtemp(path.data()) != nullptr) {
      m_path = disk->real_path_or_same(path);
      m_lock = locked(m_path, O_CREAT);
      break;
    }
  }
  std::string folder = fmt::format("{}/{}", m_path, ++m_count);
  if (m_path.empty() || mkdir(folder.c_str(), 0700) != 0) {
    return failure("cannot make a scratch folder: {}; set TMPDIR to a place with room", std::strerror(errno));
  }
  return folder;
}

}  // namespace symdoctor::install
