#include "symdoctor/base/path.h"

#include "symdoctor/base/text.h"

namespace symdoctor {

std::string_view base_name(std::string_view path) {
  return path.substr(path.rfind('/') + 1);
}

std::string_view dir_name(std::string_view path) {
  const std::size_t slash = path.rfind('/');
  if (slash == std::string_view::npos) {
    return ".";
  }
  return path.substr(0, slash == 0 ? 1 : slash);
}

std::string join_path(std::string_view folder, std::string_view name) {
  if (name.starts_with('/') || folder.empty()) {
    return std::string(name);
  }
  std::string path;
  path.reserve(folder.size() + 1 + name.size());
  path.append(folder).append(folder.ends_with('/') || name.empty() ? "" : "/").append(name);
  return path;
}

bool is_under(std::string_view path, std::string_view folder) {
  return !folder.empty() && path.starts_with(folder) &&
         (path.size() == folder.size() || folder.ends_with('/') || path[folder.size()] == '/');
}

std::string relative_path(std::string_view from, std::string_view to) {
  std::string way;
  for (; from.size() > 1 && !is_under(to, from); from = dir_name(from)) {
    way = join_path(way, "..");
  }
  return join_path(way, trim(to.substr(std::min(from.size(), to.size())), "/"));
}

bool is_library_name(std::string_view name) {
  const std::size_t at = name.rfind(".so.");
  return name.ends_with(".so") || (at != std::string_view::npos && at + 4 < name.size() && is_digit(name[at + 4]));
}

std::string_view library_stem(std::string_view name) {
  return name.substr(0, name.ends_with(".so") ? name.size() - 3 : name.rfind(".so."));
}

}  // namespace symdoctor
