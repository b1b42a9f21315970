// The file under that name is not a library that this process can load.

#include "causes.h"
#include "fixes/fixes.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/shell.h"
#include "symdoctor/base/text.h"
#include "wording.h"

namespace symdoctor::diagnosis {
namespace {

using loader::Attempt;
using loader::Outcome;

bool is_dangling(const LoadContext& context, const Attempt& attempt) {
  return attempt.outcome == Outcome::absent &&
         context.system.files().read_link(join_path(context.map.launch->cwd, attempt.path));
}

// Where nothing is found, a file that the search passed over tells why.
const Attempt* passed_over(const LoadContext& context, const std::vector<Attempt>& attempts) {
  return first_where(attempts, [&context](const Attempt& attempt) {
    const bool is_there = attempt.outcome == Outcome::other_class ||
                          (attempt.outcome == Outcome::skipped && attempt.error_number != 0) ||
                          attempt.error_number == ELOOP;
    return is_there || is_dangling(context, attempt);
  });
}

std::string what_it_is(const LoadContext& context, const std::string& path, const Fault& fault) {
  const std::string stored = join_path(context.map.launch->cwd, path);
  const files::Outcome<const loader::ParsedFile*> image = context.disk().image(stored);
  if (image) {
    return fault.provider ? "damaged: a relocation names a symbol that is not in its table"
                          : elf::identify((*image)->contents.bytes);
  }
  switch (image.error()) {
    case std::errc::is_a_directory:
      return "a directory";
    case std::errc::no_such_device:
      return "a pipe, a socket or a device";
    case std::errc::too_many_symbolic_link_levels:
      return "a symlink that leads in a circle";
    case std::errc::no_such_file_or_directory:
      return fmt::format("{} symlink to `{}`, which does not exist",
                         python::is_environment(context.system.files(), dir_name(dir_name(stored))) &&
                                 python::is_interpreter_name(base_name(stored))
                             ? "the virtual environment's"
                             : "a",
                         context.system.files().read_link(stored).value_or("?"));
    default:
      return "unreadable: " + lower(files::describe(image.error()));
  }
}

std::optional<elf::Header> foreign_header(const LoadContext& context, const std::string& path) {
  const auto image = context.disk().image(join_path(context.map.launch->cwd, path));
  const std::optional<elf::Header> header = image ? elf::header_of((*image)->contents.bytes) : std::nullopt;
  if (header &&
      context.map.runtime.header.machine == 0) {  // The program itself, so there is no process to compare with.
    return elf::is_modelled(*header) ? std::nullopt : header;
  }
  return header && !elf::same_machine(*header, context.map.runtime.header) ? header : std::nullopt;
}

void add_ways_past(const LoadContext& context, const Attempt& bad, const std::vector<Attempt>& attempts,
                   Problem& problem) {
  const Attempt* good =
      first_where(attempts, [](const Attempt& attempt) { return attempt.outcome == Outcome::usable; });
  if (good != nullptr) {
    problem.evidence.push_back(
        file_row(context, "hidden", good->path, {"comes next, through " + loader::describe(context.map, good->place)}));
    problem.explanation = "The loader stops at the first file of that name, even when a good one comes later.";
    problem.trials = ways_to_drop(context, bad.place);
    append(problem.trials, ways_to_reach(context, problem.faults, join_path(context.map.launch->cwd, good->path)));
  }
  const std::string name(base_name(bad.path));
  // An archive that cannot hold a symlink leaves a text or an empty file in its place.
  const bool was_link =
      is_dangling(context, bad) || (bad.image != nullptr && !elf::header_of(bad.image->contents.bytes));
  for (const std::string& other :
       was_link ? context.libraries_starting(library_stem(name), problem.faults.front()->needer.value_or(0))
                : std::vector<std::string>()) {
    if (dir_name(other) == dir_name(problem.culprit.path) && context.disk().elf_file(other)->soname == name &&
        problem.trials.empty()) {
      problem.trials.push_back(link_fix(problem.culprit.path, std::string(base_name(context.disk().real_path(other)))));
    }
  }
}

std::vector<Fix> ways_to_replace(const LoadContext& context, const Problem& problem) {
  const std::string& path = problem.culprit.path;
  const files::Outcome<const loader::ParsedFile*> file = context.disk().image(path);
  if (file && (*file)->contents.bytes.starts_with("version https://git-lfs")) {
    return {advice("fetch-lfs", "fetch the real file",
                   shell_command({"git", "-C", std::string(dir_name(path)), "lfs", "pull"}))};
  }
  if (!file && file.error() == std::errc::permission_denied) {
    std::string closed = path;
    while (closed.size() > 1 && !context.system.files().status(closed)) {
      closed = dir_name(closed);
    }
    return {advice("allow-reading", "ask its owner to let you read it", shell_command({"chmod", "a+rX", closed}))};
  }
  if (!file && python::is_interpreter_name(base_name(path))) {
    return {advice("restore-python", "install that Python again, or make the environment anew")};
  }
  std::vector<Fix> fixes = ways_to_reinstall(context, problem.culprit.package);
  if (fixes.empty()) {
    fixes.push_back(advice("replace-file", "download, copy or build the file again, for this system"));
  }
  return fixes;
}

Problem problem_for(const LoadContext& context, const FaultGroup& group, const std::string& path,
                    std::string found_through) {
  const std::string what = what_it_is(context, path, group.first());
  Problem problem{.cause = Cause::bad_file,
                  .faults = group.faults,
                  .title = fmt::format("`{}` is {}", base_name(path), what),
                  .evidence = {file_row(context, "file", path, {std::move(found_through), group.first().miss.reason})},
                  .culprit = context.owned(path)};
  problem.fallbacks = ways_to_replace(context, problem);
  // A package may ship a file for another machine, but never half a file.
  const auto image = context.disk().image(join_path(context.map.launch->cwd, path));
  problem.proves_mismatch = image && !(*image)->file && (*image)->file.error().kind == elf::Defect::Kind::truncated;
  if (const std::optional<elf::Header> header = foreign_header(context, path)) {
    const bool has_process = context.map.runtime.header.machine != 0;
    const std::string here = has_process ? elf::machine_name(context.map.runtime.header) : "this machine";
    problem.title += has_process ? ", and this process is " + here : ", which this system does not run";
    problem.explanation = "A process can load only files for its own processor and word size.";
    problem.fallbacks = {advice("other-build", fmt::format("get the build for {}", here))};
    if (elf::is_modelled(*header)) {
      problem.fallbacks.push_back(
          advice("pass-root", fmt::format("if it is meant for another machine, pass that machine's {} tree as --root",
                                          elf::machine_name(*header))));
    }
  } else if (group.kind == MissKind::bad_file && group.first().miss.reason.empty()) {
    problem.explanation =
        "The loader maps such a file without a word, and the process dies when it touches it (`Bus error`, "
        "`Segmentation fault`).";
  }
  return problem;
}

}  // namespace

std::optional<Problem> bad_file(const LoadContext& context, const FaultGroup& group) {
  const Fault& fault = group.first();
  if (group.kind != MissKind::bad_file && group.kind != MissKind::library) {
    return std::nullopt;
  }
  if (context.map.objects.size() <= loader::k_interpreter || fault.provider) {
    return group.kind == MissKind::bad_file ? std::optional(problem_for(context, group, fault.miss.library, ""))
                                            : std::nullopt;
  }
  const std::vector<Attempt> attempts = loader::trace_search(context.map, group.needer, fault.request);
  const Attempt* bad =
      group.kind == MissKind::bad_file ? loader::deciding_attempt(attempts) : passed_over(context, attempts);
  // A 32-bit program passes over the system's 64-bit copy every day. What is wrong is that its own is absent.
  const bool is_system_copy =
      bad != nullptr && bad->outcome == Outcome::other_class && bad->place.source == FoundBy::default_folder;
  if (bad == nullptr || is_system_copy) {
    return std::nullopt;
  }
  Problem problem = problem_for(
      context, group, bad->path,
      bad->place.source == FoundBy::path ? "" : "found through " + loader::describe(context.map, bad->place));
  const bool is_native = bad->image != nullptr && !foreign_header(context, bad->path);
  if (is_native && bad->outcome == Outcome::skipped) {
    problem.title = fmt::format("`{}` is skipped: it is {}", base_name(bad->path), bad->reason);
  } else if (is_native && bad->image->file && !bad->image->file->is_pie) {
    problem.title += ", which the loader rejects: " + bad->reason;
  }
  add_ways_past(context, *bad, attempts, problem);
  return problem;
}

}  // namespace symdoctor::diagnosis
