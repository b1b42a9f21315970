#include "program.h"

#include <elf.h>

#include <utility>

#include "symdoctor/base/path.h"
#include "symdoctor/base/shell.h"
#include "symdoctor/base/text.h"

namespace symdoctor::target {
namespace {

// Both are the kernel's.
constexpr std::size_t k_max_first_line = 255;
constexpr int k_max_interpreters = 5;

// The program that `env` is asked to start. Its assignments go into the launch.
std::string command_of_env(std::string_view argument, loader::Launch& launch) {
  const std::size_t split_at = argument.starts_with("--split-string=") ? 15 : argument.find('S') + 1;
  if (!argument.starts_with('-') || split_at == 0) {
    return std::string(argument);  // The kernel passes the rest of the line as one word.
  }
  const std::vector<std::string_view> words = fields(argument.substr(split_at));
  for (std::size_t at = 0; at < words.size(); ++at) {
    const std::string_view word = trim(words[at], "'\"");
    if (word == "-i" || word == "--ignore-environment") {
      launch.environment.clear();
    } else if (word == "-u" && at + 1 < words.size()) {
      launch.environment.erase(std::string(words[++at]));
    } else if (word == "-C" && at + 1 < words.size()) {
      launch.cwd = python::absolute_path(launch, words[++at]);
    } else if (word.starts_with('-')) {
      continue;
    } else if (const std::size_t sign = word.find('='); sign != std::string_view::npos) {
      launch.environment[std::string(word.substr(0, sign))] = trim(word.substr(sign + 1), "'\"");
    } else {
      return std::string(word);
    }
  }
  return {};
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

}  // namespace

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
  std::string program = path;
  std::string script;
  for (int level = 0; level < k_max_interpreters; ++level) {
    const std::optional<std::string> next = follow_first_line(builder.plan, program);
    if (!next) {
      break;
    }
    script = std::exchange(program, *next);
  }
  // A file of Python source is mostly handed to the interpreter, which passes over its first line.
  if (path.ends_with(".py") && (script.empty() || !asked.python.empty()) && builder.plan.python) {
    builder = LaunchBuilder(system, asked, builder.plan.python, path);
    script = path;
    program = builder.python().executable;
  } else {
    System started = system;  // `env` may have set variables.
    started.launch = builder.plan.launch;
    started.launch.environment =
        as_python_reads(started.launch.environment, system.files().read_or_empty(script).bytes);
    builder.plan.python = started.python_at(program, script.empty() ? "the target" : "the script's first line")
                              .value_or(builder.plan.python);
  }
  if (!script.empty()) {
    builder.assume(fmt::format("{} is run by {}", base_name(path), program));
  }
  const bool is_python = builder.plan.python && builder.python().executable == program;
  if (const Result<void> added = builder.start(program); !added) {
    return pass_on(added);
  }
  if (is_python && !script.empty()) {
    builder.add(python::plan_script(builder.python(), system.rules, script));
    builder.assume_ctypes_preloads();
  }
  return std::move(builder).finish();
}

}  // namespace symdoctor::target
