#include "explain/unseen.h"

#include <fmt/format.h>

#include <algorithm>

#include "explain/general.h"
#include "grouping.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/shell.h"
#include "symdoctor/base/text.h"
#include "symdoctor/model/explanation.h"
#include "symdoctor/rules/advice.h"

namespace symdoctor::survey {
namespace {

using intake::Clues;
using intake::Occasion;
using intake::PastedError;
using intake::Weight;

// Markdown eats underscores. A name is changed only if the rules know the changed one, and not the one as pasted.
std::string known_spelling(const rules::RuleSet& rules, const std::string& symbol) {
  for (const std::string& spelling : intake::spellings_of(symbol)) {
    if (rules::advise(rules, {.miss = {.kind = MissKind::symbol, .symbol = spelling}})) {
      // A rule for all names of one shape, such as those that end in an underscore, knows nothing of this one.
      const std::string shape = replace_all(spelling, symbol, "qzx");
      if (spelling == symbol || !rules::advise(rules, {.miss = {.kind = MissKind::symbol, .symbol = shape}})) {
        return spelling;
      }
    }
  }
  return symbol;
}

std::optional<rules::Advice> advice_for(const rules::RuleSet& rules, const PastedError& error, const Clues& clues,
                                        bool tries_spellings) {
  if (error.occasion == Occasion::other_system) {
    return std::nullopt;
  }
  rules::Facts facts{.miss = error.miss, .package = clues.package, .python = clues.python, .machine = clues.machine};
  if (error.miss.kind == MissKind::symbol) {
    facts.provider = error.miss.library;
    facts.miss.symbol = tries_spellings ? known_spelling(rules, error.miss.symbol) : error.miss.symbol;
  }
  // The headers declared this C function, so its library is not too old: it is not on the link line.
  const Miss& miss = error.miss;
  if (error.occasion == Occasion::link && miss.version.empty() && !is_library_name(base_name(miss.object)) &&
      std::all_of(miss.symbol.begin(), miss.symbol.end(), is_word) && !miss.symbol.starts_with("_Z")) {
    facts.cause = Cause::underlinked;
  }
  for (const Manager manager : clues.managers) {
    facts.installers.push_back({.manager = manager});
  }
  return rules::advise(rules, facts);
}

Finding finding_for(const std::optional<rules::Advice>& advice, const PastedError& error, const Clues& clues) {
  const Miss& miss = error.miss;
  Finding finding = advice ? rules::finding_of(*advice) : general_answer(error, clues);
  if (advice && error.occasion == Occasion::link) {
    finding.explanation += " The message is the linker's, so this is a build error.";
  }
  if (error.weight == Weight::warning) {
    finding.severity = std::max(finding.severity, Severity::warning);
  }
  if (advice && advice->blames_object) {
    finding.culprit = {miss.object, clues.package};
  } else if (miss.kind != MissKind::library) {
    finding.culprit.path = miss.library;
  }
  return finding;
}

Fix check_there(const Incident& incident) {
  const PastedError& error = *incident.errors.front();
  const Clues& clues = incident.clues;
  const std::string& file =
      error.miss.object.empty() && error.miss.kind != MissKind::library ? error.miss.library : error.miss.object;
  std::vector<std::string> words = {"symdoctor", "diagnose"};
  if (!clues.module.empty()) {
    words.push_back(clues.module);
    for (const std::string& module : clues.imported_before) {
      append(words, {"--import", module});
    }
    if (is_whole_path(clues.prefix) && !clues.is_user_site && !clues.prefix.starts_with("/usr")) {
      append(words, {"--python", clues.prefix});
    }
  } else if (is_whole_path(error.program) && error.miss.kind != MissKind::symbol) {
    words.push_back(error.program);
  } else if (is_whole_path(base_name(file))) {
    words.emplace_back(is_whole_path(file) ? file : base_name(file));
  } else {
    return watch_it(incident);
  }
  return advice(std::string(k_check_there), "to be sure, run this on the machine where it failed",
                shell_command(words));
}

std::string describe(const Clues& clues) {
  std::vector<std::string> facts;
  if (!clues.python.empty()) {
    facts.push_back("Python " + clues.python);
  }
  if (clues.is_conda || clues.is_user_site) {
    facts.emplace_back(clues.is_conda ? "a conda environment" : "the user's own site directory");
  }
  if (!clues.machine.empty() && clues.machine != "x86-64") {
    facts.push_back(clues.machine);
  }
  if (!clues.module.empty()) {
    facts.push_back(fmt::format("during `import {}`", clues.module));
  }
  return join(facts, ", ");
}

void complete(Incident& incident) {
  const PastedError& first = *incident.errors.front();
  Finding& finding = incident.finding;
  std::size_t count = 0;
  for (const PastedError* error : incident.errors) {
    const Miss& miss = error->miss;
    const bool follows = first.miss.kind == MissKind::library && miss.kind == MissKind::symbol;
    (follows ? finding.fallout : finding.misses).push_back(miss);
    if (!miss.object.empty() &&
        !first_where(finding.objects, [&](const OwnedFile& file) { return file.path == miss.object; })) {
      finding.objects.push_back({miss.object, std::nullopt});
    }
    count += error->count;
  }
  if (!first.miss.library.empty() && first.miss.kind != MissKind::library) {
    finding.evidence.push_back(
        {first.miss.kind == MissKind::bad_file || first.miss.kind == MissKind::other ? "file" : "loaded",
         first.miss.library, first.miss.reason});
  }
  std::string remarks = describe(incident.clues);
  const auto remark = [&](std::string_view text) { remarks.append(remarks.empty() ? "" : "; ").append(text); };
  if (first.is_cut_short) {
    remark("the symbol's name is cut short");
  }
  if (first.weight == Weight::survived) {
    remark("the program printed this as a warning, and may have gone on without it");
  }
  finding.evidence.push_back(
      {"read from",
       fmt::format("line {}{}; {}", first.line, count > 1 ? fmt::format(" and {} more", count - 1) : "", k_unseen),
       remarks});
  if (first.occasion != Occasion::other_system && first.occasion != Occasion::link) {
    finding.fixes.push_back(check_there(incident));
  }
}

}  // namespace

bool is_whole_path(std::string_view path) {
  return !path.empty() && !path.starts_with('-') && !contains(path, "...") &&
         path.find_first_of("<*") == std::string_view::npos;
}

Fix watch_it(const Incident& incident) {
  const PastedError& error = *incident.errors.front();
  const std::vector<std::string>& files = error.traceback.files;
  const bool has_script = !files.empty() && is_whole_path(files.front()) && !contains(files.front(), "/lib/python") &&
                          !files.front().ends_with("__init__.py");
  const std::string command = has_script                     ? shell_command({"python", files.front()})
                              : is_whole_path(error.program) ? shell_word(error.program)
                                                             : "COMMAND";
  return advice(std::string(k_check_there), "to be sure, watch the failing command where it fails",
                "symdoctor run -- " + command);
}

std::vector<Incident> incidents_of(const rules::RuleSet& rules, const std::vector<PastedError>& errors) {
  constexpr std::size_t k_most_respelled = 20;

  std::vector<Incident> incidents;
  for (const PastedError* error : by_weight(errors)) {
    Clues clues = intake::clues_of(*error);
    const std::optional<rules::Advice> advice = advice_for(rules, *error, clues, errors.size() <= k_most_respelled);
    if (!advice && error->occasion == Occasion::hint) {
      continue;
    }
    Incident* same =
        first_where(incidents, [&](const Incident& one) { return has_one_cause(one, *error, advice, clues); });
    if (same != nullptr && !speaks_better(*error, *same->errors.front())) {
      same->errors.push_back(error);
      continue;
    }
    Incident& incident = same != nullptr ? *same : incidents.emplace_back();
    incident.errors.insert(incident.errors.begin(), error);
    incident.finding = finding_for(advice, *error, clues);
    incident.clues = std::move(clues);
  }
  std::for_each(incidents.begin(), incidents.end(), complete);
  std::stable_sort(incidents.begin(), incidents.end(),
                   [](const Incident& a, const Incident& b) { return a.finding.severity < b.finding.severity; });
  return incidents;
}

}  // namespace symdoctor::survey
