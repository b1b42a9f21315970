// How objects, and the places where they were found, are spoken of.

#include <fmt/format.h>

#include "symdoctor/base/path.h"
#include "symdoctor/loader/link_map.h"

namespace symdoctor::loader {

std::string real_path(const LinkMap& map, ObjectId id) {
  const std::string& path = map.objects[id].path;
  return path.empty() ? path : map.launch->disk->real_path(join_path(map.launch->cwd, path));
}

FoundBy found_by(const LinkMap& map, ObjectId id) {
  const Object& object = map.objects[id];
  if (object.is_preload) {
    return FoundBy::preload;
  }
  const bool is_opened = object.load != 0 && map.loads[object.load].object == id;
  return is_opened && object.place.source == FoundBy::path ? FoundBy::open : object.place.source;
}

std::string usual_name(const LinkMap& map, ObjectId id) {
  const Object& object = map.objects[id];
  if (object.path.empty()) {
    return "the host program";
  }
  return std::string(base_name(object.file->soname.empty() ? object.path : object.file->soname));
}

std::string describe(const LinkMap& map, const Place& place) {
  switch (place.source) {
    case FoundBy::rpath:
    case FoundBy::runpath:
      return fmt::format("the {} of {}", name_of(place.source), usual_name(map, place.owner.value_or(0)));
    case FoundBy::library_path:
      return "LD_LIBRARY_PATH";
    case FoundBy::cache:
      return "ld.so.cache";
    case FoundBy::default_folder:
      return "the system's directories";
    default:
      return "its path";
  }
}

}  // namespace symdoctor::loader
