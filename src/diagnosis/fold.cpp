#include "fold.h"

#include <algorithm>
#include <map>

#include <utility>
#include "symdoctor/base/text.h"
#include "symdoctor/diagnosis/diagnose.h"

namespace symdoctor::diagnosis {
namespace {

// Empty for a finding that stands alone.
std::string fold_key(const Finding& finding) {
  const Fix* first = finding.fixes.empty() ? nullptr : &finding.fixes.front();
  if (!finding.is_error() || first == nullptr) {
    return "";
  }
  if (first->id == "build-on-older") {
    return first->id;
  }
  const bool is_for_the_system =
      first->change.packages && realm_of(first->change.packages->installer.manager) == Realm::system;
  if ((first->change.packages && !is_for_the_system) || first->id == "drop-python-path-entry" ||
      first->id == "ignore-user-site") {
    return packages::command_of(*first);
  }
  if (is_for_the_system && !finding.misses.empty() && finding.misses.front().kind == MissKind::library) {
    return packages::command_of(*first) + " for " + finding.misses.front().library;
  }
  const std::optional<Package> needer = finding.objects.empty() ? std::nullopt : finding.objects.front().package;
  if (finding.cause == Cause::not_on_the_path && !first->change.variables.empty() && needer && !needer->place.empty()) {
    return packages::command_of(*first) + " for " + needer->name;
  }
  const bool is_absent = finding.cause == Cause::not_installed && !finding.misses.empty() && !first->change.packages;
  return is_absent && needer && !needer->place.empty() ? "absent for " + needer->place + "/" + needer->name : "";
}

// A rule that knows the package says more than the string ABI that comes with another version, or than no rule.
auto rank_as_lead(const Finding& finding) {
  return std::pair(finding.misses.empty(), finding.cause == Cause::string_abi || finding.rule.starts_with("general/"));
}

// An error whose packages a wider command rewrites too takes that command.
void widen_reinstalls(std::vector<Finding>& findings) {
  const auto reinstall_of = [](Finding& finding) {
    Fix* first = finding.is_error() && !finding.fixes.empty() ? finding.fixes.data() : nullptr;
    const bool is_one = first != nullptr && first->change.packages &&
                        first->change.packages->request.action == PackageRequest::Action::reinstall;
    return is_one ? std::pair(first, first->change.packages->request.specs)
                  : std::pair<Fix*, std::vector<std::string>>();
  };
  std::vector<Finding*> reinstalling;
  for (Finding& finding : findings) {
    reinstalling.resize(reinstalling.size() + (reinstall_of(finding).first != nullptr ? 1 : 0), &finding);
  }
  for (Finding* narrow : reinstalling) {
    for (Finding* wide : reinstalling) {
      const auto [own, few] = reinstall_of(*narrow);
      const auto [other, many] = reinstall_of(*wide);
      if (few.size() < many.size() && std::includes(many.begin(), many.end(), few.begin(), few.end())) {
        *own = *other;
      }
    }
  }
}

}  // namespace

void share_one_export(const Environment& environment, std::vector<Finding>& findings) {
  constexpr const char* k_variable = "LD_LIBRARY_PATH";
  const std::vector<std::string_view> old = fields(value_of(environment, k_variable), ":");
  std::vector<std::string> added;
  std::vector<std::string> kept(old.begin(), old.end());
  std::vector<Fix*> fixes;
  for (Finding& finding : findings) {
    Fix* first = finding.is_error() && !finding.fixes.empty() ? finding.fixes.data() : nullptr;
    if (first == nullptr || first->change.variables.size() != 1 || !first->change.variables.contains(k_variable)) {
      continue;
    }
    const std::string value = first->change.variables[k_variable].value_or("");
    const std::vector<std::string_view> entries = fields(value, ":");
    std::erase_if(kept, [&](const std::string& entry) { return !is_in(entries, entry); });
    for (const std::string_view entry : entries) {
      if (!is_in(old, entry) || (entry == entries.front() && first->id == "prepend-path-entry")) {
        add_once(added, std::string(entry));
      }
    }
    fixes.push_back(first);
  }
  std::erase_if(kept, [&](const std::string& entry) { return is_in(added, entry); });
  append(added, kept);
  const std::optional<std::string> sum = added.empty() ? std::nullopt : std::optional(join(added, ":"));
  for (Fix* fix : fixes.size() > 1 ? fixes : std::vector<Fix*>()) {
    if (std::exchange(fix->change.variables[k_variable], sum) != sum) {
      fix->summary = "set LD_LIBRARY_PATH to all the folders that are needed";
      fix->status = FixStatus::likely;
    }
  }
}

void share_one_install(std::vector<Finding>& findings) {
  std::vector<std::pair<Fix*, PackageRequest*>> installs;
  std::map<PackageRequest::Action, std::vector<std::string>> specs;
  for (Finding& finding : findings) {
    Fix* first = finding.is_error() && !finding.fixes.empty() ? finding.fixes.data() : nullptr;
    if (first == nullptr || !first->change.packages || !first->command.empty()) {
      continue;
    }
    auto& [installer, request] = *first->change.packages;
    if (realm_of(installer.manager) == Realm::system && request.action != PackageRequest::Action::remove &&
        request.options.empty()) {
      installs.emplace_back(first, &request);
      append(specs[request.action], request.specs);
      sort_unique(specs[request.action]);
    }
  }
  for (const auto& [fix, request] : installs) {
    if (const std::vector<std::string>& all = specs[request->action]; all.size() > request->specs.size()) {
      request->specs = all;
      fix->summary = request->action == PackageRequest::Action::install
                         ? "install all the packages that are missing"
                         : "reinstall all the packages that have lost files";
    }
  }
}

void fold(std::vector<Finding>& findings) {
  widen_reinstalls(findings);
  std::vector<Finding> folded;
  std::map<std::string, std::size_t> places;
  for (Finding& finding : findings) {
    const std::string key = fold_key(finding);
    const auto [place, is_new] = places.try_emplace(key, folded.size());
    if (is_new || key.empty()) {
      folded.push_back(std::move(finding));
      continue;
    }
    Finding& lead = folded[place->second];
    std::vector<FindingPart> parts =
        lead.parts.empty() ? std::vector{FindingPart{fingerprint(lead), lead.cause, lead.rule}} : lead.parts;
    parts.push_back({fingerprint(finding), finding.cause, finding.rule});
    if (rank_as_lead(finding) < rank_as_lead(lead)) {
      std::swap(lead, finding);
    }
    lead.parts = std::move(parts);
    widen(lead, finding);
    append(lead.fallout, finding.fallout);
    append(lead.breaks, finding.breaks);
    sort_unique(lead.breaks);
  }
  findings = std::move(folded);
}

void merge(Report& all, const Report& one) {
  all.launch = all.targets.empty() && !one.targets.empty() ? one.launch : all.launch;
  append(all.targets, one.targets);
  for (const std::string& assumption : one.assumptions) {
    add_once(all.assumptions, assumption);
  }
  for (const std::string& item : one.unchecked) {
    add_once(all.unchecked, item);
  }
  for (const Finding& finding : one.findings) {
    const auto is_same = [&](const Finding& other) {
      return (other.cause == finding.cause && other.culprit.path == finding.culprit.path &&
              fingerprint(other) == fingerprint(finding)) ||
             (!other.culprit.path.empty() && !fold_key(finding).empty() && fold_key(other) == fold_key(finding));
    };
    if (Finding* same = first_where(all.findings, is_same); same == nullptr) {
      all.findings.push_back(finding);
    } else if (finding.severity < same->severity) {
      *same = finding;
    } else {
      widen(*same, finding);
    }
  }
}

}  // namespace symdoctor::diagnosis
