// An example is a made-up machine: the facts that a diagnosis would hand to the rules.

#include "reader.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/text.h"

namespace symdoctor::rules {
namespace {

// "pip torch 2.5.1", then any of `self-built`, `editable`, `source=DIR`, `build=TEXT` and `requires=torch==2.1`.
Package package_of(const TomlTable& table, std::string_view key, std::string_view text) {
  const std::vector<std::string_view> words = fields(text);
  const std::optional<Manager> manager = words.size() < 2 ? std::nullopt : manager_named(words[0]);
  if (!manager) {
    table.fail(key, "a package is written as its manager, name and version: \"pip torch 2.5.1\"");
  }
  Package package{.manager = *manager, .name = std::string(words[1])};
  package.version = words.size() > 2 ? words[2] : "";
  for (std::size_t i = 3; i < words.size(); ++i) {
    const std::string_view value = words[i].substr(words[i].find('=') + 1);
    if (words[i] == "self-built") {
      package.is_self_built = true;
    } else if (words[i] == "editable") {
      package.is_editable = true;
    } else if (words[i].starts_with("source=")) {
      package.source = value;
    } else if (words[i].starts_with("build=")) {
      package.build = value;
    } else if (words[i].starts_with("requires=")) {
      const std::string_view name = name_in_spec(value);
      package.requirements.push_back({std::string(name), std::string(value.substr(name.size()))});
    } else {
      table.fail(key, fmt::format("`{}` says nothing about a package", words[i]));
    }
  }
  return package;
}

std::optional<Package> package_at(const TomlTable& table, std::string_view key) {
  return table.has(key) ? std::optional(package_of(table, key, table.text(key))) : std::nullopt;
}

Miss miss_of(const TomlTable& table) {
  Miss miss{.object = table.text("object"),
            .symbol = table.text("symbol"),
            .version = table.text("version"),
            .library = table.text("library"),
            .reason = table.text("reason"),
            .message = table.text("message")};
  if (table.has("kind")) {
    miss.kind = static_cast<MissKind>(
        one_of(table, "kind", {"missing-library", "missing-version", "undefined-symbol", "bad-file", "other"}));
  } else if (miss.reason.empty()) {
    miss.kind = !miss.symbol.empty()    ? MissKind::symbol
                : !miss.version.empty() ? MissKind::version
                : !miss.library.empty() ? MissKind::library
                                        : MissKind::other;
  }
  return miss;
}

void add_machine(const TomlTable& table, Facts& facts) {
  const std::vector<Package> packages =
      mapped(table.texts("installed"), [&](const std::string& text) { return package_of(table, "installed", text); });
  for (const std::string& word : table.texts("installers")) {
    const std::optional<Manager> manager = manager_named(word);
    if (!manager) {
      const auto names = mapped<std::string>(all_managers(), [](Manager one) { return name_of(one); });
      table.fail("installers", "an installer is one of " + join(names, ", "));
    }
    facts.installers.push_back({.manager = *manager});
  }
  if (!facts.is_seen) {
    return;
  }
  facts.installed = [packages](std::string_view name) {
    const Package* found = first_where(packages, [&](const Package& each) { return is_same_name(each.name, name); });
    return found == nullptr ? std::nullopt : std::optional(*found);
  };
  facts.exists = [paths = table.texts("exists")](const std::string& path) { return is_in(paths, path); };
  facts.installer_of = [](const Package& package) { return Installer{.manager = package.manager}; };
}

// "torch version=2.5.1 cuda=12.4". The first is the one that is judged.
void add_components(const TomlTable& table, Facts& facts) {
  for (const std::string& text : table.texts("components")) {
    const std::string id = text.substr(0, text.find(' '));
    Fields known;
    for (const std::string_view word : fields(std::string_view(text).substr(id.size()))) {
      known[std::string(word.substr(0, word.find('=')))] = word.substr(word.find('=') + 1);
    }
    add_component_facts(facts.components, id, known, facts.components.empty());
  }
}

}  // namespace

Example read_example(const TomlTable& table) {
  table.allow_only({"kind",  "symbol",  "version",  "library",   "object",     "reason",           "message",
                    "cause", "seen",    "verified", "package",   "provider",   "provider-package", "newest",
                    "twin",  "python",  "machine",  "installed", "installers", "exists",           "components",
                    "text",  "matches", "says",     "never"});
  Facts facts{.miss = miss_of(table),
              .is_seen = table.flag("seen").value_or(table.has("cause") || table.has("installed")),
              .cause = cause_named(table.text("cause")),
              .has_verified_fix = table.flag("verified").value_or(false),
              .package = package_at(table, "package"),
              .provider = table.text("provider"),
              .provider_package = package_at(table, "provider-package"),
              .newest = table.text("newest"),
              .twin = table.text("twin"),
              .python = table.text("python"),
              .machine = table.text("machine"),
              .paste = {{"text", table.text("text")}}};
  if (table.has("cause") && !facts.cause) {
    table.fail("cause", fmt::format("unknown cause `{}`", table.text("cause")));
  }
  add_machine(table, facts);
  add_components(table, facts);
  return {table.line(), std::move(facts), table.flag("matches").value_or(true), table.texts("says"),
          table.texts("never")};
}

}  // namespace symdoctor::rules
