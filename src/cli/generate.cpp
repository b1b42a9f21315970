#include <array>

#include "commands.h"
#include "generate/generators.h"
#include "output.h"
#include "symdoctor/base/lists.h"

namespace symdoctor::cli {
namespace {

struct Generator {
  std::string_view name;
  std::string (*make)(const std::vector<Command>&);
};

constexpr std::array k_generators = {
    Generator{"man", man_page},
    Generator{"bash", bash_completions},
    Generator{"zsh", zsh_completions},
    Generator{"fish", fish_completions},
};

int run_generate(const Arguments& arguments) {
  // The parser has let through only these names.
  const Generator* generator =
      first_where(k_generators, [&](const Generator& one) { return one.name == arguments.value("KIND"); });
  write_output(arguments, generator->make(commands()));
  return 0;
}

}  // namespace

Command generate_command() {
  Option kind{.name = "KIND", .help = "the manual page, or the shell", .is_required = true};
  kind.choices = mapped<std::string>(k_generators, &Generator::name);
  return {.name = "generate",
          .summary = "Print the manual page, or the completions for a shell.",
          .examples = {"source <(symdoctor generate bash)", "symdoctor generate man | man -l -",
                       "symdoctor generate fish -o ~/.config/fish/completions/symdoctor.fish"},
          .options = {kind, {.name = "--output", .value = "FILE", .help = "write to this file", .letter = "-o"}},
          .run = run_generate};
}

}  // namespace symdoctor::cli
