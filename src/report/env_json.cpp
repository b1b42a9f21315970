#include "json_parts.h"
#include "symdoctor/report/env.h"

namespace symdoctor::report {

std::string render_env_json(const EnvReport& env) {
  Json document = json_of(env.report);
  Json& components = document["components"] = Json::array();
  for (const Component& component : env.components) {
    if (!component.file.path.empty()) {
      components.push_back({{"id", json_text(component.id)},
                            {"name", json_text(component.name)},
                            {"version", json_text_or_null(component.version)},
                            {"path", json_text(component.file.path)},
                            {"package", json_of(component.file.package)},
                            {"details", json_texts(component.details)}});
    }
  }
  return dump(document);
}

}  // namespace symdoctor::report
