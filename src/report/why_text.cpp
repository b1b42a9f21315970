#include <fmt/format.h>

#include <algorithm>

#include "symdoctor/base/escape.h"
#include "symdoctor/base/text.h"
#include "symdoctor/names/demangle.h"
#include "symdoctor/report/results.h"

namespace symdoctor::report {
namespace {

using Kind = Query::Kind;

constexpr std::size_t k_holders_shown = 6;

std::string what_it_is(const Query& query) {
  switch (query.kind) {
    case Kind::version:
      return "a symbol version: the mark of a library's release";
    case Kind::library:
      return "the name of a shared library";
    case Kind::glob:
      return "a pattern for symbols";
    case Kind::demangled:
      return "a C++ name";
    case Kind::symbol:
      break;
  }
  if (!names::demangle(query.name)) {
    return query.name.starts_with("_Z") ? "a C++ symbol that does not demangle; it may be cut short" : "a C symbol";
  }
  const std::optional<names::StringAbi> abi = names::string_abi_of(query.name);
  return fmt::format("the C++ symbol {}{}", names::readable(query.name),
                     !abi                             ? ""
                     : abi == names::StringAbi::cxx11 ? ", in the cxx11 string ABI"
                                                      : ", in the old string ABI");
}

std::string details_of(const Holder& holder, Kind kind, bool lacks) {
  std::vector<std::string> details;
  if (holder.file.package) {
    details.push_back(describe(*holder.file.package));
  }
  if (lacks && kind == Kind::library) {
    details.push_back("its soname is " + holder.soname);
  }
  if (!holder.versions.empty() && holder.versions.size() <= k_holders_shown &&
      holder.versions.front() != holder.soname) {
    details.push_back((!lacks                  ? "version "
                       : kind == Kind::version ? "its newest is "
                                               : "has it only in version ") +
                      join(holder.versions, ", "));
  }
  if (!holder.found_through.empty()) {
    details.push_back("the loader takes this one, through " + holder.found_through);
  }
  return join(details, "; ");
}

// The label goes on the first row alone, and the end of a long list is counted.
std::string section(const char* label, std::vector<std::vector<Evidence>> items, const Style& style) {
  const std::size_t left_out = style.is_verbose() ? 0 : items.size() - std::min(items.size(), k_holders_shown);
  items.resize(items.size() - left_out);
  if (left_out != 0) {
    items.push_back({{.subject = fmt::format("and {} more (-v lists them)", left_out)}});
  }
  std::string out;
  for (std::vector<Evidence>& rows : items) {
    rows.front().label = out.empty() ? label : "";
    out += render_rows(rows, style);
  }
  return out;
}

std::string holders_text(const char* label, std::vector<Holder> holders, Kind kind, bool lacks, const Style& style) {
  std::stable_partition(holders.begin(), holders.end(),
                        [](const Holder& holder) { return !holder.found_through.empty(); });
  std::vector<std::vector<Evidence>> items;
  for (const Holder& holder : holders) {
    std::vector<Evidence>& rows =
        items.emplace_back(1, Evidence{.subject = holder.file.path, .detail = details_of(holder, kind, lacks)});
    const std::size_t count = style.is_verbose() ? holder.names.size() : std::min<std::size_t>(holder.names.size(), 3);
    for (std::size_t i = 0; i < count; ++i) {
      rows.push_back({.subject = "- " + names::readable(holder.names[i])});
    }
    if (count < holder.names.size()) {
      rows.push_back({.subject = fmt::format("- and {} more", holder.names.size() - count)});
    }
  }
  return section(label, std::move(items), style);
}

std::string similar_text(const Answer& answer, const Style& style) {
  std::vector<std::vector<Evidence>> items;
  for (const Similar& similar : answer.similar) {
    const names::Contrast::Side offered = names::contrast(answer.query.name, similar.name).offered;
    items.push_back({{"", offered.text, "", offered.mark_start, offered.mark_length},
                     {"", similar.file.path, fmt::format("differs in: {}", names::name_of(similar.difference))}});
  }
  return section("similar", std::move(items), style);
}

// What the rules know, when nothing here fails for want of it.
std::string background(const Finding& note, bool is_defined, const Style& style) {
  std::string out = "\n" + remark(style, is_defined ? "where it is missed" : "note", note.explanation);
  if (!is_defined) {
    out += remark(style, "when it is missed", note.title) + render_fixes(note.fixes, style);
  }
  return out + paint(style, Ink::faint, "background: symdoctor rules show " + escaped(note.rule)) + "\n";
}

}  // namespace

std::string render_text(const Answer& answer, const Style& style) {
  const Query& query = answer.query;
  const std::string name = escaped(query.name + (query.version.empty() ? "" : "@" + query.version));
  std::string out = long_line(style, "`" + paint(style, Ink::strong, name) + "` ", columns_of(name) + 3, 4,
                              "is " + what_it_is(query));
  if (!answer.releases.empty()) {
    out += render_rows({{"part of", answer.releases}}, style);
  }
  if (answer.files_searched != 0 && answer.defined_by.empty()) {
    out += render_rows(
        {{"defined by", fmt::format("none of the {} here", count_of(answer.files_searched, "library", "libraries")),
          "--in DIR searches more"}},
        style);
  }
  out += holders_text("defined by", answer.defined_by, query.kind, false, style) +
         holders_text("not in", answer.lacked_by, query.kind, true, style) +
         holders_text("needed by", answer.needed_by, query.kind, false, style) + similar_text(answer, style);

  const std::vector<Finding>& findings = answer.report.findings;
  if (findings.empty()) {
    return out + (answer.files_searched == 0 && answer.releases.empty()
                      ? "no rule knows it; without --text-only, the libraries here are searched\n"
                      : "");
  }
  return out + (findings.front().severity == Severity::note
                    ? background(findings.front(), !answer.defined_by.empty(), style)
                    : "\n" + render_text(answer.report, style));
}

}  // namespace symdoctor::report
