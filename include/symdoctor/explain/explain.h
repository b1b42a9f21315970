#pragma once

#include "symdoctor/base/result.h"
#include "symdoctor/model/explanation.h"
#include "symdoctor/paste/paste.h"
#include "symdoctor/system/system.h"
#include "symdoctor/target/target.h"

namespace symdoctor::explain {

// From the rules, the names and the paths alone.
[[nodiscard]] Explanation explain_text(const rules::RuleSet& rules, const paste::Paste& paste);

// The same for one miss that the loader is known to have printed.
[[nodiscard]] Finding explain_miss(const rules::RuleSet& rules, const Miss& miss);

// The full diagnosis for each error that the files here reproduce, and the text's own answer for the others.
[[nodiscard]] Result<Explanation> explain(const System& system, const target::Target& asked, const paste::Paste& paste);

}  // namespace symdoctor::explain
