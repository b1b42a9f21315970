#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "symdoctor/system/system.h"
#include "symdoctor/target/target.h"

namespace symdoctor::diagnosis {

// The libraries on this machine that a failure could be cured with. Each folder is listed once, when first asked for.
// Safe to use from any thread.
class LibraryIndex {
 public:
  explicit LibraryIndex(const System& system) : m_system(system), m_disk(system.disk()) {}

  // The paths whose base name starts with `prefix`. The nearest to `needer` come first: its own surroundings, the
  // environment, the loader's places, then the toolkits.
  [[nodiscard]] std::vector<std::string> starting_with(std::string_view prefix, const loader::LinkMap& map,
                                                       const python::Interpreter* python,
                                                       loader::ObjectId needer) const;

 private:
  using Paths = std::vector<std::string>;  // Sorted by base name.
  const Paths& listing(const std::string& key, const std::function<Paths()>& fill) const;
  [[nodiscard]] std::vector<const Paths*> listings(const loader::LinkMap& map, const python::Interpreter* python,
                                                   loader::ObjectId needer) const;

  const System& m_system;
  const loader::Disk& m_disk;
  mutable std::mutex m_mutex;
  mutable std::map<std::string, Paths> m_listings;
};

}  // namespace symdoctor::diagnosis
