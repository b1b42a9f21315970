#include "commands.h"

namespace symdoctor::cli {

std::vector<Command> commands() {
  return {
      diagnose_command(),
      fix_command(),
  };
}

}  // namespace symdoctor::cli
