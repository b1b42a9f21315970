#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "symdoctor/files/file_system.h"
#include "symdoctor/model/package.h"

namespace symdoctor::packages {

// A file that is not what its package installed.
struct Clobbering {
  Package package;               // The one whose file is gone.
  std::optional<Package> other;  // Another package that claims the same path.
  std::string detail;            // "it has 1,024 bytes, and the record says 2,048"
};

struct DamagedRecord {
  std::string path;
  std::string reason;
};

// What the package managers wrote down. Records are read when first asked for, and once. Safe to use from any thread.
class Records {
 public:
  explicit Records(std::shared_ptr<const files::FileSystem> files);

  // The package that installed the file at this real path. The environment is worked out from the path.
  [[nodiscard]] std::optional<Package> owner(const std::string& path) const;
  // What is installed in a conda prefix, in a site directory or (with no place) by the system, sorted by name. A
  // distribution that conda put into a site directory keeps its Python name and has conda for its manager; so with the
  // system's.
  [[nodiscard]] std::vector<Package> installed(const std::string& place) const;
  // The same for an environment: its conda packages, then what pip and uv have added.
  [[nodiscard]] std::vector<Package> installed_in(const std::string& prefix) const;
  // The first package of this name along the places. Names compare in their normal form.
  [[nodiscard]] std::optional<Package> find(std::string_view name, const std::vector<std::string>& places) const;
  // Absolute paths. With `part`, only those that hold this text, which is much quicker.
  [[nodiscard]] std::vector<std::string> files_of(const Package& package, std::string_view part = {}) const;
  // Whether several records list this real path.
  [[nodiscard]] bool is_shared(const std::string& path) const;
  [[nodiscard]] std::optional<Clobbering> clobbering(const std::string& path) const;
  // Among the records read so far, sorted by path.
  [[nodiscard]] std::vector<DamagedRecord> damaged() const;

 private:
  struct Memory;
  std::shared_ptr<Memory> m_memory;
};

// By what is on this disk.
[[nodiscard]] std::optional<Manager> system_manager(const files::FileSystem& files);

}  // namespace symdoctor::packages
