#pragma once

// Simple statements and calls that load something.

#include <optional>

#include "outline.h"

namespace symdoctor::python {

[[nodiscard]] Statement statement_of(Statement::Kind kind, std::string name = {});

// `import a.b, c` or `from .a import b, c`.
void read_import(Tokens tokens, const EvalContext& scope, Block& out);

// For each variable, the library that was last named in a value for it.
using NamedLibraries = std::map<std::string_view, std::string>;

// The base name of the one library that an expression names, itself or through a variable.
[[nodiscard]] std::optional<std::string> library_named(Tokens tokens, const NamedLibraries& variables);

// A call of importlib, ctypes or sys.setdlopenflags. `tokens` start with the last part of the function's name.
[[nodiscard]] std::optional<Statement> read_call(Tokens tokens, const EvalContext& scope,
                                                 const NamedLibraries& variables);

// What an `except` clause, or the arguments of contextlib.suppress, catch.
[[nodiscard]] Handler handler_for(Tokens exceptions);

}  // namespace symdoctor::python
