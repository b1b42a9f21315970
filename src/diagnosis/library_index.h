#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "symdoctor/inventory/modulefiles.h"
#include "symdoctor/system/system.h"
#include "symdoctor/target/target.h"

namespace symdoctor::diagnosis {

// The libraries on this machine that a failure could be cured with. Each folder is listed once, when first asked for.
// Safe to use from any thread.
class LibraryIndex {
 public:
  LibraryIndex(const System& system, std::vector<std::string> trees)
      : m_system(system), m_disk(system.disk()), m_trees(std::move(trees)) {}

  // The paths whose base name starts with `prefix`. The nearest to `needer` come first: its own surroundings, the
  // environment, the loader's places, then a cluster's modules and the toolkits.
  [[nodiscard]] std::vector<std::string> starting_with(std::string_view prefix, const loader::LinkMap& map,
                                                       const python::Interpreter* python,
                                                       loader::ObjectId needer) const;
  [[nodiscard]] const std::vector<std::string>& trees() const { return m_trees; }
  [[nodiscard]] const std::vector<inventory::Modulefile>& modules() const;

 private:
  using Paths = std::vector<std::string>;  // Sorted by base name.
  const Paths& listing(const std::string& key, const std::function<Paths()>& fill) const;
  [[nodiscard]] std::vector<const Paths*> listings(const loader::LinkMap& map, const python::Interpreter* python,
                                                   loader::ObjectId needer) const;

  const System& m_system;
  const loader::Disk& m_disk;
  std::vector<std::string> m_trees;  // See Detail::trees.
  mutable std::once_flag m_are_modules_read;
  mutable std::vector<inventory::Modulefile> m_modules;
  mutable std::mutex m_mutex;
  mutable std::map<std::string, Paths> m_listings;
};

}  // namespace symdoctor::diagnosis
