#pragma once

#include <memory>
#include <set>
#include <string>

#include "symdoctor/files/archive.h"
#include "symdoctor/loader/launch.h"
#include "symdoctor/model/change.h"
#include "symdoctor/packages/commands.h"
#include "symdoctor/packages/records.h"
#include "symdoctor/python/interpreter.h"
#include "symdoctor/rules/rule_set.h"
#include "symdoctor/rules/tables.h"

namespace symdoctor {

using Python = std::shared_ptr<const python::Interpreter>;

// Files that lie over the disk and are not on it, so that nothing can be done to them there.
struct StagedFiles {
  std::string origin;  // The wheel.
  std::set<std::string> paths;
};

// A machine, as a value. A root, a process and a wheel are ways to make one. Copies share all that has been read.
class System {
 public:
  // `launch` has no executable and no opens. Its environment is whole: PATH and HOME are there too.
  System(loader::Launch base, rules::RuleSet rule_set);

  // The same machine after a change. Nothing is written, and nothing is read again that the change leaves alone.
  [[nodiscard]] System with(const Change& change) const;
  // The same with these files laid over the disk, and the `hidden` paths gone. `wheel` is the one being judged, if any.
  [[nodiscard]] System with_files(std::string wheel, const std::map<std::string, files::Member>& added,
                                  const std::vector<std::string>& hidden) const;

  // The same on a machine with this version of NVIDIA's driver, whose libraries are taken to be there.
  [[nodiscard]] System with_driver(const std::string& version) const;

  [[nodiscard]] const loader::Disk& disk() const { return *launch.disk; }
  [[nodiscard]] const files::FileSystem& files() const { return launch.disk->files(); }
  [[nodiscard]] OwnedFile owned(const std::string& path) const;
  // `python` may be null.
  [[nodiscard]] packages::InstallContext install_context(const python::Interpreter* python) const;

  // The interpreter that an executable is, or that of an environment's folder.
  [[nodiscard]] Result<Python> python_at(const std::string& path, std::string chosen_by) const;
  // That of --python, a path or a name on PATH; with none, the active one, else null.
  [[nodiscard]] Result<Python> chosen_python(const std::string& option) const;

  loader::Launch launch;
  packages::Records records;
  rules::RuleSet rules;
  std::string root;                           // As given; the disk is already rooted.
  bool has_given_driver = false;              // See with_driver().
  std::string own_prefix;                     // The environment whose bin/symdoctor the user has named; may be empty.
  std::shared_ptr<const StagedFiles> staged;  // May be null.
  std::vector<std::string> command;           // What an image starts; empty for any other machine.
  std::optional<rules::OtherSystem> destination;     // That of --system.
  std::optional<std::vector<PackageMove>> supposed;  // What --with has laid over the disk.

 private:
  [[nodiscard]] Python sharing_sources(python::Interpreter interpreter) const;

  struct Interpreters;
  std::shared_ptr<Interpreters> m_interpreters;
  bool m_is_changed = false;
};

}  // namespace symdoctor
