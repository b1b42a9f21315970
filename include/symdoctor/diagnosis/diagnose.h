#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "symdoctor/model/report.h"
#include "symdoctor/target/target.h"

namespace symdoctor::diagnosis {

inline constexpr std::string_view k_past_a_limit = "general/past-a-limit";

// How a command weighs a finding, by what only it has seen.
struct Grade {
  Severity severity = Severity::error;
  std::string doubt;  // A sentence that makes the finding only `possible`.
  std::vector<Evidence> seen;
};

// Nothing leaves the finding out.
using SeverityPolicy = std::function<std::optional<Grade>(const Finding&)>;

// What costs time and is not always shown.
struct Detail {
  bool objects = false;
  bool bindings = false;
  // Nobody asked about these targets by name: a fragile path is a warning, and an absent driver is a note.
  bool is_survey = false;
  bool suspects_pins = false;         // The targets are known to have failed, and nothing else explains it.
  unsigned threads = 0;               // As parallel_for() takes it.
  std::function<void()> on_examined;  // Called for each target, from any thread.
  SeverityPolicy policy;
  std::vector<std::string> trees;  // Folders whose files belong together, so that a missed library is looked for there.
  // Whether a program has failed for this miss, so that it is an error though the open looks optional. May be unset.
  std::function<bool(const Miss&)> was_seen;
};

// How far a file has come, in the launch where it did best.
enum class Reach { unseen, mapped, loaded, resident };

// A diagnosis in several rounds, where the targets of one depend on what the last has reached.
class Diagnoser {
 public:
  Diagnoser(const System& system, const Detail& detail);
  ~Diagnoser();
  Diagnoser(const Diagnoser&) = delete;
  Diagnoser& operator=(const Diagnoser&) = delete;

  // With `may_be_unused`, whatever is wrong with these is a note.
  void examine(std::vector<target::LaunchPlan> targets, bool may_be_unused = false);
  [[nodiscard]] Reach reach_of(const elf::File* file) const;
  // Its targets are in the order of their examination.
  [[nodiscard]] Report conclude() &&;

 private:
  struct State;
  std::unique_ptr<State> m_state;
};

// Resolves each target, explains what it misses and tries the fixes. One cause is one finding, across targets too.
[[nodiscard]] Report diagnose(const System& system, const std::vector<target::LaunchPlan>& targets,
                              const Detail& detail = {});

// Adds a report to another. A finding that both have is kept once, with the worse severity.
void merge(Report& all, const Report& one);

void apply_policy(const SeverityPolicy& policy, Report& report);

// A note for each, among the records read so far.
[[nodiscard]] std::vector<Finding> damaged_records(const packages::Records& records);

// The launch's part of a report, for commands that have no target. `python` may be null.
[[nodiscard]] LaunchSummary summarize_launch(const System& system, const python::Interpreter* python);

}  // namespace symdoctor::diagnosis
