#include "symdoctor/scan/scan.h"

#include "accidents.h"
#include "commands.h"
#include "gate.h"
#include "launch_options.h"
#include "output.h"
#include "progress.h"
#include "symdoctor/base/glob.h"
#include "symdoctor/base/text.h"

namespace symdoctor::cli {
namespace {

Result<Scan> scan_with_progress(const Arguments& arguments, const Question& question) {
  constexpr std::uint64_t k_most_threads = 256;
  const std::uint64_t threads = to_number(arguments.value("--threads")).value_or(0);
  if (arguments.has("--threads") && (threads == 0 || threads > k_most_threads)) {
    return failure("--threads takes a number from 1 to {}, not `{}`", k_most_threads, arguments.value("--threads"));
  }
  for (const auto& [option, glob] : arguments.given) {
    const bool is_a_glob = option == "--exclude" || option == "--require";
    if (const std::optional<std::string> fault = !is_a_glob     ? std::nullopt
                                                 : glob.empty() ? "it is empty"
                                                                : glob_fault(glob)) {
      return failure("{} `{}`: {}", option, glob, *fault);
    }
  }
  const auto open_image = [&](const std::string& path) {
    Arguments inside = arguments;
    inside.given.push_back({"--root", path});
    return caught([&] { return read_launch_options(inside).system; });
  };
  Progress progress(!arguments.has("--quiet"));
  return scan::scan(
      question.system, question.target,
      {.paths = arguments.values("PATH"),
       .excludes = arguments.values("--exclude"),
       .required = arguments.values("--require"),
       .open_image = open_image,
       .threads = static_cast<unsigned>(threads),
       .on_progress = [&progress](std::size_t done, std::size_t found) { progress.advance(done, found); }});
}

int scan(const Arguments& arguments) {
  const Question question = read_launch_options(arguments);
  Scan scan = or_throw(scan_with_progress(arguments, question));
  check_unchanged(question.system.files());
  if (!wants_json(arguments) && !arguments.has("--verbose")) {
    scan.report.assumptions.clear();  // Each of a hundred imports may have its own.
  }
  accept_findings(arguments, scan.report);
  if (!print_in_other_format(arguments, scan.report)) {
    print(arguments, scan);
  }
  return status_of(arguments, scan.report.findings);
}

}  // namespace

Command scan_command() {
  return {
      .name = "scan",
      .summary = "Is anything in this environment, directory, image or wheel broken?",
      .examples = {"symdoctor scan", "symdoctor scan dist/*.whl --python .venv", "symdoctor scan image.tar",
                   "symdoctor scan --baseline baseline.json --format sarif -o symdoctor.sarif"},
      .options = combined(
          {{{.name = "PATH",
             .help = "an environment, a directory, a file, a wheel or a saved image; by default the active environment",
             .repeats = true},
            {.name = "--exclude", .value = "GLOB", .help = "leave these files or folders out", .repeats = true},
            {.name = "--require",
             .value = "GLOB",
             .help = "these files must load, though they look optional",
             .repeats = true},
            {.name = "--threads", .value = "N", .help = "check this many files at once", .letter = "-j"}},
           launch_options(),
           {with_option(), system_option()},
           gate_options()}),
      .run = scan};
}

}  // namespace symdoctor::cli
