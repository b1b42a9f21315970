// JUnit's XML, as GitLab and Jenkins read it: a failing case for each finding, and a passing one for each target.

#include <fmt/format.h>

#include <map>

#include "ci_parts.h"
#include "symdoctor/base/escape.h"
#include "symdoctor/base/text.h"

namespace symdoctor::report {
namespace {

// escaped() has already replaced every character that XML 1.0 forbids.
std::string xml(std::string_view escaped_text) {
  std::string text = replace_all(escaped_text, "&", "&amp;");
  text = replace_all(replace_all(text, "<", "&lt;"), ">", "&gt;");
  return replace_all(text, "\"", "&quot;");
}

class Suite {
 public:
  // `outcome` is "failure", "error" or "skipped"; with none, the case passes.
  void add(std::string_view group, const std::string& name, std::string_view outcome = {},
           std::string_view message = {}, std::string_view body = {}) {
    // GitLab drops a case whose name it has seen.
    const int seen = ++m_names[name];
    m_cases += fmt::format(R"(    <testcase classname="symdoctor.{}" name="{}{}" time="0")", group, xml(escaped(name)),
                           seen == 1 ? "" : fmt::format(" ({})", seen));
    m_cases += outcome.empty() ? "/>\n"
                               : fmt::format(">\n      <{0} message=\"{1}\">{1}\n{2}</{0}>\n    </testcase>\n", outcome,
                                             xml(escaped(message)), xml(body));
    ++m_counts[outcome];
    ++m_total;
  }

  [[nodiscard]] std::string text() {
    const std::string counts = fmt::format(R"(name="symdoctor" tests="{}" failures="{}" errors="{}")", m_total,
                                           m_counts["failure"], m_counts["error"]);
    return fmt::format(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {0}>\n  <testsuite {0} skipped=\"{1}\">\n{2}"
        "  </testsuite>\n</testsuites>\n",
        counts, m_counts["skipped"], m_cases);
  }

 private:
  std::string m_cases;
  std::map<std::string, int> m_names;
  std::map<std::string_view, int> m_counts;
  int m_total = 0;
};

std::string render_junit(const Report& report, const Context& context) {
  Suite suite;
  for (const Finding& finding : report.findings) {
    suite.add("findings", fmt::format("{} {}", finding.rule, fingerprint(finding)),
              finding.severity <= context.least_failing ? "failure" : "skipped",
              fmt::format("{}: {}", name_of(finding.severity), finding.title), body_of(finding));
  }
  for (const TargetReport& target : report.targets) {
    const std::string name = target.module.empty() ? target.path : "import " + target.module;
    if (target.verdict == Verdict::loads) {
      suite.add("targets", name);
    } else if (report.findings.empty()) {  // They were all accepted; Jenkins fails a report with no case.
      suite.add("targets", name, "skipped", fmt::format("verdict: {}", name_of(target.verdict)));
    }
  }
  return suite.text();
}

std::string render_junit_error(std::string_view message, const Context& /*context*/) {
  Suite suite;
  suite.add("run", "symdoctor", "error", message);
  return suite.text();
}

}  // namespace

const Format k_junit = {.name = "junit", .render = render_junit, .render_error = render_junit_error};

}  // namespace symdoctor::report
