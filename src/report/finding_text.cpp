#include <fmt/format.h>

#include <algorithm>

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
constexpr std::size_t k_notes_shown = 5;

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

// GitHub's runner obeys `::` after leading blanks.
std::string unobeyed(std::string line) {
  const std::size_t start = line.find_first_not_of(' ');
  return start != std::string::npos && line.compare(start, 2, "::") == 0 ? line.replace(start, 1, "\\x3a") : line;
}

// Two signatures that differ beyond the terminal's edge lose the parameters before the difference. The cut depends
// only on what they share, so they stay aligned.
Evidence with_mark_in_view(Evidence row, const Style& style) {
  constexpr std::size_t k_room_for_mark = 24;
  const std::size_t open = row.subject.find('(');
  const std::size_t comma = row.subject.rfind(", ", row.mark_start - std::min<std::size_t>(row.mark_start, 2));
  if (!style.is_verbose() && style.overflows(k_row_indent + row.mark_start + k_room_for_mark) &&
      comma != std::string::npos && open < comma && comma + 2 <= row.mark_start) {
    constexpr std::string_view k_dots = "...";
    row.subject.replace(open + 1, comma - open - 1, k_dots);
    row.mark_start = row.mark_start + k_dots.size() - (comma - open - 1);
  }
  return row;
}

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

// By hand, a stub or a .pth file takes a command with source code in it, which would bury the other fixes.
std::string command_text(const Fix& fix, Ink ink, const Style& style) {
  constexpr std::string_view k_indent = "          ";
  const auto holds_code = [](const Patch& patch) {
    return patch.kind == Patch::Kind::stub || patch.kind == Patch::Kind::open_at_start;
  };
  std::string command = shown_command(packages::command_of(fix, style.shell));
  if (!style.is_verbose() && first_where(fix.change.patches, holds_code) != nullptr) {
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

}  // namespace

std::string render_rows(const std::vector<Evidence>& rows, const Style& style, std::string_view culprit) {
  std::string out;
  for (const Evidence& row : rows) {
    out += row_text(with_mark_in_view(row, style), !culprit.empty() && row.subject == culprit, style);
  }
  return out;
}

std::string render_fixes(const std::vector<Fix>& fixes, const Style& style) {
  const std::size_t count = style.is_verbose() ? fixes.size() : std::min(fixes.size(), k_fixes_shown);
  std::string out;
  for (std::size_t i = 0; i < count; ++i) {
    const Fix& fix = fixes[i];
    std::string summary = fix.summary + (fix.status == FixStatus::verified ? " (verified)" : "");
    summary += style.is_verbose() ? " [" + fix.id + "]" : "";
    if (i == 0) {
      // The best fix stands apart, with colour and without.
      out += remark(style, "help", summary, Ink::strong) + command_text(fix, Ink::best, style);
      out += fixes.size() > 1 && style.columns != 0 ? "\n" : "";
    } else {
      out += remark(style, "  or", summary) + command_text(fix, Ink::plain, style);
    }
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
    out += remark(style, "mind", join(finding.avoid, " "));
  }
  for (const std::string& reference : finding.references) {
    out += style.is_verbose() ? remark(style, " see", reference) : "";
  }
  return out;
}

std::string render_findings(const std::vector<Finding>& findings, const Style& style) {
  std::string out;
  std::size_t notes = 0;
  for (const Finding& finding : findings) {
    const bool is_note = finding.severity == Severity::note;
    if (style.verbosity == Verbosity::quiet) {
      out += is_note ? "" : headline(finding, style);
    } else if (!is_note || style.is_verbose()) {
      out += render_finding(finding, style) + "\n";
    } else if (++notes <= k_notes_shown) {
      out += headline(finding, style);
    }
  }
  if (notes > 0) {
    const std::string more = notes > k_notes_shown ? fmt::format("and {} more; ", notes - k_notes_shown) : "";
    out += paint(style, Ink::faint, fmt::format("({}-v opens notes)", more)) + "\n\n";
  }
  return out;
}

}  // namespace symdoctor::report
