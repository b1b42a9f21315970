#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "symdoctor/model/environment.h"

namespace symdoctor {

// A change to the disk that a launch can pretend was made, so that a repair is tried without writing a byte.
struct Patch {
  enum class Kind {
    set_runpath,      // `path` gets the DT_RUNPATH `value`, and no DT_RPATH.
    set_rpath,        // `path` gets the DT_RPATH `value`, and no DT_RUNPATH.
    add_needed,       // `path` gets the DT_NEEDED `value`, after its others.
    clear_execstack,  // `path` no longer asks for an executable stack.
    link,             // `path` is a new symlink to `value`.
    stub,             // `path` is a new library that defines `functions`.
    open_at_start,    // `path` is a new .pth file, which opens the library `value` when Python starts.
  };

  Kind kind = Kind::link;
  std::string path;  // A real path.
  std::string value;
  std::map<std::string, std::int64_t> functions;  // Each with what it returns.
  bool is_global = false;                         // An open at the start lends its symbols to every library.

  bool operator==(const Patch&) const = default;
};

enum class FixKind { environment, edit, stub, link, package, rebuild, advice };

enum class FixStatus {
  verified,  // Resolved again with the fix: it loads, and nothing that resolved before is lost.
  likely,
  manual,
};

[[nodiscard]] std::string_view name_of(FixKind kind);
[[nodiscard]] std::string_view name_of(FixStatus status);
[[nodiscard]] std::optional<FixKind> fix_kind_named(std::string_view name);

struct Fix {
  std::string id;  // Unique within its finding.
  FixKind kind = FixKind::advice;
  std::string summary;  // Lower case, imperative, no full stop.
  std::string command;  // One line, already quoted by shell_word(); empty when there is nothing to type.
  FixStatus status = FixStatus::manual;
  EnvironmentChange environment;
  std::vector<Patch> patches;
  // A library that other imports or programs would lose to the one that this fix loads for all of them.
  std::string hides;
};

// The fix's command, with its change to variables in this shell's words.
[[nodiscard]] std::string command_of(const Fix& fix, Shell shell);

// A fix that is carried out by hand, and that cannot be tried.
[[nodiscard]] Fix advice(std::string id, std::string summary, std::string command = {}, FixKind kind = FixKind::advice);
[[nodiscard]] Fix environment_fix(std::string id, std::string summary, const EnvironmentChange& change,
                                  FixStatus status = FixStatus::manual);

}  // namespace symdoctor
