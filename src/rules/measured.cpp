#include "measured.h"

#include <array>

#include "scope.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/text.h"
#include "symdoctor/base/version.h"
#include "symdoctor/rules/releases.h"

namespace symdoctor::rules {
namespace {

using atlas::Release;

bool fits(const Knowledge& knowledge, const Release& release, std::string_view base_version) {
  const std::string version = release_of(base_version);
  const std::string known =
      look_up(knowledge, "pins", "enforced", fmt::format("{} {}", release.name, release.version)).value_or("");
  for (const std::string_view spec : fields(known)) {
    if (name_in_spec(spec) == release.fact("base") && !satisfies(version, spec.substr(name_in_spec(spec).size()))) {
      return false;
    }
  }
  const std::vector<std::string_view> binds = fields(release.fact("binds"), ",");
  const std::string_view required = release.fact("requires").substr(0, release.fact("requires").find('+'));
  // A stable interface lasts past the newest release that was measured.
  const bool is_bound = release.fact("interface") == "stable" ? compare_versions(version, binds.front()) >= 0
                                                              : is_in(binds, release_of(version, 2));
  return satisfies_pep440(version, required) &&
         (is_bound || required.starts_with("==") || (binds.empty() && !required.empty()));
}

std::string fitting(const Knowledge& knowledge, std::string_view companion, std::string_view base_version) {
  std::string version;
  int best = 0;
  for (const Release& release : atlas::releases_of(companion)) {
    const std::optional<Release> base = atlas::minor_release(release.fact("base"), base_version);
    const std::string_view cuda = base && !contains(base_version, "+") ? base->fact("cuda") : "";
    const std::string_view own = release.fact("cuda");
    const int rank = !fits(knowledge, release, base_version)      ? -1
                     : cuda.empty() || own.empty() || own == cuda ? 2
                     : release_of(own, 1) == release_of(cuda, 1)  ? 1
                                                                  : 0;
    if (rank >= best) {
      version = release.version;
      best = rank;
    }
  }
  return version;
}

std::string built_for(std::string_view companion, std::string_view version) {
  const std::optional<Release> release = atlas::minor_release(companion, version);
  const std::string_view required = release ? release->fact("requires") : "";
  return required.starts_with("==") ? release_of(required.substr(2), 2)
                                    : release_of(release ? release->fact("binds") : "", 2);
}

std::string newest_for_cuda(std::string_view package, std::string_view major) {
  std::string version;
  for (const Release& release : atlas::releases_of(package)) {
    version = release_of(release.fact("cuda"), 1) == major ? release.version : version;
  }
  return version;
}

// The newest wheel that has the name, of those for this CUDA if there are any. From CUDA 13 most have no suffix.
std::string wheel_with(const atlas::Coverage& coverage, std::string_view cuda) {
  std::string spec;
  bool is_settled = false;
  for (const Release& release : atlas::releases_of(coverage.library)) {
    const std::string_view package = release.fact("package");
    const bool is_for_it =
        package.ends_with(fmt::format("-cu{}", cuda)) || (cuda >= "13" && !contains(package, "-cu1"));
    if (is_in(coverage.having, release_of(release.version, 2)) && (is_for_it || !is_settled)) {
      spec = fmt::format("{}=={}", package, release.version);
      is_settled = is_for_it;
    }
  }
  return spec;
}

std::string about_name(std::string_view column, std::string_view name, std::string_view cuda) {
  std::optional<atlas::Coverage> coverage = atlas::coverage_of((is_library_name(name) ? "=" : "") + std::string(name));
  coverage = coverage ? coverage : atlas::coverage_of("@" + std::string(name));
  if (!coverage) {
    return "";
  }
  const std::vector<std::string_view>& having = coverage->having;
  const bool is_everywhere = having.size() == coverage->measured.size();
  return column == "library"      ? std::string(coverage->library)
         : column == "everywhere" ? (is_everywhere ? "true" : "false")
         : column == "releases"   ? (is_everywhere ? "" : describe(*coverage))
         : column == "since"      ? std::string(having.front() == coverage->measured.front() ? "" : having.front())
         : column == "until"      ? std::string(having.back() == coverage->measured.back() ? "" : having.back())
         : column == "wheel"      ? wheel_with(*coverage, cuda)
                                  : "";
}

}  // namespace

bool is_measured(std::string_view table) {
  return is_in(std::array<std::string_view, 5>{"atlas", "fitting", "built-for", "built-with-cuda", "newest-for-cuda"},
               table);
}

std::optional<std::string> measured_cell(const Knowledge& knowledge, std::string_view table, std::string_view column,
                                         std::string_view key) {
  std::vector<std::string_view> words = fields(key);
  if (table != "atlas" && !column.empty()) {
    words.insert(words.begin(), column);
  }
  words.resize(2);
  const std::string cell = table == "atlas"       ? about_name(column, words[0], words[1])
                           : words[1].empty()     ? ""
                           : table == "fitting"   ? fitting(knowledge, words[0], words[1])
                           : table == "built-for" ? built_for(words[0], words[1])
                           : table == "newest-for-cuda"
                               ? newest_for_cuda(words[0], words[1])
                               : std::string(atlas::minor_release(words[0], words[1]).value_or(Release()).fact("cuda"));
  return cell.empty() ? std::nullopt : std::optional(cell);
}

bool fits_base(const RuleSet& rules, const Release& release, std::string_view base_version) {
  return fits(rules.knowledge(), release, base_version);
}

std::optional<std::string> fitting_version(const RuleSet& rules, std::string_view companion,
                                           std::string_view base_version) {
  return measured_cell(rules.knowledge(), "fitting", companion, base_version);
}

}  // namespace symdoctor::rules
