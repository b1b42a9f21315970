// A wheel is judged on a disk that looks as it would after `pip install --no-deps`.

#include "wheel.h"

#include <algorithm>

#include <set>
#include "sweep.h"
#include "symdoctor/atlas/atlas.h"
#include "symdoctor/base/glob.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/text.h"
#include "symdoctor/base/version.h"
#include "symdoctor/python/modules.h"
#include "symdoctor/rules/loading.h"

namespace symdoctor::scan {
namespace {

using Layout = std::map<std::string, files::Member>;

bool bears_on_loading(std::string_view name, Bytes start) {
  constexpr std::size_t k_small = 4096;  // Such as a link or a Git LFS pointer that stands where a library should.
  return elf::header_of(start) || start.size() < k_small || name.ends_with(".py") || contains(name, ".dist-info/") ||
         name.ends_with(".pth");
}

const files::Member* metadata_of(const std::vector<files::Member>& members) {
  return first_where(members, [](const files::Member& member) {
    return member.name.ends_with(".dist-info/METADATA") && fields(member.name, "/").size() == 2;
  });
}

Result<Wheel> read_wheel(const System& system, const ScanOptions& options, const std::string& path) {
  const files::Outcome<files::Contents> contents = system.files().read(path);
  if (!contents) {
    return failure("{}", contents.error() == std::errc::no_such_device ? "it is a FIFO, a socket or a device"
                                                                       : files::describe(contents.error()));
  }
  Result<std::vector<files::Member>> members = files::unzip(contents->bytes, bears_on_loading, options.threads);
  const Result<WheelName> name = members ? parse_wheel_name(base_name(path)) : pass_on(members);
  if (!name) {
    return pass_on(name);
  }
  if (members->empty()) {
    return failure("it holds no file");
  }
  return Wheel{path, *name, std::move(*members)};
}

// The chosen Python; failing that, and unless --python names it, one on PATH that the tags ask for.
Python python_for(const System& system, const target::Target& asked, const WheelName& name) {
  std::vector<Python> candidates = {system.chosen_python(asked.python).value_or(nullptr)};
  for (const std::string& tag : asked.python.empty() ? name.pythons : std::vector<std::string>()) {
    candidates.push_back(
        system.chosen_python(tag.starts_with("cp3") ? "python3." + tag.substr(3) : "python3").value_or(nullptr));
  }
  const Python* found = first_where(candidates, [&](const Python& python) {
    const elf::File* executable = python ? system.disk().elf_file(python->executable) : nullptr;
    return executable != nullptr &&
           fits(name, *python, *executable,
                loader::read_runtime(system.disk(), std::string(executable->interpreter.value_or(""))));
  });
  return found != nullptr ? *found : nullptr;
}

std::string site_of(const System& system, const python::Interpreter& python) {
  const std::string* own = first_where(python.site_folders, [&python](const std::string& folder) {
    return folder != python.user_site && is_under(folder, python.prefix);
  });
  return system.disk().real_path(own != nullptr ? *own : python.stdlib + "/site-packages");
}

Layout lay_out(const Wheel& wheel, const std::string& site, const std::string& prefix) {
  const std::map<std::string_view, std::string> schemes = {
      {"purelib", site}, {"platlib", site}, {"scripts", prefix + "/bin"}, {"data", prefix}};
  Layout layout;
  for (files::Member member : wheel.members) {
    const std::vector<std::string_view> parts = fields(member.name, "/");
    if (parts.size() < 3 || !parts[0].ends_with(".data")) {
      layout[join_path(site, member.name)] = member;
    } else if (const auto scheme = schemes.find(parts[1]); scheme != schemes.end()) {
      member.mode |= parts[1] == "scripts" ? 0755 : 0;
      layout[join_path(scheme->second, member.name.substr(parts[0].size() + parts[1].size() + 2))] = member;
    }
  }
  return layout;
}

// As an installer would. An origin that is no index marks the package as the user's own build.
void add_records(const Wheel& wheel, const std::string& site, Layout& layout) {
  const files::Member* metadata = metadata_of(wheel.members);
  if (metadata == nullptr) {
    return;
  }
  std::string record;
  for (const auto& [path, member] : layout) {
    const std::string name = relative_path(site, path);
    const bool needs_quotes = name.find_first_of(",\"\r\n") != std::string::npos;
    record += (needs_quotes ? '"' + replace_all(name, "\"", "\"\"") + '"' : name) + ",,\n";
  }
  const std::string folder = join_path(site, dir_name(metadata->name));
  layout[folder + "/RECORD"].bytes = std::make_shared<const std::string>(std::move(record));
  layout[folder + "/direct_url.json"].bytes = std::make_shared<const std::string>(R"({"url": ""})");
}

// An installed release would be removed first, and must not lend the wheel a file that it forgot.
std::vector<std::string> files_replaced(const System& system, const Wheel& wheel, const std::string& site) {
  const std::optional<Package> installed = system.records.find(wheel.name.distribution, {site});
  std::vector<std::string> paths = installed ? system.records.files_of(*installed) : std::vector<std::string>();
  for (const files::Entry& entry : system.files().list_or_empty(site)) {
    if (entry.name.ends_with("-info") && normal_package_name(entry.name.substr(0, entry.name.find('-'))) ==
                                             normal_package_name(wheel.name.distribution)) {
      paths.push_back(join_path(site, entry.name));
    }
  }
  return paths;
}

ScanRoot scan_root_of(const System& system, const ScanOptions& options, const Layout& layout, const std::string& site,
                      Python python) {
  ScanRoot scan_root{.root = site, .python = std::move(python)};
  std::vector<std::string> tops;
  for (const auto& [path, member] : layout) {
    if (is_excluded(system, options, site, path)) {
      continue;
    }
    if (is_library_name(base_name(path)) || elf::header_of(*member.bytes)) {
      scan_root.files.push_back(path);
    }
    if (is_under(path, site) && (path.ends_with(".py") || path.ends_with(".so"))) {
      add_once(tops, path.substr(site.size() + 1, path.find_first_of("/.", site.size() + 1) - site.size() - 1));
    }
  }
  add_modules(system, options, "", scan_root);
  std::erase_if(scan_root.modules, [&tops](const std::string& module) { return !is_in(tops, module); });
  return scan_root;
}

// That a file which breaks the tag's promise does not load here is the same fault again.
bool follows_from(const Finding& finding, const Finding& promise) {
  const auto is_its_object = [&finding](const OwnedFile& object) {
    return base_name(object.path) == base_name(finding.culprit.path) ||
           (!finding.objects.empty() && base_name(object.path) == base_name(finding.objects.front().path));
  };
  const auto is_its_miss = [&finding](const Miss& miss) { return miss.version == finding.misses.front().version; };
  return finding.cause == promise.cause && first_where(promise.objects, is_its_object) != nullptr &&
         (promise.misses.empty() || finding.misses.empty() || first_where(promise.misses, is_its_miss) != nullptr);
}

// A base's C++ interface changes with each minor release, often with no symbol to show it.
std::optional<Finding> loose_pin(const System& system, const Wheel& wheel, const std::string& site) {
  const std::optional<Package> package = system.records.find(wheel.name.distribution, {site});
  for (const rules::FirstRule& base : package ? system.rules.loading().firsts : std::vector<rules::FirstRule>()) {
    const Requirement* pin = first_where(
        package->requirements, [&](const Requirement& one) { return normal_package_name(one.name) == base.module; });
    std::set<std::string> allowed;
    for (const atlas::Release& release : atlas::releases_of(base.module)) {
      for (const std::string& version :
           {std::string(release.version), release_of(release.version, 2), std::string("999")}) {
        allowed.insert(pin == nullptr || satisfies_pep440(version, pin->constraint) ? release_of(version, 2) : "");
      }
    }
    allowed.erase("");
    for (const files::Member& member : allowed.size() > 1 && normal_package_name(package->name) != base.module
                                           ? wheel.members
                                           : std::vector<files::Member>()) {
      const auto file = elf::parse(*member.bytes);
      std::vector<std::string_view> names;
      for (const elf::Symbol& symbol : file ? elf::imported_symbols(*file) : std::vector<elf::Symbol>()) {
        names.resize(names.size() + (symbol.name.starts_with("_Z") ? 1 : 0), symbol.name);
      }
      if (atlas::common_coverage(base.module, names)) {
        Finding finding = unchecked(
            "wheel/base-not-pinned", wheel.path,
            fmt::format("`{}` uses the C++ interface of {}, and {}", wheel.name.distribution, base.module,
                        pin == nullptr ? "does not require it" : fmt::format("allows `{}`", spec_of(*pin))),
            fmt::format("That interface changes with each minor release. Under another, `{}` fails to load or crashes.",
                        base_name(member.name)));
        finding.fixes = {
            advice("pin-base",
                   fmt::format("require the minor release that it is built against, as in `{}==X.Y.*`", base.module))};
        return finding;
      }
    }
  }
  return std::nullopt;
}

Result<Scan> scan_installed(const System& outer, const target::Target& asked, const ScanOptions& options,
                            const Wheel& wheel, const python::Interpreter& python) {
  const std::string site = site_of(outer, python);
  Layout layout = lay_out(wheel, site, outer.disk().real_path(python.prefix));
  add_records(wheel, site, layout);
  const System system = outer.with_files(wheel.path, layout, files_replaced(outer, wheel, site));
  target::Target inside = asked;
  inside.python = python.executable;
  const Result<Python> inner = system.chosen_python(inside.python);
  if (!inner) {
    return pass_on(inner);
  }
  Scan scan = sweep(system, inside, options, {scan_root_of(system, options, layout, site, *inner)});
  if (std::optional<Finding> finding = loose_pin(system, wheel, site)) {
    scan.report.findings.push_back(std::move(*finding));
  }
  scan.report.assumptions.push_back(fmt::format("{} is installed in {}", base_name(wheel.path), site));
  return scan;
}

}  // namespace

Result<Scan> scan_wheel(const System& system, const target::Target& asked, const ScanOptions& options,
                        const std::string& path) {
  const Result<Wheel> wheel = read_wheel(system, options, path);
  if (!wheel) {
    return pass_on(wheel);
  }
  const Python python = python_for(system, asked, wheel->name);
  Result<Scan> scan = python ? scan_installed(system, asked, options, *wheel, *python) : Scan();
  if (!scan) {
    return scan;
  }
  Wheel included = *wheel;
  std::erase_if(included.members, [&](const files::Member& member) {
    return is_excluded(system, options, path, join_path(path, member.name));
  });
  scan->file_count = static_cast<std::size_t>(
      std::count_if(included.members.begin(), included.members.end(),
                    [](const files::Member& member) { return elf::header_of(*member.bytes).has_value(); }));
  const std::vector<Finding> broken = check_tags(system.rules, included);
  std::vector<Finding>& findings = scan->report.findings;
  for (const Finding& promise : broken) {
    std::erase_if(findings, [&promise](const Finding& finding) { return follows_from(finding, promise); });
  }
  findings.insert(findings.begin(), broken.begin(), broken.end());
  const bool is_unresolved = !python && scan->file_count > 0;
  if (is_unresolved) {
    findings.push_back(unchecked(
        "wheel/tags-only", path,
        fmt::format("only the tags of `{}` were checked: it is for another Python or platform", base_name(path)),
        "To resolve its libraries, name an interpreter that can install it with --python."));
  }
  scan->report.targets.insert(scan->report.targets.begin(), {.path = path,
                                                             .verdict = !broken.empty() ? Verdict::fails
                                                                        : is_unresolved ? Verdict::unknown
                                                                                        : Verdict::loads});
  return scan;
}

}  // namespace symdoctor::scan
