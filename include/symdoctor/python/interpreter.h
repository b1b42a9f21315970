#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "symdoctor/base/result.h"
#include "symdoctor/loader/launch.h"

namespace symdoctor::python {

class Sources;

// A library that a line of a .pth file opens whenever the interpreter starts.
struct StartOpen {
  std::string pth_file;
  std::string library;
  bool is_global = false;
  bool is_silent = false;  // Its failure prints nothing.
};

// A Python installation or environment, as read from the disk.
struct Interpreter {
  std::string executable;  // As the user would run it; in a venv, the link.
  std::string prefix;
  std::string base_prefix;
  std::string stdlib;
  std::string version;  // "3.11"
  bool is_free_threaded = false;
  std::string chosen_by;  // "VIRTUAL_ENV", "the first python on PATH"

  std::vector<std::string> search_path;  // sys.path, without the script's folder or the working directory.
  std::vector<std::string> site_folders;
  std::string user_site;                        // Empty when it is switched off.
  std::vector<std::string> extension_suffixes;  // In the order that they are tried.

  std::map<std::string, std::string> editable;  // Where the import hooks of editable installs put a module.
  std::vector<StartOpen> start_opens;
  std::vector<std::string> import_hooks;  // The .pth files that install one which is not understood.

  // What has been read of its modules. It holds for the disk and the environment that the interpreter was read with.
  std::shared_ptr<const Sources> sources;
};

// The interpreter that an executable is, or that of an environment's folder. Only the launch's disk, environment and
// working directory matter.
[[nodiscard]] Result<Interpreter> read_interpreter(const loader::Launch& launch, const std::string& path);

// Whether what `known` has read of its sources holds for `other` too. With `so_far`, only the variables that those
// sources have looked at must be the same.
[[nodiscard]] bool reads_alike(const Interpreter& known, const Interpreter& other, bool so_far);

// What the lines of one .pth file open.
[[nodiscard]] std::vector<StartOpen> start_opens_in(const files::FileSystem& files, const std::string& pth);

// A venv or a conda environment, with or without a Python in it.
[[nodiscard]] bool is_environment(const files::FileSystem& files, std::string_view folder);

// The executable of the environment that a file lies in. A system's /usr counts only within its Python folders.
[[nodiscard]] std::optional<std::string> interpreter_around(const files::FileSystem& files, const std::string& path);

// The first of: the environment `own_prefix`, VIRTUAL_ENV, an activated conda environment other than base, the
// project's environment, the python on PATH. An error when the active one has lost its Python.
[[nodiscard]] Result<std::optional<Interpreter>> active_interpreter(const loader::Launch& launch,
                                                                    const std::string& own_prefix = {});

// What a shell would start for this name. One of pyenv's shims stands for the program that it would start.
[[nodiscard]] std::optional<std::string> find_program(const loader::Launch& launch, const std::string& name);

// `python`, `python3`, `python3.13t`
[[nodiscard]] bool is_interpreter_name(std::string_view name);

// Absolute, and without `.` and doubled slashes. `..` is folded only where no symlink makes that wrong.
[[nodiscard]] std::string absolute_path(const loader::Launch& launch, std::string_view path);

}  // namespace symdoctor::python
