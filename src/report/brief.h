#pragma once

// A finding in a few lines, and the parts that it shares with the whole form.

#include <string>

#include "symdoctor/model/finding.h"
#include "symdoctor/report/style.h"

namespace symdoctor::report {

// `effect` opens the text, and may be empty: "`import torch` fails".
[[nodiscard]] std::string render_brief(const Finding& finding, const std::string& effect, const Style& style);

// A fix under a word such as "help", with its command.
[[nodiscard]] std::string render_help(std::string_view word, const Fix& fix, const Style& style);

[[nodiscard]] std::string headline(const Finding& finding, const Style& style);
[[nodiscard]] std::string command_text(const Fix& fix, Ink ink, const Style& style);

// GitHub's runner obeys `::` after leading blanks.
[[nodiscard]] std::string unobeyed(std::string line);

}  // namespace symdoctor::report
