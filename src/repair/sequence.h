#pragma once

#include <string>
#include <vector>

#include "subject.h"

namespace symdoctor::repair {

// Repairs in their order, and the diagnosis with all of them pretended.
struct RepairSequence {
  std::vector<Repair> repairs;
  Report outcome;
};

// `report` is the diagnosis of the subject as it is. With a `choice`, only fixes of that id are taken.
[[nodiscard]] RepairSequence best_sequence(const Subject& subject, const Report& report, const std::string& choice,
                                           Means means);

}  // namespace symdoctor::repair
