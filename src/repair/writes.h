#pragma once

// From a fix to the files that carry it out.

#include <cstdint>
#include <string>
#include <vector>

#include "location.h"

namespace symdoctor::repair {

struct Write {
  journal::FileEdit::Kind kind = journal::FileEdit::Kind::create;
  std::string path;
  std::string detail;
  std::string text;            // The contents or a link's destination, where LIEF is not needed.
  std::vector<Patch> patches;  // For LIEF: one stub, or the edits of one file.
};

// In an order in which nothing refers to a file that is not there yet. `id` is the repair's number in the journal.
[[nodiscard]] std::vector<Write> writes_for(const files::FileSystem& files, const JournalLocation& location,
                                            std::uint64_t id, const std::vector<Patch>& patches,
                                            const std::vector<journal::ListEdit>& edits);

// Why symdoctor does not make this write; empty when it does.
[[nodiscard]] std::string obstacle_to(const Write& write, const System& system, const JournalLocation& location);
// The same for the journal.
[[nodiscard]] std::string obstacle_to_recording(const System& system, const JournalLocation& location);

// The new file, which our own reader has compared with what was asked for. `old` is the file that an edit starts from.
[[nodiscard]] std::string contents_for(const Write& write, Bytes old, std::uint16_t machine);

}  // namespace symdoctor::repair
