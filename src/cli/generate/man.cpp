
#include "generators.h"
#include "help.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/text.h"

namespace symdoctor::cli {
namespace {

constexpr std::string_view k_man_start = R"(.TH SYMDOCTOR 1 "" "symdoctor )" SYMDOCTOR_VERSION R"("
.nh
.ad l
.SH NAME
symdoctor \- find out why a library or a program does not load, and how to fix it
.SH SYNOPSIS
.nf
\fBsymdoctor\fR \fICOMMAND\fR [\fIOPTIONS\fR] [\fIARGUMENT\fR...]
\fBsymdoctor\fR \fIFILE\fR [\fIOPTIONS\fR]
.fi
.SH DESCRIPTION
.B symdoctor
follows a file's libraries as the dynamic loader does, binds every symbol,
names the file and the package at fault, and gives a fix that it has tried.
A first word with a slash or a dot in it is a target for
.BR diagnose .
.PP
Only \fBrun\fR and \fBfix \-\-check\fR start a program of yours.
Only \fBfix \-\-apply\fR and \fBfix \-\-undo\fR change your files.
)";

constexpr std::string_view k_man_end = R"(.SH EXIT STATUS
.TP
.B 0
No finding is at or above \fB\-\-fail\-on\fR.
.TP
.B 1
There is one.
For \fBwhy\fR, it knows nothing; for \fBdiff\fR, the reports differ.
.TP
.B 2
symdoctor could not do its job: usage, no such target, a limit.
.TP
.B 3
For \fBdiagnose\fR and \fBtree\fR: nothing failed, but the verdict is unknown.
.PP
\fBrun\fR exits with the status of its command, or with 125 when symdoctor itself fails.
.SH ENVIRONMENT
.TP
.BR LD_LIBRARY_PATH ", " LD_PRELOAD
Taken as those of the program that is diagnosed.
They do not affect symdoctor, which is static.
.TP
.BR VIRTUAL_ENV ", " CONDA_PREFIX ", " PATH
Choose the Python environment when \fB\-\-python\fR is not given.
.TP
.BR NO_COLOR ", " FORCE_COLOR
Turn colour off or on when \fB\-\-color\fR is not given.
.TP
.B XDG_STATE_HOME
Holds the journal of repairs that are outside any environment.
.SH SEE ALSO
.BR ldd (1),
.BR ld.so (8)
)";

// Unescaped, roff turns these into typographic characters, and an example could not be pasted into a shell.
std::string roff(std::string_view text) {
  std::string out = replace_all(replace_all(text, "\\", "\\e"), "-", "\\-");
  out = replace_all(replace_all(out, "'", "\\(aq"), "`", "\\(ga");
  return out.starts_with('.') ? "\\&" + out : out;
}

std::string man_examples(const std::vector<std::string>& examples) {
  return examples.empty() ? "" : ".RS 2\n.nf\n" + roff(join(examples, "\n")) + "\n.fi\n.RE\n";
}

std::string man_option(const Option& option) {
  return fmt::format(".TP\n\\fB{}\\fR\n{}\n", roff(term_of(option)), roff(meaning_of(option)));
}

// An option of a named group is described once, provided that it means the same wherever it is taken.
bool is_shared(const Option& option, const std::vector<Command>& commands) {
  const auto differs = [&](const Option& other) {
    return other.name == option.name && other.group == option.group && meaning_of(other) != meaning_of(option);
  };
  return option.group != Option().group &&
         !any_of(commands, [&](const Command& command) { return any_of(command.options, differs); });
}

std::string man_command(const Command& command, const std::vector<Command>& commands) {
  std::string out = fmt::format(".SS \"{}\"\n{}\n.PP\n{}", roff(usage_of(command)), roff(command.summary),
                                man_examples(command.examples));
  std::vector<std::string> shared;
  for (const Option& option : command.options) {
    if (is_shared(option, commands)) {
      shared.push_back("\\fB" + roff(option.name) + "\\fR");
    } else {
      out += man_option(option);
    }
  }
  return shared.empty() ? out : out + ".PP\nAlso, as described below:\n" + join(shared, ",\n") + ".\n";
}

std::string man_shared_options(const std::vector<Command>& commands) {
  std::vector<std::string> groups;
  std::vector<std::pair<std::string, std::string>> entries;
  for (const Command& command : commands) {
    for (const Option& option : command.options) {
      if (is_shared(option, commands)) {
        add_once(groups, option.group);
        add_once(entries, std::pair(option.group, man_option(option)));
      }
    }
  }
  std::string out;
  for (const std::string& group : groups) {
    out += ".SS " + roff(group) + "\n";
    for (const auto& [its_group, entry] : entries) {
      out += its_group == group ? entry : "";
    }
  }
  return out;
}

}  // namespace

std::string man_page(const std::vector<Command>& commands) {
  std::string out = fmt::format("{}.SH EXAMPLES\n{}.SH COMMANDS\n", k_man_start, man_examples(first_examples()));
  for (const Command& command : commands) {
    out += man_command(command, commands);
  }
  return fmt::format("{}.SH OPTIONS\n{}{}", out, man_shared_options(commands), k_man_end);
}

}  // namespace symdoctor::cli
