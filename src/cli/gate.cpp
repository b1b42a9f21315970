#include "gate.h"

#include <algorithm>
#include <array>
#include "input.h"
#include "launch_options.h"
#include "output.h"
#include "symdoctor/base/escape.h"
#include "symdoctor/base/glob.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/text.h"
#include "symdoctor/baseline/stored.h"
#include "symdoctor/diagnosis/diagnose.h"
#include "symdoctor/report/formats.h"
#include "symdoctor/rules/catalog.h"

namespace symdoctor::cli {
namespace {

// A misspelt id would accept nothing, and say nothing.
void warn_if_unknown(const std::string& glob, const Arguments& arguments, const Report& report) {
  std::vector<std::string> ids = {"general/damaged-record",   "general/environment-lost",
                                  "general/host-needed",      "general/unreadable-source",
                                  "general/import-fails",     std::string(diagnosis::k_past_a_limit),
                                  "scan/unchecked",           "scan/unreadable",
                                  "wheel/needs-newer-system", "wheel/tags-only",
                                  "wheel/wrong-libc",         "wheel/wrong-machine",
                                  "wheel/wrong-python"};
#define SYMDOCTOR_IDS(id, ...) append(ids, {std::string(name_of(Cause::id)), general_rule(Cause::id)});
  SYMDOCTOR_CAUSES(SYMDOCTOR_IDS, SYMDOCTOR_IDS)
#undef SYMDOCTOR_IDS
  append(ids, mapped(report.findings, &Finding::rule));
  const auto is_known = [&] { return first_where(ids, [&](const std::string& id) { return glob_matches(glob, id); }); };
  if (is_known()) {
    return;
  }
  append(ids, mapped(rules::catalog(load_rules(arguments).value_or(rules::RuleSet())), &rules::RuleCard::id));
  if (!is_known()) {
    const std::optional<std::string> meant = nearest(glob, ids);
    tell(fmt::format("symdoctor: warning: --ignore `{}` names no rule and no cause{}\n", escaped(glob),
                     meant ? "; did you mean `" + escaped(*meant) + "`?" : ""));
  }
}

// A fingerprint outlives a change of cause. But what was accepted while a good copy was at hand, perhaps because a
// wrapper script finds it, is another matter once that copy is gone.
bool has_become_worse(const std::optional<Cause>& accepted, Cause now) {
  constexpr std::array k_with_a_good_copy = {Cause::shadowed, Cause::loaded_first, Cause::not_on_the_path,
                                             Cause::underlinked};
  return accepted && is_in(k_with_a_good_copy, *accepted) && !is_in(k_with_a_good_copy, now);
}

void drop_ignored(const std::vector<std::string>& globs, Report& report) {
  const std::size_t count = std::erase_if(report.findings, [&globs](const Finding& finding) {
    const auto is_ignored = [&globs](const auto& one) {
      return any_glob_matches(globs, one.rule) || any_glob_matches(globs, name_of(one.cause));
    };
    return is_ignored(finding) || (!finding.parts.empty() && all_of(finding.parts, is_ignored));
  });
  if (count > 0) {
    report.assumptions.push_back(fmt::format("--ignore accepts {}", count_of(count, "finding")));
  }
}

void drop_known(const std::string& path, const Result<std::string>& text, Report& report) {
  const Result<baseline::Baseline> baseline = text.and_then(baseline::read_baseline);
  if (!baseline) {
    fail("cannot read the baseline `{}`: {}", path, baseline.error().message);
  }
  baseline::Baseline stale = *baseline;
  const std::size_t count = std::erase_if(report.findings, [&](const Finding& finding) {
    const auto is_known = [&](const FindingPart& part) {
      const auto [first, last] = baseline->equal_range(part.fingerprint);
      stale.erase(part.fingerprint);
      return std::any_of(first, last, [&](const auto& entry) {
        return entry.second.severity <= finding.severity && !has_become_worse(entry.second.cause, part.cause);
      });
    };
    return is_known({fingerprint(finding), finding.cause}) ||
           (!finding.parts.empty() && all_of(finding.parts, is_known));
  });
  report.assumptions.push_back(fmt::format(
      "the baseline {} accepts {}{}", path, count_of(count, "finding"),
      stale.empty() ? ""
                    : fmt::format(", and has {} that nothing matches", count_of(stale.size(), "entry", "entries"))));
}

}  // namespace

std::vector<Option> gate_options() {
  const std::vector<Option> options = {
      {.name = "--baseline", .value = "FILE", .help = "accept the findings that this file lists"},
      {.name = "--write-baseline", .value = "FILE", .help = "accept every finding, and list them in this file"},
      {.name = "--ignore",
       .value = "RULE",
       .help = "accept the findings of a rule or a cause; a glob",
       .repeats = true},
      {.name = "--annotate", .value = "FILE", .help = "in sarif and github, show every finding on this tracked file"},
  };
  return combined({output_options(report::format_names()), {fail_on_option()}, in_group("CI", options)});
}

void accept_findings(const Arguments& arguments, Report& report) {
  for (const std::string& glob : arguments.values("--ignore")) {
    if (const std::optional<std::string> fault = glob_fault(glob)) {
      fail("--ignore `{}`: {}", glob, *fault);
    }
    warn_if_unknown(glob, arguments, report);
  }
  report.had_errors = has_error(report.findings);
  drop_ignored(arguments.values("--ignore"), report);
  if (arguments.has("--write-baseline")) {
    const std::string path = arguments.value("--write-baseline");
    const std::string text = report::render_baseline(report.findings);
    write_output({{{"--output", path}}}, text);
    drop_known(path, text, report);
  } else if (arguments.has("--baseline")) {
    drop_known(arguments.value("--baseline"), read_input(arguments.value("--baseline")), report);
  }
}

}  // namespace symdoctor::cli
