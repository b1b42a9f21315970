#pragma once

// A LaunchPlan in the making. A copy is a way to try one more import.

#include <string>
#include <vector>

#include "symdoctor/python/imports.h"
#include "symdoctor/target/target.h"

namespace symdoctor::target {

class LaunchBuilder {
 public:
  LaunchBuilder(const System& system, Target asked, Python python, std::string path);

  // Starts the program, and makes the opens of its .pth files and of --open, --open-global and --import.
  [[nodiscard]] Result<void> start(std::string program);
  // The same with the program of --host; without that, with the interpreter, if there is one.
  [[nodiscard]] Result<void> start_host();
  // Nothing in the plan gets a higher stake than `highest`.
  void add(const python::Plan& import, OnFailure highest = OnFailure::fatal);
  void add(loader::Open open);
  void add_import(const std::string& module, const std::string& first_folder = {});
  void assume(std::string assumption);
  // Drops the opens from this index on.
  void cut(std::size_t count);

  // Puts an import before the first open that, by the rules, cannot do without it.
  void add_first_imports();
  // Where a library is not found, and a source on the way opens one of that name, takes it that it was opened.
  void assume_ctypes_preloads();

  [[nodiscard]] LaunchPlan finish() &&;

  [[nodiscard]] const System& system() const { return *m_system; }
  [[nodiscard]] const python::Interpreter& python() const { return *plan.python; }
  [[nodiscard]] std::vector<loader::Open>& opens() { return plan.launch.opens; }
  // Where the opens that the user asked for end. Those are never changed.
  [[nodiscard]] std::size_t own_start() const { return m_own_start; }

  LaunchPlan plan;

 private:
  [[nodiscard]] Result<void> add_steps();
  [[nodiscard]] std::optional<std::pair<std::size_t, loader::Open>> provider_to_assume() const;

  const System* m_system;
  std::size_t m_own_start = 0;
  std::vector<python::MissingModule> m_missing_modules;
  std::vector<python::CtypesCaller> m_ctypes_callers;
};

// The options, with what they are now asked of.
[[nodiscard]] Target aimed_at(Target options, Target::Kind kind, std::string name, const Python& python);
// The working directory, which `python -c` puts first on sys.path.
[[nodiscard]] std::string working_folder(const System& system);

// Whether the file names a library that fits one of the globs.
[[nodiscard]] bool needs_any(const loader::Disk& disk, const std::string& path, const std::vector<std::string>& globs);

// By its name, or by its entry point.
[[nodiscard]] bool is_extension(const loader::Disk& disk, const std::string& path);

// "no module named `torhc`; the nearest is `torch`", or without the second half.
[[nodiscard]] std::string with_nearest(std::string message, std::string_view typed,
                                       const std::vector<std::string>& candidates);

// The module, or its package where that has an import hook which chooses among builds such as MPI.mpich.*.so.
[[nodiscard]] std::optional<python::Module> find_importable(const System& system, const python::Interpreter& python,
                                                            const std::string& module);

}  // namespace symdoctor::target
