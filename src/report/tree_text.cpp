#include <fmt/format.h>

#include "symdoctor/base/escape.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/text.h"
#include "symdoctor/report/text.h"
#include "symdoctor/report/tree.h"

namespace symdoctor::report {
namespace {

using survey::Node;

// The name is the path's end nearly always, so the folder says the rest.
std::string where(const Node& node, const Style& style) {
  return base_name(node.path) == node.name ? shown(style, node.path.substr(0, node.path.size() - node.name.size()))
                                           : shown(style, node.path);
}

std::string line_of(const Node& node, const Style& style) {
  const std::string reason = node.reason.empty() ? "" : ", for " + escaped(node.reason);
  if (!node.found_by) {
    return paint(style, Ink::error, escaped(node.name) + "  not loaded") + reason;
  }
  const std::string how = node.is_repeated ? "already loaded" : escaped(node.found_through);
  return fmt::format("{}  {}  {}{}", paint(style, Ink::strong, escaped(node.name)),
                     paint(style, Ink::faint, where(node, style)), paint(style, Ink::hint, "[" + how + reason + "]"),
                     node.is_unused ? paint(style, Ink::warning, "  unused") : "");
}

std::string looks_text(const std::vector<survey::Look>& looks, const char* verb, const std::string& indent,
                       const Style& style) {
  std::string out;
  for (const survey::Look& look : looks) {
    out += fmt::format("{}{} {}  {}  {}\n", indent, paint(style, Ink::warning, verb), shown(style, look.path),
                       paint(style, Ink::hint, "[" + escaped(look.source) + "]"),
                       look.outcome == "usable" ? "would load" : escaped(look.outcome));
  }
  return out;
}

void add_branches(std::string& out, const Node& node, const std::string& indent, const Style& style) {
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
  out += looks_text(node.tried, "tried", beside, style) + looks_text(node.lost, "lost:", beside, style);
  for (const Node* need : own_line) {
    const bool is_last = need == own_line.back() && repeated.empty();
    out += indent + (is_last ? "└─ " : "├─ ") + line_of(*need, style) + "\n";
    add_branches(out, *need, indent + (is_last ? "   " : "│  "), style);
  }
  if (!repeated.empty()) {
    out += indent + "└─ " + paint(style, Ink::faint, "already loaded: " + join(repeated, ", ")) + "\n";
  }
}

}  // namespace

std::string render_text(const survey::Forest& forest, const Style& style) {
  std::string out;
  for (const std::vector<Node>& tree : forest.trees) {
    for (const Node& root : tree) {
      out += "● " + line_of(root, style) + "\n";
      add_branches(out, root, "", style);
    }
    out += "\n";
  }
  // The tree is what was asked for; `diagnose` opens the findings.
  Style brief = style;
  brief.verbosity = Verbosity::quiet;
  Report verdicts = forest.report;
  verdicts.findings.clear();
  const std::string headlines = render_findings(forest.report.findings, brief);
  const std::string hint =
      headlines.empty() ? ""
                        : paint(style, Ink::faint, "`symdoctor diagnose` has the causes in full, with fixes") + "\n";
  return out + headlines + hint + render_text(verdicts, style);
}

}  // namespace symdoctor::report
