// --check: the real thing, in a child. A Python target is imported or opened by its Python. Anything else is loaded
// and bound by its own ld.so, which stops before main().

#include <algorithm>

#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/text.h"
#include "symdoctor/process/child.h"
#include "symdoctor/target/check.h"

namespace symdoctor::target {
namespace {

constexpr std::string_view k_import = "import ";
constexpr const char* k_script = R"(import sys
steps, sys.argv[1:] = sys.argv[1:], []
for step in steps:
    verb, name = step.split(" ", 1)
    if verb == "import":
        __import__(name)
    elif verb == "folder":
        sys.path.insert(0, name)
    else:
        import ctypes
        ctypes.CDLL(name, mode=ctypes.RTLD_GLOBAL if verb == "open-global" else ctypes.RTLD_LOCAL)
)";

process::Child child_in(const loader::Launch& launch) {
  return {.environment = launch.environment, .cwd = launch.cwd, .time_limit = std::chrono::minutes(5)};
}

// Of a script, or of Python itself, only the imports are made: the user has not asked for it to run.
bool is_run(const LaunchPlan& target) {
  const loader::Disk& disk = *target.launch.disk;
  return target.module.empty() && (target.path.ends_with(".py") || disk.bytes(target.path).starts_with("#!") ||
                                   disk.real_path(target.path) == disk.real_path(target.launch.executable));
}

// Python makes the opens of an import and of a .pth file itself. One whose failure it would hide is made again.
std::vector<std::string> python_steps(const LaunchPlan& target) {
  std::vector<std::string> steps;
  for (const Step& step : target.target.before) {
    steps.resize(steps.size() + (step.kind == Step::Kind::import ? 1 : 0), std::string(k_import) + step.name);
  }
  if (is_run(target)) {
    steps.push_back(fmt::format("folder {}", dir_name(target.launch.disk->real_path(target.path))));
  }
  for (const loader::Open& open : target.launch.opens) {
    if (open.is_aside || open.on_failure > OnFailure::swallowed) {
      continue;
    }
    const bool is_imported = !open.import.empty();
    if (is_imported) {
      add_once(steps, std::string(k_import) + open.import);
    } else if (!open.module.empty() && open.on_failure == OnFailure::fatal) {  // A script's.
      add_once(steps, std::string(k_import) + open.module);
    }
    if ((open.on_failure == OnFailure::swallowed && open.alternatives.empty()) ||
        (open.on_failure == OnFailure::fatal && !is_imported && open.module.empty())) {
      add_once(steps, (open.is_global ? "open-global " : "open ") + open.name);
    }
  }
  if (!is_run(target)) {
    add_once(steps, target.module.empty() ? "open " + target.path : std::string(k_import) + target.module);
  }
  return steps;
}

// The loader's own words where they are there, else the end of the traceback.
std::string complaint_in(const process::Ending& ending) {
  const std::string both = ending.output + "\n" + ending.errors;
  for (const std::string_view line : fields(both, "\n")) {
    const bool is_missing = contains(line, "not found") && !contains(line, "weak version");
    if (is_missing || contains(line, "undefined symbol") || contains(line, "cannot be preloaded")) {
      return std::string(trim(line));
    }
  }
  if (ending.succeeded()) {
    return "";
  }
  const std::vector<std::string_view> lines = fields(ending.errors, "\n");
  return lines.empty() || ending.kind != process::Ending::Kind::exited ? "it " + describe(ending)
                                                                       : std::string(trim(lines.back()));
}

LoadCheck check_with_python(const LaunchPlan& target) {
  process::Child child = child_in(target.launch);
  child.arguments = {target.python->executable, "-B", "-X", "faulthandler", "-c", k_script};
  append(child.arguments, python_steps(target));
  const auto ending = process::run_captured(child);
  LoadCheck check{.target = target.module.empty() ? target.path : target.module,
                  .method = (is_run(target)          ? "not run; its imports of native code were made by "
                             : target.module.empty() ? "opened by "
                                                     : "imported by ") +
                            target.python->executable,
                  .loads = ending && ending->succeeded()};
  if (!check.loads) {
    check.error = ending ? complaint_in(*ending) : ending.error().message;
    check.output = ending ? ending->errors : "";
  }
  return check;
}

LoadCheck check_with_loader(const LaunchPlan& target) {
  const loader::Launch& launch = target.launch;
  const std::string program = launch.executable.empty() ? target.path : launch.disk->real_path(launch.executable);
  const elf::File* file = launch.disk->elf_file(program);
  const std::optional<std::string> interpreter = file != nullptr && file->interpreter
                                                     ? std::string(*file->interpreter)
                                                     : loader::usual_interpreter(*launch.disk, file);
  if (!interpreter || launch.disk->elf_file(*interpreter) == nullptr) {
    return {.target = target.path, .method = "not started", .error = "its loader is not on this machine"};
  }
  if (file != nullptr && !launch.executable.empty() && !file->interpreter) {
    return {.target = target.path, .method = "not started, since it is linked statically", .loads = true};
  }

  process::Child child = child_in(launch);
  // The loader opens nothing before main(), so what the host would open is preloaded.
  for (const loader::Open& open : launch.opens) {
    if (open.name != program && (open.on_failure == OnFailure::fatal || open.on_failure == OnFailure::swallowed)) {
      child.environment["LD_PRELOAD"] += ":" + open.name;
    }
  }
  child.arguments = {*interpreter, program};
  if (loader::read_runtime(*launch.disk, *interpreter).libc == loader::Libc::musl) {
    child.arguments = {*interpreter, "--list", program};
  }
  child.environment =
      changed(child.environment, {{"LD_TRACE_LOADED_OBJECTS", "1"}, {"LD_BIND_NOW", "1"}, {"LD_WARN", "1"}});
  const auto ending = process::run_captured(child);
  const std::string error = ending ? complaint_in(*ending) : ending.error().message;
  return {.target = target.path,
          .method = "loaded and bound by " + *interpreter,
          .loads = error.empty(),
          .error = error,
          .output = error};
}

bool is_hosted_by_python(const LaunchPlan& target) {
  const loader::Disk& disk = *target.launch.disk;
  return target.python && !target.launch.executable.empty() &&
         (!target.module.empty() || !target.launch.opens.empty()) &&
         disk.real_path(target.launch.executable) == disk.real_path(target.python->executable);
}

}  // namespace

std::vector<LoadCheck> check_loading(const std::vector<LaunchPlan>& targets) {
  std::vector<LoadCheck> checks(targets.size());
  std::transform(targets.begin(), targets.end(), checks.begin(), [](const LaunchPlan& target) {
    return is_hosted_by_python(target) ? check_with_python(target) : check_with_loader(target);
  });
  return checks;
}

}  // namespace symdoctor::target
