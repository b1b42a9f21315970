#include "symdoctor/survey/run.h"

#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <set>

#include "run/replay.h"
#include "suspect.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/text.h"
#include "symdoctor/diagnosis/diagnose.h"

namespace symdoctor::survey {
namespace {

using intake::Request;
using intake::TracedLoad;
using intake::TracedProcess;

constexpr std::size_t k_most_diagnosed = 8;

void merge(Report& all, const Report& one) {
  bool adds = false;
  for (const Finding& finding : one.findings) {
    if (!first_where(all.findings, [&](const Finding& other) { return fingerprint(other) == fingerprint(finding); })) {
      all.findings.push_back(finding);
      adds = true;
    }
  }
  if (adds) {
    all.launch = all.targets.empty() ? one.launch : all.launch;
    append(all.targets, one.targets);
  }
  for (const std::string& assumption : one.assumptions) {
    add_once(all.assumptions, assumption);
  }
}

Report diagnose_traces(const Request& request, const process::Ending& ending, const Recording& recording) {
  std::vector<Report> reports;
  std::set<std::string> seen;
  for (const Suspect& suspect : recording.suspects) {
    const loader::Launch start = start_of(request, suspect);
    std::vector<Failure> failures = failures_in(start, suspect.trace, ending);
    // A helper that probed and left has nothing to do with the command's failure.
    std::erase_if(failures, [&](const Failure& one) {
      return one.may_be_a_probe && !suspect.is_the_command &&
             !python::is_interpreter_name(base_name(suspect.trace.name));
    });
    std::string key = start.executable;  // Workers fail alike.
    for (const Failure& failure : failures) {
      key += "\n" + failure.miss.message;
    }
    if (!failures.empty() && reports.size() < k_most_diagnosed && seen.insert(key).second) {
      reports.push_back(diagnose_process(request, suspect, start, failures));
    }
  }
  std::stable_sort(reports.begin(), reports.end(),
                   [](const Report& a, const Report& b) { return verdict_of(a) > verdict_of(b); });
  Report all{.launch = diagnosis::summarize_launch(request, nullptr)};
  for (const Report& report : reports) {
    merge(all, report);
  }
  std::stable_sort(all.findings.begin(), all.findings.end(),
                   [](const Finding& a, const Finding& b) { return a.severity < b.severity; });
  return all;
}

std::string_view why_untraced(const Request& request, const std::string& path) {
  const elf::File* file = request.disk().elf_file(path);
  if (const files::Outcome<files::Status> status = request.files().status(path);
      status && (status->mode & (S_ISUID | S_ISGID)) != 0) {
    return "it is set-user-ID or set-group-ID";
  }
  if (file != nullptr && !file->interpreter) {
    return "it is linked statically";
  }
  return file != nullptr && contains(*file->interpreter, "musl") ? "it uses musl, whose loader writes none"
                                                                 : "its loader wrote none";
}

void add_static_diagnosis(const Request& request, const std::string& path, Report& report) {
  if (const Result<std::vector<intake::Target>> targets = intake::find_targets(request, path)) {
    const Report from_files = diagnosis::diagnose(request, *targets);
    merge(report, from_files);
    report.targets = report.targets.empty() ? from_files.targets : report.targets;
  }
}

std::string acquittal(const process::Ending& ending, const Recording& recording) {
  std::string text = fmt::format("the command {}; the loader was not at fault", process::describe(ending));
  const Suspect* own = first_where(recording.suspects, [](const Suspect& suspect) { return suspect.is_the_command; });
  if (own != nullptr && ends_with_lookup(own->trace) && ending.number == 1) {
    const Miss& miss = *own->trace.last_lookup;
    return text + fmt::format(", unless the program needed `{}`, which it looked for last and `{}` does not have",
                              miss.symbol, base_name(miss.object));
  }
  return text +
         (recording.is_whole || ending.kind == process::Ending::Kind::signalled ? "" : " as far as the trace goes");
}

}  // namespace

void Recording::add(const process::TraceFile& file, std::string_view text) {
  std::vector<TracedProcess> traces = intake::read_trace(text);
  const auto last_own =
      std::find_if(traces.rbegin(), traces.rend(), [](const TracedProcess& trace) { return !trace.is_forked; });
  for (TracedProcess& trace : traces) {
    const bool is_the_command = file.is_the_command && &trace == &*last_own;
    processes += trace.is_forked ? 0 : 1;
    if (is_the_command) {
      has_the_command = true;
      is_whole = trace.has_exited;
    }
    const auto has_failed = [](const TracedLoad& load) { return !load.has_loaded && !load.is_inherited; };
    if (trace.last_lookup || first_where(trace.loads, has_failed) != nullptr) {
      // A program that starts itself again, with other variables, has the same name twice.
      const auto snapshot = std::find_if(file.snapshots.rbegin(), file.snapshots.rend(),
                                         [&](const process::Snapshot& one) { return one.name == trace.name; });
      suspects.push_back({std::move(trace), snapshot != file.snapshots.rend() ? std::optional(*snapshot) : std::nullopt,
                          is_the_command});
    }
  }
}

Run diagnose_run(const Request& request, const std::vector<std::string>& command, const process::TracedEnding& ending,
                 const Recording& recording) {
  Run run{.report = diagnose_traces(request, ending.ending, recording),
          .command = command,
          .ending = ending.ending,
          .processes = recording.processes};
  const std::string& name = command.front();
  const std::string path = contains(name, "/") ? python::absolute_path(request.launch, name)
                                               : python::find_program(request.launch, name).value_or("");
  const bool exists = !path.empty() && request.files().is_file(path);
  if (ending.start_error != 0) {
    const bool is_unknown = ending.start_error == ENOENT && !contains(name, "/") && !exists;
    run.remarks.push_back(
        fmt::format("{}: {}", name, is_unknown ? "command not found" : std::strerror(ending.start_error)));
    if (exists) {
      add_static_diagnosis(request, path, run.report);
    }
    return run;
  }
  // A static launcher may well start programs that are traced.
  if (!recording.has_the_command &&
      (recording.processes == 0 || (!run.ending.succeeded() && run.report.findings.empty()))) {
    run.remarks.push_back(fmt::format("there is no trace of `{}`: {}; this is the static diagnosis of its files", name,
                                      why_untraced(request, path)));
    add_static_diagnosis(request, path, run.report);
    return run;
  }
  if (run.report.targets.empty()) {
    run.report.targets = {{.path = exists ? path : name}};
  }
  const bool was_stopped = run.ending.kind == process::Ending::Kind::signalled &&
                           (run.ending.number == SIGINT || run.ending.number == SIGPIPE);
  if (!run.ending.succeeded() && !was_stopped && verdict_of(run.report) == Verdict::loads) {
    run.remarks.push_back(acquittal(run.ending, recording));
  }
  return run;
}

}  // namespace symdoctor::survey
