#pragma once

// The few expressions whose value is known without running Python: those about the platform, the interpreter's
// version, the environment and the module's own name.

#include <map>
#include <optional>
#include <string>
#include <vector>

#include <functional>
#include "symdoctor/model/environment.h"
#include "tokens.h"

namespace symdoctor::python {

struct Value {
  enum class Kind {
    unknown,
    none,
    number,  // True and False too.
    text,
    tuple,
  };
  Kind kind = Kind::unknown;
  std::uint64_t number = 0;
  std::string text;
  std::vector<Value> items;
  bool is_fact = false;  // It follows from the machine, and is not a default that other code may change.

  bool operator==(const Value&) const = default;
};

struct EvalContext {
  std::function<const std::string*(std::string_view)> variable;  // Null when it is not set.
  std::uint64_t major = 3;
  std::uint64_t minor = 0;
  std::string name;     // `__name__`
  std::string package;  // `__package__`
  std::map<std::string_view, Value> variables;
};

[[nodiscard]] Value evaluate(Tokens tokens, const EvalContext& scope);
[[nodiscard]] std::optional<bool> truth_of(const Value& value);

}  // namespace symdoctor::python
