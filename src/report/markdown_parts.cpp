#include "markdown_parts.h"

#include <fmt/format.h>

#include <algorithm>

#include "symdoctor/base/escape.h"
#include "symdoctor/base/text.h"
#include "symdoctor/packages/commands.h"
#include "symdoctor/report/text.h"

namespace symdoctor::report {
namespace {

bool is_of_a_name(char c) {
  return is_word(c) || c == '-' || c == '.';
}

// Also within a sentence, a list of folders or a command: a bug report is public, and the folder has the user's name.
std::string without_folder(std::string_view home, std::string_view text) {
  home = home.substr(0, home.find_last_not_of('/') + 1);
  std::string out;
  for (std::size_t at = 0; home.size() > 1 && (at = text.find(home)) != std::string_view::npos;) {
    const std::string_view rest = text.substr(at + home.size());
    const bool ends_here = rest.empty() || !is_of_a_name(rest.front()) || rest == "." || rest.starts_with(". ");
    out += text.substr(0, at);
    out += ends_here && (out.empty() || !is_of_a_name(out.back())) ? "~" : home;
    text = rest;
  }
  return out.append(text);
}

std::string without_home(const Style& style, std::string_view text) {
  std::string out(text);
  for (const std::string& home : style.private_folders) {
    out = without_folder(home, out);
  }
  return out;
}

// Longer than any run of backticks in the text.
std::string fence_for(std::string_view text, std::size_t shortest) {
  std::size_t run = 0;
  for (const char c : text) {
    run = c == '`' ? run + 1 : 0;
    shortest = std::max(shortest, run + 1);
  }
  return std::string(shortest, '`');  // NOLINT(modernize-return-braced-init-list)
}

std::string literal(std::string_view text) {
  std::string out;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const bool is_in_word = i > 0 && i + 1 < text.size() && is_word(text[i - 1]) && text[i - 1] != '_' &&
                            is_word(text[i + 1]) && text[i + 1] != '_';
    const bool is_markup = contains("\\`*[]<>&~$", text.substr(i, 1)) || (text[i] == '_' && !is_in_word);
    out.append(is_markup ? "\\" : "").append(1, text[i]);
  }
  return out;
}

std::string fix_item(const Fix& fix, std::size_t number, const Style& style) {
  const std::string lead = fmt::format("{}. ", number);
  std::string out = lead + markdown_prose(style, summary_of(fix)) + "\n";
  if (const std::string typed = packages::command_of(fix); !typed.empty()) {
    const std::string command = without_home(style, shown_command(typed));
    out += fmt::format("{0}{1}sh\n{0}{2}\n{0}{1}\n", std::string(lead.size(), ' '), fence_for(command, 3), command);
  }
  return out;
}

std::string section_of(const Finding& finding, const Style& style) {
  const std::string doubt =
      finding.confidence == Confidence::proven ? "" : fmt::format(" ({})", name_of(finding.confidence));
  std::string out = fmt::format("### {}: {}{}\n\n- **rule** {}\n", name_of(finding.severity),
                                markdown_prose(style, finding.title), doubt, markdown_code(style, finding.rule));
  for (const Evidence& row : rows_of(finding, style.is_verbose())) {
    out += row.label.empty() ? "  - " : fmt::format("- **{}** ", markdown_prose(style, row.label));
    out +=
        markdown_code(style, row.subject) + (row.detail.empty() ? "" : ": " + markdown_prose(style, row.detail)) + "\n";
  }
  if (!finding.explanation.empty()) {
    out += "\n" + markdown_prose(style, finding.explanation) + "\n";
  }
  for (std::size_t i = 0; i < finding.fixes.size() && (i == 0 || style.is_verbose()); ++i) {
    out += (i == 0 ? "\nTo fix it:\n\n" : "") + fix_item(finding.fixes[i], i + 1, style);
  }
  if (!finding.avoid.empty()) {
    out += "\n" + markdown_prose(style, join(finding.avoid, " ")) + "\n";
  }
  return out + "\n";
}

}  // namespace

std::string markdown_code(const Style& style, std::string_view name) {
  const std::string text = escaped(without_home(style, name));
  const std::string fence = fence_for(text, 1);
  return text.empty() ? "" : fence.size() == 1 ? fence + text + fence : fence + " " + text + " " + fence;
}

std::string markdown_prose(const Style& style, std::string_view text) {
  const std::vector<std::string_view> pieces = split(text, "`");
  std::string out;
  for (std::size_t i = 0; i < pieces.size(); ++i) {
    const bool is_between = i % 2 == 1;
    if (is_between && i + 1 < pieces.size() && !pieces[i].empty() && !out.ends_with('`')) {
      out += markdown_code(style, pieces[i]);
    } else {
      out += literal(escaped(without_home(style, pieces[i])));
    }
  }
  return out;
}

std::string markdown_row(const std::vector<std::string>& cells) {
  std::string row = "|";
  for (const std::string& cell : cells) {
    row += " " + replace_all(cell, "|", "\\|") + " |";
  }
  return row + "\n";
}

std::string render_markdown_findings(const std::vector<Finding>& findings, const Style& style) {
  std::string out;
  for (const Finding& finding : findings) {
    out += finding.severity != Severity::note || style.is_verbose() ? section_of(finding, style) : "";
  }
  return out;
}

}  // namespace symdoctor::report
