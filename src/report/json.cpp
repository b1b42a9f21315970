#include <set>
#include <utility>

#include "json_parts.h"
#include "symdoctor/base/escape.h"
#include "symdoctor/base/lists.h"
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
        missing["libraries"].push_back(miss.library);
      } else if (miss.kind == MissKind::version) {
        missing["versions"].push_back({{"library", or_null(miss.library)}, {"version", miss.version}});
      } else if (miss.kind == MissKind::symbol) {
        missing["symbols"].push_back(json_of_symbol(miss.symbol, miss.version));
      }
    }
  }
  return missing;
}

void make_utf8(Json& json) {
  if (json.is_structured()) {
    std::for_each(json.begin(), json.end(), make_utf8);
  } else if (std::string* text = json.get_ptr<std::string*>(); text != nullptr && !is_printable(*text)) {
    try {
      std::ignore = json.dump();
    } catch (const Json::type_error&) {
      *text = escaped(*text);
    }
  }
}

std::string line_of(const Evidence& row) {
  return (row.label.empty() ? "" : row.label + ": ") + row.subject +
         (row.detail.empty() ? "" : " (" + row.detail + ")");
}

Json json_of_object(const ObjectSummary& object) {
  return {{"path", object.path},
          {"realpath", object.file.path},
          {"soname", or_null(object.soname)},
          {"found_by", name_of(object.found_by)},
          {"needed_by", or_null(object.needed_by)},
          {"package", json_of(object.file.package)}};
}

Json json_of_binding(const BindingSummary& binding) {
  return {{"object", binding.object},
          {"symbol", binding.symbol},
          {"version", or_null(binding.version)},
          {"provider", or_null(binding.provider)}};
}

Json json_of_target(const TargetReport& target) {
  Json json = {{"path", target.path},
               {"module", or_null(target.module)},
               {"verdict", name_of(target.verdict)},
               {"host", or_null(target.host)},
               {"loader_error", or_null(target.loader_error)}};
  if (target.objects) {
    json["objects"] = mapped(*target.objects, json_of_object);
  }
  if (target.bindings) {
    json["bindings"] = mapped(*target.bindings, json_of_binding);
  }
  return json;
}

Json json_of_launch(const LaunchSummary& launch) {
  Json environment = Json::object();
  for (const auto& [name, value] : launch.environment) {
    environment[escaped(name)] = value;
  }
  return {{"python", or_null(launch.python)},
          {"cwd", or_null(launch.cwd)},
          {"root", or_null(launch.root)},
          {"environment", std::move(environment)}};
}

}  // namespace

Json or_null(std::string_view bytes) {
  return bytes.empty() ? Json() : Json(bytes);
}

Json json_of_symbol(std::string_view name, std::string_view version) {
  return {{"name", name}, {"version", or_null(version)}, {"demangled", or_null(names::demangle(name).value_or(""))}};
}

Json json_of(const std::optional<Package>& package) {
  if (!package) {
    return nullptr;
  }
  return {{"manager", name_of(package->manager)}, {"name", package->name}, {"version", or_null(package->version)}};
}

Json json_of(const OwnedFile& file) {
  return {{"path", or_null(file.path)}, {"package", json_of(file.package)}};
}

Json json_of(const Miss& miss) {
  return {{"kind", name_of(miss.kind)},
          {"object", or_null(miss.object)},
          {"symbol", or_null(miss.symbol)},
          {"version", or_null(miss.version)},
          {"library", or_null(miss.library)}};
}

Json json_of(const EnvironmentChange& change) {
  Json json = Json::object();
  for (const auto& [name, value] : change) {
    json[escaped(name)] = value ? Json(*value) : Json();
  }
  return json;
}

Json json_of(const std::vector<PackageMove>& moves) {
  return mapped(moves, [](const PackageMove& move) {
    return Json{{"name", move.name}, {"from", or_null(move.from)}, {"to", or_null(move.to)}};
  });
}

Json json_of(const Fix& fix) {
  return {{"id", fix.id},
          {"kind", name_of(fix.kind)},
          {"summary", fix.summary},
          {"command", or_null(packages::command_of(fix))},
          {"status", name_of(fix.status)},
          {"environment", fix.change.variables.empty() ? Json() : json_of(fix.change.variables)}};
}

Json json_of(const Finding& finding) {
  const bool has_culprit = !finding.culprit.path.empty() || finding.culprit.package;
  return {{"rule", finding.rule},
          {"cause", name_of(finding.cause)},
          {"severity", name_of(finding.severity)},
          {"confidence", name_of(finding.confidence)},
          {"title", finding.title},
          {"explanation", finding.explanation},
          {"evidence", mapped(finding.evidence, line_of)},
          {"objects", mapped(finding.objects, &OwnedFile::path)},
          {"breaks", finding.breaks},
          {"missing", json_of_missing(finding)},
          {"culprit", has_culprit ? json_of(finding.culprit) : Json()},
          {"fixes", mapped(finding.fixes, [](const Fix& fix) { return json_of(fix); })},
          {"avoid", finding.avoid},
          {"references", finding.references},
          {"fingerprint", fingerprint(finding)}};
}

Json json_of(const Report& report) {
  Json json = json_document();
  json["verdict"] = name_of(verdict_of(report));
  json["launch"] = json_of_launch(report.launch);
  if (report.launch.supposed) {
    json["launch"]["with"] = json_of(*report.launch.supposed);
  }
  json["assumptions"] = report.assumptions;
  json["unchecked"] = report.unchecked;
  json["targets"] = mapped(report.targets, json_of_target);
  json["findings"] = mapped(report.findings, [](const Finding& finding) { return json_of(finding); });
  return json;
}

Json json_document() {
  return {{"schema_version", k_schema_version}};
}

std::string dump(Json document) {
  make_utf8(document);
  // GitHub's runner obeys `##[` anywhere in a line. It can only stand within a string, where the escape means the same.
  return replace_all(document.dump(2, ' ', true), "##[", "#\\u0023[") + "\n";
}

std::string render_json(const Report& report) {
  return dump(json_of(report));
}

std::string render_json(const Error& error) {
  Json json = json_document();
  json["error"] = {{"message", error.message}};
  return dump(std::move(json));
}

}  // namespace symdoctor::report
