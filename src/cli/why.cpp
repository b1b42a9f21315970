#include "symdoctor/report/why.h"

#include "accidents.h"
#include "commands.h"
#include "launch_options.h"
#include "output.h"
#include "symdoctor/base/text.h"
#include "symdoctor/query/why.h"

namespace symdoctor::cli {
namespace {

Result<int> why(const Arguments& arguments) {
  const Result<Query> query = query::read_query(join(arguments.values("SYMBOL"), " "));
  const Result<Question> question = query ? read_launch_options(arguments) : pass_on(query);
  const Result<Answer> answer = question ? query::why(question->system, question->target, *query,
                                                      {arguments.values("--in"), arguments.has("--text-only")})
                                         : pass_on(question);
  if (!answer) {
    return pass_on(answer);
  }
  if (const Result<void> steady = check_unchanged(question->system.files()); !steady) {
    return pass_on(steady);
  }
  const std::string text =
      format_of(arguments) == "json" ? report::render_json(*answer) : report::render_text(*answer, style_of(arguments));
  return write_output(arguments, text).map([&] { return answer->is_empty() ? 1 : 0; });
}

}  // namespace

Command why_command() {
  return {.name = "why",
          .summary = "What is this symbol, who defines it here, and who needs it?",
          .examples = {"symdoctor why __nvJitLinkComplete_12_4", "symdoctor why GLIBCXX_3.4.32",
                       "symdoctor why 'c10::Error::*' --in /opt/libtorch"},
          .options =
              combined({{{.name = "SYMBOL",
                          .help = "a mangled or demangled name, NAME@VERSION, a version, a soname or a glob",
                          .repeats = true,
                          .is_required = true},
                         {.name = "--in", .value = "DIR", .help = "search below this directory too", .repeats = true},
                         {.name = "--text-only", .help = "use only the rules, and do not read this machine"}},
                        launch_options(),
                        output_options()}),
          .run = why};
}

}  // namespace symdoctor::cli
