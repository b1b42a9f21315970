#pragma once

#include <functional>
#include <string>

#include "symdoctor/base/result.h"
#include "symdoctor/model/plan.h"
#include "symdoctor/system/system.h"
#include "symdoctor/target/target.h"

namespace symdoctor::repair {

struct Job {
  // A System remembers what it has read, so each look at a disk that has changed needs a new one.
  std::function<Result<std::pair<System, target::Target>>()> look;
  std::vector<std::string> targets;
  std::string choice;  // The id of a fix; empty for the best.
  bool checks = false;
  bool installs = false;
  std::function<void(const std::string& command)> before_trying;  // An installer is about to download.
  std::function<void()> before_waiting;                           // Another run holds the journal.
};

// What a scan of the environment finds broken, as targets.
[[nodiscard]] Result<std::vector<std::string>> broken_targets(const System& system, const target::Target& asked);

// These two change nothing.
[[nodiscard]] Result<Plan> plan(const Job& job);
// A plan of changes to variables alone, for one shell. `pending` holds all of them.
[[nodiscard]] Result<Plan> plan_for_shell(const Job& job);

// Carries out the plan if `confirm` agrees to it. It is not asked about a plan with no repairs. With installs the
// targets are then really loaded; if that fails, all is taken back and the next plan is proposed.
[[nodiscard]] Result<Plan> apply(const Job& job, const std::function<bool(const Plan&)>& confirm);

// `python` is the value of --python.
[[nodiscard]] Result<History> list(const System& system, const std::string& python);

struct Undo {
  std::string id;              // A repair's number or its fix's id; empty for all.
  bool keeps_changed = false;  // Leave a file that has changed since, and do not refuse for it.
  bool drops = false;          // Keep the installs, and delete what would undo them.
  std::function<void()> before_waiting;
};

// The newest first. A repair that is refused stays whole, and does not hold up the others.
[[nodiscard]] Result<History> take_back(const System& system, const std::string& python, const Undo& undo);

}  // namespace symdoctor::repair
