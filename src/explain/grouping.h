#pragma once

// Which errors of a text belong together, and which of them speaks for the others.

#include <optional>
#include <vector>

#include "symdoctor/rules/advice.h"
#include "unseen.h"

namespace symdoctor::explain {

// What the loader said and what stopped the program comes first; otherwise the earliest, as in a chain of exceptions.
[[nodiscard]] std::vector<const paste::PastedError*> by_severity(const std::vector<paste::PastedError>& errors);

// `advice` and `hints` are those of the error.
[[nodiscard]] bool has_one_cause(const ErrorGroup& group, const paste::PastedError& error,
                                 const std::optional<rules::Advice>& advice, const paste::PathHints& hints);

// Of several versions that one library lacks, the newest says how new it must be. Of two hints, the longer says more.
[[nodiscard]] bool speaks_better(const paste::PastedError& error, const paste::PastedError& first);

}  // namespace symdoctor::explain
