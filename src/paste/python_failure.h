#pragma once

#include <string_view>

#include "symdoctor/paste/paste.h"

namespace symdoctor::paste {

// Takes in one line of a text.
void note_python_failure(std::string_view line, std::size_t number, PythonFailure& failure);

}  // namespace symdoctor::paste
