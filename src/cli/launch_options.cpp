#include "launch_options.h"

#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>

#include <cerrno>
#include "symdoctor/base/path.h"
#include "symdoctor/base/text.h"
#include "symdoctor/base/version.h"
#include "symdoctor/image/image.h"
#include "symdoctor/install/stage.h"
#include "symdoctor/rules/tables.h"
#include "symdoctor/target/process.h"

namespace symdoctor::cli {
namespace {

std::uint32_t kernel_release() {
  utsname system{};
  uname(&system);
  std::vector<std::string_view> parts = fields(system.release, ".-+_");
  parts.resize(3);
  std::uint32_t release = 0;
  for (const std::string_view part : parts) {
    release = release << 8 | static_cast<std::uint32_t>(std::min<std::uint64_t>(to_number(part).value_or(0), 0xFF));
  }
  return release;
}

// Nothing of our own environment means anything inside another tree.
void enter_root(const std::string& root, loader::Launch& launch, std::vector<std::string>& command) {
  const std::string stored = join_path(launch.cwd, root);
  const files::Outcome<std::string> real = launch.disk->files().real_path(stored);
  const bool is_image = real && image::is_image(launch.disk->files(), *real);
  if (!real || (!is_image && !launch.disk->is_folder(*real))) {
    fail("--root `{}`: {}", root, real ? "it is no folder and no image" : files::describe(real.error()));
  }
  // /tmp is often in memory.
  const std::string_view given = value_of(launch.environment, "TMPDIR");
  const Result<image::Image> inside =
      is_image ? image::open_image(*real, !given.empty()                  ? std::string(given)
                                          : access("/var/tmp", W_OK) == 0 ? "/var/tmp"
                                                                          : "/tmp")
               : image::Image{files::rooted_file_system(launch.disk->shared_files(), *real), {}};
  if (!inside) {
    fail("cannot read the image `{}`: {}", root, inside.error().message);
  }
  launch.disk = std::make_shared<loader::Disk>(inside->files);
  launch.cwd = launch.disk->real_path(join_path("/", inside->config.cwd));
  launch.environment = inside->config.environment;
  launch.environment.emplace("PATH", "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin");
  command = inside->config.command;
}

int pid_of(const Arguments& arguments) {
  const std::uint64_t number = to_number(arguments.value("--pid")).value_or(0);
  return number <= INT_MAX ? static_cast<int>(number) : 0;
}

process::Snapshot enter_process(const Arguments& arguments, loader::Launch& launch) {
  if (arguments.has("--root")) {
    fail("--pid and --root exclude each other: a process has a root of its own");
  }
  if (pid_of(arguments) == 0) {
    fail("--pid takes a process id, not `{}`", arguments.value("--pid"));
  }
  return or_throw(target::enter_process(pid_of(arguments), launch));
}

void set_variables(const Arguments& arguments, loader::Launch& launch) {
  for (const std::string& assignment : arguments.values("--env")) {
    const std::size_t equals = assignment.find('=');
    if (equals == 0 || equals == std::string::npos) {
      fail("--env takes NAME=VALUE, not `{}`", assignment);
    }
    const std::string value = assignment.substr(equals + 1);
    launch.environment = changed(std::move(launch.environment),
                                 {{assignment.substr(0, equals), value.empty() ? std::nullopt : std::optional(value)}});
  }
}

void set_folder(const Arguments& arguments, loader::Launch& launch) {
  if (arguments.has("--cwd")) {
    launch.cwd = launch.disk->real_path(join_path(launch.cwd, arguments.value("--cwd")));
    if (!launch.disk->is_folder(launch.cwd)) {
      fail("--cwd `{}`: no such directory", arguments.value("--cwd"));
    }
  }
}

void set_processor(const Arguments& arguments, loader::Cpu& cpu) {
  if (const std::optional<int> level = loader::x86_level_named(arguments.value("--cpu"))) {
    cpu.x86_level = *level;
  }
  cpu.platform = arguments.value("--platform");
}

std::vector<target::Step> steps_of(const Arguments& arguments) {
  using Kind = target::Step::Kind;
  std::vector<target::Step> steps;
  for (const auto& [name, value] : arguments.given) {
    if (name == "--open" || name == "--open-global" || name == "--import") {
      steps.push_back({name == "--open" ? Kind::open : name == "--import" ? Kind::import : Kind::open_global, value});
    }
  }
  return steps;
}

void set_other_system(const std::string& typed, System& system) {
  const std::string name = replace_all(replace_all(lower(typed), " ", ""), "-", "");
  system.destination = rules::system_named(system.rules, name);
  if (!system.destination) {
    fail("--system takes {} or a tag such as manylinux_2_28, not `{}`", join(rules::system_names(system.rules), ", "),
         typed);
  }
}

void add_specs(const Arguments& arguments, Question& question) {
  if (arguments.has("--root") || arguments.has("--pid")) {
    fail("--with starts the installer here, so it does not go with --root or --pid");
  }
  if (arguments.has("--check")) {
    fail("--with installs nothing, so --check would try what is there now");
  }
  const System& system = question.system;
  // A path that is named may lie in an environment, or be one.
  const std::string named = arguments.value("PATH") + arguments.value("TARGET");
  Python python =
      or_throw(target::python_of(system, question.target, python::absolute_path(system.launch, named + "/x")));
  python = python ? python : or_throw(system.chosen_python(""));
  if (!python) {
    fail("--with needs a Python environment; name one with --python");
  }
  question.scratch = std::make_shared<install::Scratch>(system.launch.environment);
  const install::WhatIf after =
      or_throw(install::what_if(system, *python, arguments.values("--with"), *question.scratch));
  question.system = after.system;
  question.system.supposed = after.moves;
}

}  // namespace

Environment own_environment() {
  char** end = environ;
  while (*end != nullptr) {
    ++end;
  }
  return environment_from({environ, end});
}

std::string own_folder() {
  std::array<char, PATH_MAX> buffer{};
  return getcwd(buffer.data(), buffer.size()) != nullptr ? buffer.data() : "/";  // It may have been removed.
}

Option rules_option() {
  return {.name = "--rules", .value = "FILE_OR_DIR", .help = "add rule files of your own", .repeats = true};
}

std::vector<Option> launch_options() {
  const std::vector<Option> options = {
      {.name = "--host", .value = "EXE", .help = "the program that opens the library; `none` for a bare C program"},
      {.name = "--python", .value = "EXE", .help = "the interpreter, or its environment's directory"},
      {.name = "--import", .value = "MODULE", .help = "import this before the target", .repeats = true},
      {.name = "--open", .value = "LIB", .help = "open this before the target", .repeats = true},
      {.name = "--open-global", .value = "LIB", .help = "the same, with RTLD_GLOBAL", .repeats = true},
      {.name = "--env", .value = "NAME=VALUE", .help = "set a variable; an empty value unsets it", .repeats = true},
      {.name = "--cwd", .value = "DIR", .help = "the working directory"},
      {.name = "--root", .value = "DIR_OR_IMAGE", .help = "resolve inside this tree, or this saved container image"},
      {.name = "--pid", .value = "PID", .help = "resolve inside this running process, such as a notebook's kernel"},
      {.name = "--cpu",
       .value = "LEVEL",
       .help = "another machine's processor",
       .choices = {"x86-64", "x86-64-v1", "x86-64-v2", "x86-64-v3", "x86-64-v4"}},
      {.name = "--platform",
       .value = "NAME",
       .help = "another processor's $PLATFORM; for another system, use --root",
       .choices = {"x86_64", "haswell", "xeon_phi", "i586", "i686", "aarch64"}},
      {.name = "--driver", .value = "VERSION", .help = "another machine's NVIDIA driver, such as 535.104"},
      rules_option(),
  };
  return in_group("Launch", options);
}

Option with_option() {
  return {.name = "--with",
          .value = "SPEC",
          .help = "as if this release or wheel were installed; the installer downloads it",
          .repeats = true,
          .group = "Launch"};
}

Option system_option() {
  return {.name = "--system",
          .value = "NAME",
          .help = "judge by another system's glibc and libstdc++: rhel8, ubuntu22.04, manylinux_2_28",
          .group = "Launch"};
}

Result<rules::RuleSet> load_rules(const Arguments& arguments) {
  const std::shared_ptr<const files::FileSystem> files = files::real_file_system();
  std::vector<rules::RuleFile> rule_files;
  for (const std::string& given : arguments.values("--rules")) {
    const std::string path = join_path(own_folder(), given);
    const std::vector<std::string> paths = files->is_folder(path) ? files->find(path, "*.toml") : std::vector{path};
    if (paths.empty()) {
      return failure("--rules `{}`: the directory holds no .toml file", given);
    }
    for (const std::string& one : paths) {
      const std::string shown = one == path ? given : join_path(given, base_name(one));
      const files::Outcome<files::Contents> contents = files->read(one);
      if (!contents) {
        return failure("cannot read the rule file `{}`: {}", shown, files::describe(contents.error()));
      }
      rule_files.push_back({shown, std::string(contents->bytes)});
    }
  }
  return rules::RuleSet::with(rule_files);
}

Question read_launch_options(const Arguments& arguments) {
  loader::Launch launch{.disk = std::make_shared<loader::Disk>(files::real_file_system()),
                        .environment = own_environment(),
                        .cwd = own_folder(),
                        .cpu = loader::this_cpu(),
                        .kernel = kernel_release(),
                        .user = {getuid(), getgid()}};
  set_processor(arguments, launch.cpu);
  std::vector<std::string> command;
  std::optional<process::Snapshot> running;
  if (arguments.has("--pid")) {
    running = enter_process(arguments, launch);
  } else if (arguments.has("--root")) {
    enter_root(arguments.value("--root"), launch, command);
  }
  set_folder(arguments, launch);
  set_variables(arguments, launch);
  const std::string host = arguments.value("--host");
  Question question{.system = System(std::move(launch), or_throw(load_rules(arguments))),
                    .target = {.python = arguments.value("--python"),
                               .host = host.empty() ? std::nullopt : std::optional(host == "none" ? "" : host),
                               .before = steps_of(arguments)}};
  question.system.root = running ? running->root : arguments.value("--root");
  question.system.command = command;
  if (arguments.has("--system")) {
    set_other_system(arguments.value("--system"), question.system);
  }
  if (const std::string driver = arguments.value("--driver"); arguments.has("--driver")) {
    if (driver.find_first_not_of("0123456789.") != std::string::npos || release_of(driver, 1).size() != 3) {
      fail("--driver takes the version that `nvidia-smi` shows, such as 535.104, not `{}`", driver);
    }
    question.system = question.system.with_driver(driver);
  }
  // Whoever types VENV/bin/symdoctor, or `python -m symdoctor`, means that environment.
  const std::string prefix(dir_name(dir_name(python::absolute_path(question.system.launch, program_invocation_name))));
  if (contains(program_invocation_name, "/") && !arguments.has("--root") && !arguments.has("--pid") &&
      !arguments.has("--cwd") && python::is_environment(question.system.files(), prefix)) {
    question.system.own_prefix = prefix;
  }
  // The kernel takes back hundreds of mappings and their records at exit much sooner than destructors do.
  static auto* const k_never_freed = new std::optional<System>();
  k_never_freed->emplace(question.system);
  if (arguments.has("--with")) {
    add_specs(arguments, question);
  } else if (running) {
    or_throw(target::add_what_is_loaded(pid_of(arguments), *running, question.system, question.target));
  }
  return question;
}

}  // namespace symdoctor::cli
