#pragma once

// Ways to change a launch. None is known to work until it has been tried.

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "context.h"

namespace symdoctor::diagnosis {

// Take one entry out of LD_LIBRARY_PATH. Nothing when the place is another, or when a cluster's modules set it.
[[nodiscard]] std::vector<Fix> ways_to_drop(const LoadContext& context, const loader::Place& place);
// Take what names this file out of LD_PRELOAD.
[[nodiscard]] std::vector<Fix> ways_to_unload(const LoadContext& context, std::string_view name_or_path);
// One of those two, by how the object came to be loaded.
[[nodiscard]] std::vector<Fix> ways_to_be_rid_of(const LoadContext& context, ObjectId id);
// Have a library open, globally, before anything needs it.
[[nodiscard]] std::vector<Fix> ways_to_preload(const LoadContext& context, const std::string& library);
// The environment's change that preloads it.
[[nodiscard]] EnvironmentChange with_preload(const LoadContext& context, const std::string& library);
// Have Python open these libraries, in this order, when it starts. `called` is what the summary calls them.
[[nodiscard]] std::vector<Fix> ways_to_open_at_start(const LoadContext& context,
                                                     const std::vector<std::string>& libraries, std::string_view called,
                                                     bool is_global);
// Put a folder first in the needers' own search paths.
[[nodiscard]] std::vector<Fix> ways_to_point_at(const LoadContext& context, const Faults& faults,
                                                const std::string& folder);
// Make the needers of these faults get this copy of a library: by the search, or by loading it first.
[[nodiscard]] std::vector<Fix> ways_to_reach(const LoadContext& context, const Faults& faults,
                                             const std::string& library);
// Give the needers one more DT_NEEDED.
[[nodiscard]] std::vector<Fix> ways_to_link_in(const LoadContext& context, const Faults& faults,
                                               const std::string& library);
[[nodiscard]] std::vector<Fix> ways_to_clear_execstack(const LoadContext& context, ObjectId id);
[[nodiscard]] std::vector<Fix> ways_to_stub(const LoadContext& context, const Faults& faults, const std::string& rule,
                                            const std::map<std::string, std::int64_t>& functions);
[[nodiscard]] Fix link_fix(const std::string& path, const std::string& destination);

// These cannot be tried. Each is empty where it does not apply: a file with no owner, a package that is self-built.
[[nodiscard]] std::vector<Fix> ways_to_reinstall(const LoadContext& context, const std::optional<Package>& package);
// `how` ends the summary: "against the installed `libfoo.so.1`".
[[nodiscard]] Fix rebuild_fix(const LoadContext& context, ObjectId id, const std::string& how,
                              const Environment& variables = {});

}  // namespace symdoctor::diagnosis
