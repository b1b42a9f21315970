#pragma once

// An extension gets some packages' C interface through Python, as it does NumPy's, so the loader sees nothing of it.
// But the headers leave texts in the file which tell what it was built for. `[table.c-interfaces]` lists them.

#include <optional>
#include <string>

#include "context.h"

namespace symdoctor::diagnosis {

struct InterfaceNeed {
  Package provider;
  std::optional<Package> user;
  std::string floor;    // The oldest version that will do. Empty when nothing says.
  std::string ceiling;  // A constraint such as `<2`, or empty.
  std::string symptom;  // Of a version past the ceiling.
  bool is_certain = true;

  [[nodiscard]] std::string constraint() const;
  [[nodiscard]] bool is_met() const;
};

// Nothing for a file that uses no such interface, or whose provider is not installed.
[[nodiscard]] std::optional<InterfaceNeed> interface_need(const LoadContext& context, const std::string& path,
                                                          const elf::File& file);

// What the installed packages that work with this provider need of it, as one constraint. Their metadata seldom says.
[[nodiscard]] const std::string& interface_pins(const LoadContext& context, const Package& provider);

}  // namespace symdoctor::diagnosis
