#include "clues.h"

#include <algorithm>
#include <unordered_set>

#include "substitutes.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/version.h"

namespace symdoctor::diagnosis {
namespace {

// The name by which the needer, or failing that the library's first requester, asks for it.
std::optional<std::pair<ObjectId, std::string>> asked_as(const Scene& scene, ObjectId needer, ObjectId library) {
  for (const std::optional<ObjectId> asker : {std::optional(needer), scene.object(library).requester}) {
    const auto leads_there = [library](const loader::Edge& edge) { return edge.object == library; };
    if (const loader::Edge* edge = asker ? first_where(scene.object(*asker).edges, leads_there) : nullptr) {
      return std::pair(*asker, edge->name);
    }
  }
  return std::nullopt;
}

std::optional<Rival> rival_of(const Scene& scene, const Complaint& complaint, ObjectId loaded) {
  const auto asked = asked_as(scene, complaint.needer, loaded);
  if (!asked || loaded == loader::k_interpreter) {
    return std::nullopt;
  }
  const std::vector<loader::Attempt> attempts =
      loader::trace_search(scene.map, asked->first, asked->second, loader::Trace::files);
  for (const loader::Attempt& attempt : attempts) {
    if (attempt.file == nullptr || attempt.file == scene.object(loaded).file) {
      continue;
    }
    Faults cured = scene.cured_by(*attempt.file, complaint.faults);
    // A copy that cures some of what a named library lacks is only less old.
    if (!cured.empty() && (!complaint.provider || cured.size() == complaint.faults.size()) &&
        may_stand_in(scene, asked->first, join_path(scene.map.launch->cwd, attempt.path))) {
      return Rival{loaded, attempt, &attempt == loader::deciding_attempt(attempts), std::move(cured)};
    }
  }
  return std::nullopt;
}

}  // namespace

std::vector<ObjectId> suspects(const Scene& scene, const Complaint& complaint) {
  if (complaint.provider) {
    return {*complaint.provider};
  }
  std::vector<ObjectId> found;
  if (complaint.expected) {
    found.push_back(*complaint.expected);
  }
  append(found, scene.direct_needs(complaint.needer));
  append(found, loader::lookup_scope(scene.map, scene.load));
  std::unordered_set<ObjectId> seen = {complaint.needer};
  std::erase_if(found, [&](ObjectId id) { return !seen.insert(id).second || scene.object(id).path.empty(); });
  return found;
}

std::optional<Rival> rival_on_the_path(const Scene& scene, const Complaint& complaint) {
  if (!complaint.is_about_contents()) {
    return std::nullopt;
  }
  for (const ObjectId loaded : suspects(scene, complaint)) {
    if (std::optional<Rival> rival = rival_of(scene, complaint, loaded)) {
      return rival;
    }
  }
  return std::nullopt;
}

std::optional<std::string> better_copy(const Scene& scene, ObjectId loaded, const Faults& faults) {
  for (const std::string& copy : scene.copies_of(scene.name(loaded), faults.front()->needer.value_or(0))) {
    const elf::File& file = *scene.disk().elf_file(copy);
    const auto is_cured = [&](const Fault* fault) { return scene.cures(file, *fault); };
    if (&file != scene.object(loaded).file && std::all_of(faults.begin(), faults.end(), is_cured)) {
      return copy;
    }
  }
  return std::nullopt;
}

std::optional<Breach> breach_among(const Scene& scene, ObjectId needer, const std::vector<ObjectId>& providers) {
  const std::optional<Package> requirer = scene.package(needer);
  if (!requirer || requirer->place.empty()) {
    return std::nullopt;
  }
  for (const ObjectId provider : providers) {
    const std::optional<Package> present = scene.package(provider);
    const auto is_breached = [&](const Requirement& requirement) {
      return normal_package_name(requirement.name) == normal_package_name(present->name) &&
             !satisfies(present->version, requirement.constraint);
    };
    // A system package of the same name is another thing, with versions of its own.
    if (const Requirement* breached =
            present && !present->place.empty() ? first_where(requirer->requirements, is_breached) : nullptr) {
      return Breach{*requirer, *breached, present};
    }
  }
  return std::nullopt;
}

Evidence breach_row(const Breach& breach) {
  const auto& [name, constraint] = breach.requirement;
  return {"declared", fmt::format("{} asks for {}{}{}, and {} is installed", breach.requirer.name, name,
                                  constraint.empty() ? "" : " ", constraint,
                                  breach.installed ? breach.installed->version : "none")};
}

std::optional<process::LiefResult<process::Inspection>> inspect(const Scene& scene, ObjectId id,
                                                                const std::vector<std::string>& names) {
  constexpr std::size_t k_largest = std::size_t{64} << 20;
  const files::Outcome<const loader::Image*> image = scene.disk().image(scene.path(id));
  if (!image || (*image)->contents.bytes.size() > k_largest) {
    return std::nullopt;
  }
  return process::Lief().inspect((*image)->contents.bytes, names);
}

}  // namespace symdoctor::diagnosis
