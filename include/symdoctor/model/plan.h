#pragma once

// What `fix` has to say.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "symdoctor/model/report.h"

namespace symdoctor {

struct PlannedFile {
  std::string action;  // "create", "replace" or "link"
  std::string path;
  std::string detail;  // "sets RUNPATH to $ORIGIN/lib"
};

// What a repair touches besides the fault, from the narrowest to the widest.
enum class Extent {
  cause,   // It only takes entries out of a variable.
  link,    // One name in one folder.
  file,    // What loads the edited file.
  python,  // Every start of one Python.
  shell,   // Every program of a shell.
};

// A fix, as it would be carried out here.
struct Repair {
  std::string rule;  // Of the finding that it cures.
  Fix fix;
  std::vector<PlannedFile> files;
  std::string reach;     // What else will notice it, to follow "it affects".
  std::string obstacle;  // Why symdoctor does not carry it out; empty when it can.
  bool needs_activation = false;
  Extent extent = Extent::cause;
  std::vector<std::string> cautions;  // Lower case, no full stop.
};

// A package change that was tried, and is not in the plan.
struct Rejection {
  std::string command;
  std::string reason;
};

enum class RepairState {
  applied,
  incomplete,  // An apply or an undo was cut off, or some of its files were put back by hand.
  changed,     // Something else has changed one of its files since.
  undone,
  stale,    // A reinstall or an uninstall has taken away what it repaired, or what it leads to.
  damaged,  // Its journal entry cannot be read.
  dropped,  // It stays, and what would undo it is gone.
};

[[nodiscard]] std::string_view name_of(RepairState state);

// A repair in a journal.
struct RecordedRepair {
  std::uint64_t id = 0;
  std::string journal;  // The folder named `symdoctor`.
  std::string time;
  std::string target;
  std::string fix;
  std::string summary;
  RepairState state = RepairState::applied;
  std::vector<PlannedFile> files;
  std::string undo_command;
  std::vector<PackageMove> packages;
  std::uint64_t saved_bytes = 0;  // Of the files that are kept for its undo.
};

// A real load in a child process.
struct LoadCheck {
  std::string target;
  std::string method;  // "imported by /env/bin/python"
  bool loads = false;
  std::string error;
  std::string output;  // All that it printed to stderr, when it failed.
};

struct Plan {
  Report report;                // Before any change.
  std::string journal;          // Where the repairs are recorded.
  std::vector<Repair> repairs;  // What --apply does, in its order.
  std::vector<Repair> others;
  std::vector<Rejection> rejected;
  // With the repairs: simulated in a plan, and read from the disk once they are applied.
  Report outcome;
  std::vector<RecordedRepair> applied;
  std::vector<RecordedRepair> rolled_back;  // Incomplete ones that an earlier run left.
  // What the next activation will change. Both reports count it in.
  EnvironmentChange pending;
  std::vector<LoadCheck> checks;
};

// The answer to --list, --undo and --drop.
struct History {
  std::vector<std::string> journals;  // Where it was looked for.
  std::vector<RecordedRepair> repairs;
  std::vector<std::string> kept;  // Files that had changed, and that an undo left as they are.
  // What this shell must do itself, since its deactivation script is gone.
  EnvironmentChange for_this_shell;
};

}  // namespace symdoctor
