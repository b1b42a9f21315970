#include "suspect.h"

#include <fmt/format.h>

#include <algorithm>

#include "explain/unseen.h"
#include "replay.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "symdoctor/diagnosis/diagnose.h"
#include "symdoctor/model/explanation.h"

namespace symdoctor::survey {
namespace {

using intake::Request;
using intake::TracedProcess;
using loader::Stake;

// What the rules and the names say of a failure that the model does not arrive at.
Finding from_the_trace(const Request& request, const TracedProcess& trace, const Failure& failure) {
  Finding finding = incidents_of(request.rules, {{.miss = failure.miss, .program = trace.name}}).front().finding;
  finding.evidence.back() = {"read from", "the loader's trace", ""};
  std::erase_if(finding.fixes, [](const Fix& fix) { return fix.id == k_check_there; });
  finding.severity = failure.stake == Stake::optional ? Severity::note : Severity::error;
  constexpr std::size_t k_most_listed = 8;
  std::size_t listed = 0;
  for (const intake::TracedFile& file : trace.loads[failure.load].files) {
    if (file.is_mapped && file.path != failure.miss.object && ++listed <= k_most_listed) {
      finding.evidence.push_back({listed == 1 ? "loaded" : "", file.path, ""});
    }
  }
  return finding;
}

void qualify(Finding& finding, const Failure& failure, const Suspect& suspect) {
  if (failure.may_be_a_probe) {
    finding.confidence = Confidence::possible;
    finding.explanation +=
        " This was the last thing that the program tried to load before it failed. If its own message is about "
        "something else, it was only looking for an optional library.";
  } else if (failure.stake != Stake::fatal) {
    finding.evidence.push_back({"swallowed", failure.miss.message, "the command went on without it"});
  }
  if (!suspect.is_the_command) {
    finding.evidence.push_back(
        {"process", suspect.trace.name, suspect.trace.is_forked ? "a forked worker" : "started by the command"});
  }
}

struct Dispute {
  Failure failure;
  std::string difference;
};

// A failure that is in doubt, and that the model does not arrive at, is in neither list.
struct Comparison {
  std::vector<Failure> agreed;
  std::vector<Dispute> disputed;
};

Comparison compare_with_model(const loader::Launch& launch, const TracedProcess& trace,
                              const std::vector<Failure>& failures) {
  const std::optional<loader::LinkMap> map =
      launch.executable.empty() ? std::nullopt : std::optional(loader::resolve(launch));
  Comparison comparison;
  for (const Failure& failure : failures) {
    std::string difference = map ? disagreement(*map, trace, failure)
                                 : fmt::format("the program `{}` cannot be found from here", trace.name);
    if (difference.empty()) {
      comparison.agreed.push_back(failure);
    } else if (failure.is_certain) {
      comparison.disputed.push_back({failure, std::move(difference)});
    }
  }
  return comparison;
}

// The model also knows of opens and calls that this run never made.
void keep_what_happened(std::vector<Finding>& findings, const Suspect& suspect, const loader::Launch& start,
                        const std::vector<Failure>& failures) {
  std::erase_if(findings, [&](Finding& finding) {
    const Failure* failure = first_where(failures, [&](const Failure& one) {
      const auto is_it = [&](const Miss& miss) { return is_same_miss(one.miss, miss); };
      return first_where(finding.misses, is_it) || first_where(finding.fallout, is_it);
    });
    const auto is_behind_it = [&](const Failure& one) {
      const auto is_its_file = [&](const intake::TracedFile& file) {
        return !finding.objects.empty() &&
               start.disk->real_path(join_path(start.cwd, file.path)) == finding.objects.front().path;
      };
      return !one.is_lazy_call && first_where(suspect.trace.loads[one.load].files, is_its_file);
    };
    if (failure != nullptr) {
      qualify(finding, *failure, suspect);
    }
    return failure == nullptr && first_where(failures, is_behind_it) == nullptr;
  });
}

// The verdict goes by what happened, and not by what the model expects.
void judge(TargetReport& target, const TracedProcess& trace, const Failure& worst, bool is_broken) {
  target.verdict = !is_broken ? Verdict::loads : worst.stake == Stake::fatal ? Verdict::fails : Verdict::fails_later;
  if (is_broken && (trace.loads[worst.load].error || target.loader_error.empty())) {
    target.loader_error = worst.miss.message;
  }
}

}  // namespace

Report diagnose_process(const Request& given, const Suspect& suspect, const loader::Launch& start,
                        const std::vector<Failure>& failures) {
  const TracedProcess& trace = suspect.trace;
  Request request = given;
  request.launch = start;
  request.launch.executable.clear();
  const intake::Target whole = target_of(start, trace, failures);
  const Comparison comparison = compare_with_model(whole.launch, trace, failures);

  std::vector<Failure> counted = comparison.agreed;
  Report report = counted.empty() ? Report() : diagnosis::diagnose(request, {target_of(start, trace, counted)});
  keep_what_happened(report.findings, suspect, start, counted);
  for (const auto& [failure, difference] : comparison.disputed) {
    qualify(report.findings.emplace_back(from_the_trace(request, trace, failure)), failure, suspect);
    add_once(report.assumptions, "the trace is believed where the model disagrees: " + difference);
    counted.push_back(failure);
  }
  if (report.findings.empty()) {
    return {};
  }

  const Failure& worst = *std::min_element(counted.begin(), counted.end(),
                                           [](const Failure& a, const Failure& b) { return a.stake < b.stake; });
  if (report.targets.empty()) {
    report.launch = diagnosis::summarize_launch(request, whole.python.get());
    report.targets = {{.path = whole.path.empty() ? trace.name : whole.path,
                       .module = whole.module,
                       .host = worst.load == 0 ? "" : start.executable}};
  }
  judge(report.targets.front(), trace, worst, has_error(report.findings));
  return report;
}

}  // namespace symdoctor::survey
