#pragma once

// Questions about the disk that several causes ask.

#include <optional>
#include <string>
#include <vector>

#include "context.h"

namespace symdoctor::diagnosis {

// Another file under a loaded library's name, which has what that one lacks.
struct ShadowedCopy {
  ObjectId loaded = 0;
  loader::Attempt attempt;  // Where the needer's search comes to it.
  bool would_win = false;   // The search ends at this file: it lost only because the name was taken.
  Faults cured;
};

// The first such file that the search reaches, if it goes on.
[[nodiscard]] std::optional<ShadowedCopy> find_shadowed_copy(const LoadContext& context, const FaultGroup& group);
// Such a file anywhere on this machine, the nearest to the needer, that cures all of these faults.
[[nodiscard]] std::optional<std::string> better_copy(const LoadContext& context, ObjectId loaded, const Faults& faults);
// The loaded libraries that the faults may be about: the expected provider, else all that the needer can see.
[[nodiscard]] std::vector<ObjectId> suspects(const LoadContext& context, const FaultGroup& group);

// A library outside the needer's scope that defines some of the symbols.
struct Definer {
  std::string path;
  Faults cured;
  bool is_open = false;  // It is in the process, in another scope.
};

// The one that defines the most. With `beside`, only the libraries in that file's folder that a rule expects count.
[[nodiscard]] std::optional<Definer> best_definer(const LoadContext& context, const FaultGroup& group,
                                                  std::string_view beside = {});

// For each fault that has any, the closest near miss among the suspects.
[[nodiscard]] std::vector<SimilarSymbol> similar_symbols(const LoadContext& context, const FaultGroup& group);
// The "needs" and "offers" rows, with the difference marked.
[[nodiscard]] std::vector<Evidence> contrast_rows(const SimilarSymbol& twin);
[[nodiscard]] Faults faults_of(const std::vector<SimilarSymbol>& similar);
// Whether the holder of the twin was built with another std::string than the needer.
[[nodiscard]] bool is_other_string_abi(const LoadContext& context, const SimilarSymbol& twin);

}  // namespace symdoctor::diagnosis
