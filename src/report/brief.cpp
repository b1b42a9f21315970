// The first screen: for each cause what is wrong and what to type. The evidence is left to -v.

#include "brief.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include <array>
#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/text.h"
#include "symdoctor/model/explanation.h"
#include "symdoctor/names/parts.h"
#include "symdoctor/report/text.h"

namespace symdoctor::report {
namespace {

constexpr std::size_t k_most_lines = 13;  // Of one finding, without its commands and the line about -v.

std::size_t lines_in(std::string_view text) {
  return static_cast<std::size_t>(std::count(text.begin(), text.end(), '\n'));
}

std::string body(const Style& style, std::string_view prose) {
  return prose.empty() ? "" : unobeyed(paragraph(style, "  ", 2, 2, prose));
}

// "torchaudio/lib/libtorchaudio.so needs `c10::Error::what` and 5 more symbols"
std::string unmet_need(const Finding& finding) {
  std::set<std::string_view> names;
  std::string first;
  for (const Miss& miss : finding.misses) {
    const std::string& name = miss.kind == MissKind::symbol    ? miss.symbol
                              : miss.kind == MissKind::version ? miss.version
                                                               : miss.library;
    if (miss.kind == finding.misses.front().kind && miss.kind <= MissKind::symbol && !name.empty()) {
      first = names.empty() ? names::short_name(name) : first;
      names.insert(name);
    }
  }
  if (finding.objects.empty() || names.empty()) {
    return "";
  }
  const std::string& path = finding.objects.front().path;
  const std::size_t site = path.rfind("-packages/");
  const std::size_t others = finding.objects.size() - 1;
  constexpr std::array k_more = {"more libraries", "more versions", "more symbols"};
  return fmt::format(
      "{} {} `{}`{}",
      site == std::string::npos ? base_name(path) : std::string_view(path).substr(path.find('/', site) + 1),
      others == 0 ? "needs" : fmt::format("and {} need", count_of(others, "other file")), first,
      names.size() == 1   ? ""
      : names.size() == 2 ? fmt::format(" and `{}`", names::short_name(*(names::short_name(*names.begin()) == first
                                                                             ? std::next(names.begin())
                                                                             : names.begin())))
                          : fmt::format(" and {} {}", names.size() - 1,
                                        k_more.at(static_cast<std::size_t>(finding.misses.front().kind))));
}

// The row that shows where the file at fault is, and those that a command has marked.
std::string key_rows(const Finding& finding, const Style& style) {
  const auto is_culprit = [&](const OwnedFile& object) { return object.path == finding.culprit.path; };
  const bool is_named = !unmet_need(finding).empty() && any_of(finding.objects, is_culprit);
  const Evidence* culprit =
      first_where(finding.evidence, [&](const Evidence& row) { return row.subject == finding.culprit.path; });
  std::vector<Evidence> rows;
  for (const Evidence& row : finding.evidence) {
    if ((row.is_key || (&row == culprit && !is_named)) && rows.size() < 2) {
      rows.push_back(row);
    }
  }
  return render_rows(rows, style, finding.culprit.path);
}

// As many whole sentences as fit, and at least `least` of them.
std::string opening(const std::string& text, std::size_t least, std::size_t lines, const Style& style) {
  constexpr std::size_t k_most_prose_lines = 3;
  std::string kept;
  for (std::size_t end = 0, count = 0; end < text.size(); ++count) {
    end = std::min(text.find(". ", end), text.size() - 1) + 1;
    const std::string longer = body(style, text.substr(0, end));
    if (count >= least && lines_in(longer) > std::min(lines, k_most_prose_lines)) {
      break;
    }
    kept = longer;
  }
  return kept;
}

}  // namespace

std::string render_help(std::string_view word, const Fix& fix, const Style& style) {
  return remark(style, word, summary_of(fix), Ink::strong) + command_text(fix, Ink::best, style);
}

std::string render_brief(const Finding& finding, const std::string& effect, const Style& style) {
  const std::string need = unmet_need(finding);
  const std::string what = effect.empty() || need.empty() ? effect + need : effect + ": " + need;
  const std::string top = headline(finding, style) + "\n" + body(style, what.empty() ? "" : what + ".");
  const std::string rows = key_rows(finding, style);

  std::string help;
  std::size_t commands = 0;
  for (const Fix& fix : finding.fixes) {
    // Advice in words is worth a second way, if that one can be typed.
    const bool is_next = fix.id == k_check_there;
    if (help.empty() || is_next || (commands == 0 && !command_text(fix, Ink::best, style).empty())) {
      help += render_help(is_next ? "next" : help.empty() ? "help" : "  or", fix, style);
      commands += lines_in(command_text(fix, Ink::best, style));
    }
  }
  // Who has a tested command to paste is not tempted by anything else.
  if (!finding.avoid.empty() && (finding.fixes.empty() || finding.fixes.front().status != FixStatus::verified)) {
    help += remark(style, "avoid", finding.avoid.front());
  }
  const std::size_t taken = lines_in(top + rows + help) + 1 - commands;
  const std::string why = opening(finding.explanation, rows.empty() && need.empty() ? 1 : 0,
                                  k_most_lines - std::min(taken, k_most_lines), style);
  return top + why + rows + (help.empty() || (what + why + rows).empty() ? "" : "\n") + help;
}

}  // namespace symdoctor::report
