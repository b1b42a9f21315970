#pragma once

// What a file of a root is for, which decides whether its failure is an error.

#include <string>
#include <vector>

#include "scan_files.h"

namespace symdoctor::scan {

class Purposes {
 public:
  Purposes(const System& system, const ScanOptions& options, const ScanRoot& scan_root);

  // The folder of the module search path that the file lies in, or nothing.
  [[nodiscard]] std::string module_root(const std::string& path) const;

  // It was named, by itself or by --require.
  [[nodiscard]] bool is_required(const std::string& path) const;
  // The user built it or put it here: no package, Python or toolkit accounts for it.
  [[nodiscard]] bool is_own(const std::string& path) const;
  [[nodiscard]] bool is_on_a_path(const std::string& path) const;

  [[nodiscard]] bool must_start(const std::string& program) const;
  [[nodiscard]] bool must_load(const std::string& library) const;

  // Packages carry files for other machines and other Pythons, and pick the right one.
  void drop_foreign_files(ScanFiles& scan_files) const;

 private:
  const System& m_system;
  const ScanOptions& m_options;
  const ScanRoot& m_root;
};

}  // namespace symdoctor::scan
