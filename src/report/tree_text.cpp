#include <fmt/format.h>

#include <array>
#include <utility>

#include "symdoctor/base/escape.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "symdoctor/report/results.h"

namespace symdoctor::report {
namespace {

// The name is the path's end nearly always, so the folder says the rest.
std::string where(const Node& node, std::size_t taken, const Style& style) {
  const std::string left_out = base_name(node.path) == node.name ? escaped(node.name) : "";
  const std::string path = fitted(style, taken - columns_of(left_out), node.path);
  return path.substr(0, path.size() - left_out.size());
}

// What the findings say of a file.
std::string role_of(const Node& node, const std::vector<Finding>& findings) {
  for (const Finding& finding : findings) {
    if (finding.severity != Severity::error || node.is_repeated || node.real_path.empty()) {
      continue;
    }
    if (finding.culprit.path == node.real_path) {
      return "<- at fault";
    }
    if (any_of(finding.objects, [&](const OwnedFile& file) { return file.path == node.real_path; })) {
      return "<- fails here";
    }
  }
  return "";
}

// The parts of a node's line go on below, after `beside`, where a terminal is too narrow for them.
std::string lines_of(const Node& node, const std::string& lead, const std::string& beside,
                     const std::vector<Finding>& findings, const Style& style) {
  const std::string reason = node.reason.empty() ? "" : ", for " + escaped(node.reason);
  if (!node.found_by) {
    return lead + paint(style, Ink::error, escaped(node.name) + "  not loaded") + reason + "\n";
  }
  std::size_t column = columns_of(lead + escaped(node.name));
  const std::string how = node.is_repeated ? "already loaded" : escaped(node.found_through);
  const std::array<std::pair<Ink, std::string>, 4> parts{{{Ink::faint, where(node, column + 2, style)},
                                                          {Ink::hint, "[" + how + reason + "]"},
                                                          {Ink::warning, node.is_unused ? "unused" : ""},
                                                          {Ink::error, role_of(node, findings)}}};
  std::string out = lead + paint(style, Ink::strong, escaped(node.name));
  for (const auto& [ink, text] : parts) {
    if (text.empty()) {
      continue;
    }
    if (style.overflows(column + 2 + columns_of(text))) {
      out += "\n" + beside;
      column = columns_of(beside);
    }
    out += "  " + paint(style, ink, text);
    column += 2 + columns_of(text);
  }
  return out + "\n";
}

std::string repeated_text(std::vector<std::string> names, const std::string& indent, const Style& style) {
  names.front().insert(0, "already loaded: ");
  const std::size_t taken = columns_of(indent) + 5;
  std::string out;
  for (const std::string& line : lines_of_items(names, style.columns > taken ? style.columns - taken : SIZE_MAX)) {
    out += indent + (out.empty() ? "└─ " : "     ") + paint(style, Ink::faint, line) + "\n";
  }
  return out;
}

std::string looks_text(const std::vector<Look>& looks, const char* verb, const std::string& indent,
                       const Style& style) {
  std::string out;
  for (const Look& look : looks) {
    out += fmt::format("{}{} {}  {}  {}\n", indent, paint(style, Ink::warning, verb), shown(style, look.path),
                       paint(style, Ink::hint, "[" + escaped(look.source) + "]"),
                       look.outcome == "usable" ? "would load" : escaped(look.outcome));
  }
  return out;
}

// `lead` starts the node's own line, and `indent` those of all that hangs below it.
void add_node(std::string& out, const Node& node, const std::string& lead, const std::string& indent,
              const std::vector<Finding>& findings, const Style& style) {
  std::vector<const Node*> own_line;
  std::vector<std::string> repeated;
  for (const Node& need : node.needs) {
    if (need.is_repeated && !need.is_unused && !style.is_verbose()) {
      repeated.push_back(escaped(need.name));
    } else {
      own_line.push_back(&need);
    }
  }
  const std::string beside = indent + (node.needs.empty() ? "  " : "│ ");
  out += lines_of(node, lead, beside, findings, style);
  out += looks_text(node.tried, "tried", beside, style) + looks_text(node.lost, "lost:", beside, style);
  for (const Node* need : own_line) {
    const bool is_last = need == own_line.back() && repeated.empty();
    add_node(out, *need, indent + (is_last ? "└─ " : "├─ "), indent + (is_last ? "   " : "│  "), findings, style);
  }
  if (!repeated.empty()) {
    out += repeated_text(std::move(repeated), indent, style);
  }
}

}  // namespace

std::string render_text(const Forest& forest, const Style& style) {
  std::string out = render_supposed(forest.report, style);
  for (const std::vector<Node>& tree : forest.trees) {
    for (const Node& root : tree) {
      add_node(out, root, "● ", "", forest.report.findings, style);
    }
    out += "\n";
  }
  // The tree is what was asked for; `diagnose` opens the findings.
  Style brief = style;
  brief.verbosity = Verbosity::quiet;
  const std::string headlines = render_findings(forest.report.findings, brief);
  const std::string hint =
      headlines.empty() ? ""
                        : paint(style, Ink::faint, "`symdoctor diagnose` has the causes in full, with fixes") + "\n";
  return out + headlines + hint + render_verdicts(forest.report, style);
}

}  // namespace symdoctor::report
