#pragma once

// A cause looks at a complaint and claims the faults that the disk proves to be its own. Each has a file in causes/.

#include <array>
#include <optional>

#include "scene.h"

namespace symdoctor::diagnosis {

using Explainer = std::optional<Account>(const Scene& scene, const Complaint& complaint);

Explainer wrong_libc, bad_file, refused, wrong_interpreter, loaded_first, shadowed, not_on_the_path, other_soname,
    not_installed, clobbered, mixed_releases, string_abi, signature_changed, provider_too_old, linkage,
    provider_lacks_it, underlinked, unmet_requirement, unexplained;

// The account of a provider that lacks what is missed, however it came to be suspected.
[[nodiscard]] Account lacking(const Scene& scene, const Faults& faults, ObjectId provider);

// Evidence before patterns: the first to claim a fault has it. The last claims whatever is left.
inline constexpr std::array k_explainers = {
    wrong_libc,   bad_file,          refused,     wrong_interpreter, loaded_first, shadowed,          not_on_the_path,
    other_soname, not_installed,     clobbered,   mixed_releases,    string_abi,   signature_changed, provider_too_old,
    linkage,      provider_lacks_it, underlinked, unmet_requirement, unexplained};

}  // namespace symdoctor::diagnosis
