#pragma once

// What the `site` module does when an interpreter starts.

#include "symdoctor/python/interpreter.h"

namespace symdoctor::python {

// The keys of a pyvenv.cfg, in lower case.
using VenvConfig = Environment;

[[nodiscard]] VenvConfig read_venv_config(const files::FileSystem& files, const std::string& path);

// Fills in the search path, the site folders and what their .pth files do. `venv` is null outside a venv.
void add_search_path(Interpreter& python, const loader::Launch& launch, const VenvConfig* venv);

}  // namespace symdoctor::python
