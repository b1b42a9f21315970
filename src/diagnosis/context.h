#pragma once

// What causes and checks are given, and what they return.

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "library_index.h"
#include "symdoctor/inventory/pins.h"
#include "symdoctor/loader/search.h"
#include "symdoctor/model/report.h"
#include "symdoctor/names/near_miss.h"
#include "symdoctor/rules/advice.h"

namespace symdoctor::diagnosis {

using loader::Fault;
using loader::ObjectId;
using Faults = std::vector<const Fault*>;

// One load that has gone wrong, and the machine around it.
struct LoadContext {
  const System& system;
  const target::LaunchPlan& plan;
  const loader::LinkMap& map;
  const loader::Load& load;
  const LibraryIndex& libraries;
  const inventory::PackageIndex& packages;

  [[nodiscard]] const loader::Disk& disk() const { return system.disk(); }
  [[nodiscard]] const loader::Object& object(ObjectId id) const { return map.objects[id]; }
  [[nodiscard]] std::string path(ObjectId id) const { return loader::real_path(map, id); }
  [[nodiscard]] std::string name(ObjectId id) const { return loader::usual_name(map, id); }
  [[nodiscard]] std::optional<Package> package(ObjectId id) const { return owned(object(id).path).package; }
  [[nodiscard]] Bytes bytes(ObjectId id) const;  // Empty for a stub.
  // Any path, resolved, with its owner.
  [[nodiscard]] OwnedFile owned(const std::string& path) const;
  // A package of the target's environment.
  [[nodiscard]] std::optional<Package> installed(std::string_view name) const;
  [[nodiscard]] std::vector<ObjectId> direct_needs(ObjectId id) const;
  [[nodiscard]] bool can_load(const elf::File& file) const;
  // The libraries on this machine that this process could load, by the start of their file names.
  [[nodiscard]] std::vector<std::string> libraries_starting(std::string_view prefix, ObjectId needer) const;
  // Those of one whole name that the needer may get, each file once.
  [[nodiscard]] std::vector<std::string> copies_of(std::string_view name, ObjectId needer) const;
  // Whether the file has the symbol or the version that the fault misses.
  [[nodiscard]] bool cures(const elf::File& file, const Fault& fault) const;
  [[nodiscard]] Faults cured_by(const elf::File& file, const Faults& faults) const;
};

// A name that a loaded object offers in place of one that is missed.
struct SimilarSymbol {
  const Fault* fault = nullptr;
  ObjectId holder = 0;
  std::string_view name;
  names::NearMiss near_miss;
};

// Faults of one kind that may share a cause: one name not found, one library that lacks versions or their symbols, or
// the unversioned symbols of one object.
struct FaultGroup {
  MissKind kind = MissKind::other;
  Faults faults;                     // Those that no cause has claimed yet; never empty.
  ObjectId needer = 0;               // Of the first.
  std::optional<ObjectId> provider;  // Named by the version need, or the refused object.

  // For symbols.
  std::optional<ObjectId> expected;  // The provider, else the loaded library that a rule names.
  mutable std::optional<std::vector<SimilarSymbol>> similar;

  [[nodiscard]] const Fault& first() const { return *faults.front(); }
  [[nodiscard]] bool is_about_contents() const { return kind == MissKind::symbol || kind == MissKind::version; }
};

// What a cause makes of some faults, or what a check finds. A check's has no faults.
struct Problem {
  Cause cause = Cause::unexplained;
  Confidence confidence = Confidence::proven;
  Faults faults;
  std::string title;
  std::string explanation;
  std::vector<Evidence> evidence;
  OwnedFile culprit;
  std::optional<ObjectId> provider;
  std::string newest;  // For the rules: see rules::Facts.
  std::string twin;
  // Two things that are installed do not fit, so even a file that may never be opened is at fault.
  bool proves_mismatch = false;
  std::vector<Fix> trials;     // Changes to the launch. Those that do not help are dropped.
  std::vector<Fix> always;     // What only the disk can tell, though it cannot be tried.
  std::vector<Fix> fallbacks;  // Offered when no rule knows better.
  std::vector<std::string> avoid;

  // A cause leaves these alone: they follow from its faults and from the open that has them.
  Severity severity = Severity::error;
  Verdict verdict =
      Verdict::loads;  // The least that it makes of the target. An error makes it fail, unless this says later.
  std::string rule;    // Where the id is not `general/CAUSE`.
  std::vector<OwnedFile> objects;
  std::vector<Miss> misses;
  std::vector<std::string> breaks;
  std::optional<rules::Advice> advice;  // Before any fix is tried. A check may have asked the rules itself.
};

}  // namespace symdoctor::diagnosis
