#include <fmt/format.h>

#include <algorithm>

#include "brief.h"
#include "symdoctor/base/escape.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/shell.h"
#include "symdoctor/base/text.h"
#include "symdoctor/packages/commands.h"
#include "symdoctor/report/text.h"

namespace symdoctor::report {
namespace {

constexpr std::size_t k_label_width = 11;
constexpr std::size_t k_row_indent = 2 + k_label_width;
constexpr std::size_t k_headline_indent = 6;
constexpr std::size_t k_fixes_shown = 3;

std::string row_text(const Evidence& row, bool is_culprit, const Style& style) {
  const std::string label = fmt::format("  {:<{}} ", escaped(row.label), k_label_width - 1);
  const bool is_sentence = row.mark_start == 0 && !row.subject.starts_with('/') && contains(row.subject, " ");
  std::string out;
  if (is_sentence && row.mark_length == 0) {
    out = unobeyed(long_line(style, label, label.size(), k_row_indent, row.subject));
  } else if (row.mark_length == 0 || row.mark_start > row.subject.size()) {
    out = unobeyed(label +
                   paint(style, is_culprit ? Ink::strong : Ink::plain, fitted(style, label.size(), row.subject))) +
          "\n";
  } else {
    const std::string before = escaped(row.subject.substr(0, row.mark_start));
    const std::string marked = escaped(row.subject.substr(row.mark_start, row.mark_length));
    const std::string after =
        escaped(row.subject.substr(std::min(row.mark_start + row.mark_length, row.subject.size())));
    out = unobeyed(label + before + paint(style, Ink::mark, marked) + after) + "\n";
    if (!style.has_color) {
      out += std::string(label.size() + before.size(), ' ') + std::string(marked.size(), '^') + "\n";
    }
  }
  if (!row.detail.empty()) {
    out += unobeyed(paragraph(style, std::string(k_row_indent, ' '), k_row_indent, k_row_indent, row.detail,
                              is_culprit ? Ink::plain : Ink::faint));
  }
  return out;
}

}  // namespace

std::string headline(const Finding& finding, const Style& style) {
  const Ink ink = finding.severity == Severity::error     ? Ink::error
                  : finding.severity == Severity::warning ? Ink::warning
                                                          : Ink::hint;
  const std::string code = fmt::format("{}[{}]:", name_of(finding.severity), escaped(finding.rule));
  const std::string doubt =
      finding.confidence == Confidence::proven ? "" : fmt::format(" ({})", name_of(finding.confidence));
  return long_line(style, paint(style, ink, code) + " ", code.size() + 1, k_headline_indent, finding.title + doubt,
                   Ink::strong);
}

std::string unobeyed(std::string line) {
  const std::size_t start = line.find_first_not_of(' ');
  return start != std::string::npos && line.compare(start, 2, "::") == 0 ? line.replace(start, 1, "\\x3a") : line;
}

// By hand, a stub or a .pth file takes a command with source code in it, which would bury the other fixes.
std::string command_text(const Fix& fix, Ink ink, const Style& style) {
  constexpr std::string_view k_indent = "    ";
  const auto holds_code = [](const Patch& patch) {
    return patch.kind == Patch::Kind::stub || patch.kind == Patch::Kind::open_at_start;
  };
  std::string command = shown_command(packages::command_of(fix, style.shell));
  if (!style.is_verbose() && any_of(fix.change.patches, holds_code)) {
    if (!style.fix_target.empty()) {
      command = fmt::format("{} --choose {} --apply", fix_command(style), shell_word(fix.id));
    } else if (style.columns != 0) {
      return fmt::format("{}{}\n", k_indent,
                         paint(style, Ink::faint, "(`symdoctor fix` can do it; -v shows how by hand)"));
    }
  }
  // Better further left than with its last letters on the next line.
  const std::size_t length = columns_of(command);
  const std::string_view indent = style.columns >= length + 2 ? k_indent.substr(0, style.columns - length) : k_indent;
  return command.empty() ? "" : fmt::format("{}{}\n", indent, paint(style, ink, command));
}

std::string summary_of(const Fix& fix) {
  return fix.summary + (fix.status == FixStatus::verified ? " (tested by simulation)" : "");
}

std::string render_rows(const std::vector<Evidence>& rows, const Style& style, std::string_view culprit) {
  std::string out;
  for (const Evidence& row : rows) {
    out += row_text(row, !culprit.empty() && row.subject == culprit, style);
  }
  return out;
}

std::string render_fixes(const std::vector<Fix>& fixes, const Style& style) {
  const std::size_t count = style.is_verbose() ? fixes.size() : std::min(fixes.size(), k_fixes_shown);
  std::string out;
  for (std::size_t i = 0; i < count; ++i) {
    const Fix& fix = fixes[i];
    const std::string summary = summary_of(fix) + (style.is_verbose() ? " [" + fix.id + "]" : "");
    out += remark(style, i == 0 ? "help" : "  or", summary, i == 0 ? Ink::strong : Ink::plain) +
           command_text(fix, i == 0 ? Ink::best : Ink::plain, style);
  }
  if (count < fixes.size()) {
    out +=
        remark(style, "  or", fmt::format("see {} with -v", count_of(fixes.size() - count, "more fix", "more fixes")));
  }
  return out;
}

std::string render_finding(const Finding& finding, const Style& style) {
  std::string out =
      headline(finding, style) + render_rows(rows_of(finding, style.is_verbose()), style, finding.culprit.path);
  if (!finding.explanation.empty()) {
    out += remark(style, "note", finding.explanation);
  }
  if (!finding.fixes.empty()) {
    out += "\n" + render_fixes(finding.fixes, style);
  }
  if (!finding.avoid.empty()) {
    out += remark(style, "avoid", join(finding.avoid, " "));
  }
  for (const std::string& reference : finding.references) {
    out += style.is_verbose() ? remark(style, " see", reference) : "";
  }
  return out;
}

std::string render_findings(const std::vector<Finding>& findings, const Style& style) {
  std::string out;
  for (const Finding& finding : findings) {
    out += style.is_verbose()                   ? render_finding(finding, style) + "\n"
           : finding.severity == Severity::note ? ""
                                                : headline(finding, style);
  }
  return out;
}

}  // namespace symdoctor::report
