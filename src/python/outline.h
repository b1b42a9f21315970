#pragma once

// What running a module does, reduced to what bears on loading. Conditions that can be decided are gone, and the
// functions that the module calls as it runs are written out in place.

#include <string>
#include <vector>

#include "expression.h"

namespace symdoctor::python {

struct Statement;
using Block = std::vector<Statement>;

struct Handler {
  bool catches_import_error = false;
  bool catches_absent_module = false;
  bool catches_os_error = false;
  Block body;
};

struct Statement {
  enum class Kind {
    import,     // `name` is absolute; `members` follow `from name import`.
    open,       // ctypes opens the library `name`.
    open_own,   // The same by a computed path, which ends in `name`.
    set_flags,  // sys.setdlopenflags
    maybe,      // `body` may run or not.
    attempt,    // `body`, `handlers` and `otherwise` of a `try`.
    call,       // `body` is that of a function.
    raise,
    leave,  // `return`
  };
  Kind kind = Kind::import;
  std::string name;
  std::vector<std::string> members;
  std::string function;  // Of an open that is not ctypes': the rules say whether it opens anything.
  bool is_global = false;
  bool is_lazy = false;
  Block body;
  std::vector<Handler> handlers;
  Block otherwise;
};

struct Outline {
  Block block;
  std::vector<std::string> exported;       // `__all__`
  std::vector<std::string> loading_calls;  // What it calls as it runs, where the name suggests that it loads something.
  bool extends_path = false;               // A namespace package in the manner of pkgutil.
};

[[nodiscard]] Outline outline_of(std::string_view source, EvalContext scope);

// Whether no path through the block gets to its end without an exception.
[[nodiscard]] bool always_raises(const Block& block);

}  // namespace symdoctor::python
