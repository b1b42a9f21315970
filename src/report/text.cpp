#include "symdoctor/report/text.h"

#include <fmt/format.h>

#include <algorithm>

#include "brief.h"
#include "symdoctor/base/escape.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/shell.h"
#include "symdoctor/base/text.h"
#include "symdoctor/packages/commands.h"

namespace symdoctor::report {
namespace {

std::string name_for(const TargetReport& target, const Report& report) {
  const auto is_namesake = [&](const TargetReport& other) {
    return &other != &target && base_name(other.path) == base_name(target.path);
  };
  return !target.module.empty()                ? "import " + target.module
         : any_of(report.targets, is_namesake) ? target.path
                                               : std::string(base_name(target.path));
}

std::string failure_of(const TargetReport& target, const std::string& name) {
  return fmt::format(target.verdict == Verdict::fails ? fmt::runtime("`{}` fails")
                     : target.module.empty()          ? fmt::runtime("`{}` starts, but fails later")
                                                      : fmt::runtime("`{}` works, but a part of it fails later"),
                     name);
}

std::string effect_of(const Finding& finding, const Report& report) {
  constexpr std::size_t k_most_named = 4;
  if (const TargetReport* only = report.targets.size() == 1 ? &report.targets.front() : nullptr) {
    const bool is_its_cause = &finding == &report.findings.front() && only->verdict >= Verdict::fails_later;
    return is_its_cause ? failure_of(*only, name_for(*only, report)) : "";
  }
  std::vector<std::string> names = finding.breaks;
  if (names.size() > k_most_named) {
    names.resize(k_most_named);
    names.back() = fmt::format("{} more", finding.breaks.size() - k_most_named + 1);
  }
  return names.empty() ? "" : "This breaks " + listed(names);
}

std::size_t count_shown(const std::vector<Finding>& findings) {
  return static_cast<std::size_t>(std::count_if(findings.begin(), findings.end(),
                                                [](const Finding& one) { return one.severity != Severity::note; }));
}

std::string bindings_text(const TargetReport& target, const Style& style) {
  std::string out;
  std::string_view object;
  for (const BindingSummary& binding : *target.bindings) {
    if (binding.object != object) {
      object = binding.object;
      out += fmt::format("bindings of {}\n", paint(style, Ink::strong, shown(style, object)));
    }
    out += fmt::format("  - {}{}{} => {}\n", escaped(binding.symbol), binding.version.empty() ? "" : "@",
                       escaped(binding.version),
                       binding.provider.empty() ? "nothing (weak)" : shown(style, binding.provider));
  }
  return out + "\n";
}

std::string footnotes(const std::string& word, const std::vector<std::string>& texts, const Style& style) {
  const std::string lead = word + ": ";
  std::string out;
  for (const std::string& text : texts) {
    out += paragraph(style, paint(style, Ink::faint, lead), lead.size(), lead.size(), text, Ink::faint);
  }
  return out;
}

std::string offer_to_install(const Fix& fix, const Style& style) {
  if (!fix.change.packages || style.cwd.empty() || !style.can_be_fixed || contains(style.fix_options, " --pid ") ||
      !packages::obstacle_to_installing(fix).empty()) {
    return "";
  }
  const std::string python =
      contains(style.fix_options, " --python ") ? "" : " --python " + shell_word(fix.change.packages->installer.prefix);
  return "  or have it tested first, with a way back:\n    " +
         shown_command(fmt::format("symdoctor fix {}{}--install --apply{}{}", style.fix_target,
                                   style.fix_target.empty() ? "" : " ", style.fix_options, python)) +
         "\n";
}

}  // namespace

std::string render_supposed(const Report& report, const Style& style) {
  const auto moves = mapped(report.launch.supposed.value_or(std::vector<PackageMove>()),
                            [](const PackageMove& move) { return describe(move); });
  return !report.launch.supposed || style.verbosity == Verbosity::quiet
             ? ""
             : footnotes("with", {moves.empty() ? "no package would change" : join(moves, ", ")}, style) + "\n";
}

std::string render_assumptions(const std::vector<std::string>& assumptions, const Style& style) {
  return footnotes("assumed", assumptions, style);
}

std::string render_verdict(Verdict verdict, std::string_view prose, const Style& style) {
  const std::string word = verdict == Verdict::loads ? "ok:" : verdict == Verdict::unknown ? "unknown:" : "broken:";
  const Ink ink = verdict == Verdict::loads ? Ink::command : verdict == Verdict::unknown ? Ink::warning : Ink::error;
  return long_line(style, paint(style, ink, word) + " ", word.size() + 1, 2, prose);
}

std::string render_causes(const Report& report, const Style& style) {
  constexpr std::size_t k_most_in_brief = 3;
  constexpr std::size_t k_most_headlines = 10;
  if (style.verbosity != Verbosity::normal) {
    return render_findings(report.findings, style) +
           (style.is_verbose()
                ? footnotes("unchecked", report.unchecked, style) + render_assumptions(report.assumptions, style)
                : "");
  }
  std::string out;
  std::size_t count = 0;
  for (const Finding& finding : report.findings) {
    if (finding.severity != Severity::note && ++count <= k_most_headlines) {
      out += count > k_most_in_brief ? headline(finding, style)
                                     : render_brief(finding, effect_of(finding, report), style) + "\n";
    }
  }
  out += count > k_most_headlines ? fmt::format("and {} more\n", count - k_most_headlines) : "";
  return out + (count > k_most_in_brief ? "\n" : "");
}

std::string render_closing(const Report& report, const Style& style, std::vector<std::string> remarks) {
  const std::vector<Finding>& findings = report.findings;
  const std::size_t shown = count_shown(findings);
  std::vector<std::string> hidden(shown > 0 ? 1 : 0, "evidence");
  const auto count = [&](std::size_t number, std::string_view one, std::string_view many) {
    hidden.resize(hidden.size() + (number > 0 ? 1 : 0), count_of(number, one, many));
  };
  const std::vector<Fix> none;
  const std::vector<Fix>& fixes = shown > 0 ? findings.front().fixes : none;
  count(shown == 1 && fixes.size() > 1 ? fixes.size() - 1 : 0, "other fix", "other fixes");
  count(findings.size() - shown, "note", "notes");
  count(report.unchecked.size(), "unchecked item", "unchecked items");
  count(report.assumptions.size(), "assumption", "assumptions");
  if (!hidden.empty() && !style.is_verbose()) {
    remarks.push_back(listed(hidden) + ": -v");
  }
  std::string out = remarks.empty() ? "" : paragraph(style, "  ", 2, 2, join(remarks, "; "), Ink::faint);
  if (any_of(fixes, [](const Fix& fix) { return fix.status == FixStatus::verified; }) && !style.fix_target.empty() &&
      style.is_verbose()) {
    out += "  for a repair that lasts and can be undone:\n    " + shown_command(fix_command(style)) + "\n";
  }
  if (shown > 1 && has_error(findings) && !fixes.empty()) {
    std::vector<Finding> counted(findings.begin(), findings.begin() + static_cast<std::ptrdiff_t>(shown));
    out += "\n" + render_verdict(Verdict::fails, tally(counted) + ". Fix the first, then check again:", style) +
           render_help("help", fixes.front(), style);
  }
  out += has_error(findings) && !fixes.empty() && !report.launch.supposed ? offer_to_install(fixes.front(), style) : "";
  return style.verbosity == Verbosity::quiet ? "" : out;
}

std::string render_verdicts(const Report& report, const Style& style) {
  std::string out;
  for (const TargetReport& target : report.targets) {
    const std::string name = name_for(target, report);
    const std::string files = count_of(target.object_count, "file");
    out += render_verdict(
        target.verdict,
        target.verdict > Verdict::unknown    ? failure_of(target, name)
        : target.verdict == Verdict::unknown ? fmt::format("symdoctor cannot tell from here whether `{}` loads", name)
        : target.was_started                 ? fmt::format("`{}` was really tried, and works ({})", name, files)
        : target.module.empty()
            ? fmt::format("the libraries and symbols of `{}` resolve ({}); nothing was run", name, files)
            : fmt::format("the native libraries of `{}` resolve ({}); no Python code was run", target.module, files),
        style);
  }
  return style.verbosity == Verbosity::quiet ? "" : out;
}

std::string tally(const std::vector<Finding>& findings) {
  std::vector<std::string> counts;
  for (const Severity severity : {Severity::error, Severity::warning, Severity::note}) {
    const auto count =
        std::count_if(findings.begin(), findings.end(), [&](const Finding& one) { return one.severity == severity; });
    if (count > 0) {
      counts.push_back(count_of(static_cast<std::size_t>(count), name_of(severity)));
    }
  }
  return listed(counts);
}

std::string render_text(const Report& report, const Style& style) {
  std::string out = render_supposed(report, style);
  for (const TargetReport& target : report.targets) {
    out += target.bindings ? bindings_text(target, style) : "";
  }
  const auto is_untried = [](const TargetReport& target) { return !target.module.empty() && !target.was_started; };
  const bool offers_check =
      verdict_of(report) == Verdict::loads && style.can_check && any_of(report.targets, is_untried);
  const std::vector<std::string> remarks(offers_check ? 1 : 0, "to try the real import: --check");
  // The finding has said as much.
  const bool is_told = report.targets.size() == 1 && verdict_of(report) > Verdict::unknown && !style.is_verbose() &&
                       count_shown(report.findings) > 0;
  return out + render_causes(report, style) + (is_told ? "" : render_verdicts(report, style)) +
         render_closing(report, style, remarks);
}

}  // namespace symdoctor::report
