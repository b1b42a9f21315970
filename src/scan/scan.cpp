#include "symdoctor/scan/scan.h"

#include <algorithm>

#include <span>
#include "sweep.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/text.h"
#include "symdoctor/diagnosis/diagnose.h"
#include "symdoctor/image/image.h"
#include "symdoctor/rules/tables.h"
#include "wheel.h"

namespace symdoctor::scan {
namespace {

// Turns what the user named into roots and wheels.
struct ScanPlanner {
  const System& system;
  const target::Target& asked;
  const ScanOptions& options;
  std::vector<ScanRoot> scan_roots;
  std::vector<std::string> wheels;
  std::vector<std::string> images;
  std::vector<std::string> named;  // The files and wheels that the user named one by one.
  std::vector<Scanned> scanned;
  std::vector<std::string> explored;  // The folders of the environments so far.

  [[nodiscard]] bool has(const std::string& root) const {
    return first_where(scan_roots, [&root](const ScanRoot& one) { return one.root == root; }) != nullptr;
  }

  // Returns the environments within it.
  std::vector<std::string> add_environment(const Python& python, const std::string& chosen_by) {
    const loader::Disk& disk = system.disk();
    ScanRoot scan_root{.root = disk.real_path(python->prefix), .python = python};
    // The prefix of a system's Python holds the whole system.
    const bool has_own_prefix = has_own_python(system.files(), scan_root.root);
    std::vector<std::string> folders = {has_own_prefix ? scan_root.root : disk.real_path(python->stdlib)};
    if (is_in(explored, folders.front())) {
      return {};
    }
    for (const std::string& site : python->site_folders) {
      const std::string real = disk.real_path(site);
      if (disk.is_folder(real) &&
          !first_where(folders, [&real](const std::string& one) { return is_under(real, one); })) {
        folders.push_back(real);
      }
    }
    scan_root.files = {python->executable};
    for (const std::string& folder : folders) {
      explore(system, options, folder, scan_root);
    }
    sort_unique(scan_root.files);
    append(explored, folders);
    add_modules(system, options, "", scan_root);
    scanned.push_back({"environment", python->prefix, chosen_by});
    return scan_roots.emplace_back(std::move(scan_root)).environments;
  }

  void add_environments(const std::vector<std::string>& folders) {
    for (const std::string& folder : folders) {
      if (const Result<Python> python = system.chosen_python(folder)) {
        add_environments(add_environment(*python, ""));
      } else {
        const std::string reason = replace_all(python.error().message, "--python: ", "");
        scan_roots.push_back({.root = folder, .findings = {unreadable(folder, reason)}});
      }
    }
  }

  void add_folder(const std::string& folder, bool is_named) {
    ScanRoot scan_root{.root = folder, .is_named = is_named};
    if (const std::optional<std::string> around = python::interpreter_around(system.files(), folder + "/x")) {
      scan_root.python = system.chosen_python(*around).value_or(nullptr);
    }
    explore(system, options, folder, scan_root);
    std::erase_if(scan_root.files, [this](const std::string& path) {
      return first_where(explored, [&path](const std::string& done) { return is_under(path, done); }) != nullptr;
    });
    if (scan_root.python) {
      add_modules(system, options, folder, scan_root);
    } else {
      append(wheels, scan_root.wheels);
    }
    scanned.push_back({"directory", folder});
    const std::vector<std::string> environments = scan_roots.emplace_back(std::move(scan_root)).environments;
    add_environments(environments);
  }

  Result<void> add_path(const std::string& typed) {
    const std::string path = python::absolute_path(system.launch, typed);
    const files::Outcome<files::Status> status = system.files().status(path);
    if (typed.empty() ||
        (!status && !system.files().read_link(path) && status.error() != std::errc::permission_denied)) {
      return failure("cannot scan `{}`: {}", typed,
                     files::describe(status ? std::errc::no_such_file_or_directory : status.error()));
    }
    const std::string real = system.disk().real_path(path);
    if (has(real)) {
      return {};
    }
    if (options.open_image && system.root.empty() && image::is_image(system.files(), real)) {
      add_once(images, typed);
    } else if (system.disk().is_folder(real) && has_own_python(system.files(), real)) {
      add_environments({real});
    } else if (system.disk().is_folder(real)) {
      real == "/" ? add_image() : add_folder(real, true);
    } else if (path.ends_with(".whl")) {
      add_once(wheels, path);
      named.push_back(path);
    } else {
      scan_roots.push_back({.root = path,
                            .python = target::python_of(system, asked, path).value_or(nullptr),
                            .is_named = true,
                            .files = {path}});
      scanned.push_back({"file", path});
      named.push_back(path);
    }
    return {};
  }

  void add_image() {
    for (const char* name : {"/usr/local/bin/python3", "/usr/bin/python3"}) {
      if (const Result<Python> python = system.chosen_python(name)) {
        add_environment(*python, "");
      }
    }
    add_folder("/", false);
  }
};

Result<void> plan(ScanPlanner& planner) {
  const System& system = planner.system;
  const target::Target& asked = planner.asked;
  const Result<Python> python = system.chosen_python(asked.python);
  if (!python) {
    return pass_on(python);
  }
  for (const std::string& path : planner.options.paths) {
    if (Result<void> added = planner.add_path(path); !added) {
      return added;
    }
  }
  if (!planner.options.paths.empty()) {
    return {};
  }
  if (asked.process && asked.python.empty()) {
    return planner.add_path(asked.process->program);
  }
  if (!system.root.empty() && asked.python.empty()) {
    planner.add_image();
  } else if (*python) {
    planner.add_environment(*python, (*python)->chosen_by);
  } else {
    return failure("no Python environment is active; name one with --python, or name a directory or a wheel");
  }
  return {};
}

// A gate whose pattern fits nothing could never fail.
void add_unmet_requires(const ScanPlanner& planner, Scan& scan) {
  for (const std::string& glob :
       planner.images.empty() && planner.wheels.empty() ? planner.options.required : std::vector<std::string>()) {
    const auto has_one = [&](const ScanRoot& one) {
      return first_where(one.files, [&](const std::string& path) {
               return is_matched(planner.system, {glob}, one.root, path);
             }) != nullptr;
    };
    if (first_where(planner.scan_roots, has_one) == nullptr) {
      Finding& finding = scan.report.findings.emplace_back(unchecked(
          "scan/required", glob, fmt::format("`{}` is required, and no program or library fits it", glob), ""));
      finding.severity = Severity::error;
      scan.report.targets.push_back({.path = glob, .verdict = Verdict::fails});
    }
  }
}

Error nothing_read(const Scan& scan) {
  std::vector<std::string> paths(scan.scanned.size());
  std::transform(scan.scanned.begin(), scan.scanned.end(), paths.begin(), [](const Scanned& one) { return one.path; });
  const std::size_t others = scan.report.findings.size() - (scan.report.findings.empty() ? 0 : 1);
  return {scan.report.findings.empty()
              ? fmt::format("nothing was scanned: there is no program, library or wheel in `{}`", join(paths, "`, `"))
              : fmt::format("nothing was scanned: {}{}", scan.report.findings.front().title,
                            others == 0 ? "" : fmt::format(" (and {} more)", others))};
}

}  // namespace

Result<Scan> scan(System system, const target::Target& asked, const ScanOptions& options) {
  // The source tree that a CI job stands in must not hide the package that is installed.
  system.launch.environment["PYTHONSAFEPATH"] = "1";
  ScanPlanner planner{system, asked, options};
  if (const Result<void> planned = plan(planner); !planned) {
    return pass_on(planned);
  }
  Scan scan = sweep(system, asked, options, planner.scan_roots);
  scan.scanned = planner.scanned;
  for (const std::string& path : planner.wheels) {
    if (const Result<Scan> wheel = scan_wheel(system, asked, options, path)) {
      const LaunchSummary launch = scan.report.launch;
      diagnosis::merge(scan.report, wheel->report);
      scan.report.launch = launch;
      scan.report.launch.python = launch.python.empty() ? wheel->report.launch.python : launch.python;
      scan.file_count += wheel->file_count;
      scan.scanned.push_back({"wheel", path});
    } else {
      scan.report.findings.push_back(unreadable(path, wheel.error().message));
    }
  }
  for (const std::string& path : planner.images) {
    ScanOptions whole = options;
    whole.paths.clear();
    const Result<Scan> image =
        options.open_image(path).and_then([&](const System& inside) { return scan::scan(inside, asked, whole); });
    if (!image || options.paths.size() == 1) {
      return image;
    }
    for (Finding finding : image->report.findings) {
      finding.evidence.push_back({.label = "image", .subject = path, .is_key = true});
      scan.report.findings.push_back(std::move(finding));
    }
    append(scan.report.targets, image->report.targets);
    scan.file_count += image->file_count;
    scan.scanned.push_back({"image", path});
  }
  add_unmet_requires(planner, scan);
  if (scan.file_count == 0 && scan.report.targets.empty()) {
    return tl::unexpected(nothing_read(scan));
  }
  for (Finding& finding : scan.report.findings) {
    if (finding.rule == "scan/unreadable" && is_in(planner.named, finding.culprit.path)) {
      finding.severity = Severity::error;
      scan.report.targets.push_back({.path = finding.culprit.path, .verdict = Verdict::fails});
    }
  }
  // A target fails only for an error.
  for (TargetReport& target : has_error(scan.report.findings) ? std::span<TargetReport>() : scan.report.targets) {
    target.verdict = std::min(target.verdict, Verdict::unknown);
  }
  rank(scan.report.findings);
  return scan;
}

}  // namespace symdoctor::scan
