#pragma once

// Finding modules as importlib's path finder does.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "symdoctor/python/interpreter.h"

namespace symdoctor::python {

struct Module {
  enum class Kind {
    source,
    bytecode,
    extension,
    namespace_package,
    foreign,  // There is only an extension for another Python, which this one does not see.
  };
  std::string name;
  Kind kind = Kind::source;
  std::string file;                  // Empty for a namespace package.
  std::vector<std::string> folders;  // `__path__`: empty unless it is a package.
  int links = 0;                     // How many of the packages down to it are symlinks.
};

// `first_folder` stands before the search path, as a script's folder or the working directory does. It may be empty.
[[nodiscard]] std::optional<Module> find_module(const Interpreter& python, std::string_view name,
                                                const std::string& first_folder = {});

// What is installed beside the standard library, sorted by name.
[[nodiscard]] std::vector<Module> top_level_modules(const Interpreter& python);

// The names that may be modules in these folders, sorted.
[[nodiscard]] std::vector<std::string> names_in(const Interpreter& python, const std::vector<std::string>& folders);

// Where a file stands among the modules.
struct Position {
  std::string root;     // The folder that its top-level package lies in.
  std::string package;  // The innermost package that holds it; empty at the top level.
  std::string module;   // Its own name, when it could be imported.
};

[[nodiscard]] Position position_of(const Interpreter& python, const std::string& path);

// The files below a folder whose names are those of libraries, sorted.
[[nodiscard]] std::vector<std::string> libraries_below(const Interpreter& python, const std::string& folder);

// The numbers of `NAME = '1.2'` or `NAME: TYPE = '1.2'` in a source file; else empty.
[[nodiscard]] std::string assigned_version(const Interpreter& python, const std::string& file, std::string_view name);

// Whether a word is the name of a module, dots allowed.
[[nodiscard]] bool is_module_name(std::string_view name);
// Whether CPython may have a module of this name compiled in, with no file to show for it.
[[nodiscard]] bool may_be_built_in(std::string_view name);

// Whether this is a module of the standard library that rests on another project's library, and this build lacks it.
[[nodiscard]] bool is_left_out(const Interpreter& python, std::string_view name);

// "cpython-311-x86_64-linux-gnu" of an extension's file name; empty when it has no such tag, as with abi3.
[[nodiscard]] std::string_view tag_of(std::string_view path);
// "3.11" or "3.13t" of a CPython tag; else empty.
[[nodiscard]] std::string version_of_tag(std::string_view tag);
// Whether the file's tag is one that this interpreter does not import.
[[nodiscard]] bool is_foreign(const Interpreter& python, std::string_view path);

// The `.so` files in the folder itself.
[[nodiscard]] const std::vector<std::string>& libraries_in(const Interpreter& python, const std::string& folder);

}  // namespace symdoctor::python
