#include "symdoctor/paste/paste.h"

#include <algorithm>

#include "fuzz.h"
#include "symdoctor/paste/path_hints.h"

namespace symdoctor::fuzzing {

void fuzz(Bytes input) {
  paste::PasteReader reader({"*requires a newer*", "*Check failed: *"});
  const std::size_t cut = input.size() / 3;
  reader.feed(input.substr(0, cut));
  reader.feed(input.substr(cut));
  const paste::Paste paste = reader.finish();
  require(paste.bytes == input.size(), "every byte is counted");

  const auto lines = static_cast<std::size_t>(std::count(input.begin(), input.end(), '\n')) + 1;
  for (const paste::PastedError& error : paste.errors) {
    require(error.line >= 1 && error.line <= lines, "an error is on a line of the text");
    require(error.count >= 1, "an error was seen");
    require(!paste::spellings_of(error.miss.symbol).empty(), "a symbol has a spelling");
    require_printable_when_escaped(error.miss.message);
    std::ignore = paste::path_hints_of(error);
  }
}

}  // namespace symdoctor::fuzzing
