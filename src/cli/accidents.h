#pragma once

// What ends a run from outside: a file that changes under us, and memory that runs out where nothing can be caught.

#include "symdoctor/cli/command.h"
#include "symdoctor/files/file_system.h"

namespace symdoctor::cli {

// From now on, SIGBUS and std::terminate end in an error message and status 2.
void catch_accidents();
// From now on, in this command's format and with its status. Call it before any thread is started.
void report_accidents_as(const Command& command, const Arguments& arguments);

// Why the exception that is being handled was thrown, for the user.
[[nodiscard]] Error current_error();

// A verdict on a mixture of old and new bytes would be worthless.
void check_unchanged(const files::FileSystem& files);

}  // namespace symdoctor::cli
