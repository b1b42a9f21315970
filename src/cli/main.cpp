#include "symdoctor/cli/command.h"

int main(int argc, char** argv) {
  return symdoctor::cli::run(argc, argv);
}
