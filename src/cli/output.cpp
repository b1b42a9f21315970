#include "output.h"

#include <fcntl.h>
#include <sys/ioctl.h>

#include <algorithm>
#include <cerrno>
#include <tuple>

#include <sys/stat.h>
#include "launch_options.h"
#include "symdoctor/base/escape.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/shell.h"
#include "symdoctor/base/text.h"
#include "symdoctor/process/descriptor.h"
#include "symdoctor/process/inspect.h"
#include "symdoctor/report/formats.h"

namespace symdoctor::cli {
namespace {

// The options that were given and that bear on a repair, each after a space.
std::string launch_words(const Arguments& arguments) {
  const std::vector<Option> options = launch_options();
  std::string words;
  for (const Arguments::Given& given : arguments.given) {
    if (given.name == "--choose" || first_where(options, [&](const Option& one) { return one.name == given.name; })) {
      words += " " + shell_command({given.name, given.value});
    }
  }
  return words;
}

bool wants_color(const Arguments& arguments, const Environment& environment, bool is_terminal) {
  const std::string choice = arguments.value("--color");
  if (choice == "always" || choice == "never") {
    return choice == "always";
  }
  const auto forces = [&](std::string_view name) {
    return !value_of(environment, name).empty() && value_of(environment, name) != "0";
  };
  return value_of(environment, "NO_COLOR").empty() && (forces("CLICOLOR_FORCE") || forces("FORCE_COLOR") ||
                                                       (is_terminal && value_of(environment, "TERM") != "dumb"));
}

// The shell that started us, else the user's own.
Shell shell_of(const Environment& environment) {
  const std::string parent = process::program_name(getppid());
  const std::string_view own = base_name(value_of(environment, "SHELL"));
  if (parent.ends_with("csh") || (!parent.ends_with("sh") && own.ends_with("csh"))) {
    return Shell::csh;
  }
  return parent == "fish" || own == "fish" ? Shell::fish : Shell::posix;
}

// Returns errno, or 0. A reader that has gone away is no error.
int write_text(int descriptor, std::string_view text) {
  const int error = process::write_all(descriptor, text);
  return error == EPIPE ? 0 : error;
}

int write_file(const std::string& path, std::string_view text) {
  const int descriptor = open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
  if (descriptor < 0) {
    return errno;
  }
  const int error = write_text(descriptor, text);
  return close(descriptor) != 0 && error == 0 ? errno : error;  // NFS reports a full disk only now.
}

Severity least_failing(const Arguments& arguments) {
  return arguments.value("--fail-on") == "warning" ? Severity::warning : Severity::error;
}

// GitHub reads a path from the root of the repository, wherever the job has gone since.
std::string checkout_around(const std::string& here) {
  const std::shared_ptr<const files::FileSystem> files = files::real_file_system();
  for (std::string folder = here; folder.size() > 1; folder = dir_name(folder)) {
    const std::string git = join_path(folder, ".git");
    const files::Contents pointer = files->read_or_empty(git);  // A file in a submodule and in a worktree.
    if (files->status(git) && !contains(pointer.bytes, "/modules/")) {
      return folder;
    }
  }
  const Environment environment = own_environment();
  const std::string workspace(value_of(environment, "GITHUB_WORKSPACE"));
  const std::string real = workspace.starts_with('/') ? files->real_path_or_same(workspace) : "";
  return is_under(here, real) ? real : here;
}

// Empty for empty.
std::string real_path_of(const std::string& typed) {
  return typed.empty() ? "" : files::real_file_system()->real_path_so_far(join_path(own_folder(), typed));
}

report::Context context_of(const Arguments& arguments) {
  return {.style = style_of(arguments),
          .checkout = checkout_around(own_folder()),
          .root = real_path_of(arguments.value("--root")),
          .annotated = real_path_of(arguments.value("--annotate")),
          .least_failing = least_failing(arguments),
          .version = SYMDOCTOR_VERSION,
          .rule_cards = [&arguments] { return rules::catalog(load_rules(arguments).value_or(rules::RuleSet())); }};
}

}  // namespace

std::vector<Option> output_options(const std::vector<std::string>& more_formats) {
  std::vector<std::string> formats = {"text", "json"};
  append(formats, more_formats);
  const std::vector<Option> options = {
      {.name = "--format", .value = "FORMAT", .help = "the output format", .choices = std::move(formats)},
      {.name = "--json", .help = "short for --format json"},
      {.name = "--output", .value = "FILE", .help = "write the report to a file", .letter = "-o"},
      {.name = "--color", .value = "WHEN", .help = "use colour", .choices = {"auto", "always", "never"}},
      {.name = "--verbose", .help = "show all evidence, fixes and notes", .letter = "-v"},
      {.name = "--quiet", .help = "headlines only, and nothing when all is well", .letter = "-q"},
  };
  return in_group("Output", options);
}

Option fail_on_option() {
  return {.name = "--fail-on",
          .value = "LEVEL",
          .help = "the lowest severity that gives status 1",
          .choices = {"error", "warning", "never"},
          .group = "Output"};
}

std::string format_of(const Arguments& arguments) {
  std::string format = "text";
  for (const auto& [name, value] : arguments.given) {
    if (name == "--json" || name == "--format") {
      format = name == "--json" ? "json" : value;
    }
  }
  return format;
}

bool wants_json(const Arguments& arguments) {
  return format_of(arguments) == "json";
}

bool goes_to_file(const Arguments& arguments) {
  return arguments.has("--output") && arguments.value("--output") != "-";
}

report::Style style_of(const Arguments& arguments, int stream) {
  using report::Verbosity;
  const Environment environment = own_environment();
  const bool is_terminal = !goes_to_file(arguments) && isatty(stream) != 0;
  report::Style style{.has_color = wants_color(arguments, environment, is_terminal),
                      .verbosity = arguments.has("--verbose") ? Verbosity::verbose
                                   : arguments.has("--quiet") ? Verbosity::quiet
                                                              : Verbosity::normal};
  if (winsize window{}; is_terminal && ioctl(stream, TIOCGWINSZ, &window) == 0 && window.ws_col != 0) {
    constexpr std::size_t k_narrowest = 40;
    style.width = std::clamp<std::size_t>(window.ws_col, k_narrowest, style.width);
    style.columns = std::max<std::size_t>(window.ws_col, k_narrowest);
  }
  if (const std::string home(value_of(environment, "HOME")); home.starts_with('/')) {
    style.private_folders = {real_path_of(home), home};
  }
  if (!arguments.has("--root")) {
    style.home = value_of(environment, "HOME");
    style.cwd = own_folder();
    const std::vector<std::string> targets = arguments.values("TARGET");
    style.can_check = !targets.empty() && !arguments.has("--pid") && !arguments.has("--with");
    style.fix_target = targets.size() == 1 && !targets.front().starts_with('-') ? shell_word(targets.front()) : "";
  }
  style.fix_options = launch_words(arguments);
  style.shell = shell_of(environment);
  return style;
}

bool print_in_other_format(const Arguments& arguments, const Report& report) {
  const report::Format* format = report::format_named(format_of(arguments));
  if (format != nullptr) {
    write_output(arguments, format->render(report, context_of(arguments)));
  }
  return format != nullptr;
}

Result<void> check_overwrite(const Arguments& arguments, std::string_view option) {
  const std::string path = arguments.value(option);
  struct stat output{};
  if (path == "-" || stat(path.c_str(), &output) != 0 || !S_ISREG(output.st_mode) || output.st_size == 0) {
    return {};
  }
  const auto is_it = [&output](const struct stat& other) {
    return other.st_dev == output.st_dev && other.st_ino == output.st_ino;
  };
  struct stat input{};
  bool is_input = fstat(STDIN_FILENO, &input) == 0 && is_it(input);
  for (const auto& [name, value] : arguments.given) {
    // A baseline may be written over the one that it follows.
    const bool may_be_same = name == option || (name == "--baseline" && option == "--write-baseline");
    is_input = is_input || (!may_be_same && stat(value.c_str(), &input) == 0 && is_it(input));
  }
  if (is_input) {
    return failure("{} would overwrite `{}`, which this command also uses", option, path);
  }
  // What a target loads or imports is not named on the command line.
  const files::Contents old = files::real_file_system()->read_or_empty(join_path(own_folder(), path));
  if (old.bytes.starts_with("\177ELF") || old.bytes.starts_with("PK\3\4") || old.bytes.starts_with("#!") ||
      path.ends_with(".py")) {
    return failure("{} would overwrite `{}`, which is code and no report", option, path);
  }
  return {};
}

void write_output(const Arguments& arguments, std::string_view text, int stream) {
  const std::string path = arguments.value("--output");
  if (const int error = goes_to_file(arguments) ? write_file(path, text) : write_text(stream, text); error != 0) {
    fail("cannot write {}: {}", goes_to_file(arguments) ? "`" + path + "`" : "the report",
         files::describe(static_cast<std::errc>(error)));
  }
}

void tell(std::string_view text) {
  write_text(STDERR_FILENO, text);
}

int status_of(const Arguments& arguments, const std::vector<Finding>& findings) {
  const auto counts = [least = least_failing(arguments)](const Finding& finding) { return finding.severity <= least; };
  return arguments.value("--fail-on") != "never" && any_of(findings, counts) ? 1 : 0;
}

int status_of(const Arguments& arguments, const Report& report) {
  const int status = status_of(arguments, report.findings);
  return status == 0 && verdict_of(report) == Verdict::unknown && arguments.value("--fail-on") != "never" ? 3 : status;
}

void report_error(const Arguments& arguments, const Error& error, int stream) {
  const bool is_json = wants_json(arguments);
  const report::Format* other = report::format_named(format_of(arguments));
  if ((is_json || (other != nullptr && other->render_error != nullptr)) && check_overwrite(arguments, "--output")) {
    const std::string text =
        is_json ? report::render_json(error) : other->render_error(error.message, context_of(arguments));
    std::ignore = caught([&] { write_output(arguments, text, stream); });
  }
  if (!is_json || stream != STDERR_FILENO || goes_to_file(arguments)) {
    tell(fmt::format("symdoctor: {}\n", escaped(error.message)));
  }
}

}  // namespace symdoctor::cli
