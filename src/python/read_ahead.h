#pragma once

#include <string>

#include "symdoctor/python/interpreter.h"

namespace symdoctor::python {

// Reads the sources that an import may reach, on all processors. The import itself has to take them one by one.
void read_ahead(const Interpreter& python, const std::string& module, const std::string& first_folder);

}  // namespace symdoctor::python
