#include "fuzz.h"
#include "outline.h"

namespace symdoctor::fuzzing {

void fuzz(Bytes input) {
  const std::vector<python::Token> tokens = python::tokenize(input);
  for (const python::Token& token : tokens) {
    require_within(input, token.text);
  }
  const Environment environment = {{"HOME", "/home/a"}};
  const python::EvalContext scope{.environment = &environment, .minor = 11, .name = "a.b", .package = "a"};
  std::ignore = python::truth_of(python::evaluate(tokens, scope));
  std::ignore = python::always_raises(python::outline_of(input, scope).block);
}

}  // namespace symdoctor::fuzzing
