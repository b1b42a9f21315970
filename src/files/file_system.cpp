#include "symdoctor/files/file_system.h"

#include "symdoctor/base/glob.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/text.h"
#include "symdoctor/files/walk.h"

namespace symdoctor::files {

Outcome<std::string> FileSystem::real_path(const std::string& path) const {
  return walk(path, [this](const std::string& part) { return read_link(part); });
}

bool FileSystem::is_file(const std::string& path) const {
  const Outcome<Status> found = status(path);
  return found && found->type == FileType::regular;
}

bool FileSystem::is_folder(const std::string& path) const {
  const Outcome<Status> found = status(path);
  return found && found->type == FileType::directory;
}

Contents FileSystem::read_or_empty(const std::string& path) const {
  return read(path).value_or(Contents());
}

std::vector<Entry> FileSystem::list_or_empty(const std::string& path) const {
  return list(path).value_or(std::vector<Entry>());
}

std::string FileSystem::real_path_or_same(const std::string& path) const {
  return real_path(path).value_or(path);
}

std::string FileSystem::real_path_so_far(const std::string& path) const {
  if (const Outcome<std::string> real = real_path(path); real || path.size() <= 1) {
    return real.value_or(path);
  }
  return join_path(real_path_so_far(std::string(dir_name(path))), base_name(path));
}

std::vector<std::string> FileSystem::find(const std::string& folder, std::string_view pattern) const {
  std::vector<std::string> paths = {pattern.starts_with('/') ? "/" : folder};
  for (const std::string_view part : fields(pattern, "/")) {
    std::vector<std::string> deeper;
    for (const std::string& path : paths) {
      if (glob_literal_length(part) == part.size()) {
        deeper.push_back(join_path(path, part));
        continue;
      }
      for (const Entry& entry : list_or_empty(path)) {
        if (glob_matches(part, entry.name)) {
          deeper.push_back(join_path(path, entry.name));
        }
      }
    }
    paths = std::move(deeper);
  }
  std::erase_if(paths, [this](const std::string& path) { return !status(path); });
  return paths;
}

std::string describe(std::errc error) {
  return std::make_error_code(error).message();
}

}  // namespace symdoctor::files
