#include "ci_parts.h"

#include "symdoctor/base/path.h"
#include "symdoctor/base/text.h"
#include "symdoctor/report/text.h"

namespace symdoctor::report {

std::string place_of(const Finding& finding, const Report& report, const Context& context) {
  std::string path = !finding.objects.empty()        ? finding.objects.front().path
                     : !finding.culprit.path.empty() ? finding.culprit.path
                     : !report.targets.empty()       ? report.targets.front().path
                                                     : ".";
  for (const Evidence& row : finding.evidence) {
    path = row.label == "wheel" ? row.subject : path;  // Its files are nowhere on the disk.
  }
  path = finding.culprit.path.ends_with(".whl") ? finding.culprit.path : path;
  if (!context.annotated.empty()) {
    path = context.annotated;
  } else if (!report.launch.root.empty()) {
    path = join_path(context.root.empty() ? report.launch.root : context.root, trim(path, "/"));
  }
  if (path != context.checkout && context.checkout != "/" && is_under(path, context.checkout)) {
    path.erase(0, context.checkout.size() + 1);
  }
  return path.substr(path.starts_with("./") ? 2 : 0);
}

std::string body_of(const Finding& finding) {
  const std::string text = render_finding(finding, {});
  return std::string(trim(std::string_view(text).substr(text.find('\n')), "\n"));
}

}  // namespace symdoctor::report
