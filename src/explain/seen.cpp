// A path in a paste may exist here and still be another machine's, or the fault may lie in how the program was started.
// So a diagnosis stands only if it arrives at the very miss that was pasted.

#include "seen.h"

#include <fmt/format.h>

#include <array>

#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/text.h"
#include "symdoctor/diagnosis/diagnose.h"
#include "symdoctor/model/explanation.h"
#include "symdoctor/names/demangle.h"
#include "symdoctor/names/near_miss.h"
#include "symdoctor/scan/scan.h"

namespace symdoctor::explain {
namespace {

using paste::MessageKind;
using paste::PastedError;

bool is_same_symbol(const PastedError& error, const std::string& symbol) {
  const std::string& pasted = error.miss.symbol;
  if (error.is_cut_short || pasted.empty()) {
    return symbol.starts_with(pasted);
  }
  return is_in(paste::spellings_of(pasted), symbol) || (contains(pasted, "::") && names::demangle(symbol) == pasted);
}

bool is_as_pasted(const PastedError& error, const Miss& miss) {
  const Miss& pasted = error.miss;
  // A library that opens its own parts tries longer names first: libcudnn_cnn.so.9.1.0.
  const bool is_same_library = !pasted.library.empty() &&
                               (base_name(pasted.library) == base_name(miss.library) ||
                                (error.kind == MessageKind::hearsay && pasted.library.starts_with(miss.library + ".")));
  switch (pasted.kind) {
    case MissKind::symbol:
      return miss.kind == pasted.kind && is_same_symbol(error, miss.symbol);
    case MissKind::version:
      return miss.kind == pasted.kind && miss.version == pasted.version;
    case MissKind::library:  // A file for another machine is reported as a missing one.
      return miss.kind != MissKind::symbol && miss.kind != MissKind::version &&
             (is_same_library || (error.kind == MessageKind::hearsay &&
                                  std::string(library_stem(miss.library)) + ".so" == pasted.library));
    default:
      return error.kind == MessageKind::hearsay ? base_name(miss.object) == base_name(pasted.object)
                                                : miss.kind == pasted.kind && is_same_library;
  }
}

// The file here that a pasted path stands for. Blogs print `..` as an ellipsis.
std::optional<std::string> file_here(const System& system, const std::string& path) {
  for (const std::string& guess : {path, replace_all(path, ".../", "../")}) {
    const bool is_home = guess.starts_with("~/");
    std::string whole = is_home ? join_path(value_of(system.launch.environment, "HOME"), guess.substr(2))
                                : join_path(system.launch.cwd, guess);
    if (!guess.empty() && system.files().is_file(whole)) {
      return whole;
    }
  }
  return std::nullopt;
}

// Something to diagnose, and the options to do it with.
struct Trial {
  target::Target asked;
  std::string name;
  bool is_named_exactly = true;  // Else it only has the same base name.
};

void add_python_trials(const System& given, const target::Target& asked, const ErrorGroup& group,
                       std::vector<Trial>& trials, bool wants_script) {
  const paste::PathHints& hints = group.hints;
  const std::vector<std::string>& files = group.errors.front()->traceback.files;
  const std::string* installed =
      first_where(files, [](const std::string& file) { return contains(file, "-packages/"); });
  const std::optional<std::string> anchor =
      file_here(given, installed != nullptr ? *installed : group.errors.front()->miss.object);
  if (!anchor && !hints.prefix.empty() && asked.python.empty()) {
    return;  // The environment is another machine's.
  }
  Trial trial{asked, hints.module};
  if (anchor && asked.python.empty()) {
    trial.asked.python = python::interpreter_around(given.files(), *anchor).value_or("");
  }
  if (wants_script) {
    const bool has_script = !files.empty() && !contains(files.front(), "/lib/python");
    trial.name = has_script ? file_here(given, files.front()).value_or("") : "";
  } else if (asked.before.empty()) {
    for (const std::string& module : hints.imported_before) {
      trial.asked.before.push_back({target::Step::Kind::import, module});
    }
  }
  if (!trial.name.empty()) {
    trials.push_back(std::move(trial));
  }
}

// The nearest to what really happened first.
std::vector<Trial> trials_for(const System& given, const target::Target& asked, const ErrorGroup& group) {
  const PastedError& error = *group.errors.front();
  const Miss& miss = error.miss;
  std::vector<Trial> trials;
  add_python_trials(given, asked, group, trials, false);

  const bool is_on_path = !error.program.empty() && !contains(error.program, "/");
  const std::optional<std::string> program =
      is_on_path ? python::find_program(given.launch, error.program) : file_here(given, error.program);
  const bool has_host = program && !python::is_interpreter_name(base_name(*program));
  if (has_host) {
    trials.push_back({asked, *program});
  }
  const bool is_refused =
      miss.kind == MissKind::bad_file || miss.kind == MissKind::other || contains(miss.library, "/");
  for (const std::string& path :
       {error.entry, miss.object, is_refused && miss.kind != MissKind::version ? miss.library : ""}) {
    const std::optional<std::string> file = contains(path, "/") ? file_here(given, path) : std::nullopt;
    const bool is_foreign = path.starts_with('/') && is_whole_path(path) && asked.python.empty();
    Trial trial{asked, file.value_or(std::string(base_name(path))), file.has_value()};
    if (has_host && !asked.host) {
      trial.asked.host = program;
    }
    if (path != error.program && (file || (is_library_name(trial.name) && !is_foreign)) &&
        !any_of(trials, [&](const Trial& other) { return other.name == trial.name; })) {
      trials.push_back(std::move(trial));
    }
  }
  add_python_trials(given, asked, group, trials, true);
  return trials;
}

void tell(ErrorGroup& group, Evidence row) {
  group.outcome = "not reproduced here";
  row.is_key = true;
  group.tried.push_back(std::move(row));
}

void tell_of_other_outcome(ErrorGroup& group, const Trial& trial, const TargetReport& target) {
  const std::string name =
      target.module.empty() ? fmt::format("`{}`", base_name(target.path)) : "`import " + target.module + "`";
  if (target.verdict != Verdict::loads && !trial.is_named_exactly) {
    return;
  }
  if (target.verdict == Verdict::unknown) {
    tell(group, {"here", target.path,
                 "it is a plug-in, which needs --host, or a script that only `symdoctor run` can follow"});
  } else if (target.verdict != Verdict::loads) {
    tell(group, {"here", name + " fails in another way", target.loader_error});
  } else if (group.errors.front()->kind == MessageKind::hint) {
    group.loads_here = true;  // Only the loader's own words clash with that.
  } else {
    tell(group,
         {"here", name + " loads" + (trial.is_named_exactly ? "" : ", from " + target.path),
          "unless it has been repaired since, the process that failed differs from this one: in LD_LIBRARY_PATH or "
          "LD_PRELOAD (a terminal, an IDE and a batch job each set their own), in its interpreter, or in what it had "
          "loaded before"});
    group.loads_here = true;
  }
}

// dlsym is no part of a load, but the file shows whether it has the name. Its message reads like that of a failed
// binding, so unless the text says which it is, only a twin in the file counts. Returns whether there is one.
bool look_inside(const System& system, ErrorGroup& group) {
  const Miss& miss = group.errors.front()->miss;
  const bool is_said = group.errors.front()->kind == MessageKind::lookup;
  const std::optional<std::string> path = file_here(system, is_said ? miss.library : miss.object);
  const elf::File* file = path ? system.disk().elf_file(*path) : nullptr;
  if (file == nullptr || (!is_said && elf::exports(*file, miss.symbol))) {
    return false;
  }
  if (elf::exports(*file, miss.symbol)) {
    tell(group,
         {"here", *path, "it does export that name, so the file has changed since, or the error is another machine's"});
    return false;
  }
  Finding& finding = group.finding;
  const std::string real = system.disk().real_path(*path);
  const auto blame_the_file = [&] {
    finding.culprit = {real, system.records.owner(real)};
    group.outcome = "the file here lacks it too";
  };
  if (is_said) {
    blame_the_file();
  }
  const names::NearMisses near({miss.symbol});
  for (const elf::Symbol& symbol : elf::exported_symbols(*file)) {
    const std::vector<names::NearMiss> found = near.against(symbol.name);
    if (!found.empty() && found.front().difference == names::Difference::c_linkage) {
      blame_the_file();
      finding.cause = Cause::linkage;
      finding.rule = general_rule(finding.cause);
      finding.title = fmt::format("`{}` exports `{}` only under a C++ name", base_name(*path), miss.symbol);
      finding.explanation =
          "The program asks for the plain name, and a C++ compiler mangles it unless it is told otherwise.";
      group.tried.push_back({"offered", std::string(symbol.name), names::readable(symbol.name)});
      finding.fixes = {
          advice("extern-c", "declare the function `extern \"C\"`, and rebuild the library", "", FixKind::rebuild)};
      return true;
    }
  }
  return false;
}

}  // namespace

bool reproduces(const Finding& finding, const ErrorGroup& group) {
  const PastedError& error = *group.errors.front();
  if (error.kind == MessageKind::exec) {
    return finding.is_error() &&
           is_in(std::array{Cause::bad_file, Cause::wrong_libc, Cause::not_installed}, finding.cause);
  }
  if (error.kind == MessageKind::hint) {
    return finding.rule == group.finding.rule && finding.is_error();
  }
  const auto is_pasted = [&](const Miss& miss) { return is_as_pasted(error, miss); };
  return any_of(finding.misses, is_pasted) || any_of(finding.fallout, is_pasted);
}

std::optional<Report> search_environment(const System& system, const target::Target& asked,
                                         const std::vector<const ErrorGroup*>& groups) {
  const Python python = system.chosen_python(asked.python).value_or(nullptr);
  std::vector<const ErrorGroup*> sought = groups;
  std::erase_if(sought, [&](const ErrorGroup* group) {
    const PastedError& error = *group->errors.front();
    const std::string& object = error.miss.object;
    return !python || !python::is_environment(system.files(), python->prefix) ||
           (error.kind != MessageKind::load && error.kind != MessageKind::hearsay) ||
           (!error.program.empty() && !python::is_interpreter_name(base_name(error.program))) ||
           (!group->hints.prefix.empty() && group->hints.prefix != python->prefix &&
            group->hints.prefix != python->base_prefix) ||
           (contains(object, "/") && !file_here(system, object));
  });
  if (sought.empty()) {
    return std::nullopt;
  }
  const auto was_seen = [&sought](const Miss& miss) {
    return any_of(sought, [&](const ErrorGroup* group) { return is_as_pasted(*group->errors.front(), miss); });
  };
  Report report = scan::scan(system, {.python = python->executable, .before = asked.before}, {.was_seen = was_seen})
                      .value_or(Scan())
                      .report;
  std::erase_if(report.findings,
                [&](const Finding& finding) { return !finding.is_error() || !any_of(finding.misses, was_seen); });
  std::erase_if(report.targets, [](const TargetReport& target) { return target.verdict <= Verdict::unknown; });
  report.assumptions = {fmt::format("the error is from {}, where a scan finds it too", python->prefix)};
  return report.findings.empty() ? std::nullopt : std::optional(std::move(report));
}

std::optional<Report> reproduce(const System& system, const target::Target& asked, ErrorGroup& group) {
  const PastedError& error = *group.errors.front();
  if (error.kind == MessageKind::lookup) {
    look_inside(system, group);
  }
  if (is_in(std::array{MessageKind::lookup, MessageKind::link, MessageKind::other_system, MessageKind::preload},
            error.kind)) {
    return std::nullopt;
  }
  // A package's own message may be about a file that it has not named.
  for (const std::string& name : error.kind == MessageKind::hint ? group.providers : std::vector<std::string>()) {
    const Result<std::vector<target::LaunchPlan>> targets = target::find_targets(system, asked, name);
    if (Report report = targets ? diagnosis::diagnose(system, *targets) : Report(); has_error(report.findings)) {
      return report;
    }
  }
  const std::vector<Trial> trials = trials_for(system, asked, group);
  std::optional<std::pair<const Trial*, TargetReport>> first_outcome;
  for (const Trial& trial : trials) {
    const Result<std::vector<target::LaunchPlan>> targets = target::find_targets(system, trial.asked, trial.name);
    Report report = targets ? diagnosis::diagnose(system, *targets) : Report();
    if (report.targets.empty()) {
      continue;
    }
    const auto is_it = [&](const Finding& finding) { return reproduces(finding, group); };
    if (verdict_of(report) != Verdict::unknown && any_of(report.findings, is_it)) {
      return report;
    }
    first_outcome = first_outcome ? first_outcome : std::pair(&trial, report.targets.front());
  }
  if (error.kind == MessageKind::load && error.miss.kind == MissKind::symbol && look_inside(system, group)) {
    return std::nullopt;
  }
  if (first_outcome) {
    tell_of_other_outcome(group, *first_outcome->first, first_outcome->second);
  } else if (error.miss.kind == MissKind::library && is_library_name(error.miss.library) &&
             !contains(error.miss.library, "/")) {
    // The text does not say who asked for it, so there is nothing to resolve.
    if (const auto copies = target::find_targets(system, asked, error.miss.library); copies && !copies->empty()) {
      tell(group, {"here", copies->front().path,
                   "a library of that name is installed, so the search may only miss its folder"});
    }
  }
  return std::nullopt;
}

}  // namespace symdoctor::explain
