// The fields that `tree` and `why` add to a report.

#include "json_parts.h"
#include "symdoctor/names/demangle.h"
#include "symdoctor/report/tree.h"
#include "symdoctor/report/why.h"

namespace symdoctor::report {
namespace {

Json json_of_look(const Look& look) {
  return {{"path", json_text(look.path)}, {"source", json_text(look.source)}, {"outcome", json_text(look.outcome)}};
}

Json json_of_node(const Node& node) {
  return {{"name", json_text(node.name)},
          {"path", json_text_or_null(node.path)},
          {"found_by", json_text_or_null(node.found_by ? name_of(*node.found_by) : "")},
          {"found_through", json_text_or_null(node.found_through)},
          {"repeated", node.is_repeated},
          {"unused", node.is_unused},
          {"tried", json_list(node.tried, json_of_look)},
          {"lost", json_list(node.lost, json_of_look)},
          {"needs", json_list(node.needs, json_of_node)}};
}

Json json_of_holder(const Holder& holder) {
  Json json = json_of(holder.file);
  json["soname"] = json_text_or_null(holder.soname);
  json["names"] = json_texts(holder.names);
  json["versions"] = json_texts(holder.versions);
  json["chosen"] = !holder.found_through.empty();
  json["found_through"] = json_text_or_null(holder.found_through);
  return json;
}

Json json_of_similar(const Similar& similar) {
  return {{"name", json_text(similar.name)},
          {"demangled", json_text_or_null(names::demangle(similar.name).value_or(""))},
          {"path", json_text(similar.file.path)},
          {"difference", names::name_of(similar.difference)}};
}

}  // namespace

std::string render_json(const Forest& forest) {
  Json document = json_of(forest.report);
  document["trees"] =
      json_list(forest.trees, [](const std::vector<Node>& tree) { return json_list(tree, json_of_node); });
  return dump(document);
}

std::string render_json(const Answer& answer) {
  Json document = json_of(answer.report);
  document["symbol"] = json_of_symbol(answer.query.name, answer.query.version);
  document["defined_by"] = json_list(answer.defined_by, json_of_holder);
  if (!answer.releases.empty()) {
    document["releases"] = answer.releases;
  }
  document["lacked_by"] = json_list(answer.lacked_by, json_of_holder);
  document["needed_by"] = json_list(answer.needed_by, json_of_holder);
  document["similar"] = json_list(answer.similar, json_of_similar);
  return dump(document);
}

}  // namespace symdoctor::report
