#include "symdoctor/baseline/stored.h"

#include <nlohmann/json.hpp>
#include "symdoctor/base/path.h"
#include "symdoctor/base/text.h"

namespace symdoctor::baseline {
namespace {

constexpr int k_report_version = 1;

using Input = nlohmann::json;

const Input& member(const Input& object, const char* key) {
  static const Input k_null;
  return object.is_object() && object.contains(key) ? object[key] : k_null;
}

std::string text_at(const Input& object, const char* key) {
  const Input& value = member(object, key);
  if (!value.is_null() && !value.is_string()) {
    fail("its `{}` is no string", key);
  }
  return value.is_null() ? "" : value.get<std::string>();
}

std::string needed_text_at(const Input& object, const char* key) {
  std::string text = text_at(object, key);
  if (text.empty()) {
    fail("one of its entries has no `{}`", key);
  }
  return text;
}

const Input& list_at(const Input& object, const char* key, bool is_needed = false) {
  const Input& value = member(object, key);
  if (!value.is_array() && (is_needed || !value.is_null())) {
    fail("it has no list of `{}`", key);
  }
  return value;
}

template <typename T>
Result<T> read_document(std::string_view text, const char* kind, const char* version_key, int version,
                        T (*read)(const Input&)) {
  if (is_nested_too_deeply(text)) {
    return failure("it is no {} of symdoctor's: it is nested too deeply", kind);
  }
  try {
    const Input document = Input::parse(text);
    const Input& stated = member(document, version_key);
    if (!stated.is_number_integer()) {
      return failure("it is no {} of symdoctor's: it has no `{}`", kind, version_key);
    }
    if (stated != version) {
      return failure("it has version {}, and this symdoctor reads version {}", stated.dump(), version);
    }
    return caught([&] { return read(document); });
  } catch (const Input::parse_error& error) {
    return trim(text).empty() ? failure("it is empty") : failure("it is not valid JSON, at byte {}", error.byte);
  } catch (const Input::exception&) {
    return failure("it is not valid JSON");
  }
}

Baseline baseline_in(const Input& document) {
  Baseline baseline;
  for (const Input& entry : list_at(document, "findings", true)) {
    const std::string word = needed_text_at(entry, "severity");
    if (word != "error" && word != "warning") {
      fail("a `severity` is error or warning, not `{}`", word);
    }
    const Severity severity = word == "error" ? Severity::error : Severity::warning;
    // Release 0.1.0 wrote no cause, and a general rule's id names it.
    const Input& named = member(entry, entry.contains("cause") ? "cause" : "rule");
    const std::string cause = named.is_string() ? replace_all(named.get<std::string>(), "general/", "") : "";
    baseline.emplace(needed_text_at(entry, "fingerprint"), Accepted{severity, cause_named(cause)});
  }
  return baseline;
}

std::string package_in(const Input& file) {
  const Input& package = member(file, "package");
  return std::string(trim(text_at(package, "name") + " " + text_at(package, "version")));
}

StoredReport report_in(const Input& document) {
  if (!member(document, "error").is_null()) {
    fail("it holds an error in place of a report: {}", text_at(member(document, "error"), "message"));
  }
  const Input& launch = member(document, "launch");
  StoredReport report{.is_scan = document.contains("scanned"),
                      .verdict = text_at(document, "verdict"),
                      .python = text_at(launch, "python")};
  if (const Input& environment = member(launch, "environment"); environment.is_object()) {
    for (const auto& variable : environment.items()) {
      report.environment[variable.key()] = text_at(environment, variable.key().c_str());
    }
  }
  for (const Input& finding : list_at(document, "findings", true)) {
    report.findings.push_back({needed_text_at(finding, "fingerprint"), text_at(finding, "rule"),
                               text_at(finding, "severity"), text_at(finding, "title")});
  }
  for (const Input& target : list_at(document, "targets")) {
    for (const Input& object : list_at(target, "objects")) {
      const std::string soname = text_at(object, "soname");
      const std::string path = needed_text_at(object, "path");
      const std::string real = text_at(object, "realpath");
      report.files.push_back({std::string(base_name(soname.empty() ? path : soname)), real.empty() ? path : real,
                              package_in(object), text_at(object, "found_by")});
    }
  }
  for (const Input& component : list_at(document, "components")) {
    report.files.push_back({text_at(component, "name"), text_at(component, "path"), text_at(component, "version")});
  }
  return report;
}

}  // namespace

Result<Baseline> read_baseline(std::string_view text) {
  return read_document(text, "baseline", "baseline_version", k_baseline_version, baseline_in);
}

Result<StoredReport> read_report(std::string_view text) {
  return read_document(text, "JSON report", "schema_version", k_report_version, report_in);
}

}  // namespace symdoctor::baseline
