// A name is first compared with every loaded object's path, requested names and soname. A match ends the request,
// whatever the requester's own search path holds. A file that is found is then compared by device and inode.

#include <fmt/format.h>

#include <cerrno>

#include "stages.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/text.h"

namespace symdoctor::loader {
namespace {

void give_name(LinkMap& map, ObjectId id, const std::string& name) {
  add_once(map.objects[id].names, name);
  map.by_name.try_emplace(name, id);
}

void apply_patches(const Launch& launch, Object& object) {
  for (const Patch& patch : launch.patches) {
    if (patch.path != launch.disk->real_path(join_path(launch.cwd, object.path))) {
      continue;
    }
    if (patch.kind == Patch::Kind::set_runpath) {
      object.links.runpath = patch.value;
      object.links.rpath.reset();
    } else if (patch.kind == Patch::Kind::set_rpath) {
      object.links.rpath = patch.value;
      object.links.runpath.reset();
    } else if (patch.kind == Patch::Kind::add_needed) {
      object.links.needs.push_back({patch.value});
    } else if (patch.kind == Patch::Kind::clear_execstack) {
      object.links.stack = elf::Stack::plain;
    }
  }
}

// What the search leaves in errno and, when it passed over a file of the other class, in place of its message.
Attempt summary_of_failure(const std::vector<Attempt>& attempts) {
  if (const Attempt* decided = deciding_attempt(attempts)) {
    return *decided;
  }
  Attempt summary{.reason = "cannot open shared object file", .error_names_path = false};
  for (const Attempt& attempt : attempts) {
    if (attempt.outcome == Outcome::other_class) {
      return {.reason = attempt.reason, .error_names_path = false};
    }
    summary.error_number = attempt.error_number != 0 ? attempt.error_number : summary.error_number;
  }
  return summary;
}

std::string message_of(const LinkMap& map, const Miss& miss, const std::string& name, const Attempt& failure,
                       Purpose purpose) {
  if (failure.reason.empty()) {
    return "";
  }
  if (map.runtime.libc == Libc::musl) {
    const std::string reason = failure.error_number == ELOOP ? "Symbolic link loop"
                               : failure.error_number != 0
                                   ? files::describe(static_cast<std::errc>(failure.error_number))
                                   : failure.reason;
    return fmt::format("Error loading shared library {}: {}{}", name, reason,
                       purpose == Purpose::need ? fmt::format(" (needed by {})", miss.object) : "");
  }
  const std::string text = fmt::format("{}: {}", failure.error_names_path ? failure.path : name, failure.reason);
  return announced(map, k_loading_phrase, with_errno(map, text, failure.error_number));
}

Fault fault_of(const LinkMap& map, ObjectId requester, const std::string& name, const Attempt& failure,
               Purpose purpose) {
  const bool is_bad = failure.outcome == Outcome::refused;
  Miss miss{.kind = is_bad ? MissKind::bad_file : MissKind::library,
            .object = map.objects[requester].path,
            .library = is_bad ? failure.path : name,
            .reason = failure.reason};
  miss.message = message_of(map, miss, name, failure, purpose);
  return {.miss = std::move(miss), .needer = requester, .request = name};
}

std::optional<std::string> expanded_name(const LinkMap& map, ObjectId requester, std::string_view name,
                                         Purpose purpose) {
  if (map.runtime.libc == Libc::musl || (purpose != Purpose::need && !contains(name, "/"))) {
    return std::string(name);
  }
  std::optional<std::string> expanded = expand_tokens(map, requester, name);
  return purpose == Purpose::need && map.config->is_secure && expanded != name ? std::nullopt : expanded;
}

std::optional<ObjectId> parent_for(const LinkMap& map, ObjectId requester, Purpose purpose) {
  if (map.runtime.libc == Libc::musl && purpose != Purpose::need) {
    return purpose == Purpose::open ? std::optional<ObjectId>(0) : std::nullopt;
  }
  return purpose == Purpose::open ? std::nullopt : std::optional(requester);
}

ObjectId take(LinkMap& map, const Attempt& attempt, ObjectId requester, Purpose purpose) {
  const bool is_musl = map.runtime.libc == Libc::musl;
  if (is_musl && elf::exports(*attempt.file, "__libc_start_main") && elf::exports(*attempt.file, "stdin")) {
    return k_interpreter;  // musl will not have a second libc.
  }
  Object object{.path = attempt.path,
                .file = attempt.file,
                .origin = std::string(dir_name(join_path(is_musl ? "" : map.launch->cwd, attempt.path))),
                .place = attempt.place,
                .requester = requester,
                .parent = parent_for(map, requester, purpose),
                .stub = attempt.stub};
  if (attempt.image != nullptr) {
    object.id = attempt.image->contents.status.id;
    if (const auto same = map.by_file.find(*object.id); same != map.by_file.end()) {
      return same->second;
    }
  }
  object.is_preload = purpose == Purpose::preload;
  return add_object(map, std::move(object));
}

}  // namespace

ObjectId add_object(LinkMap& map, Object object) {
  const ObjectId id = map.objects.size();
  object.links = object.file->links;
  object.load = map.loads.size() - 1;
  apply_patches(*map.launch, object);
  if (object.id) {
    map.by_file.emplace(*object.id, id);
  }
  const bool is_glibc = map.runtime.libc == Libc::glibc;
  if (id == k_interpreter || (is_glibc && id != 0)) {
    map.by_name.try_emplace(object.path, id);
  }
  if (is_glibc && !object.file->soname.empty()) {
    map.by_name.try_emplace(std::string(object.file->soname), id);
  }
  map.objects.push_back(std::move(object));
  return id;
}

bool was_requested_as(const Object& object, std::string_view name) {
  return object.path == name || is_in(object.names, name);
}

tl::expected<ObjectId, Fault> request(LinkMap& map, ObjectId requester, std::string_view name, Purpose purpose) {
  const bool is_musl = map.runtime.libc == Libc::musl;
  const std::optional<std::string> wanted = expanded_name(map, requester, name, purpose);
  if (!wanted) {
    const Attempt failure{.reason = "DST not allowed in SUID/SGID programs", .error_names_path = false};
    return tl::unexpected(fault_of(map, requester, std::string(name), failure, purpose));
  }
  std::optional<ObjectId> id;
  if (const auto loaded = map.by_name.find(*wanted); loaded != map.by_name.end()) {
    id = loaded->second;
  } else if (is_musl && is_musl_own_name(*wanted)) {
    id = k_interpreter;
  } else {
    const Extent extent = purpose == Purpose::preload ? Extent::preload : Extent::until_decided;
    const std::vector<Attempt> attempts =
        is_musl ? search_as_musl(map, parent_for(map, requester, purpose), *wanted, extent)
                : search_as_glibc(map, requester, *wanted, extent);
    if (attempts.empty() || attempts.back().outcome != Outcome::usable) {
      return tl::unexpected(fault_of(map, requester, *wanted, summary_of_failure(attempts), purpose));
    }
    id = take(map, attempts.back(), requester, purpose);
  }
  give_name(map, *id, *wanted);
  return *id;
}

}  // namespace symdoctor::loader
