// conda and mamba source etc/conda/activate.d in the order of the names, and deactivate.d in the reverse: *.sh in bash,
// zsh and dash, *.fish in fish and *.csh in tcsh. Ours sort last, so that they see what the packages' own scripts have
// set.

#include "symdoctor/repair/activation.h"

#include "list_edit.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/shell.h"
#include "symdoctor/base/text.h"

namespace symdoctor::repair {
namespace {

using namespace fmt::literals;

constexpr std::string_view k_heading = "# Written by `symdoctor fix`. To take it back: symdoctor fix --undo --id {}\n";

// The saved value is "unset", or "set:" and the value. A second activation keeps what the first one saved. The home is
// where the environment lies now. A list that becomes empty stays set, since `pixi run` passes no `unset` on.
constexpr std::string_view k_sh_activate = R"(
if [ -z "${{{saved}-}}" ]; then
    if [ -n "${{{name}+x}}" ]; then export {saved}="set:${{{name}}}"; else export {saved}=unset; fi
fi
_symdoctor_home={prefix}
if [ -e "${{CONDA_PREFIX-}}"/{script} ] && ! [ "${{CONDA_PREFIX-}}" -ef "$_symdoctor_home" ]; then
    _symdoctor_home="${{CONDA_PREFIX-}}"
fi
_symdoctor_rest="${{{name}:+${{{name}}}:}}"
_symdoctor_new=
{first}while [ -n "$_symdoctor_rest" ]; do
    _symdoctor_entry="${{_symdoctor_rest%%[:{separator}]*}}"
    _symdoctor_rest="${{_symdoctor_rest#*[:{separator}]}}"
    case "$_symdoctor_entry" in
        {unwanted}) ;;
        *) _symdoctor_new="${{_symdoctor_new}}:${{_symdoctor_entry}}" ;;
    esac
done
{last}if [ -n "${{_symdoctor_new#:}}${{{name}+x}}" ]; then export {name}="${{_symdoctor_new#:}}"; fi
unset _symdoctor_home _symdoctor_rest _symdoctor_new _symdoctor_entry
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
set -l home {prefix}
if test -e "$CONDA_PREFIX"/{script}; and test (realpath "$CONDA_PREFIX") != "$home"
    set home "$CONDA_PREFIX"
end
set -l new ''
{first}if test -n "${name}"
    for entry in (string split -- '{separator}' (string split -- : "${name}"))
        contains -- "$entry" {unwanted}; or set new "$new:$entry"
    end
end
{last}set new (string split -m 1 -- : "$new")
if test -n "$new[2]"; or set -q {name}; set -gx {name} "$new[2]"; end
)";

constexpr std::string_view k_fish_deactivate = R"(
if set -q {saved}
    set -l old (string split -m 1 -- : "${saved}")
    if test "$old[1]" = set; set -gx {name} "$old[2]"; else; set -e -g {name}; end
    set -e -g {saved}
end
)";

// csh cannot split a list safely, so sh works the value out.
constexpr std::string_view k_csh_activate = R"(
if (! $?{saved}) then
    setenv {saved} unset
    if ($?{name}) then
        setenv {saved} set:${{{name}:q}}
    endif
endif
setenv _symdoctor_code {sh}
set _symdoctor_new = "`printenv _symdoctor_code | /bin/sh`"
if ($%_symdoctor_new || $?{name}) then
    setenv {name} $_symdoctor_new:q
endif
unsetenv _symdoctor_code
unset _symdoctor_new
)";

constexpr std::string_view k_csh_deactivate = R"(
if ($?{saved}) then
    if (${{{saved}:q}} == unset) then
        unsetenv {name}
    else
        setenv {name} ${{{saved}:s/set://:q}}
    endif
    unsetenv {saved}
endif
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
  std::string (*quoted)(std::string_view) = sh_quoted;
  std::string_view between_unwanted = " | ";
  std::string_view home = R"("$_symdoctor_home")";
  std::string_view add = R"(_symdoctor_new="${{_symdoctor_new}}:"{0})";
  std::string_view add_if_there = R"([ ! -e {0} ] || _symdoctor_new="${{_symdoctor_new}}:"{0})";
};

constexpr Dialect k_sh{"sh", k_sh_activate, k_sh_deactivate};
constexpr Dialect k_csh{"csh", k_csh_activate, k_csh_deactivate};
constexpr Dialect k_fish{"fish", k_fish_activate, k_fish_deactivate,       fish_quoted,
                         " ",    R"("$home")",    R"(set new "$new:"{0})", R"(not test -e {0}; or set new "$new:"{0})"};

// One for each environment and repair, since environments stack. It must not end in PATH, or fish would split it.
std::string saved_name(const std::string& prefix, std::uint64_t id, const ListEdit& edit) {
  return fmt::format("_SYMDOCTOR_{}_{:08X}_{}", edit.variable, journal::digest_of(prefix).crc32, id);
}

std::string script_name(std::uint64_t id, bool activates, const Dialect& dialect) {
  return fmt::format("etc/conda/{}activate.d/zz-symdoctor-{:03}.{}", activates ? "" : "de", id, dialect.extension);
}

std::string filled(std::string_view pattern, const Dialect& dialect, const ListEdit& edit, const std::string& prefix,
                   std::uint64_t id) {
  const auto word_for = [&](const std::string& entry) {
    return is_under(entry, prefix) ? std::string(dialect.home) + dialect.quoted(entry.substr(prefix.size()))
                                   : dialect.quoted(entry);
  };
  const auto lines_for = [&](const std::vector<std::string>& entries) {
    std::string lines;
    for (const std::string& entry : entries) {
      // The loader complains of a missing preload at the start of every program.
      const bool may_be_gone = edit.variable == "LD_PRELOAD" && entry.starts_with('/');
      lines += fmt::format(fmt::runtime(may_be_gone ? dialect.add_if_there : dialect.add), word_for(entry)) + "\n";
    }
    return lines;
  };
  const std::vector<std::string> unwanted = mapped(unwanted_by(edit), word_for);
  const std::string sh = pattern == k_csh_activate ? filled(k_sh_activate, k_sh, edit, prefix, id) +
                                                         fmt::format(R"(printf %s "${{{}-}}")", edit.variable)
                                                   : "";
  return fmt::format(fmt::runtime(pattern), "name"_a = edit.variable, "saved"_a = saved_name(prefix, id, edit),
                     "prefix"_a = dialect.quoted(prefix), "script"_a = script_name(id, true, k_sh),
                     "separator"_a = second_separator(edit.variable), "first"_a = lines_for(edit.prepend),
                     "last"_a = lines_for(edit.append), "unwanted"_a = join(unwanted, dialect.between_unwanted),
                     "sh"_a = shell_word_for(Shell::csh, sh));
}

}  // namespace

std::vector<Script> activation_scripts(const std::string& prefix, std::uint64_t id,
                                       const std::vector<ListEdit>& edits) {
  std::vector<Script> scripts;
  for (const bool activates : {false, true}) {
    for (const Dialect& dialect : {k_sh, k_fish, k_csh}) {
      std::string text = fmt::format(k_heading, id);
      for (const ListEdit& edit : edits) {
        text += filled(activates ? dialect.activate : dialect.deactivate, dialect, edit, prefix, id);
      }
      scripts.push_back({.path = join_path(prefix, script_name(id, activates, dialect)),
                         .text = text,
                         .is_for_activation = activates});
    }
  }
  return scripts;
}

EnvironmentChange deactivation(const Environment& environment, const journal::Entry& entry) {
  EnvironmentChange change;
  for (const ListEdit& edit : entry.activation) {
    const std::string saved = saved_name(entry.first_prefix, entry.id, edit);
    if (const std::string_view old = value_of(environment, saved); !old.empty()) {
      change[edit.variable] = old.starts_with("set:") ? std::optional<std::string>(old.substr(4)) : std::nullopt;
      change[saved] = std::nullopt;
    }
  }
  return change;
}

}  // namespace symdoctor::repair
