#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "json_parts.h"
#include "markdown_parts.h"
#include "symdoctor/base/escape.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/text.h"
#include "symdoctor/base/version.h"

namespace symdoctor::report {
namespace {

struct Row {
  std::string name;
  std::string version;
  std::string place;
  std::string package;
  std::string details;
};

struct Setting {
  std::string name;
  std::string value;
  std::string remark;
};

// Nothing is gained by a name for /usr.
bool has_own_prefix(const EnvReport& env) {
  return !env.prefix.empty() && env.prefix != "/" && env.prefix != "/usr" && env.prefix != "/usr/local";
}

std::string place_of(const EnvReport& env, const std::string& path) {
  if (is_under(path, env.site)) {
    return "SITE" + path.substr(env.site.size());
  }
  return has_own_prefix(env) && is_under(path, env.prefix) ? "ENV" + path.substr(env.prefix.size()) : path;
}

std::string package_of(const Component& component) {
  const std::optional<Package>& package = component.file.package;
  if (!package) {
    return "";
  }
  const bool repeats_version = std::is_eq(compare_versions(package->version, component.version));
  return describe(
      {.manager = package->manager, .name = package->name, .version = repeats_version ? "" : package->version});
}

Row row_of(const EnvReport& env, const Component& component) {
  if (component.file.path.empty()) {
    return {component.name, "none"};
  }
  return {component.name, component.version.empty() ? "unknown" : component.version, place_of(env, component.folder),
          package_of(component), join(component.details, ", ")};
}

std::vector<Setting> settings_of(const EnvReport& env) {
  std::vector<Setting> settings;
  if (has_own_prefix(env)) {
    settings.push_back({"ENV", env.prefix, env.chosen_by.empty() ? "" : "chosen by " + env.chosen_by});
  }
  if (!env.site.empty()) {
    settings.push_back({"SITE", place_of({.prefix = env.prefix}, env.site)});
  }
  for (const auto& [name, value] : env.report.launch.environment) {
    settings.push_back({name, value});
  }
  return settings;
}

std::string outcome_of(const EnvReport& env) {
  const std::vector<std::string> tried = mapped(env.report.targets, [](const TargetReport& target) {
    return fmt::format("`import {}` really {}", target.module.empty() ? base_name(target.path) : target.module,
                       target.verdict == Verdict::fails ? "fails" : "works");
  });
  const auto findings =
      those_where(env.report.findings, [](const Finding& one) { return one.severity != Severity::note; });
  return fmt::format("{} in {}; {}",
                     has_error(findings) ? tally(findings)
                     : findings.empty()  ? "no errors"
                                         : "no errors, but " + tally(findings),
                     count_of(env.file_count, "native file"), tried.empty() ? "no code was run" : listed(tried));
}

std::vector<Row> rows_shown(const EnvReport& env, const Style& style) {
  std::vector<Row> rows;
  for (const Component& component : env.components) {
    if (!component.is_aside || style.is_verbose()) {
      rows.push_back(row_of(env, component));
    }
  }
  return rows;
}

using Cells = std::array<std::string, 5>;
using Widths = std::array<std::size_t, 4>;

std::string aligned(const Cells& cells, const Widths& widths) {
  std::string line = cells.front();
  for (std::size_t i = 0, column = 0; i < widths.size(); ++i) {
    column += widths[i] + 2;
    line = fmt::format("{:<{}}{}", std::string(trim(line)) + "  ", column, cells[i + 1]);
  }
  return std::string(trim(line));
}

// In a narrow terminal, the last two cells go below the first three.
std::string stacked(const Cells& cells, const Widths& widths, const Style& style) {
  constexpr std::size_t k_indent = 4;
  auto rest = mapped<std::string>(fields(cells[4], ","), [](std::string_view item) { return trim(item); });
  if (!cells[3].empty()) {
    rest.insert(rest.begin(), cells[3]);
  }
  std::string out = aligned({cells[0], cells[1], cells[2]}, widths) + "\n";
  for (const std::string& line : lines_of_items(rest, style.columns - std::min(style.columns, k_indent))) {
    out += std::string(k_indent, ' ') + paint(style, Ink::faint, line) + "\n";
  }
  return out;
}

std::string table_of(const EnvReport& env, const Style& style) {
  std::vector<Cells> lines = {{"COMPONENT", "VERSION", "PLACE", "PACKAGE", ""}};
  for (const Row& row : rows_shown(env, style)) {
    lines.push_back(
        {escaped(row.name), escaped(row.version), shown(style, row.place), escaped(row.package), escaped(row.details)});
  }
  // One very long path pushes its own row to the right, and not all of them.
  constexpr std::size_t k_widest = 36;
  Widths widths{};
  for (const Cells& cells : lines) {
    for (std::size_t i = 0; i < widths.size(); ++i) {
      widths[i] = cells[i].size() <= k_widest ? std::max(widths[i], cells[i].size()) : widths[i];
    }
  }
  const bool is_narrow =
      any_of(lines, [&](const Cells& cells) { return style.overflows(columns_of(aligned(cells, widths))); });
  lines.front()[3] = is_narrow ? "" : lines.front()[3];
  std::string out = paint(style, Ink::strong, aligned(lines.front(), widths)) + "\n";
  for (std::size_t i = 1; i < lines.size(); ++i) {
    out += is_narrow ? stacked(lines[i], widths, style) : aligned(lines[i], widths) + "\n";
  }
  return out;
}

}  // namespace

std::string render_text(const EnvReport& env, const Style& style) {
  const std::vector<Finding>& findings = env.report.findings;
  if (style.verbosity == Verbosity::quiet) {
    return render_findings(findings, style);
  }
  std::string out = render_verdict(has_error(findings) ? Verdict::fails : Verdict::loads, outcome_of(env), style) +
                    "\n" + render_causes(env.report, style) + table_of(env, style) + "\n";
  const std::vector<Setting> settings = settings_of(env);
  for (const auto& [name, value, remark] : settings) {
    out += fmt::format("{} = {}{}\n", escaped(name), contains(value, ":") ? escaped(value) : shown(style, value),
                       remark.empty() ? "" : paint(style, Ink::faint, " (" + escaped(remark) + ")"));
  }
  const std::size_t hidden = env.components.size() - rows_shown(env, style).size();
  return out +
         render_closing(env.report, style,
                        std::vector<std::string>(hidden > 0 ? 1 : 0,
                                                 count_of(hidden, "more library", "more libraries") + " not shown"));
}

std::string render_env_markdown(const EnvReport& env, const Style& style) {
  std::string out = fmt::format("## symdoctor env: {}\n\n", markdown_prose(style, outcome_of(env)));
  out += render_markdown_findings(env.report.findings, style);
  out += markdown_row({"Component", "Version", "Place", "Package", "Details"}) +
         markdown_row(std::vector<std::string>(5, "---"));
  for (const Row& row : rows_shown(env, style)) {
    out += markdown_row({markdown_prose(style, row.name), markdown_prose(style, row.version),
                         markdown_code(style, row.place), markdown_prose(style, row.package),
                         markdown_prose(style, row.details)});
  }
  out += "\n";
  for (const auto& [name, value, remark] : settings_of(env)) {
    out += fmt::format("- {} = {}{}\n", markdown_code(style, name), markdown_code(style, value),
                       remark.empty() ? "" : " (" + markdown_prose(style, remark) + ")");
  }
  return out;
}

std::string render_json(const EnvReport& env) {
  Json document = json_of(env.report);
  Json& components = document["components"] = Json::array();
  for (const Component& component : env.components) {
    if (!component.file.path.empty()) {
      components.push_back({{"id", component.id},
                            {"name", component.name},
                            {"version", or_null(component.version)},
                            {"path", component.file.path},
                            {"package", json_of(component.file.package)},
                            {"details", component.details}});
    }
  }
  return dump(std::move(document));
}

}  // namespace symdoctor::report
