#pragma once

#include <unistd.h>

#include <string>
#include <string_view>
#include <vector>

#include "symdoctor/cli/command.h"
#include "symdoctor/report/results.h"

namespace symdoctor::cli {

// --format, whose choices are text, json and these; --json, -o, --color, -v and -q.
[[nodiscard]] std::vector<Option> output_options(const std::vector<std::string>& more_formats = {});
[[nodiscard]] Option fail_on_option();

// "text" unless another was asked for.
[[nodiscard]] std::string format_of(const Arguments& arguments);
[[nodiscard]] bool wants_json(const Arguments& arguments);
[[nodiscard]] bool goes_to_file(const Arguments& arguments);
// `stream` is where the output goes when there is no -o.
[[nodiscard]] report::Style style_of(const Arguments& arguments, int stream = STDOUT_FILENO);

// Refuses where the file of this option, such as --output, is one of the command's inputs, or is code.
[[nodiscard]] Result<void> check_overwrite(const Arguments& arguments, std::string_view option);

// A reader that has gone away is no error.
void write_output(const Arguments& arguments, std::string_view text, int stream = STDOUT_FILENO);

// What a command has to say, as text or as JSON.
template <typename Said>
void print(const Arguments& arguments, const Said& said, int stream = STDOUT_FILENO) {
  const std::string text =
      wants_json(arguments) ? report::render_json(said) : report::render_text(said, style_of(arguments, stream));
  write_output(arguments, text, stream);
}

// False for text and JSON, where each command has more to say.
[[nodiscard]] bool print_in_other_format(const Arguments& arguments, const Report& report);
// On stderr, whatever the options say.
void tell(std::string_view text);

// 1 when a finding is at or above --fail-on, else 0.
[[nodiscard]] int status_of(const Arguments& arguments, const std::vector<Finding>& findings);
// The same, and 3 for an unknown verdict.
[[nodiscard]] int status_of(const Arguments& arguments, const Report& report);

// On stderr, and as the report itself in a format that can say it.
void report_error(const Arguments& arguments, const Error& error, int stream = STDOUT_FILENO);

}  // namespace symdoctor::cli
