// The input's lines are a version, two constraints and a marker.

#include "fuzz.h"
#include "markers.h"
#include "symdoctor/base/text.h"
#include "symdoctor/base/version.h"

namespace symdoctor::fuzzing {

void fuzz(Bytes input) {
  std::vector<std::string_view> lines = split(input, "\n");
  lines.resize(4);
  const auto meets = [&](std::string_view constraint) { return satisfies_pep440(lines[0], constraint); };
  require(meets(std::string(lines[1]) + "," + std::string(lines[2])) == (meets(lines[1]) && meets(lines[2])),
          "a list of clauses holds when each does");

  const std::optional<bool> unsure = packages::marker_holds(lines[3], {.extra = "gpu"});
  const std::optional<bool> sure = packages::marker_holds(lines[3], {"3.11", "x86_64", "gpu"});
  require(!unsure || unsure == sure, "what holds on any machine holds on this one");
}

}  // namespace symdoctor::fuzzing
