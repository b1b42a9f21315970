#include "symdoctor/report/json.h"

#include <set>
#include <utility>

#include "json_parts.h"
#include "symdoctor/base/escape.h"
#include "symdoctor/base/text.h"
#include "symdoctor/names/demangle.h"
#include "symdoctor/packages/commands.h"

namespace symdoctor::report {
namespace {

constexpr int k_schema_version = 1;

Json json_of_missing(const Finding& finding) {
  Json missing = {{"libraries", Json::array()}, {"versions", Json::array()}, {"symbols", Json::array()}};
  std::set<std::tuple<MissKind, std::string_view, std::string_view>> seen;
  for (const std::vector<Miss>* misses : {&finding.misses, &finding.fallout}) {
    for (const Miss& miss : *misses) {
      if (!seen.emplace(miss.kind, miss.kind == MissKind::symbol ? miss.symbol : miss.library, miss.version).second) {
        continue;
      }
      if (miss.kind == MissKind::library) {
        missing["libraries"].push_back(json_text(miss.library));
      } else if (miss.kind == MissKind::version) {
        missing["versions"].push_back(
            {{"library", json_text_or_null(miss.library)}, {"version", json_text(miss.version)}});
      } else if (miss.kind == MissKind::symbol) {
        missing["symbols"].push_back(json_of_symbol(miss.symbol, miss.version));
      }
    }
  }
  return missing;
}

Json json_of_evidence(const Evidence& row) {
  return json_text((row.label.empty() ? "" : row.label + ": ") + row.subject +
                   (row.detail.empty() ? "" : " (" + row.detail + ")"));
}

Json json_of_object(const ObjectSummary& object) {
  return {{"path", json_text(object.path)},
          {"realpath", json_text(object.file.path)},
          {"soname", json_text_or_null(object.soname)},
          {"found_by", name_of(object.found_by)},
          {"needed_by", json_text_or_null(object.needed_by)},
          {"package", json_of(object.file.package)}};
}

Json json_of_binding(const BindingSummary& binding) {
  return {{"object", json_text(binding.object)},
          {"symbol", json_text(binding.symbol)},
          {"version", json_text_or_null(binding.version)},
          {"provider", json_text_or_null(binding.provider)}};
}

Json json_of_target(const TargetReport& target) {
  Json json = {{"path", json_text(target.path)},
               {"module", json_text_or_null(target.module)},
               {"verdict", name_of(target.verdict)},
               {"host", json_text_or_null(target.host)},
               {"loader_error", json_text_or_null(target.loader_error)}};
  if (target.objects) {
    json["objects"] = json_list(*target.objects, json_of_object);
  }
  if (target.bindings) {
    json["bindings"] = json_list(*target.bindings, json_of_binding);
  }
  return json;
}

Json json_of_launch(const LaunchSummary& launch) {
  Json environment = Json::object();
  for (const auto& [name, value] : launch.environment) {
    environment[escaped(name)] = json_text(value);
  }
  return {{"python", json_text_or_null(launch.python)},
          {"cwd", json_text_or_null(launch.cwd)},
          {"root", json_text_or_null(launch.root)},
          {"environment", std::move(environment)}};
}

}  // namespace

Json json_text(std::string_view bytes) {
  Json text = bytes;
  try {
    if (!is_printable(bytes)) {
      std::ignore = text.dump();
    }
  } catch (const Json::type_error&) {
    return escaped(bytes);
  }
  return text;
}

Json json_text_or_null(std::string_view bytes) {
  return bytes.empty() ? Json() : json_text(bytes);
}

Json json_texts(const std::vector<std::string>& list) {
  return json_list(list, json_text);
}

Json json_of_symbol(std::string_view name, std::string_view version) {
  return {{"name", json_text(name)},
          {"version", json_text_or_null(version)},
          {"demangled", json_text_or_null(names::demangle(name).value_or(""))}};
}

Json json_of(const std::optional<Package>& package) {
  if (!package) {
    return nullptr;
  }
  return {{"manager", name_of(package->manager)},
          {"name", json_text(package->name)},
          {"version", json_text_or_null(package->version)}};
}

Json json_of(const OwnedFile& file) {
  return {{"path", json_text_or_null(file.path)}, {"package", json_of(file.package)}};
}

Json json_of(const Miss& miss) {
  return {{"kind", name_of(miss.kind)},
          {"object", json_text_or_null(miss.object)},
          {"symbol", json_text_or_null(miss.symbol)},
          {"version", json_text_or_null(miss.version)},
          {"library", json_text_or_null(miss.library)}};
}

Json json_of(const EnvironmentChange& change) {
  Json json = Json::object();
  for (const auto& [name, value] : change) {
    json[escaped(name)] = value ? json_text(*value) : Json();
  }
  return json;
}

Json json_of(const std::vector<PackageMove>& moves) {
  return json_list(moves, [](const PackageMove& move) {
    return Json{
        {"name", json_text(move.name)}, {"from", json_text_or_null(move.from)}, {"to", json_text_or_null(move.to)}};
  });
}

Json json_of(const Fix& fix) {
  return {{"id", json_text(fix.id)},
          {"kind", name_of(fix.kind)},
          {"summary", json_text(fix.summary)},
          {"command", json_text_or_null(packages::command_of(fix))},
          {"status", name_of(fix.status)},
          {"environment", fix.change.variables.empty() ? Json() : json_of(fix.change.variables)}};
}

Json json_of(const Finding& finding) {
  const bool has_culprit = !finding.culprit.path.empty() || finding.culprit.package;
  return {{"rule", json_text(finding.rule)},
          {"cause", name_of(finding.cause)},
          {"severity", name_of(finding.severity)},
          {"confidence", name_of(finding.confidence)},
          {"title", json_text(finding.title)},
          {"explanation", json_text(finding.explanation)},
          {"evidence", json_list(finding.evidence, json_of_evidence)},
          {"objects", json_list(finding.objects, [](const OwnedFile& object) { return json_text(object.path); })},
          {"breaks", json_texts(finding.breaks)},
          {"missing", json_of_missing(finding)},
          {"culprit", has_culprit ? json_of(finding.culprit) : Json()},
          {"fixes", json_list(finding.fixes, [](const Fix& fix) { return json_of(fix); })},
          {"avoid", json_texts(finding.avoid)},
          {"references", json_texts(finding.references)},
          {"fingerprint", fingerprint(finding)}};
}

Json json_of(const Report& report) {
  Json json = json_document();
  json["verdict"] = name_of(verdict_of(report));
  json["launch"] = json_of_launch(report.launch);
  if (report.launch.supposed) {
    json["launch"]["with"] = json_of(*report.launch.supposed);
  }
  json["assumptions"] = json_texts(report.assumptions);
  json["unchecked"] = json_texts(report.unchecked);
  json["targets"] = json_list(report.targets, json_of_target);
  json["findings"] = json_list(report.findings, [](const Finding& finding) { return json_of(finding); });
  return json;
}

Json json_document() {
  return {{"schema_version", k_schema_version}};
}

std::string dump(const Json& document) {
  // GitHub's runner obeys `##[` anywhere in a line. It can only stand within a string, where the escape means the same.
  return replace_all(document.dump(2, ' ', true), "##[", "#\\u0023[") + "\n";
}

std::string render_json(const Report& report) {
  return dump(json_of(report));
}

std::string render_json_error(std::string_view message) {
  Json json = json_document();
  json["error"] = {{"message", json_text(message)}};
  return dump(json);
}

}  // namespace symdoctor::report
