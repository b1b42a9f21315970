#pragma once

// Which errors of a text belong together, and which of them speaks for the others.

#include <optional>
#include <vector>

#include "symdoctor/rules/advice.h"
#include "unseen.h"

namespace symdoctor::survey {

// What the loader said and what stopped the program comes first; otherwise the earliest, as in a chain of exceptions.
[[nodiscard]] std::vector<const intake::PastedError*> by_weight(const std::vector<intake::PastedError>& errors);

// `advice` and `clues` are those of the error.
[[nodiscard]] bool has_one_cause(const Incident& incident, const intake::PastedError& error,
                                 const std::optional<rules::Advice>& advice, const intake::Clues& clues);

// Of several versions that one library lacks, the newest says how new it must be. Of two hints, the longer says more.
[[nodiscard]] bool speaks_better(const intake::PastedError& error, const intake::PastedError& first);

}  // namespace symdoctor::survey
