#include "remarks.h"

#include "fixes/fixes.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/shell.h"
#include "symdoctor/diagnosis/diagnose.h"
#include "wording.h"

namespace symdoctor::diagnosis {
namespace {

Finding ignored_preload(const LoadContext& context, const Miss& miss) {
  Finding finding =
      general_finding(miss.kind == MissKind::library ? Cause::not_installed : Cause::bad_file, Severity::warning,
                      fmt::format("`{}` from {} cannot be preloaded: {}", miss.library, miss.object, miss.reason),
                      "The loader prints an error each time a program starts, and goes on without it.");
  finding.misses = {miss};
  finding.culprit.path = miss.kind == MissKind::bad_file ? context.owned(miss.library).path : "";
  finding.fixes = ways_to_unload(context, miss.library);
  for (Fix& fix : finding.fixes) {
    fix.status = FixStatus::likely;
  }
  return finding;
}

Finding version_warning(const LoadContext& context, const Miss& miss) {
  Finding finding = general_finding(
      Cause::provider_lacks_it, Severity::warning, fmt::format("`{}`: {}", base_name(miss.library), miss.reason),
      "This is another build of the library than the one that was linked against. The loader only warns, and "
      "the program starts.");
  finding.objects = {context.owned(miss.object)};
  finding.misses = {miss};
  finding.culprit = context.owned(miss.library);
  for (const ObjectId id : context.load.scope) {
    if (context.object(id).path == miss.library) {
      finding.evidence = {loaded_row(context, id)};
    }
  }
  return finding;
}

}  // namespace

std::vector<Finding> loader_warnings(const LoadContext& context) {
  std::vector<Finding> findings;
  for (const Miss& miss : context.load.warnings) {
    Finding finding = miss.kind == MissKind::version ? version_warning(context, miss) : ignored_preload(context, miss);
    if (Finding* same =
            first_where(findings, [&finding](const Finding& other) { return other.title == finding.title; })) {
      same->misses.push_back(miss);
    } else {
      findings.push_back(std::move(finding));
    }
  }
  return findings;
}

std::optional<Finding> beyond_the_model(const target::LaunchPlan& target, const loader::LinkMap& map) {
  const std::string_view name = base_name(target.path);
  if (!map.unmodelled_machine.empty()) {
    return general_finding(
        Cause::unexplained, Severity::warning,
        fmt::format("`{}` is for {}, whose loader symdoctor does not model", name, map.unmodelled_machine),
        "It models x86-64, i386 and aarch64.");
  }
  if (map.lacks_a_loader) {
    return general_finding(Cause::unexplained, Severity::warning,
                           fmt::format("there is no loader in the usual places that could open `{}`", name),
                           "Name the program that opens it with --host.");
  }
  return std::nullopt;
}

std::optional<Finding> past_a_limit(const LoadContext& context, const Fault& fault) {
  if (fault.miss.kind != MissKind::bad_file) {
    return std::nullopt;
  }
  const files::Outcome<const loader::ParsedFile*> image =
      context.disk().image(join_path(context.map.launch->cwd, fault.miss.library));
  if (!image || (*image)->file || (*image)->file.error().kind != elf::Defect::Kind::past_limit) {
    return std::nullopt;
  }
  const OwnedFile file = context.owned(fault.miss.library);
  Finding finding =
      general_finding(Cause::unexplained, Severity::warning,
                      fmt::format("cannot read `{}`: {}", file.path, (*image)->file.error().detail),
                      "The limit is symdoctor's, and not the loader's. What needs the file was not checked.");
  finding.rule = k_past_a_limit;
  finding.objects = {file};
  finding.culprit = file;
  return finding;
}

Finding host_needed(const LoadContext& context, const Faults& faults) {
  const auto& [host, program, libraries] = *context.target.absent_host;
  Finding finding = general_finding(
      Cause::unexplained, Severity::warning,
      fmt::format("`{}` is a plug-in for {}, and cannot be judged without it", base_name(context.target.path), host),
      "A plug-in takes symbols and libraries from the program that opens it, so what it misses alone proves nothing.");
  finding.rule = "general/host-needed";
  if (faults.front()->miss.kind == MissKind::library) {
    finding.explanation += " Where the host opens that library itself, pass its path as --open-global too.";
  }
  finding.objects = {context.owned(context.target.path)};
  for (const Fault* fault : faults) {
    finding.misses.push_back(fault->miss);
  }
  finding.fixes = {advice("pass-host", "name the host",
                          shell_command({"symdoctor", "diagnose", context.target.path, "--host", program}))};
  return finding;
}

std::vector<Finding> damaged_records(const packages::Records& records) {
  std::vector<Finding> findings;
  for (const auto& [path, reason] : records.damaged()) {
    Finding& finding = findings.emplace_back(general_finding(
        Cause::bad_file, Severity::note, fmt::format("the package record `{}` is damaged: {}", path, reason),
        "The files of that package are shown without an owner."));
    finding.rule = "general/damaged-record";
    finding.objects = {{path}};
  }
  return findings;
}

void widen(Finding& finding, const Finding& other) {
  for (const OwnedFile& object : other.objects) {
    if (first_where(finding.objects, [&](const OwnedFile& known) { return known.path == object.path; }) == nullptr) {
      finding.objects.push_back(object);
    }
  }
  for (const Evidence& row : other.evidence) {
    if (first_where(finding.evidence, [&](const Evidence& known) { return known.subject == row.subject; }) == nullptr) {
      finding.evidence.push_back(row);
    }
  }
  append(finding.breaks, other.breaks);
  sort_unique(finding.breaks);
}

}  // namespace symdoctor::diagnosis
