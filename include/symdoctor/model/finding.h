#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "symdoctor/model/cause.h"
#include "symdoctor/model/fix.h"
#include "symdoctor/model/miss.h"
#include "symdoctor/model/package.h"

namespace symdoctor {

enum class Severity { error, warning, note };
enum class Confidence { proven, likely, possible };

[[nodiscard]] std::string_view name_of(Severity severity);
[[nodiscard]] std::string_view name_of(Confidence confidence);

// One row of a finding: "loaded", a path, and below it how the file was chosen.
struct Evidence {
  std::string label;
  std::string subject;
  std::string detail;
  // The part of the subject that differs from the row beside it, to be marked.
  std::size_t mark_start = 0;
  std::size_t mark_length = 0;
  bool is_key = false;  // It is shown without -v too.

  bool operator==(const Evidence&) const = default;
};

// What a finding was before others were folded into it. Baselines and --ignore may name that.
struct FindingPart {
  std::string fingerprint;
  Cause cause = Cause::unexplained;
  std::string rule;
};

// One cause, with all that it breaks. Texts hold raw bytes; an output format escapes them.
struct Finding {
  std::string rule;  // "general/<cause>" where no rule matches.
  Cause cause = Cause::unexplained;
  Severity severity = Severity::error;
  Confidence confidence = Confidence::proven;
  std::string title;        // Stands alone; lower case, no full stop, names in backticks.
  std::string explanation;  // Whole sentences.
  std::vector<Evidence> evidence;
  std::vector<OwnedFile> objects;  // The files whose needs are unmet.
  std::vector<Miss> misses;
  std::vector<Miss> fallout;  // Misses of a later stage, which the loader never reaches.
  OwnedFile culprit;
  std::vector<Fix> fixes;          // The best first.
  std::vector<std::string> avoid;  // Popular advice that fails or does harm, as whole sentences.
  std::vector<std::string> references;
  std::vector<std::string> breaks;  // The modules and programs that fail for this cause.
  std::vector<FindingPart> parts;   // Empty unless it was folded.

  [[nodiscard]] bool is_error() const { return severity == Severity::error; }
};

[[nodiscard]] std::string general_rule(Cause cause);
// A finding that no rule speaks for.
[[nodiscard]] Finding general_finding(Cause cause, Severity severity, std::string title, std::string explanation);

[[nodiscard]] bool has_error(const std::vector<Finding>& findings);

// Survives another machine, another prefix and a better rule.
[[nodiscard]] std::string fingerprint(const Finding& finding);

// The worst first, and among equals the root cause. The order is otherwise kept.
void rank(std::vector<Finding>& findings);

}  // namespace symdoctor
