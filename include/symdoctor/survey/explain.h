#pragma once

#include "symdoctor/base/result.h"
#include "symdoctor/intake/paste.h"
#include "symdoctor/intake/request.h"
#include "symdoctor/model/explanation.h"

namespace symdoctor::survey {

// From the rules, the names and the paths alone.
[[nodiscard]] Explanation explain_text(const rules::RuleSet& rules, const intake::Paste& paste);

// The full diagnosis for each error that the files here reproduce, and the text's own answer for the others.
[[nodiscard]] Result<Explanation> explain(const intake::Request& request, const intake::Paste& paste);

}  // namespace symdoctor::survey
