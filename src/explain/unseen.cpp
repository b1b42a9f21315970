#include "unseen.h"

#include <fmt/format.h>

#include <algorithm>

#include <array>
#include "grouping.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/shell.h"
#include "symdoctor/base/text.h"
#include "symdoctor/model/explanation.h"
#include "symdoctor/names/parts.h"
#include "symdoctor/rules/advice.h"

namespace symdoctor::explain {
namespace {

using paste::MessageKind;
using paste::MessageSeverity;
using paste::PastedError;
using paste::PathHints;

// Markdown eats underscores. A name is changed only if the rules know the changed one, and not the one as pasted.
std::string known_spelling(const rules::RuleSet& rules, const std::string& symbol) {
  for (const std::string& spelling : paste::spellings_of(symbol)) {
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

Environment paste_facts(const PastedError& error, const PathHints& hints) {
  constexpr std::array k_kinds = {"load", "lookup", "preload", "exec", "link", "hearsay", "hint", "other-system"};
  const Miss& miss = error.miss;
  const auto flag = [](bool value) { return value ? "true" : "false"; };
  const std::string prefix = lower(names::prefix_of(miss.symbol));
  const std::string owner = lower(base_name(miss.object)) + " " + (hints.package ? lower(hints.package->name) : "");
  return {{"kind", k_kinds.at(static_cast<std::size_t>(error.kind))},
          {"symbol", miss.symbol + (error.is_cut_short ? "*" : "")},
          {"release-namespace", names::release_namespace_of(miss.symbol)},
          {"own-name", flag(prefix.size() >= 3 && contains(owner, prefix))},
          {"is-program", flag(!error.program.empty() && error.program == miss.object)},
          {"musl", flag(error.is_musl)},
          {"alpine", flag(is_in(hints.managers, Manager::apk))},
          {"conda", flag(hints.is_conda)},
          {"library-conda", paste::conda_prefix_in(paste::folded_path(miss.library))}};
}

rules::Facts facts_for(const rules::RuleSet& rules, const PastedError& error, const PathHints& hints,
                       bool tries_spellings) {
  rules::Facts facts{.miss = error.miss,
                     .package = hints.package,
                     .python = hints.python,
                     .machine = hints.machine,
                     .paste = paste_facts(error, hints)};
  if (error.miss.kind == MissKind::symbol) {
    facts.provider = error.miss.library;
    facts.miss.symbol = tries_spellings ? known_spelling(rules, error.miss.symbol) : error.miss.symbol;
  }
  // The headers declared this C function, so its library is not too old: it is not on the link line.
  const Miss& miss = error.miss;
  if (error.kind == MessageKind::link && miss.version.empty() && !is_library_name(base_name(miss.object)) &&
      all_of(miss.symbol, is_word) && !miss.symbol.starts_with("_Z")) {
    facts.cause = Cause::underlinked;
  }
  for (const Manager manager : hints.managers) {
    facts.installers.push_back({.manager = manager});
  }
  return facts;
}

Finding finding_for(const rules::Advice& advice, const PastedError& error, const PathHints& hints) {
  const Miss& miss = error.miss;
  Finding finding = rules::finding_of(advice);
  if (advice.rule != general_rule(advice.cause) && error.kind == MessageKind::link) {
    finding.explanation += " The message is the linker's, so this is a build error.";
  }
  if (error.severity == MessageSeverity::warning) {
    finding.severity = std::max(finding.severity, Severity::warning);
  }
  if (advice.blames_object) {
    finding.culprit = {miss.object, hints.package};
  } else if (miss.kind != MissKind::library) {
    finding.culprit.path = miss.library;
  }
  return finding;
}

// The command that shows what a program really loads.
Fix watch_it(const ErrorGroup& group) {
  const PastedError& error = *group.errors.front();
  const std::vector<std::string>& files = error.traceback.files;
  const bool has_script = !files.empty() && is_whole_path(files.front()) && !contains(files.front(), "/lib/python") &&
                          !files.front().ends_with("__init__.py");
  const std::string command = has_script                     ? shell_command({"python", files.front()})
                              : is_whole_path(error.program) ? shell_word(error.program)
                                                             : "COMMAND";
  return advice(std::string(k_check_there), "to be sure, watch the failing command where it fails",
                "symdoctor run -- " + command);
}

Fix check_there(const ErrorGroup& group) {
  const PastedError& error = *group.errors.front();
  const PathHints& hints = group.hints;
  const std::string& file =
      error.miss.object.empty() && error.miss.kind != MissKind::library ? error.miss.library : error.miss.object;
  std::vector<std::string> words = {"symdoctor", "diagnose"};
  if (!hints.module.empty()) {
    words.push_back(hints.module);
    for (const std::string& module : hints.imported_before) {
      append(words, {"--import", module});
    }
    if (is_whole_path(hints.prefix) && !hints.is_user_site && !hints.prefix.starts_with("/usr")) {
      append(words, {"--python", hints.prefix});
    }
  } else if (is_whole_path(error.program) && error.miss.kind != MissKind::symbol) {
    words.push_back(error.program);
  } else if (is_whole_path(base_name(file))) {
    words.emplace_back(is_whole_path(file) ? file : base_name(file));
  } else {
    return watch_it(group);
  }
  return advice(std::string(k_check_there), "to be sure, run this on the machine where it failed",
                shell_command(words));
}

std::string describe(const PathHints& hints) {
  std::vector<std::string> facts;
  if (!hints.python.empty()) {
    facts.push_back("Python " + hints.python);
  }
  if (hints.is_conda || hints.is_user_site) {
    facts.emplace_back(hints.is_conda ? "a conda environment" : "the user's own site directory");
  }
  if (!hints.machine.empty() && hints.machine != "x86-64") {
    facts.push_back(hints.machine);
  }
  if (!hints.module.empty()) {
    facts.push_back(fmt::format("during `import {}`", hints.module));
  }
  return join(facts, ", ");
}

}  // namespace

bool is_whole_path(std::string_view path) {
  return !path.empty() && !path.starts_with('-') && !contains(path, "...") &&
         path.find_first_of("<*") == std::string_view::npos;
}

Finding finding_of(const ErrorGroup& group) {
  const PastedError& first = *group.errors.front();
  Finding finding = group.finding;
  std::size_t count = 0;
  for (const PastedError* error : group.errors) {
    const Miss& miss = error->miss;
    const bool follows = first.miss.kind == MissKind::library && miss.kind == MissKind::symbol;
    (follows ? finding.fallout : finding.misses).push_back(miss);
    if (!miss.object.empty() &&
        !any_of(finding.objects, [&](const OwnedFile& file) { return file.path == miss.object; })) {
      finding.objects.push_back({miss.object, std::nullopt});
    }
    count += error->count;
  }
  if (!first.miss.library.empty() && first.miss.kind != MissKind::library) {
    finding.evidence.push_back(
        {first.miss.kind == MissKind::bad_file || first.miss.kind == MissKind::other ? "file" : "loaded",
         first.miss.library, first.miss.reason});
  }
  std::string remarks = describe(group.hints);
  const auto remark = [&](std::string_view text) { remarks.append(remarks.empty() ? "" : "; ").append(text); };
  if (first.is_cut_short) {
    remark("the symbol's name is cut short");
  }
  if (first.severity == MessageSeverity::survived) {
    remark("the program printed this as a warning, and may have gone on without it");
  }
  finding.evidence.push_back(
      {"read from",
       fmt::format("line {}{}; {}", first.line, count > 1 ? fmt::format(" and {} more", count - 1) : "", group.outcome),
       remarks});
  append(finding.evidence, group.tried);
  if (group.loads_here) {
    finding.fixes.push_back(watch_it(group));
    finding.fixes.back().summary =
        "watch the command where it fails; for a process that still runs, give `diagnose` its `--pid`";
  } else if (first.kind != MessageKind::other_system && first.kind != MessageKind::link) {
    finding.fixes.push_back(check_there(group));
  }
  return finding;
}

std::vector<ErrorGroup> group_errors(const rules::RuleSet& rules, const paste::Paste& paste) {
  constexpr std::size_t k_most_respelled = 20;
  const std::vector<PastedError>& errors = paste.errors;
  std::vector<ErrorGroup> groups;
  for (const PastedError* error : by_severity(errors)) {
    PathHints hints = paste::path_hints_of(*error);
    rules::Facts facts = facts_for(rules, *error, hints, errors.size() <= k_most_respelled);
    facts.paste["text"] = errors.size() <= k_most_respelled ? paste.text : "";
    const auto advice = error->kind == MessageKind::other_system ? std::nullopt : rules::advise(rules, facts);
    if (!advice && error->kind == MessageKind::hint) {
      continue;
    }
    ErrorGroup* same =
        first_where(groups, [&](const ErrorGroup& one) { return has_one_cause(one, *error, advice, hints); });
    if (same != nullptr && !speaks_better(*error, *same->errors.front())) {
      same->errors.push_back(error);
      continue;
    }
    ErrorGroup& group = same != nullptr ? *same : groups.emplace_back();
    group.errors.insert(group.errors.begin(), error);
    group.finding = finding_for(advice ? *advice : rules::fall_back(rules, facts), *error, hints);
    group.providers = advice ? advice->providers : std::vector<std::string>();
    group.hints = std::move(hints);
  }
  std::stable_sort(groups.begin(), groups.end(),
                   [](const ErrorGroup& a, const ErrorGroup& b) { return a.finding.severity < b.finding.severity; });
  return groups;
}

}  // namespace symdoctor::explain
