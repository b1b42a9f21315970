// The atlas is compiled in, so what comes from outside is the names that it is asked about, one on each line.

#include "symdoctor/atlas/atlas.h"

#include "fuzz.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/text.h"

namespace symdoctor::fuzzing {

void fuzz(Bytes input) {
  const std::vector<std::string_view> names = fields(input, "\n");
  for (const std::string_view name : names) {
    if (const std::optional<atlas::Release> release = atlas::minor_release(name, names.back())) {
      require(release->name == name, "a release is of the package that was asked for");
      require(is_printable(release->fact(names.front())), "a fact is printable");
    }
    if (const std::optional<atlas::Coverage> alone = atlas::coverage_of(name)) {
      require(!atlas::describe(*alone).empty(), "a known name is in some release");
      const std::optional<atlas::Coverage> common = atlas::common_coverage(alone->library, names);
      require(common.has_value(), "a name is found among others as it is alone");
      for (const std::string_view version : common->having) {
        require(is_in(alone->having, version), "a release that has all the names has each");
      }
    }
  }
}

}  // namespace symdoctor::fuzzing
