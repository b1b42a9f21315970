#include "json_parts.h"
#include "symdoctor/base/lists.h"

namespace symdoctor::report {
namespace {

Json json_of_file(const PlannedFile& file) {
  return {{"action", file.action}, {"path", file.path}, {"detail", or_null(file.detail)}};
}

Json json_of_repair(const Repair& repair) {
  return {
      {"rule", repair.rule},
      {"fix", json_of(repair.fix)},
      {"files", mapped(repair.files, json_of_file)},
      {"packages", json_of(repair.fix.change.staging ? repair.fix.change.staging->moves : std::vector<PackageMove>())},
      {"cautions", repair.cautions},
      {"affects", or_null(repair.reach)},
      {"needs_activation", repair.needs_activation},
      {"obstacle", or_null(repair.obstacle)}};
}

Json json_of_recorded(const RecordedRepair& repair) {
  return {{"id", std::to_string(repair.id)},
          {"state", name_of(repair.state)},
          {"fix", repair.fix},
          {"summary", repair.summary},
          {"target", repair.target},
          {"time", repair.time},
          {"journal", repair.journal},
          {"files", mapped(repair.files, json_of_file)},
          {"packages", json_of(repair.packages)},
          {"saved_bytes", repair.saved_bytes},
          {"undo_command", repair.undo_command}};
}

Json json_of_rejection(const Rejection& one) {
  return {{"command", one.command}, {"reason", one.reason}};
}

Json json_of_check(const LoadCheck& check) {
  return {{"target", check.target}, {"method", check.method}, {"loads", check.loads}, {"error", or_null(check.error)}};
}

}  // namespace

std::string render_json(const Plan& plan) {
  Json json = json_of(plan.report);
  json["plan"] = {{"journal", or_null(plan.journal)},
                  {"repairs", mapped(plan.repairs, json_of_repair)},
                  {"others", mapped(plan.others, json_of_repair)},
                  {"rejected", mapped(plan.rejected, json_of_rejection)},
                  {"verdict_after", name_of(verdict_of(plan.outcome))},
                  {"applied", mapped(plan.applied, json_of_recorded)},
                  {"rolled_back", mapped(plan.rolled_back, json_of_recorded)},
                  {"pending", json_of(plan.pending)},
                  {"checks", mapped(plan.checks, json_of_check)}};
  return dump(std::move(json));
}

std::string render_json(const History& history) {
  Json json = json_document();
  json["journals"] = history.journals;
  json["repairs"] = mapped(history.repairs, json_of_recorded);
  json["kept"] = history.kept;
  json["for_this_shell"] = json_of(history.for_this_shell);
  return dump(std::move(json));
}

}  // namespace symdoctor::report
