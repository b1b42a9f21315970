// The tags are those of PEP 425, with PEP 600 for manylinux and PEP 656 for musllinux.

#include <algorithm>
#include <array>
#include <map>

#include "symdoctor/base/glob.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/shell.h"
#include "symdoctor/base/text.h"
#include "symdoctor/base/version.h"
#include "symdoctor/python/modules.h"
#include "symdoctor/rules/tables.h"
#include "wheel.h"

namespace symdoctor::scan {
namespace {

using loader::Libc;

struct Platform {
  std::string tag;
  std::string machine;  // As elf::machine_name() spells it; empty for `any` and for other systems.
  std::optional<Libc> libc;
  std::string glibc;
};

struct Binary {
  OwnedFile owned;
  elf::File file;
  bool is_extension = false;
};

Platform platform_of(const std::string& tag) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 3> k_aliases = {
      {{"manylinux1_", "manylinux_2_5_"},
       {"manylinux2010_", "manylinux_2_12_"},
       {"manylinux2014_", "manylinux_2_17_"}}};
  std::string plain = tag;
  for (const auto& [alias, meaning] : k_aliases) {
    plain = replace_all(plain, alias, meaning);
  }
  Platform platform{.tag = tag};
  if (std::optional<Captures> parts = glob_captures("{kind}linux_{major:#}_{minor:#}_{machine}", plain)) {
    const bool is_musl = (*parts)["kind"] == "musl";
    platform = {tag, (*parts)["machine"], is_musl ? Libc::musl : Libc::glibc,
                is_musl ? "" : (*parts)["major"] + "." + (*parts)["minor"]};
  } else if (plain.starts_with("linux_")) {
    platform.machine = plain.substr(plain.find('_') + 1);
  }
  platform.machine = platform.machine == "i686" ? "i386" : replace_all(platform.machine, "_", "-");
  return platform;
}

std::vector<Binary> binaries_of(const Wheel& wheel) {
  std::vector<Binary> binaries;
  for (const files::Member& member : wheel.members) {
    if (tl::expected<elf::File, elf::Defect> file = elf::parse(*member.bytes)) {
      const std::string_view name = base_name(member.name);
      const bool is_extension = !python::tag_of(name).empty() || name.ends_with(".abi3.so") ||
                                elf::exports(*file, fmt::format("PyInit_{}", name.substr(0, name.find('.'))));
      binaries.push_back({{join_path(wheel.path, member.name), Package{.name = wheel.name.distribution}},
                          std::move(*file),
                          is_extension});
    }
  }
  return binaries;
}

// Adds the file to the finding of that rule, which is made when there is none yet.
Finding& blame(std::vector<Finding>& findings, const Wheel& wheel, const Binary& binary, Finding fresh) {
  Finding* finding = first_where(findings, [&fresh](const Finding& one) { return one.rule == fresh.rule; });
  if (finding == nullptr) {
    fresh.culprit = {wheel.path, binary.owned.package};
    fresh.references = {"https://packaging.python.org/en/latest/specifications/platform-compatibility-tags/"};
    finding = &findings.emplace_back(std::move(fresh));
  }
  if (finding->objects.empty() || finding->objects.back().path != binary.owned.path) {
    finding->objects.push_back(binary.owned);
  }
  return *finding;
}

Finding broken_promise(std::string rule, Cause cause, std::string title, std::string remedy) {
  return {.rule = std::move(rule),
          .cause = cause,
          .title = std::move(title),
          .explanation = "Installers go by the tags alone, so the wheel will be installed where it cannot load.",
          .fixes = {{.id = "rebuild", .kind = FixKind::rebuild, .summary = std::move(remedy)}}};
}

void check_versions(const rules::RuleSet& rules, const Wheel& wheel, const Platform& platform, const Binary& binary,
                    std::vector<Finding>& findings) {
  for (const elf::VersionNeed& need : binary.file.version_needs) {
    const auto is_that_library = [&need](const files::Member& member) {
      return base_name(member.name) == need.library;
    };
    if (need.is_weak || !rules::is_too_new(rules, {.glibc = platform.glibc}, platform.machine, need.name) ||
        first_where(wheel.members, is_that_library) != nullptr) {
      continue;
    }
    Finding& finding = blame(findings, wheel, binary,
                             broken_promise("wheel/needs-newer-system", Cause::provider_too_old, platform.tag,
                                            "build it in the manylinux image of its tag"));
    finding.misses.push_back({.kind = MissKind::version,
                              .object = binary.owned.path,
                              .version = std::string(need.name),
                              .library = std::string(need.library)});
  }
}

void name_the_newest(const Wheel& wheel, Finding& finding) {
  std::map<std::string_view, std::string_view> newest;
  for (const Miss& miss : finding.misses) {
    std::string_view& known = newest[split_symbol_version(miss.version).series];
    known = numbers_less(known, miss.version) ? miss.version : known;
  }
  std::vector<std::string> versions;
  versions.reserve(newest.size());
  for (const auto& [series, version] : newest) {
    versions.emplace_back(version);
  }
  finding.title = fmt::format("`{}` needs {}, more than its tag `{}` allows", wheel.name.distribution,
                              join(versions, ", "), finding.title);
  finding.fixes.push_back({.id = "retag",
                           .summary = "find the tag that it has earned, and give it that",
                           .command = shell_command({"auditwheel", "show", wheel.path})});
}

void check_platform(const rules::RuleSet& rules, const Wheel& wheel, const Platform& platform,
                    const std::vector<Binary>& binaries, std::vector<Finding>& findings) {
  const auto is_for_machine = [&](const Binary& binary) {
    return elf::machine_name(binary.file.header) == platform.machine;
  };
  const auto is_for_libc = [&](const Binary& binary) {
    return !platform.libc || loader::libc_of(binary.file).value_or(*platform.libc) == *platform.libc;
  };
  // Beside what it is tagged for, a wheel may carry helpers for other platforms.
  const bool has_a_fitting_file =
      platform.machine.empty() || std::any_of(binaries.begin(), binaries.end(), [&](const Binary& one) {
        return is_for_machine(one) && is_for_libc(one);
      });
  const bool is_comparable =
      platform.machine.empty() || is_in(std::array{"x86-64", "i386", "aarch64"}, platform.machine);
  for (const Binary& binary : binaries) {
    const bool must_fit = binary.is_extension || !has_a_fitting_file;
    const auto title = [&](std::string_view built_for) {
      return fmt::format("`{}` is tagged `{}`, and holds code for {}", wheel.name.distribution, platform.tag,
                         built_for);
    };
    if (!is_for_machine(binary) && (is_comparable || elf::is_modelled(binary.file.header))) {
      if (must_fit) {
        blame(findings, wheel, binary,
              broken_promise("wheel/wrong-machine", Cause::bad_file, title(elf::machine_name(binary.file.header)),
                             "build it for the machine in its tag, or tag it for this one"));
      }
    } else if (!is_for_libc(binary)) {
      if (must_fit) {
        blame(
            findings, wheel, binary,
            broken_promise("wheel/wrong-libc", Cause::wrong_libc, title(platform.libc == Libc::musl ? "glibc" : "musl"),
                           "build it in the image of its tag"));
      }
    } else if (!platform.glibc.empty()) {
      check_versions(rules, wheel, platform, binary, findings);
    }
  }
}

// "cp313t" of an extension for "cpython-313t-x86_64-linux-gnu"; empty when its name does not say.
std::string abi_of(std::string_view path) {
  const std::vector<std::string_view> parts = split(python::tag_of(path), "-");
  return parts.size() > 1 && parts[0] == "cpython" ? fmt::format("cp{}", parts[1]) : "";
}

void check_abi(const Wheel& wheel, const std::vector<Binary>& binaries, std::vector<Finding>& findings) {
  const auto module_of = [](const Binary& binary) {
    const std::string& path = binary.owned.path;
    return path.substr(0, path.find('.', path.rfind('/')));
  };
  const auto is_promised = [&wheel](const Binary& binary) {
    const std::string abi = abi_of(binary.owned.path);
    return abi.empty() || is_in(wheel.name.abis, abi) ||
           (is_in(wheel.name.abis, "none") && is_in(wheel.name.pythons, abi));
  };
  for (const Binary& binary : binaries) {
    // With a build for each of several Pythons, the wheel lets the importer choose.
    const auto is_an_alternative = [&](const Binary& other) {
      return &other != &binary && module_of(other) == module_of(binary) &&
             (is_promised(other) || is_in(wheel.name.abis, "none"));
    };
    if (!is_promised(binary) && first_where(binaries, is_an_alternative) == nullptr) {
      blame(findings, wheel, binary,
            broken_promise(
                "wheel/wrong-python", Cause::wrong_interpreter,
                fmt::format("`{}` is tagged `{}-{}`, and holds an extension for `{}` alone", wheel.name.distribution,
                            join(wheel.name.pythons, "."), join(wheel.name.abis, "."), abi_of(binary.owned.path)),
                "build it from a clean tree, with the Python and the ABI of its tag"));
    }
  }
}

}  // namespace

Result<WheelName> parse_wheel_name(std::string_view name) {
  // A second download is called `x (1).whl` or `x-2.whl`.
  std::vector<std::string_view> parts =
      fields(name.substr(0, std::min(name.rfind('.'), name.find_first_of(" ("))), "-");
  if (parts.size() > 5 && to_number(parts.back())) {
    parts.pop_back();
  }
  if (parts.size() != 5 && parts.size() != 6) {
    return failure("its name is not NAME-VERSION-PYTHON-ABI-PLATFORM.whl");
  }
  const auto tags = [&parts](std::size_t from_end) {
    const std::vector<std::string_view> set = split(parts[parts.size() - from_end], ".");
    return std::vector<std::string>(set.begin(), set.end());
  };
  return WheelName{std::string(parts[0]), tags(3), tags(2), tags(1)};
}

std::vector<Finding> check_tags(const rules::RuleSet& rules, const Wheel& wheel) {
  const std::vector<Binary> binaries = binaries_of(wheel);
  std::vector<Platform> platforms(wheel.name.platforms.size());
  std::transform(wheel.name.platforms.begin(), wheel.name.platforms.end(), platforms.begin(), platform_of);
  std::stable_sort(platforms.begin(), platforms.end(),
                   [](const Platform& a, const Platform& b) { return numbers_less(a.glibc, b.glibc); });
  std::vector<Finding> findings;
  for (auto platform = platforms.begin(); platform != platforms.end() && findings.empty(); ++platform) {
    check_platform(rules, wheel, *platform, binaries, findings);
  }
  for (Finding& finding : findings) {
    if (!finding.misses.empty()) {
      name_the_newest(wheel, finding);
    }
  }
  check_abi(wheel, binaries, findings);
  return findings;
}

bool fits(const WheelName& name, const python::Interpreter& python, const elf::File& executable,
          const loader::Runtime& runtime) {
  const std::string own = "cp" + replace_all(python.version, ".", "");
  const bool is_stable = is_in(name.abis, "abi3") && !python.is_free_threaded;
  const auto fits_python = [&](const std::string& tag) {
    const bool is_no_newer = tag.size() > 2 && !numbers_less(own.substr(2), tag.substr(2));
    return tag == own || ((tag.starts_with("py3") || (is_stable && tag.starts_with("cp3"))) && is_no_newer);
  };
  const auto fits_platform = [&](const std::string& tag) {
    const Platform platform = platform_of(tag);
    return tag == "any" || (platform.machine == elf::machine_name(executable.header) &&
                            (!platform.libc || platform.libc == loader::libc_of(executable)) &&
                            !numbers_less(fmt::format("2.{}", runtime.release), platform.glibc));
  };
  return std::any_of(name.pythons.begin(), name.pythons.end(), fits_python) &&
         (is_stable || is_in(name.abis, "none") || is_in(name.abis, abi_of("x" + python.extension_suffixes.front()))) &&
         std::any_of(name.platforms.begin(), name.platforms.end(), fits_platform);
}

}  // namespace symdoctor::scan
