// conda and mamba source etc/conda/activate.d in the order of the names, and deactivate.d in the reverse: *.sh in bash,
// zsh and dash, and *.fish in fish. Ours sort last, so that they see what the packages' own scripts have set.

#include "symdoctor/repair/activation.h"

#include "list_edit.h"
#include "symdoctor/base/text.h"

namespace symdoctor::repair {
namespace {

using namespace fmt::literals;

constexpr std::string_view k_heading = "# Written by `symdoctor fix`. To take it back: symdoctor fix --undo --id {}\n";

// The saved value is "unset", or "set:" and the value. A second activation keeps what the first one saved.
constexpr std::string_view k_sh_activate = R"(
if [ -z "${{{saved}-}}" ]; then
    if [ -n "${{{name}+x}}" ]; then export {saved}="set:${{{name}}}"; else export {saved}=unset; fi
fi
_symdoctor_rest="${{{name}:+${{{name}}}:}}"
_symdoctor_new={first}
while [ -n "$_symdoctor_rest" ]; do
    _symdoctor_entry="${{_symdoctor_rest%%[:{separator}]*}}"
    _symdoctor_rest="${{_symdoctor_rest#*[:{separator}]}}"
    case "$_symdoctor_entry" in
        {unwanted}) ;;
        *) _symdoctor_new="${{_symdoctor_new}}:${{_symdoctor_entry}}" ;;
    esac
done
_symdoctor_new="${{_symdoctor_new}}"{last}
if [ -n "${{_symdoctor_new#:}}" ]; then export {name}="${{_symdoctor_new#:}}"; else unset {name}; fi
unset _symdoctor_rest _symdoctor_new _symdoctor_entry
)";

constexpr std::string_view k_sh_deactivate = R"(
case "${{{saved}-}}" in
    set:*) export {name}="${{{saved}#set:}}" ;;
    unset) unset {name} ;;
esac
unset {saved}
)";

constexpr std::string_view k_fish_activate = R"(
if not set -q {saved}
    if set -q {name}; set -gx {saved} "set:${name}"; else; set -gx {saved} unset; end
end
set -l new {first}
if test -n "${name}"
    for entry in (string split -- '{separator}' (string split -- : "${name}"))
        contains -- "$entry" {unwanted}; or set new "$new:$entry"
    end
end
set new (string split -m 1 -- : "$new"{last})
if test -n "$new[2]"; set -gx {name} "$new[2]"; else; set -e -g {name}; or true; end
)";

constexpr std::string_view k_fish_deactivate = R"(
if set -q {saved}
    set -l old (string split -m 1 -- : "${saved}")
    if test "$old[1]" = set; set -gx {name} "$old[2]"; else; set -e -g {name}; end
    set -e -g {saved}
end
)";

// Not shell_word(): dash has no $'...', and a script, unlike a terminal, can hold any byte as it is.
std::string sh_quoted(std::string_view text) {
  return "'" + replace_all(text, "'", "'\\''") + "'";
}

std::string fish_quoted(std::string_view text) {
  return "'" + replace_all(replace_all(text, "\\", "\\\\"), "'", "\\'") + "'";
}

struct Dialect {
  std::string_view extension;
  std::string_view activate;
  std::string_view deactivate;
  std::string (*quoted)(std::string_view);
  std::string_view between_unwanted;
};

// One for each environment and repair, since environments stack. It must not end in PATH, or fish would split it.
std::string saved_name(const std::string& prefix, std::uint64_t id, const ListEdit& edit) {
  return fmt::format("_SYMDOCTOR_{}_{:08X}_{}", edit.variable, journal::digest_of(prefix).crc32, id);
}

std::string each_after_a_colon(const std::vector<std::string>& entries) {
  return entries.empty() ? "" : ":" + join(entries, ":");
}

std::string filled(std::string_view pattern, const Dialect& dialect, const ListEdit& edit, const std::string& saved) {
  std::vector<std::string> unwanted = unwanted_by(edit);
  for (std::string& entry : unwanted) {
    entry = dialect.quoted(entry);
  }
  return fmt::format(fmt::runtime(pattern), "name"_a = edit.variable, "saved"_a = saved,
                     "separator"_a = second_separator(edit.variable),
                     "first"_a = dialect.quoted(each_after_a_colon(edit.prepend)),
                     "last"_a = dialect.quoted(each_after_a_colon(edit.append)),
                     "unwanted"_a = join(unwanted, dialect.between_unwanted));
}

}  // namespace

std::vector<Script> activation_scripts(const std::string& prefix, std::uint64_t id,
                                       const std::vector<ListEdit>& edits) {
  std::vector<Script> scripts;
  for (const bool activates : {false, true}) {
    for (const Dialect& dialect : {Dialect{"sh", k_sh_activate, k_sh_deactivate, sh_quoted, " | "},
                                   Dialect{"fish", k_fish_activate, k_fish_deactivate, fish_quoted, " "}}) {
      std::string text = fmt::format(k_heading, id);
      for (const ListEdit& edit : edits) {
        text += filled(activates ? dialect.activate : dialect.deactivate, dialect, edit, saved_name(prefix, id, edit));
      }
      scripts.push_back({.path = fmt::format("{}/etc/conda/{}activate.d/zz-symdoctor-{:03}.{}", prefix,
                                             activates ? "" : "de", id, dialect.extension),
                         .text = text,
                         .is_for_activation = activates});
    }
  }
  return scripts;
}

EnvironmentChange deactivation(const Environment& environment, const std::string& prefix, const journal::Entry& entry) {
  EnvironmentChange change;
  for (const ListEdit& edit : entry.activation) {
    const std::string saved = saved_name(prefix, entry.id, edit);
    if (const std::string_view old = value_of(environment, saved); !old.empty()) {
      change[edit.variable] = old.starts_with("set:") ? std::optional<std::string>(old.substr(4)) : std::nullopt;
      change[saved] = std::nullopt;
    }
  }
  return change;
}

}  // namespace symdoctor::repair
