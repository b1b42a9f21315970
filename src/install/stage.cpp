#include <filesystem>
#include <fstream>

#include "symdoctor/base/glob.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/text.h"
#include "trial.h"

namespace symdoctor::install {
namespace {

struct Complaint {
  std::vector<std::string> patterns;  // For what the installer printed, in lower case.
  const char* reason;
  bool is_final;
};

// The first that fits is taken: without a network, pip goes on to say that nothing matches.
const std::vector<Complaint>& complaints() {
  static const std::vector<Complaint> k_all{
      {{"*no space left*", "*quota exceeded*"}, "ran out of room on the disk", true},
      {{"*connection broken*", "*error sending request*", "*could not connect*", "*download error*", "*not loaded!*",
        "*condahttperror*", "*network connectivity is disabled*"},
       "cannot reach its index",
       true},
      {{"*no such option*", "*unexpected argument*", "*unrecognized argument*", "*not expected:*"},
       "is too old for a trial; upgrade it",
       true},
      {{"*no usable wheels*", "*building from source is disabled*", "*source distributions*disabled*",
        "*symdoctor: a source package*"},
       "has only a source package for it, and a trial builds none",
       false},
      {{"*no matching distribution*"},
       "finds no wheel of that name and version, and a trial builds no source package",
       false},
      {{"*resolutionimpossible*", "*no solution found*", "*solver_problems*", "*could not solve*", "*unsatisfiable*",
        "*packagesnotfound*"},
       "finds no versions that fit together",
       false}};
  return k_all;
}

std::string last_words(const process::Ending& ending) {
  constexpr std::size_t k_most = 400;
  const std::string_view text = ending.errors.empty() ? ending.output : ending.errors;
  const std::size_t start =
      std::min({text.find("ERROR:"), text.find("error:"), text.find("\"solver_problems"), text.find("\"message")});
  const std::vector<std::string_view> words = fields(text.substr(start == std::string_view::npos ? 0 : start));
  const std::string all = without_secrets(join({words.begin(), words.end()}, " "));
  return all.size() <= k_most ? all : all.substr(0, all.rfind(' ', k_most)) + " ...";
}

Result<process::Ending> start(const System& system, std::vector<std::string> words, const EnvironmentChange& variables,
                              bool is_shown) {
  const std::optional<std::string> program =
      contains(words.front(), "/") ? words.front() : python::find_program(system.launch, words.front());
  if (!program) {
    return failure("`{}` is not on PATH", words.front());
  }
  words.front() = *program;
  // An installer that saw packages from outside the environment would count on them, or remove them.
  const Environment environment =
      changed(system.launch.environment, {{"PYTHONPATH", std::nullopt}, {"PYTHONNOUSERSITE", "1"}});
  return process::run_captured({.arguments = std::move(words),
                                .environment = changed(environment, variables),
                                .cwd = system.launch.cwd,
                                .time_limit = std::chrono::hours(4),
                                .output_limit = std::size_t{1} << 27,
                                .is_shown = is_shown});
}

void try_steps(Trial& trial, const PackageChange& change) {
  std::vector<PackageChange> of_wheels;
  std::vector<PackageChange> of_conda;
  for (const PackageChange& step : packages::steps_of(change)) {
    (step.installer.manager == Manager::conda ? of_conda : of_wheels).push_back(step);
  }
  if (!of_wheels.empty()) {
    try_wheels(trial, of_wheels);
  }
  if (!of_conda.empty()) {
    try_conda(trial, of_conda);
  }
}

}  // namespace

void put_file(const std::string& path, Bytes bytes) {
  std::filesystem::create_directories(dir_name(path));
  std::filesystem::remove(path);  // It may be a link into a cache.
  if (std::ofstream file(path, std::ios::binary); !(file << bytes << std::flush)) {
    throw std::system_error(errno, std::generic_category());
  }
}

void add_move(Staging& staging, const PackageMove& move) {
  PackageMove* earlier = first_where(staging.moves, [&](const PackageMove& one) {
    return is_same_name(one.name, move.name) && one.is_condas == move.is_condas;
  });
  (earlier != nullptr ? *earlier : staging.moves.emplace_back(move)).to = move.to;
}

std::string ask(const Trial& trial, std::string_view tool, std::vector<std::string> words,
                const EnvironmentChange& variables) {
  EnvironmentChange all = trial.staging.variables;
  all.insert(variables.begin(), variables.end());
  all["PYTHONDONTWRITEBYTECODE"] = "1";
  Result<process::Ending> ending = start(trial.system, std::move(words), all, false);
  if (!ending || ending->kind != process::Ending::Kind::exited) {
    throw Refusal{ending ? fmt::format("{} {}", tool, describe(*ending)) : ending.error().message, true};
  }
  if (ending->succeeded()) {
    return std::move(ending->output);
  }
  const std::string text = lower(ending->errors + ending->output);
  const Complaint* known =
      first_where(complaints(), [&](const Complaint& one) { return any_glob_matches(one.patterns, text); });
  throw Refusal{
      fmt::format("{} {} ({})", tool, known != nullptr ? known->reason : describe(*ending), last_words(*ending)),
      known != nullptr && known->is_final};
}

Staged stage(const System& system, const PackageChange& change, Scratch& scratch,
             const std::vector<std::string>& constraints) {
  const Result<std::string> folder = scratch.new_folder();
  if (!folder) {
    return tl::unexpected(Refusal{folder.error().message, true});
  }
  Trial trial{
      .system = system,
      .prefix = system.files().real_path_or_same(change.installer.prefix),
      .python =
          system.python_at(change.installer.python.empty() ? change.installer.prefix : change.installer.python, "")
              .value_or(nullptr),
      .folder = *folder,
      .constraints = constraints,
      .staging = {.variables = {change.request.variables.begin(), change.request.variables.end()}}};
  try {
    try_steps(trial, change);
  } catch (const Refusal& refusal) {
    return tl::unexpected(refusal);
  } catch (const std::system_error& error) {
    return tl::unexpected(Refusal{fmt::format("the trial in {} failed: {}", *folder, error.code().message()), true});
  }
  std::vector<PackageMove>& moves = trial.staging.moves;
  std::stable_sort(moves.begin(), moves.end(),
                   [](const PackageMove& a, const PackageMove& b) { return lower(a.name) < lower(b.name); });
  return std::make_shared<const Staging>(std::move(trial.staging));
}

Result<void> carry_out(const System& system, const Staging& staging) {
  for (std::vector<std::string> words : staging.commands) {
    Result<process::Ending> ending = start(system, words, staging.variables, true);
    // An index can forbid uv to keep what it has fetched.
    if (ending && contains(ending->errors, "the network was disabled") && std::erase(words, "--offline") > 0) {
      ending = start(system, words, staging.variables, true);
    }
    if (!ending || !ending->succeeded()) {
      return ending ? failure("the installer {}", describe(*ending)) : pass_on(ending);
    }
  }
  return {};
}

}  // namespace symdoctor::install
