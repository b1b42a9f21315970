#include <fmt/format.h>

#include "json_parts.h"
#include "symdoctor/base/escape.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/text.h"

namespace symdoctor::report {

using baseline::DiffEntry;
using baseline::Difference;
using baseline::StoredFile;
using baseline::StoredFinding;

namespace {

using Files = std::vector<StoredFile>;

// No line starts with a name from a file, which a CI runner might obey.
std::string side(const Style& style, bool is_a, const std::string& escaped_text) {
  return fmt::format("  {} {}\n", is_a ? paint(style, Ink::error, "A") : paint(style, Ink::command, "B"), escaped_text);
}

std::string heading(const Style& style, std::string_view kind, std::string_view name) {
  return paint(style, Ink::strong, fmt::format("{}{}{}", kind, name.empty() ? "" : " ", escaped(name))) + "\n";
}

std::string values_text(const DiffEntry<std::string>& change, const Style& style) {
  return side(style, true, change.a.empty() ? "(not set)" : escaped(change.a)) +
         side(style, false, change.b.empty() ? "(not set)" : escaped(change.b));
}

std::string files_text(const Files& files, bool is_a, const Style& style) {
  std::string out;
  for (const StoredFile& file : files) {
    std::vector<std::string> remarks = {file.package, file.found_by.empty() ? "" : "by " + file.found_by};
    std::erase(remarks, "");
    out += side(style, is_a, escaped(file.path + (remarks.empty() ? "" : " (" + join(remarks, "; ") + ")")));
  }
  return out;
}

// A launch that fails stops early, so the other side has many files more. Those say little.
std::string one_sided_text(const Difference& difference, bool is_a, const Style& style) {
  constexpr std::size_t k_most_shown = 5;
  std::string out;
  std::size_t count = 0;
  for (const auto& change : difference.files) {
    if ((is_a ? change.b : change.a).empty() && (++count <= k_most_shown || style.is_verbose())) {
      out += files_text(is_a ? change.a : change.b, is_a, style);
    }
  }
  if (count > k_most_shown && !style.is_verbose()) {
    out += fmt::format("    and {} more (-v lists them)\n", count - k_most_shown);
  }
  return count == 0 ? "" : heading(style, is_a ? "loaded only in A" : "loaded only in B", "") + out;
}

std::string findings_text(const std::vector<StoredFinding>& findings, bool is_a, const Style& style) {
  std::string out = findings.empty() ? "" : heading(style, is_a ? "found only in A" : "found only in B", "");
  for (const StoredFinding& finding : findings) {
    out += side(style, is_a, escaped(fmt::format("{}[{}]: {}", finding.severity, finding.rule, finding.title)));
  }
  return out;
}

Json json_of_value(const std::string& value) {
  return or_null(value);
}

Json json_of_value(const Files& files) {
  return mapped(files, [](const StoredFile& file) -> Json {
    return {{"path", or_null(file.path)}, {"package", or_null(file.package)}, {"found_by", or_null(file.found_by)}};
  });
}

template <typename T>
Json json_of_changes(const std::vector<DiffEntry<T>>& changes) {
  return mapped(changes, [](const DiffEntry<T>& change) -> Json {
    return {{"name", change.name}, {"a", json_of_value(change.a)}, {"b", json_of_value(change.b)}};
  });
}

Json json_of_findings(const std::vector<StoredFinding>& findings) {
  return mapped(findings, [](const StoredFinding& finding) -> Json {
    return {{"fingerprint", finding.fingerprint},
            {"rule", finding.rule},
            {"severity", finding.severity},
            {"title", finding.title}};
  });
}

}  // namespace

std::string render_text(const Difference& difference, std::string_view name_a, std::string_view name_b,
                        const Style& style) {
  if (difference.is_empty() || style.verbosity == Verbosity::quiet) {
    return !difference.is_empty()                ? "the reports differ\n"
           : style.verbosity == Verbosity::quiet ? ""
                                                 : "no difference\n";
  }
  std::string out =
      heading(style, "reports", "") + side(style, true, escaped(name_a)) + side(style, false, escaped(name_b));
  for (const auto& change : difference.launch) {
    out += heading(style, change.name, "") + values_text(change, style);
  }
  for (const auto& change : difference.variables) {
    out += heading(style, "variable", change.name) + values_text(change, style);
  }
  for (const auto& change : difference.files) {
    if (!change.a.empty() && !change.b.empty()) {
      out += heading(style, "another", change.name) + files_text(change.a, true, style) +
             files_text(change.b, false, style);
    }
  }
  return out + one_sided_text(difference, true, style) + one_sided_text(difference, false, style) +
         findings_text(difference.only_in_a, true, style) + findings_text(difference.only_in_b, false, style);
}

std::string render_json(const Difference& difference) {
  Json json = json_document();
  json["difference"] = {{"launch", json_of_changes(difference.launch)},
                        {"variables", json_of_changes(difference.variables)},
                        {"libraries", json_of_changes(difference.files)},
                        {"gone_findings", json_of_findings(difference.only_in_a)},
                        {"new_findings", json_of_findings(difference.only_in_b)}};
  return dump(std::move(json));
}

}  // namespace symdoctor::report
