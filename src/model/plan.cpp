#include "symdoctor/model/plan.h"

#include <array>

namespace symdoctor {

std::string_view name_of(RepairState state) {
  constexpr std::array<std::string_view, 4> names{"applied", "incomplete", "changed", "undone"};
  return names.at(static_cast<std::size_t>(state));
}

}  // namespace symdoctor
