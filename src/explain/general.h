#pragma once

// What can be said of an error that no rule knows, from its kind and from the structure of its names. Such an answer
// lists the explanations that remain and what tells them apart, and is sure only where the loader's words leave no
// doubt.

#include <string>

#include "symdoctor/model/finding.h"
#include "symdoctor/paste/path_hints.h"

namespace symdoctor::explain {

// With its cause, confidence, texts and fixes.
[[nodiscard]] Finding general_answer(const paste::PastedError& error, const paste::PathHints& hints);
[[nodiscard]] Finding symbol_answer(const paste::PastedError& error, const paste::PathHints& hints);
[[nodiscard]] Finding refusal_answer(const paste::PastedError& error);

[[nodiscard]] Finding answer(Cause cause, Confidence confidence, std::string title, std::string explanation);
// The base name in backticks, or `otherwise` when the text names no file.
[[nodiscard]] std::string file_name(const std::string& path, std::string_view otherwise);
// To get the file's own package again, built against what is installed.
[[nodiscard]] Fix rebuild_fix(const paste::PastedError& error, const paste::PathHints& hints, std::string_view against);

}  // namespace symdoctor::explain
