#include "symdoctor/run/run.h"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <set>

#include <array>
#include "replay.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/text.h"
#include "symdoctor/diagnosis/diagnose.h"
#include "symdoctor/explain/explain.h"
#include "symdoctor/rules/advice.h"

namespace symdoctor::run {
namespace {

using process::Watch;
using trace::TracedProcess;

constexpr std::size_t k_most_diagnosed = 8;

// The same files would mean something else in another root.
bool may_not_have_started(const TracedProcess& process) {
  return !process.has_started && process.watch != Watch::other_root && process.watch != Watch::debugged &&
         process.watch != Watch::is_static && process.watch != Watch::unreadable;
}

Suspicion suspicion_of(const TracedProcess& process, const process::TracedEnding& ending) {
  const bool has_failed = !ending.ending.succeeded();
  const bool was_ended_by_a_lookup =
      ending.printed ? contains(*ending.printed, "symbol lookup error") : ending.ending.number == 127;
  return {.of_start = may_not_have_started(process) && (has_failed || process.watch == Watch::watched),
          .of_lazy_call = process.has_started && !process.has_exited && has_failed && was_ended_by_a_lookup};
}

Report diagnose_trace(const System& system, const trace::Trace& trace, const process::TracedEnding& ending) {
  constexpr std::size_t k_most_replayed = 64;
  std::vector<Report> reports;
  std::set<std::string> seen;
  // The latest are the likeliest to have ended the command.
  for (auto process = trace.processes.rbegin(); process != trace.processes.rend(); ++process) {
    const std::vector<Failure> failures = failures_in(*process, ending);
    const Suspicion suspicion = suspicion_of(*process, ending);
    std::string key = fmt::format("{} {}", process->program, process->has_started);  // Workers fail alike.
    for (const Failure& failure : failures) {
      key += "\n" + failure.miss.message;
    }
    if ((!failures.empty() || suspicion.of_start || suspicion.of_lazy_call) && reports.size() < k_most_diagnosed &&
        seen.size() < k_most_replayed && seen.insert(key).second) {
      if (Report report = diagnose_process(system, *process, failures, suspicion, ending); !report.findings.empty()) {
        reports.insert(reports.begin(), std::move(report));
      }
    }
  }
  std::stable_sort(reports.begin(), reports.end(),
                   [](const Report& a, const Report& b) { return verdict_of(a) > verdict_of(b); });
  Report all{.launch = diagnosis::summarize_launch(system, nullptr)};
  for (const Report& report : reports) {
    // A process that fails as another did is not listed again.
    const std::size_t findings = all.findings.size();
    const std::size_t targets = all.targets.size();
    diagnosis::merge(all, report);
    all.targets.resize(all.findings.size() == findings ? targets : all.targets.size());
  }
  return all;
}

// Why a process is missing from the trace; empty when it is there.
std::string gap_at(const TracedProcess& process, const process::TracedEnding& ending) {
  constexpr std::array k_reasons = {"it did not get as far as its first constructor",
                                    "",
                                    "its file cannot be read as a program",
                                    "it is linked statically",
                                    "it uses musl, or another loader than glibc's",
                                    "it is for another machine",
                                    "it is set-user-ID or set-group-ID",
                                    "it runs as another user",
                                    "it runs in another root or in a sandbox",
                                    "it uses AddressSanitizer",
                                    "LD_DEBUG or LD_TRACE_LOADED_OBJECTS is set for it"};
  if (process.has_started) {
    return "";
  }
  return fmt::format(
      "`{}` was not watched: {}", base_name(process.program),
      process.watch == Watch::unavailable ? ending.obstacle : k_reasons.at(static_cast<std::size_t>(process.watch)));
}

// What the trace lacks, as remarks.
std::vector<std::string> gaps_in(const trace::Trace& trace, const process::TracedEnding& ending) {
  constexpr std::size_t k_most_named = 3;
  std::vector<std::string> gaps;
  if (trace.processes.empty()) {
    gaps.push_back("the command was not watched: " + ending.obstacle);
  }
  if (trace.is_cut) {
    gaps.emplace_back("the trace is cut short: its memory was full, so the end of the run was not watched");
  }
  for (auto process = trace.processes.rbegin(); process != trace.processes.rend() && gaps.size() < k_most_named;
       ++process) {
    if (std::string gap = gap_at(*process, ending); !gap.empty()) {
      add_once(gaps, std::move(gap));
    }
  }
  return gaps;
}

void add_static_diagnosis(const System& system, const std::string& path, Report& report) {
  if (const Result<std::vector<target::LaunchPlan>> targets = target::find_targets(system, {}, path)) {
    diagnosis::merge(report, diagnosis::diagnose(system, *targets));
  }
}

// Returns whether the text has an error.
bool add_printed_errors(const System& system, const std::string& printed, Report& report) {
  paste::PasteReader reader(rules::message_patterns(system.rules));
  reader.feed(printed);
  paste::Paste paste = reader.finish();
  std::erase_if(paste.errors, [](const paste::PastedError& error) {
    return error.severity != paste::MessageSeverity::fatal || error.kind == paste::MessageKind::link;
  });
  const Result<Explanation> explanation = explain::explain(system, {}, paste);
  if (!explanation || !has_error(explanation->report.findings)) {
    return false;
  }
  diagnosis::merge(report, explanation->report);
  return true;
}

// For a command that failed with no error of the loader's in sight. It claims no more than was seen.
std::string last_word(const trace::Trace& trace, const process::TracedEnding& ending, bool is_whole) {
  std::string text = "the command " + process::describe(ending.ending);
  if (!is_whole) {
    return text + "; whether the loader was at fault cannot be told" +
           (ending.printed ? ", and no error of the loader's was printed"
                           : "; if it printed an error, paste that into `symdoctor explain`");
  }
  text += "; no loader error was seen";
  const auto own = std::find_if(trace.processes.rbegin(), trace.processes.rend(),
                                [](const TracedProcess& process) { return process.is_the_command; });
  if (own != trace.processes.rend() && !own->lookup_error.empty() && ending.ending.number == 1) {
    const Miss miss = miss_in(own->lookup_error);
    text += fmt::format(", unless the program needed `{}`, which it looked for last and `{}` does not have",
                        miss.symbol, base_name(miss.object));
  }
  return text;
}

}  // namespace

Run diagnose_run(const System& system, const std::vector<std::string>& command, const process::TracedEnding& ending) {
  const trace::Trace trace = trace::read_trace(ending.trace);
  Run run{.report = diagnose_trace(system, trace, ending),
          .command = command,
          .status = ending.ending.number,
          .is_signalled = ending.ending.kind == process::Ending::Kind::signalled};
  run.processes = static_cast<std::size_t>(std::count_if(
      trace.processes.begin(), trace.processes.end(),
      [](const TracedProcess& process) { return process.watch == Watch::watched && !process.is_forked; }));
  const std::string& name = command.front();
  const std::string path = contains(name, "/") ? python::absolute_path(system.launch, name)
                                               : python::find_program(system.launch, name).value_or("");
  const bool exists = !path.empty() && system.files().is_file(path);
  if (ending.start_error != 0) {
    const bool is_unknown = ending.start_error == ENOENT && !contains(name, "/") && !exists;
    run.remarks.push_back(
        fmt::format("{}: {}", name, is_unknown ? "command not found" : std::strerror(ending.start_error)));
    if (exists) {
      add_static_diagnosis(system, path, run.report);
    }
    return run;
  }

  const bool was_stopped = run.is_signalled && (run.status == SIGINT || run.status == SIGPIPE);
  const bool is_unexplained = !ending.ending.succeeded() && !was_stopped && verdict_of(run.report) != Verdict::fails;
  const bool is_unwatched = trace.processes.empty() || trace.processes.front().watch != Watch::watched;
  const std::vector<std::string> gaps = gaps_in(trace, ending);
  if (is_unexplained || is_unwatched || trace.is_cut) {
    run.remarks = gaps;
  }
  const bool is_told = is_unexplained && ending.printed && add_printed_errors(system, *ending.printed, run.report);
  if (is_unwatched && run.report.findings.empty()) {
    run.remarks.emplace_back("this is the static diagnosis of its files");
    add_static_diagnosis(system, path, run.report);
  }
  if (run.report.targets.empty()) {
    run.report.targets = {{.path = exists ? path : name}};
  }
  Verdict& verdict = run.report.targets.front().verdict;
  if (is_told) {
    run.remarks.push_back(
        fmt::format("the command {}; this is from the error that it printed", process::describe(ending.ending)));
    verdict = Verdict::fails;
  } else if (is_unexplained && verdict_of(run.report) == Verdict::loads) {
    // 127 is the loader's own status, and a cut library ends in a signal.
    const bool is_whole = gaps.empty() && !run.is_signalled && (ending.printed || run.status != 127);
    run.remarks.push_back(last_word(trace, ending, is_whole));
    verdict = is_whole ? verdict : Verdict::unknown;
  }
  std::stable_sort(run.report.findings.begin(), run.report.findings.end(),
                   [](const Finding& a, const Finding& b) { return a.severity < b.severity; });
  return run;
}

}  // namespace symdoctor::run
