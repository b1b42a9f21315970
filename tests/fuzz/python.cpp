#include "fuzz.h"
#include "outline.h"

namespace symdoctor::fuzzing {

void fuzz(Bytes input) {
  const std::vector<python::Token> tokens = python::tokenize(input);
  for (const python::Token& token : tokens) {
    require_within(input, token.text);
  }
  const std::string home = "/home/a";
  const auto variable = [&home](std::string_view name) { return name == "HOME" ? &home : nullptr; };
  const python::EvalContext scope{.variable = variable, .minor = 11, .name = "a.b", .package = "a"};
  std::ignore = python::truth_of(python::evaluate(tokens, scope));
  std::ignore = python::always_raises(python::outline_of(input, scope).block);
}

}  // namespace symdoctor::fuzzing
