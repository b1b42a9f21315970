#include <algorithm>
#include <array>

#include "commands.h"
#include "launch_options.h"
#include "output.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/text.h"
#include "symdoctor/repair/repair.h"

namespace symdoctor::cli {
namespace {

void say_waiting() {
  tell("symdoctor: waiting for another `symdoctor fix` in this environment\n");
}

bool is_review(const Arguments& arguments) {
  return arguments.has("--list") || arguments.has("--undo") || arguments.has("--drop");
}

void check_usage(const Arguments& arguments) {
  using Names = std::vector<std::string_view>;
  const Names planning{"TARGET", "--apply", "--choose", "--shell", "--check", "--root", "--pid", "--install"};
  const std::vector<std::pair<std::string_view, Names>> conflicts{
      {"--undo", planning},     {"--list", planning},
      {"--drop", planning},     {"--list", {"--undo", "--drop"}},
      {"--drop", {"--undo"}},   {"--shell", {"--apply", "--check", "--install"}},
      {"--pid", {"--install"}}, {"--root", {"--apply", "--check", "--install"}}};
  for (const auto& [option, others] : conflicts) {
    for (const std::string_view other : others) {
      if (arguments.has(option) && arguments.has(other)) {
        fail("{} does not go with {}{}", option, other == "TARGET" ? "a target" : other,
             option == "--root" ? "; run symdoctor inside that tree" : "");
      }
    }
  }
  for (const std::string_view option : {"--id", "--keep-changed"}) {
    if (arguments.has(option) && !arguments.has("--undo") && !(option == "--id" && arguments.has("--drop"))) {
      fail("{} goes with --undo", option);
    }
  }
  for (const std::string_view option : {"--id", "--choose"}) {
    if (arguments.has(option) && arguments.value(option).empty()) {
      fail("{} is empty", option);
    }
  }
  if (!arguments.has("TARGET") && !arguments.has("--install") && !is_review(arguments)) {
    fail("`fix` needs a TARGET, --install, --list or --undo");
  }
  if (arguments.has("--shell") && format_of(arguments) != "text") {
    fail("--shell prints shell commands, so it takes no other format");
  }
  if (arguments.has("--apply") && !arguments.has("--yes") && isatty(STDIN_FILENO) == 0) {
    fail("--apply asks first, and there is no terminal to ask at; add --yes");
  }
}

History review(const Arguments& arguments) {
  const repair::Undo undo{.id = arguments.value("--id"),
                          .keeps_changed = arguments.has("--keep-changed"),
                          .drops = arguments.has("--drop"),
                          .before_waiting = say_waiting};
  const Question question = read_launch_options(arguments);
  return or_throw(arguments.has("--list") ? repair::list(question.system, question.target.python)
                                          : repair::take_back(question.system, question.target.python, undo));
}

std::vector<std::string> targets_of(const Arguments& arguments) {
  if (arguments.has("TARGET")) {
    return arguments.values("TARGET");
  }
  const Question question = read_launch_options(arguments);
  return or_throw(repair::broken_targets(question.system, question.target));
}

int print_for_shell(const Arguments& arguments, const Plan& plan) {
  std::string lines;
  const Shell shell = style_of(arguments).shell;
  for (const auto& change : plan.pending) {
    // csh's backquotes join the lines.
    lines += shell_command_for({change}, shell) + (shell == Shell::csh ? ";\n" : "\n");
  }
  const int status = status_of(arguments, plan.outcome.findings);
  if (status != 0) {
    tell("symdoctor: a change to variables is not enough here; without --shell, the plan shows what is\n");
  }
  write_output(arguments, lines);
  return status;
}

bool user_agrees(const Plan& plan, const Arguments& arguments) {
  tell(report::render_proposal(plan, style_of(arguments, STDERR_FILENO)) + "Apply? [y/N] ");
  std::array<char, 256> line{};
  const ssize_t length = read(STDIN_FILENO, line.data(), line.size());
  const std::string answer = lower(trim({line.data(), static_cast<std::size_t>(std::max<ssize_t>(length, 0))}));
  return answer == "y" || answer == "yes";
}

// A repair that --apply would have taken, had nothing been in its way. One that writes files comes first: that a venv
// has no activation scripts is not why a user who may not write there gets no repair.
const Repair* blocked_repair(const Plan& plan, const std::string& choice) {
  const auto is_blocked = [&](const Repair& other) {
    const bool is_wanted = choice.empty()
                               ? other.fix.status == FixStatus::verified && verdict_of(plan.report) > Verdict::unknown
                               : other.fix.id == choice;
    return plan.repairs.empty() && is_wanted && !other.reach.empty() && !other.fix.change.packages &&
           !other.obstacle.empty();
  };
  const Repair* of_files =
      first_where(plan.others, [&](const Repair& other) { return is_blocked(other) && !other.needs_activation; });
  return of_files != nullptr ? of_files : first_where(plan.others, is_blocked);
}

// A user who was asked has seen the proposal already.
std::string plan_text(const Plan& plan, const Arguments& arguments, bool has_asked) {
  const report::Style style = style_of(arguments);
  return (has_asked && !arguments.has("--output") ? "" : report::render_proposal(plan, style)) +
         (plan.applied.empty() ? report::render_other_fixes(plan, style) : "") + report::render_outcome(plan, style);
}

int status_after(const Plan& plan, const Arguments& arguments) {
  const bool has_failed_check = any_of(plan.checks, [](const LoadCheck& check) { return !check.loads; });
  if (has_failed_check && arguments.value("--fail-on") != "never") {
    return 1;
  }
  return status_of(arguments, (plan.applied.empty() ? plan.report : plan.outcome).findings);
}

int fix(const Arguments& arguments) {
  check_usage(arguments);
  if (is_review(arguments)) {
    print(arguments, review(arguments));
    return 0;
  }
  const auto look = [&] {
    const Question question = read_launch_options(arguments);
    return std::pair(question.system, question.target);
  };
  const repair::Job job{.look = [&] { return caught(look); },
                        .targets = targets_of(arguments),
                        .choice = arguments.value("--choose"),
                        .checks = arguments.has("--check"),
                        .installs = arguments.has("--install"),
                        .before_trying =
                            [&](const std::string& command) {
                              tell(arguments.has("--quiet")
                                       ? ""
                                       : "trying in a scratch folder: " + report::shown_command(command) + "\n");
                            },
                        .before_waiting = say_waiting};
  if (job.targets.empty()) {
    constexpr const char* k_all_well =
        "a scan finds no error, so nothing was changed; name a target to try its real import";
    write_output(arguments, wants_json(arguments)
                                ? report::render_json(Plan())
                                : report::render_verdict(Verdict::loads, k_all_well, style_of(arguments)));
    return 0;
  }
  if (arguments.has("--shell")) {
    return print_for_shell(arguments, or_throw(repair::plan_for_shell(job)));
  }
  const bool applies = arguments.has("--apply");
  bool has_asked = false;
  const auto confirm = [&](const Plan& proposed) {
    has_asked = !arguments.has("--yes");
    return !has_asked || user_agrees(proposed, arguments);
  };
  const Plan plan = or_throw(applies ? repair::apply(job, confirm) : repair::plan(job));
  const Repair* blocked = applies && !job.installs ? blocked_repair(plan, job.choice) : nullptr;
  // In JSON, the error below is the whole document.
  write_output(arguments, !wants_json(arguments) ? plan_text(plan, arguments, has_asked)
                          : blocked == nullptr   ? report::render_json(plan)
                                                 : "");
  if (blocked != nullptr) {
    fail("cannot apply `{}`: {}", blocked->fix.id, blocked->obstacle);
  }
  return status_after(plan, arguments);
}

}  // namespace

Command fix_command() {
  const std::vector<Option> own{
      {.name = "TARGET", .help = "a file, a library's name, a Python module or distribution, or a program on PATH"},
      {.name = "--apply", .help = "apply the plan, after asking"},
      {.name = "--install",
       .help = "let the plan change packages, each tried first; with no target, in the whole environment"},
      {.name = "--yes", .help = "do not ask; required without a terminal", .letter = "-y"},
      {.name = "--choose", .value = "FIX", .help = "use the fix with this id"},
      {.name = "--shell", .help = "print only the commands that fix this shell, for eval"},
      {.name = "--check", .help = "then really load the target, in a child process"},
      {.name = "--list", .help = "show the repairs that were applied"},
      {.name = "--undo", .help = "undo repairs, the newest first"},
      {.name = "--drop", .help = "keep the installs, and delete the files that were saved for their undo"},
      {.name = "--id", .value = "ID", .help = "undo or drop only this one"},
      {.name = "--keep-changed", .help = "undo even if a file has changed since; that file is kept"}};
  return {.name = "fix",
          .summary = "Plan a repair, apply it, or undo it.",
          .examples = {"symdoctor fix torch", "symdoctor fix torch --install --apply",
                       "eval \"$(symdoctor fix torch --shell)\"", "symdoctor fix --undo"},
          .options = combined({own, launch_options(), output_options(), {fail_on_option()}}),
          .run = fix};
}

}  // namespace symdoctor::cli
