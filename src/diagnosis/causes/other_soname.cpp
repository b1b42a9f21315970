// The library is here only under another soname, which stands for an interface that is not compatible.

#include "causes.h"
#include "fixes/fixes.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/text.h"
#include "wording.h"

namespace symdoctor::diagnosis {

std::optional<Problem> other_soname(const LoadContext& context, const FaultGroup& group) {
  constexpr std::size_t k_shown = 3;
  const std::string& name = group.first().request;
  if (group.kind != MissKind::library || contains(name, "/")) {
    return std::nullopt;
  }
  Problem problem{.cause = Cause::other_soname, .faults = group.faults};
  std::vector<std::string> sonames;
  for (const std::string& other : context.libraries_starting(std::string(library_stem(name)) + ".so", group.needer)) {
    const std::string_view soname = context.disk().elf_file(other)->soname;
    if (!soname.empty() && !is_in(sonames, soname) && sonames.size() < k_shown) {
      problem.evidence.push_back(
          file_row(context, sonames.empty() ? "installed" : "", other, {fmt::format("its soname is {}", soname)}));
      sonames.emplace_back(soname);
    }
  }
  if (sonames.empty()) {
    return std::nullopt;
  }
  problem.title = fmt::format("`{}` is needed, and only `{}` is installed", name, join(sonames, "` and `"));
  problem.newest = sonames.front();
  problem.culprit = context.owned(problem.evidence.front().subject);
  problem.fallbacks = {
      advice("install-soname", fmt::format("install the version that has `{}`; both can be installed together", name)),
      rebuild_fix(context, group.needer, fmt::format("against `{}`, or get a build that was", sonames.front()))};
  if (name.ends_with(".so")) {
    problem.explanation =
        "A name with no number is usually a link that only the library's development package installs.";
  } else {
    problem.explanation = "A library changes the number in its name when it stops being compatible.";
    problem.avoid = {
        "A symlink from one name to the other makes the error go away, and can bring crashes or wrong results."};
  }
  return problem;
}

}  // namespace symdoctor::diagnosis
