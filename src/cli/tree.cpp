#include "symdoctor/query/tree.h"
#include "accidents.h"
#include "commands.h"
#include "launch_options.h"
#include "output.h"

namespace symdoctor::cli {
namespace {

int tree(const Arguments& arguments) {
  const Question question = read_launch_options(arguments);
  const auto targets = or_throw(target::find_targets(question.system, question.target, arguments.value("TARGET")));
  const bool is_json = wants_json(arguments);
  const Forest forest = query::grow_trees(question.system, targets,
                                          {.finds_unused = arguments.has("--unused") || is_json,
                                           .is_whole = arguments.has("--verbose") || is_json,
                                           .lists_objects = is_json});
  check_unchanged(question.system.files());
  print(arguments, forest);
  return status_of(arguments, forest.report);
}

}  // namespace

Command tree_command() {
  return {.name = "tree",
          .summary = "Which file is loaded for each library, and why?",
          .examples = {"symdoctor tree ./app", "symdoctor tree libtorch_cpu.so -v", "symdoctor tree ./app --unused"},
          .options = combined({{{.name = "TARGET",
                                 .help = "as for `diagnose`; -v also shows the copies that are not used",
                                 .is_required = true},
                                {.name = "--unused", .help = "mark the libraries from which no symbol is used"}},
                               launch_options(),
                               {with_option()},
                               output_options(),
                               {fail_on_option()}}),
          .run = tree};
}

}  // namespace symdoctor::cli
