// Each version that an object needs must be defined by the very file that the need names. Versions have no order: V3
// does not imply V2. The check ignores symbols, and it is made even for functions that would be bound lazily.

#include <fmt/format.h>

#include <algorithm>

#include "stages.h"

namespace symdoctor::loader {
namespace {

std::optional<ObjectId> named_file(const LinkMap& map, std::string_view name) {
  const auto found = map.by_name.find(name);
  return found != map.by_name.end() && was_requested_as(map.objects[found->second], name) ? std::optional(found->second)
                                                                                          : std::nullopt;
}

bool is_unmet_need(const Object& object, std::string_view name) {
  return std::any_of(object.edges.begin(), object.edges.end(),
                     [name](const Edge& edge) { return edge.name == name && !edge.object; });
}

void abort_on_unknown_file(LinkMap& map, ObjectId id, const elf::VersionNeed& need) {
  const std::string reason = "_dl_check_map_versions: Assertion `needed != NULL' failed!";
  // A loader that was built without assertions crashes here, in silence.
  const bool asserts = map.runtime.has_assertions;
  record(map, {.miss = {.kind = MissKind::other,
                        .object = map.objects[id].path,
                        .version = std::string(need.name),
                        .library = std::string(need.library),
                        .reason = reason,
                        .message = asserts ? "Inconsistency detected by ld.so: dl-version.c: " + reason : ""},
               .needer = id});
  kill_process(map);
}

void check_need(LinkMap& map, ObjectId id, ObjectId provider_id, const elf::VersionNeed& need) {
  const Object& provider = map.objects[provider_id];
  if (elf::defines_version(*provider.file, need)) {
    return;
  }
  Miss miss{.kind = MissKind::version,
            .object = map.objects[id].path,
            .version = std::string(need.name),
            .library = provider.path};
  const bool is_unversioned = !provider.file->has_version_definitions;
  const std::string complaint = is_unversioned
                                    ? "no version information available"
                                    : fmt::format("{}version `{}' not found", need.is_weak ? "weak " : "", need.name);
  miss.message = announced(map, "", fmt::format("{}: {} (required by {})", provider.path, complaint, miss.object));
  if (!is_unversioned && !need.is_weak) {
    record(map, {.miss = std::move(miss), .needer = id, .provider = provider_id});
  } else if (is_start(map)) {  // dlopen keeps quiet.
    miss.reason = complaint;
    map.loads.back().warnings.push_back(std::move(miss));
  }
}

// Older loaders would misread DT_RELR, so a file that uses it must name a version that they lack.
bool hides_its_relr(const elf::File& file) {
  const auto is_marker = [](const elf::VersionNeed& need) { return need.name == "GLIBC_ABI_DT_RELR"; };
  const auto is_libc = [](const elf::Need& need) { return need.name.starts_with("libc.so."); };
  return file.has_relr && !file.version_needs.empty() &&
         std::any_of(file.links.needs.begin(), file.links.needs.end(), is_libc) &&
         std::none_of(file.version_needs.begin(), file.version_needs.end(), is_marker);
}

}  // namespace

void check_versions(LinkMap& map) {
  for (const ObjectId id : map.loads.back().scope) {
    if (!is_new(map, id)) {
      continue;
    }
    const Object& object = map.objects[id];
    for (const elf::VersionNeed& need : object.file->version_needs) {
      if (is_unmet_need(object, need.library)) {
        continue;
      }
      if (const std::optional<ObjectId> provider = named_file(map, need.library)) {
        check_need(map, id, *provider, need);
      } else {
        abort_on_unknown_file(map, id, need);
      }
    }
    if (map.runtime.knows_relr && hides_its_relr(*object.file)) {
      refuse(map, id, object.path, "DT_RELR without GLIBC_ABI_DT_RELR dependency");
    }
  }
}

}  // namespace symdoctor::loader
