#include "symdoctor/report/tree.h"

#include "accidents.h"
#include "commands.h"
#include "launch_options.h"
#include "output.h"
#include "symdoctor/query/tree.h"

namespace symdoctor::cli {
namespace {

Result<int> tree(const Arguments& arguments) {
  const Result<Question> question = read_launch_options(arguments);
  const Result<std::vector<target::LaunchPlan>> targets =
      question ? target::find_targets(question->system, question->target, arguments.value("TARGET"))
               : pass_on(question);
  if (!targets) {
    return pass_on(targets);
  }
  const bool is_json = format_of(arguments) == "json";
  const Forest forest = query::grow_trees(question->system, *targets,
                                          {.finds_unused = arguments.has("--unused") || is_json,
                                           .is_whole = arguments.has("--verbose") || is_json,
                                           .lists_objects = is_json});
  if (const Result<void> steady = check_unchanged(question->system.files()); !steady) {
    return pass_on(steady);
  }
  const std::string text = is_json ? report::render_json(forest) : report::render_text(forest, style_of(arguments));
  return write_output(arguments, text).map([&] { return status_of(arguments, forest.report); });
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
