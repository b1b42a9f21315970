#include "program.h"

#include <elf.h>

#include <utility>

#include <array>
#include "shell/shell.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/shell.h"
#include "symdoctor/base/text.h"
#include "symdoctor/rules/tables.h"

namespace symdoctor::target {
namespace {

constexpr std::size_t k_max_first_line = 255;  // The kernel's.
constexpr int k_most_handovers = 12;

using Words = std::vector<std::string>;

// The command that `env` is asked to start. Its assignments go into the launch.
Words command_of_env(const Words& words, loader::Launch& launch) {
  for (auto word = words.begin(); word != words.end(); ++word) {
    const bool has_next = word + 1 != words.end();
    if (*word == "-i" || *word == "--ignore-environment") {
      launch.environment.clear();
    } else if (*word == "-u" && has_next) {
      launch.environment.erase(*++word);
    } else if (*word == "-C" && has_next) {
      launch.cwd = python::absolute_path(launch, *++word);
    } else if (word->starts_with('-')) {
      continue;
    } else if (const std::size_t sign = word->find('='); sign != std::string::npos) {
      launch.environment[word->substr(0, sign)] = trim(word->substr(sign + 1), "'\"");
    } else {
      return {word, words.end()};
    }
  }
  return {};
}

// The kernel passes the rest of a `#!` line as one word, which only `env -S` splits.
std::string command_of_env(std::string_view argument, loader::Launch& launch) {
  const std::size_t split_at = argument.starts_with("--split-string=") ? 15 : argument.find('S') + 1;
  if (!argument.starts_with('-') || split_at == 0) {
    return std::string(argument);
  }
  Words words;
  for (const std::string_view word : fields(argument.substr(split_at))) {
    words.emplace_back(trim(word, "'\""));
  }
  words = command_of_env(words, launch);
  return words.empty() ? "" : words.front();
}

// Where an interpreter's path does not fit a `#!` line, pip, uv and conda write a second line that is both a command
// of the shell's and the start of a Python string.
std::optional<std::string> relaunched_by_shell(std::string_view text) {
  constexpr std::string_view k_start = "#!/bin/sh\n'''exec' ";
  const std::string_view rest = text.starts_with(k_start) ? text.substr(k_start.size()) : "";
  const std::string_view path = trim(rest.substr(0, rest.find(R"( "$0")")), "'\"");
  return path.starts_with('/') && !contains(path, "\n") ? std::optional(std::string(path)) : std::nullopt;
}

// `#!python -E` and `-I` shut out Python's variables, and `-s` and `-I` the user site.
Environment as_python_reads(Environment environment, std::string_view script) {
  const std::vector<std::string_view> words = fields(script.substr(0, std::min(script.find('\n'), k_max_first_line)));
  const auto python = std::find_if(words.begin(), words.end(),
                                   [](std::string_view word) { return python::is_interpreter_name(base_name(word)); });
  for (auto word = python; word != words.end() && script.starts_with("#!"); ++word) {
    const std::string_view flags = word->starts_with('-') ? word->substr(0, word->find_first_of("XWcm-", 1)) : "";
    if (contains(flags, "E") || contains(flags, "I")) {
      std::erase_if(environment, [](const auto& variable) { return variable.first.starts_with("PYTHON"); });
    }
    if (contains(flags, "s") || contains(flags, "I")) {
      environment["PYTHONNOUSERSITE"] = "1";
    }
  }
  return environment;
}

// The program that a script's first line leads to; nothing when the file is no script.
std::optional<std::string> follow_first_line(LaunchPlan& target, const std::string& script) {
  const files::FileSystem& files = target.launch.disk->files();
  const files::Contents contents = files.read_or_empty(script);
  if (std::optional<std::string> interpreter = relaunched_by_shell(contents.bytes)) {
    return interpreter;
  }
  const std::string_view start = contents.bytes.substr(0, k_max_first_line);
  const std::string_view raw = start.substr(0, start.find('\n'));
  const std::string_view line = raw.starts_with("#!") ? trim(raw.substr(2)) : "";
  if (line.empty()) {
    return std::nullopt;
  }
  if (raw.ends_with('\r') && (contents.status.mode & 0111U) != 0) {
    target.bad_first_lines.push_back({script});
  }
  const std::string_view first = fields(line)[0];
  std::string program = python::absolute_path(target.launch, first);
  const std::string command = base_name(program) == "env" && files.is_file(program)
                                  ? command_of_env(trim(line.substr(first.size())), target.launch)
                                  : "";
  if (command.empty()) {
    if (!files.status(program) && !script.ends_with(".py") && target.bad_first_lines.empty()) {
      target.bad_first_lines.push_back({script, program});
      return "/bin/sh";  // The shell that was to start it.
    }
    return program;
  }
  if (contains(command, "/")) {
    return python::absolute_path(target.launch, command);
  }
  const std::optional<std::string> found = python::find_program(target.launch, command);
  if (!found) {
    target.bad_first_lines.push_back({script, command});
  }
  return found.value_or(program);
}

bool is_shell(std::string_view program) {
  return is_in(std::array{"sh", "bash", "dash", "ash", "ksh", "zsh"}, base_name(program));
}

// What a shell starts, given these arguments. Empty when it is given none, or cannot be followed.
Words command_of_shell(LaunchPlan& plan, const Words& words) {
  const auto first = std::find_if(words.begin() + 1, words.end(), [&](const std::string& word) {
    return !word.starts_with('-') && word != "pipefail";
  });
  if (first == words.end()) {
    return {};
  }
  const bool is_text = std::any_of(
      words.begin() + 1, first, [](const std::string& flag) { return !flag.starts_with("--") && contains(flag, "c"); });
  const std::string script = is_text ? words.front() : python::absolute_path(plan.launch, *first);
  const files::Outcome<files::Contents> contents = plan.launch.disk->files().read(script);
  if (!contents) {
    plan.bad_first_lines.push_back({words.front(), script, true});
    return {};
  }
  Words arguments(first + (is_text ? 1 : 0), words.end());
  arguments.resize(std::max<std::size_t>(arguments.size(), 1), script);
  plan.wrapper = script;
  const Result<shell::Handover> next = shell::follow(plan.launch, is_text ? Bytes(*first) : contents->bytes, arguments);
  if (!next || base_name(next->words.front()).starts_with("ld-")) {
    plan.not_followed = next ? "it starts a loader of its own" : next.error().message;
    return {};
  }
  for (const char* name : {"LD_LIBRARY_PATH", "LD_PRELOAD", "PYTHONPATH"}) {
    if (value_of(plan.launch.environment, name) != value_of(next->environment, name)) {
      add_once(plan.target.overwritten_variables, name);
    }
  }
  plan.launch.environment = next->environment;
  plan.launch.cwd = next->cwd;
  return next->words;
}

// What this program starts in its own place; empty when it is the one.
Words handed_over(const System& system, LaunchPlan& plan, const Words& words) {
  if (is_shell(words.front())) {
    return plan.bad_first_lines.empty() ? command_of_shell(plan, words) : Words();
  }
  if (base_name(words.front()) == "env") {
    return plan.bad_first_lines.empty() ? command_of_env(Words(words.begin() + 1, words.end()), plan.launch) : Words();
  }
  const std::optional<std::string> own =
      words.size() > 1 ? rules::cell_of(system.rules, "launchers", base_name(words.front())) : std::nullopt;
  std::uint64_t skipped = 0;
  for (auto word = words.begin() + 1; own && word != words.end(); ++word) {
    const bool names_a_program =
        word[-1] == "--" || (contains(*word, "/") && !contains(*word, "=")) || python::find_program(plan.launch, *word);
    if (!word->starts_with('-') && skipped++ >= to_number(*own).value_or(0) && names_a_program) {
      return {word, words.end()};
    }
  }
  if (own) {
    plan.wrapper = plan.wrapper.empty() ? words.front() : plan.wrapper;
    plan.not_followed = fmt::format("what `{}` starts is not known", base_name(words.front()));
  }
  return {};
}

bool can_be_started(const files::FileSystem& files, const std::string& path) {
  return files.is_file(path) && (files.status(path).value_or(files::Status()).mode & 0111U) != 0;
}

// The script or the module that Python is told to run.
void add_python_arguments(LaunchBuilder& builder, const Words& words) {
  for (auto word = words.begin() + 1; word != words.end() && *word != "-c"; ++word) {
    if (*word == "-m" && word + 1 != words.end()) {
      if (python::find_module(builder.python(), word[1], builder.plan.launch.cwd)) {
        builder.add_import(word[1], builder.plan.launch.cwd);
      } else {
        builder.plan.bad_first_lines.push_back({words.front(), "-m " + word[1], true});
      }
      return;
    }
    if (!word->starts_with('-') && word[-1] != "-X" && word[-1] != "-W") {
      const std::string script = python::absolute_path(builder.plan.launch, *word);
      if (!builder.system().files().status(script)) {
        builder.plan.bad_first_lines.push_back({words.front(), script, true});
      }
      builder.add(python::plan_script(builder.python(), builder.system().rules, script));
      builder.assume_ctypes_preloads();
      return;
    }
  }
}

}  // namespace

std::vector<std::string> follow_command(const System& system, LaunchPlan& plan, std::vector<std::string> words) {
  for (int level = 0; level < k_most_handovers; ++level) {
    if (const std::optional<std::string> interpreter = follow_first_line(plan, words.front())) {
      words.insert(words.begin(), *interpreter);
      continue;
    }
    Words next = handed_over(system, plan, words);
    if (next.empty()) {
      break;
    }
    const std::string name = next.front();
    next.front() = contains(name, "/") ? python::absolute_path(plan.launch, name)
                                       : python::find_program(plan.launch, name).value_or("");
    if (!can_be_started(system.files(), next.front())) {
      plan.bad_first_lines.push_back(
          {plan.wrapper.empty() ? words.front() : plan.wrapper, next.front().empty() ? name : next.front(), true});
      break;
    }
    words = std::move(next);
  }
  return words;
}

bool is_program(const loader::Disk& disk, const std::string& path) {
  const elf::File* file = disk.elf_file(path);
  if (file == nullptr) {
    const std::optional<elf::Header> header = elf::header_of(disk.files().read_or_empty(path).bytes);
    return header && header->type == ET_EXEC;
  }
  return file->header.type == ET_EXEC || file->is_pie ||
         (file->interpreter && file->soname.empty() && !is_library_name(base_name(path)));
}

bool is_script(const files::FileSystem& files, const std::string& path) {
  const files::Contents contents = files.read_or_empty(path);
  return path.ends_with(".py") || (contents.bytes.starts_with("#!") && !is_library_name(base_name(path)));
}

Result<LaunchPlan> program_target(const System& system, const Target& asked, Python python, const std::string& path) {
  LaunchBuilder builder(system, asked, std::move(python), path);
  Words words = {path};
  append(words, asked.arguments);
  words = follow_command(system, builder.plan, std::move(words));
  std::string program = words.front();
  std::string script = words.size() > 1 && is_script(system.files(), words[1]) ? words[1] : "";
  // A file of Python source is mostly handed to the interpreter, which passes over its first line.
  if (path.ends_with(".py") && (script.empty() || !asked.python.empty()) && builder.plan.python) {
    builder = LaunchBuilder(system, asked, builder.plan.python, path);
    script = path;
    program = builder.python().executable;
    words = {program, path};
  } else {
    System started = system;  // `env` may have set variables.
    started.launch = builder.plan.launch;
    started.launch.environment =
        as_python_reads(started.launch.environment, system.files().read_or_empty(script).bytes);
    builder.plan.python = started.python_at(program, script.empty() ? "the target" : "the script's first line")
                              .value_or(builder.plan.python);
  }
  if (program != path && builder.plan.not_followed.empty()) {
    builder.assume(
        fmt::format("{} {} {}", base_name(path), script == path ? "is run by" : "goes on to start", program));
  }
  const bool is_python = builder.plan.python && builder.python().executable == program;
  if (const Result<void> added = builder.start(program); !added) {
    return pass_on(added);
  }
  if (is_python) {
    add_python_arguments(builder, words);
  }
  return std::move(builder).finish();
}

Result<LaunchPlan> command_target(const System& system, const Target& asked, const std::vector<std::string>& command) {
  const std::string& name = command.front();
  const std::string path = contains(name, "/") ? python::absolute_path(system.launch, name)
                                               : python::find_program(system.launch, name).value_or("");
  if (!can_be_started(system.files(), path)) {
    LaunchPlan plan{.path = name, .launch = system.launch};
    plan.bad_first_lines.push_back({"", path.empty() ? name : path, true});
    return plan;
  }
  Target started = asked;
  started.host.reset();
  started.arguments.assign(command.begin() + 1, command.end());
  return file_target(system, started, nullptr, path);
}

}  // namespace symdoctor::target
