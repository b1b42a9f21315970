#pragma once

// What can be said of an error that no rule knows, from its kind and from the structure of its names. Such an answer
// lists the explanations that remain and what tells them apart, and is sure only where the loader's words leave no
// doubt.

#include <string>

#include "symdoctor/intake/paste_clues.h"
#include "symdoctor/model/finding.h"

namespace symdoctor::survey {

// With its cause, confidence, texts and fixes.
[[nodiscard]] Finding general_answer(const intake::PastedError& error, const intake::Clues& clues);
[[nodiscard]] Finding symbol_answer(const intake::PastedError& error, const intake::Clues& clues);
[[nodiscard]] Finding refusal_answer(const intake::PastedError& error);

[[nodiscard]] Finding answer(Cause cause, Confidence confidence, std::string title, std::string explanation);
// The base name in backticks, or `otherwise` when the text names no file.
[[nodiscard]] std::string file_name(const std::string& path, std::string_view otherwise);
// To get the file's own package again, built against what is installed.
[[nodiscard]] Fix rebuild_fix(const intake::PastedError& error, const intake::Clues& clues, std::string_view against);

}  // namespace symdoctor::survey
