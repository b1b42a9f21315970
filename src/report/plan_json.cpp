#include "json_parts.h"
#include "symdoctor/base/escape.h"
#include "symdoctor/report/plan.h"

namespace symdoctor::report {
namespace {

Json json_of_file(const PlannedFile& file) {
  return {{"action", file.action}, {"path", json_text(file.path)}, {"detail", json_text_or_null(file.detail)}};
}

Json json_of_repair(const Repair& repair) {
  return {
      {"rule", json_text(repair.rule)},
      {"fix", json_of(repair.fix)},
      {"files", json_list(repair.files, json_of_file)},
      {"packages", json_of(repair.fix.change.staging ? repair.fix.change.staging->moves : std::vector<PackageMove>())},
      {"cautions", json_texts(repair.cautions)},
      {"affects", json_text_or_null(repair.reach)},
      {"needs_activation", repair.needs_activation},
      {"obstacle", json_text_or_null(repair.obstacle)}};
}

Json json_of_recorded(const RecordedRepair& repair) {
  return {{"id", std::to_string(repair.id)},
          {"state", name_of(repair.state)},
          {"fix", json_text(repair.fix)},
          {"summary", json_text(repair.summary)},
          {"target", json_text(repair.target)},
          {"time", json_text(repair.time)},
          {"journal", json_text(repair.journal)},
          {"files", json_list(repair.files, json_of_file)},
          {"packages", json_of(repair.packages)},
          {"saved_bytes", repair.saved_bytes},
          {"undo_command", json_text(repair.undo_command)}};
}

Json json_of_rejection(const Rejection& one) {
  return {{"command", json_text(one.command)}, {"reason", json_text(one.reason)}};
}

Json json_of_check(const LoadCheck& check) {
  return {{"target", json_text(check.target)},
          {"method", json_text(check.method)},
          {"loads", check.loads},
          {"error", json_text_or_null(check.error)}};
}

}  // namespace

std::string render_json(const Plan& plan) {
  Json json = json_of(plan.report);
  json["plan"] = {{"journal", json_text_or_null(plan.journal)},
                  {"repairs", json_list(plan.repairs, json_of_repair)},
                  {"others", json_list(plan.others, json_of_repair)},
                  {"rejected", json_list(plan.rejected, json_of_rejection)},
                  {"verdict_after", name_of(verdict_of(plan.outcome))},
                  {"applied", json_list(plan.applied, json_of_recorded)},
                  {"rolled_back", json_list(plan.rolled_back, json_of_recorded)},
                  {"pending", json_of(plan.pending)},
                  {"checks", json_list(plan.checks, json_of_check)}};
  return dump(json);
}

std::string render_json(const History& history) {
  Json json = json_document();
  json["journals"] = json_texts(history.journals);
  json["repairs"] = json_list(history.repairs, json_of_recorded);
  json["kept"] = json_texts(history.kept);
  json["for_this_shell"] = json_of(history.for_this_shell);
  return dump(json);
}

}  // namespace symdoctor::report
