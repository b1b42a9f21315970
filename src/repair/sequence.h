#pragma once

#include <string>
#include <vector>

#include "neighbours.h"
#include "subject.h"

namespace symdoctor::repair {

// Repairs in their order, and the diagnosis with all of them pretended.
struct RepairSequence {
  std::vector<Repair> repairs;
  Report outcome;
};

// `report` is the diagnosis of the subject as it is. With a `choice`, only fixes of that id are taken. Unless it is
// chosen, nothing is taken that breaks a neighbour.
[[nodiscard]] RepairSequence best_sequence(const Subject& subject, const Report& report, const std::string& choice,
                                           Means means, Neighbours& neighbours);

}  // namespace symdoctor::repair
