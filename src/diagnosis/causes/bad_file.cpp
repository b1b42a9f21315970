// The file under that name is not a library that this process can load.

#include "causes.h"
#include "remedies.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/shell.h"
#include "symdoctor/base/text.h"
#include "wording.h"

namespace symdoctor::diagnosis {
namespace {

using loader::Attempt;
using loader::Outcome;

bool is_dangling(const Scene& scene, const Attempt& attempt) {
  return attempt.outcome == Outcome::absent &&
         scene.request.files().read_link(join_path(scene.map.launch->cwd, attempt.path));
}

// Where nothing is found, a file that the search passed over tells why.
const Attempt* passed_over(const Scene& scene, const std::vector<Attempt>& attempts) {
  return first_where(attempts, [&scene](const Attempt& attempt) {
    const bool is_there = attempt.outcome == Outcome::other_class ||
                          (attempt.outcome == Outcome::skipped && attempt.error_number != 0) ||
                          attempt.error_number == ELOOP;
    return is_there || is_dangling(scene, attempt);
  });
}

std::string what_it_is(const Scene& scene, const std::string& path, const Fault& fault) {
  const std::string stored = join_path(scene.map.launch->cwd, path);
  const files::Outcome<const loader::Image*> image = scene.disk().image(stored);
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
      return fmt::format("a symlink to `{}`, which does not exist",
                         scene.request.files().read_link(stored).value_or("?"));
    default:
      return "unreadable: " + lower(files::describe(image.error()));
  }
}

std::optional<elf::Header> foreign_header(const Scene& scene, const std::string& path) {
  const auto image = scene.disk().image(join_path(scene.map.launch->cwd, path));
  const std::optional<elf::Header> header = image ? elf::header_of((*image)->contents.bytes) : std::nullopt;
  if (header && scene.map.runtime.header.machine == 0) {  // The program itself, so there is no process to compare with.
    return elf::is_modelled(*header) ? std::nullopt : header;
  }
  return header && !elf::same_machine(*header, scene.map.runtime.header) ? header : std::nullopt;
}

void add_ways_past(const Scene& scene, const Attempt& bad, const std::vector<Attempt>& attempts, Account& account) {
  const Attempt* good =
      first_where(attempts, [](const Attempt& attempt) { return attempt.outcome == Outcome::usable; });
  if (good != nullptr) {
    account.evidence.push_back(
        file_row(scene, "hidden", good->path, {"next in line, through " + loader::describe(scene.map, good->place)}));
    account.explanation = "The loader stops at the first file of that name, even when a good one comes later.";
    account.trials = ways_to_drop(scene, bad.place);
    append(account.trials, ways_to_reach(scene, account.faults, join_path(scene.map.launch->cwd, good->path)));
  }
  const std::string name(base_name(bad.path));
  // An archive that cannot hold a symlink leaves a text or an empty file in its place.
  const bool was_link = is_dangling(scene, bad) || (bad.image != nullptr && !elf::header_of(bad.image->contents.bytes));
  for (const std::string& other :
       was_link ? scene.libraries_starting(library_stem(name), account.faults.front()->needer.value_or(0))
                : std::vector<std::string>()) {
    if (dir_name(other) == dir_name(account.culprit.path) && scene.disk().elf_file(other)->soname == name &&
        account.trials.empty()) {
      account.trials.push_back(link_fix(account.culprit.path, std::string(base_name(scene.disk().real_path(other)))));
    }
  }
}

std::vector<Fix> ways_to_replace(const Scene& scene, const Account& account, const std::string& what) {
  const std::string& path = account.culprit.path;
  if (contains(what, "Git LFS")) {
    return {advice("fetch-lfs", "fetch the real file",
                   shell_command({"git", "-C", std::string(dir_name(path)), "lfs", "pull"}))};
  }
  if (what.ends_with("permission denied")) {
    return {advice("allow-reading", "have its owner let you read it and enter its directories",
                   shell_command({"chmod", "a+r", path}))};
  }
  std::vector<Fix> fixes = ways_to_reinstall(scene, account.culprit.package);
  if (fixes.empty()) {
    fixes.push_back(advice("replace-file", "download, copy or build the file again, for this system"));
  }
  return fixes;
}

Account account_of(const Scene& scene, const Complaint& complaint, const std::string& path, std::string found_through) {
  const std::string what = what_it_is(scene, path, complaint.first());
  Account account{
      .cause = Cause::bad_file,
      .faults = complaint.faults,
      .title = fmt::format("`{}` is {}", base_name(path), what),
      .evidence = {file_row(scene, "file", path, {std::move(found_through), complaint.first().miss.reason})},
      .culprit = scene.owned(path)};
  account.fallbacks = ways_to_replace(scene, account, what);
  // A package may ship a file for another machine, but never half a file.
  const auto image = scene.disk().image(join_path(scene.map.launch->cwd, path));
  account.proves_mismatch = image && !(*image)->file && (*image)->file.error().kind == elf::Defect::Kind::truncated;
  if (const std::optional<elf::Header> header = foreign_header(scene, path)) {
    const bool has_process = scene.map.runtime.header.machine != 0;
    const std::string here = has_process ? elf::machine_name(scene.map.runtime.header) : "this machine";
    account.title += has_process ? ", and this process is " + here : ", which this system does not run";
    account.explanation = "A process can load only files for its own processor and word size.";
    account.fallbacks = {advice("other-build", fmt::format("get the build for {}", here))};
    if (elf::is_modelled(*header)) {
      account.fallbacks.push_back(
          advice("pass-root", fmt::format("if it is meant for another machine, pass that machine's {} tree as --root",
                                          elf::machine_name(*header))));
    }
  } else if (complaint.kind == MissKind::bad_file && complaint.first().miss.reason.empty()) {
    account.explanation =
        "The loader maps such a file without a word, and the process dies when it touches it (`Bus error`, "
        "`Segmentation fault`).";
  }
  return account;
}

}  // namespace

std::optional<Account> bad_file(const Scene& scene, const Complaint& complaint) {
  const Fault& fault = complaint.first();
  if (complaint.kind != MissKind::bad_file && complaint.kind != MissKind::library) {
    return std::nullopt;
  }
  if (scene.map.objects.size() <= loader::k_interpreter || fault.provider) {
    return complaint.kind == MissKind::bad_file ? std::optional(account_of(scene, complaint, fault.miss.library, ""))
                                                : std::nullopt;
  }
  const std::vector<Attempt> attempts = loader::trace_search(scene.map, complaint.needer, fault.request);
  const Attempt* bad =
      complaint.kind == MissKind::bad_file ? loader::deciding_attempt(attempts) : passed_over(scene, attempts);
  // A 32-bit program passes over the system's 64-bit copy every day. What is wrong is that its own is absent.
  const bool is_system_copy =
      bad != nullptr && bad->outcome == Outcome::other_class && bad->place.source == FoundBy::default_folder;
  if (bad == nullptr || is_system_copy) {
    return std::nullopt;
  }
  Account account =
      account_of(scene, complaint, bad->path,
                 bad->place.source == FoundBy::path ? "" : "found through " + loader::describe(scene.map, bad->place));
  const bool is_native = bad->image != nullptr && !foreign_header(scene, bad->path);
  if (is_native && bad->outcome == Outcome::skipped) {
    account.title = fmt::format("`{}` is passed over: it is {}", base_name(bad->path), bad->reason);
  } else if (is_native && bad->image->file && !bad->image->file->is_pie) {
    account.title += ", which the loader turns down: " + bad->reason;
  }
  add_ways_past(scene, *bad, attempts, account);
  return account;
}

}  // namespace symdoctor::diagnosis
