#include <fmt/format.h>

#include "symdoctor/base/escape.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/text.h"
#include "symdoctor/packages/commands.h"
#include "symdoctor/report/results.h"

namespace symdoctor::report {
namespace {

constexpr std::size_t k_detail_indent = 13;

bool is_quiet(const Style& style) {
  return style.verbosity == Verbosity::quiet;
}

std::string statement(const Style& style, Ink ink, const std::string& word, std::string_view prose,
                      Ink prose_ink = Ink::plain) {
  return paragraph(style, paint(style, ink, word + ":") + " ", word.size() + 2, word.size() + 2, prose, prose_ink);
}

std::string detail_line(const Style& style, std::size_t indent, std::string_view prose) {
  return paragraph(style, std::string(indent, ' '), indent, indent, prose, Ink::faint);
}

std::string command_line(const Style& style, const std::string& command) {
  return command.empty() ? "" : "    " + paint(style, Ink::command, shown_command(command)) + "\n";
}

std::string headlines(const std::vector<Finding>& findings, Style style) {
  style.verbosity = Verbosity::quiet;
  return render_findings(findings, style);
}

std::string file_rows(const std::vector<PlannedFile>& files, const Style& style) {
  std::string out;
  for (std::size_t i = 0; i < files.size(); ++i) {
    const PlannedFile& file = files[i];
    out += fmt::format("  {:<10} {}\n", file.action, shown(style, file.path));
    // Files that do the same say so once, below the last of them.
    if (!file.detail.empty() && (i + 1 == files.size() || files[i + 1].detail != file.detail)) {
      out += detail_line(style, k_detail_indent, file.detail);
    }
  }
  return out;
}

std::string package_rows(const std::vector<PackageMove>& moves) {
  std::string out;
  for (const PackageMove& move : moves) {
    out += fmt::format("  {:<10} {}\n", "package", escaped(describe(move)));
  }
  return out;
}

std::string title_of(const Fix& fix) {
  return fmt::format("{} [{}]", summary_of(fix), fix.id);
}

std::string repair_text(const Repair& repair, const Style& style) {
  std::string out = statement(style, Ink::hint, "plan", title_of(repair.fix), Ink::strong);
  if (is_quiet(style)) {
    return out;
  }
  out += repair.fix.change.staging
             ? package_rows(repair.fix.change.staging->moves)
             : file_rows(repair.files, style) + remark(style, "note", "it affects " + repair.reach);
  for (const std::string& caution : repair.cautions) {
    out += remark(style, "warning", caution);
  }
  if (style.is_verbose()) {
    out += remark(style, "note", "the same by hand, with no undo:") +
           command_line(style, packages::command_of(repair.fix, style.shell));
  }
  return out + "\n";
}

std::string verdict_line(const TargetReport& target, const Plan& plan, const Style& style) {
  const bool is_simulated = plan.applied.empty() && !plan.repairs.empty();
  const std::string_view when = is_simulated ? "with the plan, " : plan.pending.empty() ? "" : "after activation, ";
  const std::string name = target.module.empty() ? shown(style, target.path) : "import " + escaped(target.module);
  if (target.verdict == Verdict::loads) {
    return render_verdict(
        Verdict::loads,
        fmt::format("{}the libraries of `{}` resolve{}", when, target.module.empty() ? target.path : target.module,
                    is_simulated ? " (tested by simulation)" : ""),
        style);
  }
  if (target.verdict == Verdict::unknown) {
    return fmt::format("{} whether `{}` loads cannot be told from here\n", paint(style, Ink::warning, "unknown:"),
                       name);
  }
  return fmt::format("{} {}`{}` {}fails{}\n", paint(style, Ink::error, "broken:"), when, name,
                     plan.repairs.empty() ? "" : "still ", target.verdict == Verdict::fails_later ? " on use" : "");
}

std::string check_line(const LoadCheck& check, const Style& style) {
  return fmt::format("{} `{}` {}\n", paint(style, check.loads ? Ink::command : Ink::error, "checked:"),
                     shown(style, check.target),
                     escaped(check.loads ? "was " + check.method : "really fails: " + check.error));
}

std::string recorded_line(const RecordedRepair& repair, const Style& style) {
  const bool is_sound = repair.state == RepairState::applied || repair.state == RepairState::undone ||
                        repair.state == RepairState::dropped;
  return statement(
      style, is_sound ? Ink::command : Ink::warning, std::string(name_of(repair.state)),
      fmt::format("repair {}: {}{}", repair.id, repair.summary, repair.fix.empty() ? "" : " [" + repair.fix + "]"));
}

std::string recorded_details(const RecordedRepair& repair, const History& history, const Style& style) {
  if (repair.state == RepairState::undone) {
    std::vector<PlannedFile> files = repair.files;
    for (PlannedFile& file : files) {
      file.action = is_in(history.kept, file.path) ? "kept" : file.action == "replace" ? "restored" : "removed";
    }
    for (const std::string& path : repair.packages.empty() ? std::vector<std::string>() : history.kept) {
      files.push_back({"kept", path});
    }
    std::vector<PackageMove> moves = repair.packages;
    for (PackageMove& move : moves) {
      std::swap(move.from, move.to);
    }
    return package_rows(moves) + file_rows(files, style);
  }
  if (repair.state == RepairState::dropped) {
    return remark(style, "note",
                  fmt::format("it stays and can no longer be undone; {} of saved files are deleted",
                              size_of(repair.saved_bytes)));
  }
  if (repair.state == RepairState::damaged) {
    return remark(style, "note", "restore that file, or undo the repair by hand and delete it");
  }
  std::string out = fmt::format("  {:<10} {}, on {}\n", "for", escaped(repair.target), escaped(repair.time));
  out += package_rows(repair.packages) + file_rows(repair.files, style);
  if (!repair.packages.empty()) {
    out += fmt::format("  {:<10} {} of old files, which --drop deletes\n", "saved", size_of(repair.saved_bytes));
  }
  if (repair.state == RepairState::incomplete) {
    out += remark(style, "note", "some of its changes are not in place; --undo undoes the rest");
  } else if (repair.state == RepairState::changed) {
    out += remark(style, "note", "one of its files has changed since");
  } else if (repair.state == RepairState::stale) {
    out += remark(style, "help", "a file that it edited or leads to was replaced or removed; to clear it away");
    out += command_line(style, repair.undo_command);
  }
  return out;
}

}  // namespace

std::string render_proposal(const Plan& plan, const Style& style) {
  const std::vector<Finding>& findings = plan.report.findings;
  std::string out = style.is_verbose() ? render_findings(findings, style) : headlines(findings, style);
  out += !out.empty() && style.verbosity == Verbosity::normal ? "\n" : "";
  for (const Repair& repair : plan.repairs) {
    out += repair_text(repair, style);
  }
  return out;
}

std::string render_other_fixes(const Plan& plan, const Style& style) {
  if (plan.others.empty() || is_quiet(style)) {
    return "";
  }
  const bool can_choose = any_of(plan.others, [](const Repair& other) { return other.obstacle.empty(); });
  std::string out = fmt::format("{}fixes{}:\n", plan.repairs.empty() ? "" : "other ",
                                can_choose ? " (--choose takes the id in brackets)" : "");
  for (const Repair& other : plan.others) {
    const bool is_by_hand = !other.obstacle.empty();
    out += remark(style, is_by_hand ? "by hand" : "     or", title_of(other.fix));
    if (is_by_hand && !other.reach.empty()) {
      out += detail_line(style, k_detail_indent - 2, other.obstacle);
    }
    if (is_by_hand || style.is_verbose()) {
      out += command_line(style, packages::command_of(other.fix, style.shell));
    }
  }
  return out + "\n";
}

std::string render_outcome(const Plan& plan, const Style& style) {
  std::string out;
  // Once the import works, the tries on the way are of little interest.
  for (const Rejection& one : plan.repairs.empty() || style.is_verbose() ? plan.rejected : std::vector<Rejection>()) {
    out += paint(style, Ink::warning, "tried:") + " " + shown_command(one.command) + "\n" +
           detail_line(style, 2, one.reason);
  }
  for (const RecordedRepair& repair : plan.rolled_back) {
    out += recorded_line(repair, style) + remark(style, "note", "an earlier run had left it incomplete");
  }
  for (const RecordedRepair& repair : plan.applied) {
    out += recorded_line(repair, style);
    out += remark(style, "help", "to undo it") + command_line(style, repair.undo_command);
  }
  if (!plan.pending.empty()) {
    out += statement(style, Ink::warning, "pending", "this shell lacks the repair: activate the environment again, or");
    out += command_line(style, shell_command_for(plan.pending, style.shell));
  }
  if (!is_quiet(style)) {
    out += plan.repairs.empty() ? "" : headlines(plan.outcome.findings, style);
    out += render_assumptions(plan.outcome.assumptions, style);
    for (const TargetReport& target : plan.outcome.targets) {
      out += verdict_line(target, plan, style);
    }
  }
  for (const LoadCheck& check : plan.checks) {
    out += check.loads && is_quiet(style) ? "" : check_line(check, style);
  }
  if (plan.applied.empty() && plan.rolled_back.empty() && !is_quiet(style)) {
    out += plan.repairs.empty() ? "nothing was changed\n" : "nothing was changed; --apply applies the plan\n";
    const bool changes_packages = !plan.repairs.empty() && plan.repairs.front().fix.change.packages;
    if (!plan.repairs.empty() && !style.fix_target.empty()) {
      out += "  " +
             paint(style, Ink::best, fix_command(style) + (changes_packages ? " --install --apply" : " --apply")) +
             "\n";
    }
  }
  return out;
}

std::string render_text(const History& history, const Style& style) {
  std::string out;
  for (const RecordedRepair& repair : history.repairs) {
    out += recorded_line(repair, style) + (is_quiet(style) ? "" : recorded_details(repair, history, style));
  }
  if (!history.for_this_shell.empty()) {
    out += remark(style, "help", "this shell still has the change; to end it");
    out += command_line(style, shell_command_for(history.for_this_shell, style.shell));
  }
  if (history.repairs.empty() && !is_quiet(style)) {
    out += "no repairs are recorded";
    for (const std::string& journal : history.journals) {
      out += (&journal == &history.journals.front() ? " in " : " or in ") + shown(style, journal);
    }
    out += "\n";
  }
  return out;
}

}  // namespace symdoctor::report
