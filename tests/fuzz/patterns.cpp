// The input is a pattern on one line and a text on the next. The pattern is read as a glob and as a version constraint.

#include "fuzz.h"
#include "symdoctor/base/glob.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/shell.h"
#include "symdoctor/base/text.h"
#include "symdoctor/base/version.h"

namespace symdoctor::fuzzing {

void fuzz(Bytes input) {
  const std::string_view pattern = input.substr(0, input.find('\n'));
  const std::string_view text = input.substr(std::min(pattern.size() + 1, input.size()));

  const std::optional<Captures> captures = glob_captures(pattern, text);
  require(glob_matches(pattern, text) == captures.has_value(), "both ways to match agree");
  if (captures) {
    require(!glob_fault(pattern), "a faulty pattern matches nothing");
    require(glob_literal_length(pattern) <= text.size(), "a text holds what its pattern spells out");
    for (const auto& [name, value] : *captures) {
      require(is_in(glob_capture_names(pattern), name), "a capture is one of the pattern's");
      require(!value.empty() && contains(text, value), "a capture is a part of the text");
    }
  }

  std::ignore = satisfies(text, pattern);
  require((compare_versions(pattern, text) < 0) == (compare_versions(text, pattern) > 0), "versions have an order");
  require(!numbers_less(pattern, text) || !numbers_less(text, pattern), "file names have an order");
  require(is_printable(shell_word(text)), "a shell word is printable");
}

}  // namespace symdoctor::fuzzing
