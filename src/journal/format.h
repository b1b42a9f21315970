#pragma once

#include "symdoctor/journal/journal.h"

namespace symdoctor::journal {

// The id is the file's name, so it is left for the caller to set.
[[nodiscard]] Result<Entry> parse_entry(Bytes text, std::string_view home);

}  // namespace symdoctor::journal
