#include "symdoctor/query/why.h"
#include "accidents.h"
#include "commands.h"
#include "launch_options.h"
#include "output.h"
#include "symdoctor/base/text.h"

namespace symdoctor::cli {
namespace {

int why(const Arguments& arguments) {
  const Query query = or_throw(query::read_query(join(arguments.values("SYMBOL"), " ")));
  const Question question = read_launch_options(arguments);
  const Answer answer = or_throw(
      query::why(question.system, question.target, query, {arguments.values("--in"), arguments.has("--text-only")}));
  check_unchanged(question.system.files());
  print(arguments, answer);
  return answer.is_empty() ? 1 : 0;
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
