#pragma once

// Questions about the disk that several causes ask.

#include <optional>
#include <string>
#include <vector>

#include "scene.h"
#include "symdoctor/process/lief.h"

namespace symdoctor::diagnosis {

// Another file under a loaded library's name, which has what that one lacks.
struct Rival {
  ObjectId loaded = 0;
  loader::Attempt attempt;  // Where the needer's search comes to it.
  bool would_win = false;   // The search ends at this file: it lost only because the name was taken.
  Faults cured;
};

// The first such file that the search reaches, if it goes on.
[[nodiscard]] std::optional<Rival> rival_on_the_path(const Scene& scene, const Complaint& complaint);
// Such a file anywhere on this machine, the nearest to the needer, that cures all of these faults.
[[nodiscard]] std::optional<std::string> better_copy(const Scene& scene, ObjectId loaded, const Faults& faults);
// The loaded libraries that the faults may be about: the expected provider, else all that the needer can see.
[[nodiscard]] std::vector<ObjectId> suspects(const Scene& scene, const Complaint& complaint);

// A library outside the needer's scope that defines some of the symbols.
struct Definer {
  std::string path;
  Faults cured;
  bool is_open = false;  // It is in the process, in another scope.
};

// The one that defines the most. With `beside`, only the libraries in that file's folder that a rule expects count.
[[nodiscard]] std::optional<Definer> best_definer(const Scene& scene, const Complaint& complaint,
                                                  std::string_view beside = {});

// For each fault that has any, the closest near miss among the suspects.
[[nodiscard]] std::vector<Twin> twins_of(const Scene& scene, const Complaint& complaint);
// The "needs" and "offers" rows, with the difference marked.
[[nodiscard]] std::vector<Evidence> contrast_rows(const Twin& twin);
[[nodiscard]] Faults faults_of(const std::vector<Twin>& twins);
// Whether the holder of the twin was built with another std::string than the needer.
[[nodiscard]] bool is_other_string_abi(const Scene& scene, const Twin& twin);

// What the needer's package asks for and does not get.
struct Breach {
  Package requirer;
  Requirement requirement;
  std::optional<Package> installed;
};

// A requirement that the package of one of these loaded libraries does not meet.
[[nodiscard]] std::optional<Breach> breach_among(const Scene& scene, ObjectId needer,
                                                 const std::vector<ObjectId>& providers);
[[nodiscard]] Evidence breach_row(const Breach& breach);

// Nothing for a file that is too large to be worth the wait.
[[nodiscard]] std::optional<process::LiefResult<process::Inspection>> inspect(const Scene& scene, ObjectId id,
                                                                              const std::vector<std::string>& names);

}  // namespace symdoctor::diagnosis
