// The input is two names, one on each line.

#include "fuzz.h"
#include "symdoctor/base/text.h"
#include "symdoctor/names/demangle.h"
#include "symdoctor/names/near_miss.h"

namespace symdoctor::fuzzing {

void fuzz(Bytes input) {
  const std::vector<std::string_view> lines = split(input, "\n");
  if (lines.size() != 2) {
    return;
  }
  const std::string_view needed = lines[0];
  const std::string_view offered = lines[1];
  require(names::demangle(needed).value_or("").size() <= 32768, "a demangled name is within its limit");
  require_printable_when_escaped(names::readable(needed));
  std::ignore = names::string_abi_of(needed);

  const names::NearMisses misses({std::string(needed)});
  require(misses.against(needed).empty(), "a name is no near miss of itself");
  for (const names::NearMiss& miss : misses.against(offered)) {
    require(miss.needed == 0, "a near miss is one of a needed name");
  }
  const names::Contrast contrast = names::contrast(needed, offered);
  for (const names::Contrast::Side& side : {contrast.needed, contrast.offered}) {
    require(slice(side.text, side.mark_start, side.mark_length).has_value(), "a mark lies within its text");
  }
}

}  // namespace symdoctor::fuzzing
