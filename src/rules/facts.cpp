#include "facts.h"

#include <algorithm>
#include <array>

#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/text.h"
#include "symdoctor/names/demangle.h"
#include "symdoctor/names/near_miss.h"
#include "symdoctor/names/parts.h"

namespace symdoctor::rules {
namespace {

using Text = std::string;

Text flag(bool value) {
  return value ? "true" : "false";
}

Text folder_of(std::string_view path) {
  return contains(path, "/") ? Text(dir_name(path)) : Text();
}

// For a version that is not found, the loader's message itself names the provider.
const Text& provider_path(const Facts& facts) {
  return facts.provider.empty() && facts.miss.kind == MissKind::version ? facts.miss.library : facts.provider;
}

Text abi_of(std::string_view symbol) {
  const std::optional<names::StringAbi> abi = names::string_abi_of(symbol);
  return !abi ? "" : *abi == names::StringAbi::old ? "old" : "cxx11";
}

struct PlainFact {
  std::string_view name;
  Text (*of)(const Facts&);
};

constexpr auto k_plain_facts = std::to_array<PlainFact>({
    {"kind", [](const Facts& f) { return Text(name_of(f.miss.kind)); }},
    {"symbol", [](const Facts& f) { return f.miss.symbol; }},
    {"symbol-demangled", [](const Facts& f) { return names::demangle(f.miss.symbol).value_or(f.miss.symbol); }},
    {"symbol-name", [](const Facts& f) { return names::short_name(f.miss.symbol); }},
    {"symbol-scope", [](const Facts& f) { return names::scope_of(f.miss.symbol); }},
    {"symbol-prefix", [](const Facts& f) { return names::prefix_of(f.miss.symbol); }},
    {"symbol-abi", [](const Facts& f) { return abi_of(f.miss.symbol); }},
    {"version", [](const Facts& f) { return f.miss.version; }},
    {"library", [](const Facts& f) { return Text(base_name(f.miss.library)); }},
    {"library-path", [](const Facts& f) { return f.miss.library; }},
    {"library-folder", [](const Facts& f) { return folder_of(f.miss.library); }},
    {"object", [](const Facts& f) { return Text(base_name(f.miss.object)); }},
    {"object-path", [](const Facts& f) { return f.miss.object; }},
    {"object-folder", [](const Facts& f) { return folder_of(f.miss.object); }},
    {"provider", [](const Facts& f) { return Text(base_name(provider_path(f))); }},
    {"provider-path", [](const Facts& f) { return provider_path(f); }},
    {"provider-folder", [](const Facts& f) { return folder_of(provider_path(f)); }},
    {"reason", [](const Facts& f) { return f.miss.reason; }},
    {"message", [](const Facts& f) { return f.miss.message; }},
    {"newest", [](const Facts& f) { return f.newest; }},
    {"twin", [](const Facts& f) { return f.twin; }},
    {"twin-demangled", [](const Facts& f) { return names::demangle(f.twin).value_or(f.twin); }},
    {"twin-abi", [](const Facts& f) { return abi_of(f.twin); }},
    {"python", [](const Facts& f) { return f.python; }},
    {"machine", [](const Facts& f) { return f.machine; }},
    {"cause", [](const Facts& f) { return f.cause ? Text(name_of(*f.cause)) : Text(); }},
    {"seen", [](const Facts& f) { return flag(f.is_seen); }},
    {"verified", [](const Facts& f) { return flag(f.has_verified_fix); }},
    {"good-copy", [](const Facts& f) { return flag(has_good_copy(f)); }},
    {"installer",
     [](const Facts& f) { return f.installers.empty() ? Text() : Text(name_of(f.installers.front().manager)); }},
});

struct PackageFact {
  std::string_view name;
  Text (*of)(const Package&);
};

constexpr auto k_package_facts = std::to_array<PackageFact>({
    {"name", [](const Package& p) { return p.is_from_python_installer() ? normal_package_name(p.name) : p.name; }},
    {"version", [](const Package& p) { return p.version; }},
    {"manager", [](const Package& p) { return Text(name_of(p.manager)); }},
    {"build", [](const Package& p) { return p.build; }},
    {"channel", [](const Package& p) { return p.channel; }},
    {"place", [](const Package& p) { return p.place; }},
    {"source", [](const Package& p) { return p.source; }},
    {"self-built", [](const Package& p) { return flag(p.is_irreplaceable()); }},
});

// `package.FIELD`, `provider-package.FIELD` or `installed.NAME.FIELD`, where FIELD may also be `unmet.NAME`.
struct PackageQuestion {
  std::string_view whose;
  std::string_view installed_name;
  std::string_view field;
};

constexpr std::string_view k_unmet = "unmet.";
constexpr std::string_view k_paste = "paste.";
constexpr std::string_view k_variable = "variable.";
constexpr std::string_view k_exists = "exists.";

std::optional<PackageQuestion> package_question(std::string_view name) {
  for (const std::string_view whose : {"package.", "provider-package.", "installed."}) {
    if (!name.starts_with(whose)) {
      continue;
    }
    PackageQuestion question{.whose = whose, .field = name.substr(whose.size())};
    if (whose == "installed.") {
      question.installed_name = question.field.substr(0, question.field.find('.'));
      question.field.remove_prefix(std::min(question.installed_name.size() + 1, question.field.size()));
    }
    const auto is_asked = [&](const PackageFact& fact) { return fact.name == question.field; };
    if (question.field.starts_with(k_unmet) || any_of(k_package_facts, is_asked)) {
      return question;
    }
  }
  return std::nullopt;
}

Text answer(const PackageQuestion& question, const Facts& facts) {
  std::optional<Package> package = question.whose == "package." ? facts.package : facts.provider_package;
  if (question.whose == "installed.") {
    package = facts.installed ? facts.installed(question.installed_name) : std::nullopt;
  }
  if (!package) {
    return {};
  }
  if (question.field.starts_with(k_unmet)) {
    const Text wanted = normal_package_name(question.field.substr(k_unmet.size()));
    const Requirement* found = first_where(
        package->requirements, [&](const Requirement& need) { return normal_package_name(need.name) == wanted; });
    const std::optional<Package> present = found != nullptr && facts.installed ? facts.installed(wanted) : std::nullopt;
    return found == nullptr || (present && meets(*present, *found, package->manager)) ? Text() : found->constraint;
  }
  return first_where(k_package_facts, [&](const PackageFact& fact) { return fact.name == question.field; })
      ->of(*package);
}

const PlainFact* plain_fact(std::string_view name) {
  return first_where(k_plain_facts, [name](const PlainFact& fact) { return fact.name == name; });
}

bool is_about_components(std::string_view name) {
  return name.starts_with("component.") || name.starts_with("env.");
}

Text work_out(std::string_view name, const Facts& facts) {
  if (is_about_components(name)) {
    return Text(value_of(facts.components, name));
  }
  if (const PlainFact* fact = plain_fact(name)) {
    return fact->of(facts);
  }
  if (name.starts_with(k_paste)) {
    return Text(value_of(facts.paste, name.substr(k_paste.size())));
  }
  if (name.starts_with(k_variable)) {
    return facts.variables != nullptr ? Text(value_of(*facts.variables, name.substr(k_variable.size()))) : Text();
  }
  if (name.starts_with(k_exists)) {
    return facts.exists ? flag(facts.exists(Text(name.substr(k_exists.size())))) : Text();
  }
  const std::optional<PackageQuestion> question = package_question(name);
  return question ? answer(*question, facts) : Text();
}

}  // namespace

bool is_fact(std::string_view name) {
  return plain_fact(name) != nullptr || is_about_components(name) || name.starts_with("exists./") ||
         name.starts_with(k_paste) || name.starts_with(k_variable) || package_question(name).has_value();
}

std::vector<std::string> fact_names() {
  std::vector<std::string> names = mapped<std::string>(k_plain_facts, &PlainFact::name);
  for (const PackageFact& fact : k_package_facts) {
    names.push_back(fmt::format("package.{}", fact.name));
    names.push_back(fmt::format("provider-package.{}", fact.name));
  }
  return names;
}

const std::string& FactSheet::get(std::string_view name) {
  const auto found = m_known.find(name);
  return found != m_known.end() ? found->second : m_known.emplace(name, work_out(name, *m_facts)).first->second;
}

bool has_good_copy(const Facts& facts) {
  return facts.has_verified_fix && (facts.cause == Cause::shadowed || facts.cause == Cause::loaded_first ||
                                    facts.cause == Cause::not_on_the_path);
}

}  // namespace symdoctor::rules
