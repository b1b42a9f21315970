#include "symdoctor/query/why.h"

#include <algorithm>
#include <set>
#include <unordered_set>

#include "symdoctor/base/glob.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/parallel.h"
#include "symdoctor/base/path.h"
#include "symdoctor/diagnosis/diagnose.h"
#include "symdoctor/files/shed.h"
#include "symdoctor/inventory/libraries.h"
#include "symdoctor/loader/search.h"
#include "symdoctor/rules/advice.h"
#include "symdoctor/rules/tables.h"
#include "why_query.h"

namespace symdoctor::query {

namespace {

using Kind = Query::Kind;

struct Searched {
  std::string path;
  const elf::File* file = nullptr;
  Hit hit;
};

// The environment's first, so that its files lead every list.
Result<std::vector<std::string>> paths_to_search(const System& system, const Python& python,
                                                 const loader::LinkMap& host, const WhyOptions& options) {
  std::vector<std::string> paths;
  for (const std::string& given : options.more_folders) {
    const std::string folder = join_path(system.launch.cwd, given);
    if (!system.disk().is_folder(folder)) {
      return failure("--in `{}`: no such directory", given);
    }
    append(paths, inventory::libraries_below(system.disk(), folder));
  }
  append(paths, python ? inventory::libraries_of(system.disk(), *python) : std::vector<std::string>());
  for (const loader::Object& object : host.objects) {
    paths.push_back(join_path(system.launch.cwd, object.path));
  }
  std::vector<std::string> folders = inventory::searched_folders(host, 0);
  std::string last;
  for (const std::string& cached : loader::cached_libraries(host)) {
    if (dir_name(cached) != last) {
      last = dir_name(cached);
      add_once(folders, system.disk().real_path(last));
    }
  }
  for (const std::string& folder : inventory::toolkit_folders(system)) {
    add_once(folders, folder);
  }
  append(paths, inventory::libraries_in(system.disk(), folders));
  std::erase_if(paths, inventory::is_for_linking_only);
  return paths;
}

// Each file once, under the first of its names. It is matched at once, while its pages are at hand.
std::vector<Searched> search_all(const loader::Disk& disk, const std::vector<std::string>& paths, const Query& query) {
  std::vector<Searched> files(paths.size());
  parallel_for(paths.size(), [&](std::size_t i) {
    if (const elf::File* file = disk.elf_file(paths[i])) {
      files[i] = {paths[i], file, match(query, *file, base_name(paths[i]))};
    }
  });
  std::unordered_set<const elf::File*> seen = {nullptr};
  std::erase_if(files, [&seen](const Searched& one) { return !seen.insert(one.file).second; });
  return files;
}

// A version such as CURL_OPENSSL_4 looks like any symbol, until a file is seen to define it.
bool names_a_version(const Query& query, const std::vector<Searched>& files) {
  const auto knows_it = [&](const Searched& one) {
    const auto is_it = [&query](const auto& version) { return version.name == query.name; };
    return any_of(one.file->defined_versions, is_it) || any_of(one.file->version_needs, is_it);
  };
  return query.kind == Kind::symbol && query.version.empty() && any_of(files, knows_it);
}

Miss as_miss(const Query& query, const Answer& answer) {
  if (query.kind == Kind::library) {
    return {.kind = MissKind::library, .library = query.name};
  }
  if (query.kind == Kind::version) {
    return {.kind = MissKind::version, .version = query.name};
  }
  // A C++ name or a glob is known to the rules by a symbol that it stands for.
  const std::vector<Holder>& holders = answer.needed_by.empty() ? answer.defined_by : answer.needed_by;
  const bool stands_for_one = !holders.empty() && !holders.front().names.empty();
  return {.kind = MissKind::symbol,
          .symbol = stands_for_one ? holders.front().names.front() : query.name,
          .version = query.version};
}

void sort_holders(const System& system, const std::vector<Searched>& files, Answer& answer) {
  const auto add = [&system](std::vector<Holder>& holders, const Searched& one, Holder holder) {
    holder.file = system.owned(one.path);
    holder.soname = one.file->soname;
    holders.push_back(std::move(holder));
  };
  std::set<std::string_view> sonames;
  for (const Searched& one : files) {
    if (one.hit.defines) {
      add(answer.defined_by, one, *one.hit.defines);
      sonames.insert(one.file->soname);
    }
    if (one.hit.needs) {
      add(answer.needed_by, one, *one.hit.needs);
    }
  }
  sonames.erase("");
  const std::vector<std::string> expected = rules::expected_providers(system.rules, as_miss(answer.query, answer));
  for (const Searched& one : files) {
    const bool is_expected =
        sonames.empty() && answer.query.kind == Kind::symbol && any_glob_matches(expected, one.file->soname);
    if (!one.hit.defines && (one.hit.has_otherwise || sonames.contains(one.file->soname) || is_expected)) {
      add(answer.lacked_by, one, one.hit.has_otherwise.value_or(Holder()));
    }
  }
}

std::vector<Similar> similar_to(const System& system, const std::string& symbol, const std::vector<Searched>& files) {
  const names::NearMisses near_misses({symbol});
  const std::string clue = telltale(symbol);
  std::vector<std::vector<Similar>> found(files.size());
  parallel_for(files.size(), [&](std::size_t i) {
    files::shed_mapped_pages();
    const elf::File& file = *files[i].file;
    for (const elf::Symbol& offered :
         file.symbols.may_mention(clue) ? elf::exported_symbols(file) : std::vector<elf::Symbol>()) {
      for (const names::NearMiss& near_miss : near_misses.against(offered.name)) {
        found[i].push_back({std::string(offered.name), system.owned(files[i].path), near_miss.difference});
      }
    }
  });
  std::vector<Similar> similar;
  for (const std::vector<Similar>& of_one_file : found) {
    append(similar, of_one_file);
  }
  std::stable_sort(similar.begin(), similar.end(),
                   [](const Similar& a, const Similar& b) { return a.difference < b.difference; });
  return similar;
}

// Which copy is taken depends on who asks. So the files that need the thing are loaded as in life.
std::vector<target::LaunchPlan> askers_of(const System& system, const target::Target& asked, const Python& python,
                                          const Answer& answer) {
  constexpr std::size_t k_most = 4;
  std::vector<Result<target::LaunchPlan>> made(std::min(answer.needed_by.size(), k_most));
  parallel_for(made.size(), [&](std::size_t i) {
    const std::string& path = answer.needed_by[i].file.path;
    const bool is_pythons = python && python::interpreter_around(system.files(), path);
    made[i] = target::file_target(system, asked, is_pythons ? python : nullptr, path);
  });
  std::vector<target::LaunchPlan> targets;
  for (Result<target::LaunchPlan>& target : made) {
    if (target) {
      targets.push_back(std::move(*target));
    }
  }
  return targets;
}

loader::LinkMap glance_at(const System& system, const target::LaunchPlan& target) {
  loader::Launch launch = target.launch;
  if (!launch.opens.empty()) {
    launch.opens.back().is_cursory = true;
  }
  return target::resolve(system.rules, launch);
}

bool is_about(const std::vector<Miss>& misses, const Answer& answer) {
  const Query& query = answer.query;
  std::unordered_set<std::string_view> symbols = {query.name};
  for (const Holder& holder : answer.needed_by) {
    symbols.insert(holder.names.begin(), holder.names.end());
  }
  return any_of(misses, [&](const Miss& miss) {
    return symbols.contains(miss.symbol) || miss.version == query.name ||
           (miss.kind != MissKind::symbol && base_name(miss.library) == query.name);
  });
}

// A glance may stop at the first missing symbol, but after any other fault it lists every miss.
bool may_miss_it(const loader::Load& load, const Answer& answer) {
  std::vector<Miss> misses(load.faults.size());
  std::ranges::transform(load.faults, misses.begin(), &loader::Fault::miss);
  return !misses.empty() && (misses.front().kind == MissKind::symbol || is_about(misses, answer));
}

// A library that nothing is known to open, such as a part of MKL, gets an installed symbol from whatever does open it.
bool may_be_at_fault(const loader::LinkMap& map, const Answer& answer) {
  const bool is_installed = !answer.defined_by.empty() && answer.lacked_by.empty();
  return std::any_of(map.loads.begin(), map.loads.end(), [&](const loader::Load& load) {
    const bool is_guessed = &load != &map.loads.front() && load.open.import.empty() && load.open.caller.empty();
    return may_miss_it(load, answer) && !(is_installed && is_guessed && loader::lacks_only_loose_symbols(load));
  });
}

void mark_chosen(const loader::LinkMap& map, Answer& answer) {
  for (std::vector<Holder>* holders : {&answer.defined_by, &answer.lacked_by}) {
    for (Holder& holder : *holders) {
      const elf::File* file = map.launch->disk->elf_file(holder.file.path);
      const auto is_namesake = [&](const loader::Object& object) {
        return object.file == file || (!holder.soname.empty() && object.file->soname == holder.soname);
      };
      if (const loader::Object* loaded = first_where(map.objects, is_namesake)) {
        holder.found_through = loaded->file == file ? loader::describe(map, loaded->place) : holder.found_through;
      } else if (answer.needed_by.empty() && !holder.soname.empty() && map.objects.size() > loader::k_interpreter) {
        const std::vector<loader::Attempt> attempts = loader::trace_search(map, 0, holder.soname, loader::Trace::files);
        const loader::Attempt* decided = loader::deciding_attempt(attempts);
        holder.found_through = decided != nullptr && decided->file == file ? loader::describe(map, decided->place) : "";
      }
    }
  }
}

void add_what_rules_know(const System& system, Answer& answer) {
  if (const std::optional<rules::Advice> advice =
          rules::advise(system.rules, {.miss = as_miss(answer.query, answer)})) {
    answer.report.findings.push_back({.rule = advice->rule,
                                      .cause = advice->cause,
                                      .severity = Severity::note,
                                      .confidence = std::max(advice->confidence, Confidence::likely),
                                      .title = advice->title,
                                      .explanation = advice->explanation,
                                      .misses = {as_miss(answer.query, answer)},
                                      .fixes = advice->fixes,
                                      .avoid = advice->avoid,
                                      .references = advice->references});
  }
}

Result<void> search_this_machine(const System& system, const target::Target& asked, const WhyOptions& options,
                                 Answer& answer) {
  const Result<Python> python = system.chosen_python(asked.python);
  if (!python) {
    return pass_on(python);
  }
  loader::Launch launch = system.launch;
  launch.executable = asked.host.value_or(*python ? (*python)->executable : "");
  const loader::LinkMap host = loader::resolve(launch);
  const Result<std::vector<std::string>> paths = paths_to_search(system, *python, host, options);
  if (!paths) {
    return pass_on(paths);
  }
  std::vector<Searched> files = search_all(system.disk(), *paths, answer.query);
  if (names_a_version(answer.query, files)) {
    answer.query.kind = Kind::version;
    files = search_all(system.disk(), *paths, answer.query);
  }
  answer.files_searched = files.size();
  sort_holders(system, files, answer);
  if (answer.query.kind == Kind::symbol && (answer.defined_by.empty() || answer.query.name.starts_with("_Z"))) {
    answer.similar = similar_to(system, answer.query.name, files);
  }

  std::vector<target::LaunchPlan> askers = askers_of(system, asked, *python, answer);
  std::vector<loader::LinkMap> maps(askers.size());
  parallel_for(askers.size(), [&](std::size_t i) { maps[i] = glance_at(system, askers[i]); });
  mark_chosen(maps.empty() ? host : maps.front(), answer);
  std::vector<target::LaunchPlan> suspects;
  for (std::size_t i = 0; i < askers.size(); ++i) {
    if (may_be_at_fault(maps[i], answer)) {
      suspects.push_back(std::move(askers[i]));
    }
  }
  const auto policy = [&answer](const Finding& finding) {
    return finding.severity != Severity::note && (is_about(finding.misses, answer) || is_about(finding.fallout, answer))
               ? std::optional(diagnosis::Grade{finding.severity})
               : std::nullopt;
  };
  answer.report = diagnosis::diagnose(system, suspects, {.policy = policy});
  answer.report.launch = diagnosis::summarize_launch(system, python->get());
  if (answer.report.findings.empty()) {
    answer.report.targets.clear();
    answer.report.assumptions.clear();
  }
  return {};
}

}  // namespace

Result<Answer> why(const System& system, const target::Target& asked, const Query& query, const WhyOptions& options) {
  Answer answer{.query = query};
  if (const Result<void> searched =
          options.is_text_only ? Result<void>() : search_this_machine(system, asked, options, answer);
      !searched) {
    return pass_on(searched);
  }
  if (const std::optional<std::string> library = rules::cell_of(system.rules, "atlas", answer.query.name, "library")) {
    answer.releases =
        *library + " " +
        rules::cell_of(system.rules, "atlas", answer.query.name, "releases").value_or("in every known version");
  }
  if (answer.report.findings.empty()) {
    add_what_rules_know(system, answer);
  }
  return answer;
}

}  // namespace symdoctor::query
