// The fields that `tree` and `why` add to a report.

#include "json_parts.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/names/demangle.h"

namespace symdoctor::report {
namespace {

Json json_of_look(const Look& look) {
  return {{"path", look.path}, {"source", look.source}, {"outcome", look.outcome}};
}

Json json_of_node(const Node& node) {
  return {{"name", node.name},
          {"path", or_null(node.path)},
          {"found_by", or_null(node.found_by ? name_of(*node.found_by) : "")},
          {"found_through", or_null(node.found_through)},
          {"repeated", node.is_repeated},
          {"unused", node.is_unused},
          {"tried", mapped(node.tried, json_of_look)},
          {"lost", mapped(node.lost, json_of_look)},
          {"needs", mapped(node.needs, json_of_node)}};
}

Json json_of_holder(const Holder& holder) {
  Json json = json_of(holder.file);
  json["soname"] = or_null(holder.soname);
  json["names"] = holder.names;
  json["versions"] = holder.versions;
  json["chosen"] = !holder.found_through.empty();
  json["found_through"] = or_null(holder.found_through);
  return json;
}

Json json_of_similar(const Similar& similar) {
  return {{"name", similar.name},
          {"demangled", or_null(names::demangle(similar.name).value_or(""))},
          {"path", similar.file.path},
          {"difference", names::name_of(similar.difference)}};
}

}  // namespace

std::string render_json(const Forest& forest) {
  Json document = json_of(forest.report);
  document["trees"] = mapped(forest.trees, [](const std::vector<Node>& tree) { return mapped(tree, json_of_node); });
  return dump(std::move(document));
}

std::string render_json(const Answer& answer) {
  Json document = json_of(answer.report);
  document["symbol"] = json_of_symbol(answer.query.name, answer.query.version);
  document["defined_by"] = mapped(answer.defined_by, json_of_holder);
  if (!answer.releases.empty()) {
    document["releases"] = answer.releases;
  }
  document["lacked_by"] = mapped(answer.lacked_by, json_of_holder);
  document["needed_by"] = mapped(answer.needed_by, json_of_holder);
  document["similar"] = mapped(answer.similar, json_of_similar);
  return dump(std::move(document));
}

}  // namespace symdoctor::report
