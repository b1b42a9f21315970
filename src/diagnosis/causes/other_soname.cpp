// The library is here only under another soname, which stands for an interface that is not compatible.

#include "causes.h"
#include "remedies.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/text.h"
#include "wording.h"

namespace symdoctor::diagnosis {

std::optional<Account> other_soname(const Scene& scene, const Complaint& complaint) {
  constexpr std::size_t k_shown = 3;
  const std::string& name = complaint.first().request;
  if (complaint.kind != MissKind::library || contains(name, "/")) {
    return std::nullopt;
  }
  Account account{.cause = Cause::other_soname, .faults = complaint.faults};
  std::vector<std::string> sonames;
  for (const std::string& other : scene.libraries_starting(std::string(library_stem(name)) + ".so", complaint.needer)) {
    const std::string_view soname = scene.disk().elf_file(other)->soname;
    if (!soname.empty() && !is_in(sonames, soname) && sonames.size() < k_shown) {
      account.evidence.push_back(
          file_row(scene, sonames.empty() ? "installed" : "", other, {fmt::format("its soname is {}", soname)}));
      sonames.emplace_back(soname);
    }
  }
  if (sonames.empty()) {
    return std::nullopt;
  }
  account.title = fmt::format("`{}` is needed, and only `{}` is installed", name, join(sonames, "` and `"));
  account.culprit = scene.owned(account.evidence.front().subject);
  account.fallbacks = {
      advice("install-soname", fmt::format("install the release that has `{}`; the two can stand side by side", name)),
      rebuild_fix(scene, complaint.needer, fmt::format("against `{}`, or get a build that was", sonames.front()))};
  if (name.ends_with(".so")) {
    account.explanation =
        "A name with no number is usually a link that only the library's development package installs.";
  } else {
    account.explanation = "A library changes the number in its name when it stops being compatible.";
    account.avoid = {
        "A symlink from one name to the other makes the error go away, and can bring crashes or wrong results."};
  }
  return account;
}

}  // namespace symdoctor::diagnosis
