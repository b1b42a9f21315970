#include "commands.h"

namespace symdoctor::cli {

std::vector<Command> commands() {
  return {
      diagnose_command(), why_command(),  explain_command(), tree_command(),  scan_command(),     fix_command(),
      run_command(),      diff_command(), env_command(),     rules_command(), generate_command(),
  };
}

}  // namespace symdoctor::cli
