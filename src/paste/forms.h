#pragma once

// The forms that a complaint takes. Each is found by some fixed words, and read outwards from them.

#include <optional>
#include <string_view>
#include <vector>

#include "fields.h"
#include "symdoctor/paste/paste.h"

namespace symdoctor::paste {

struct Reading {
  PastedError error;
  Span span;
  // Not in the loader's exact words, so it gives way to any reading that is.
  bool is_loose = false;
};

struct Form;
using FormParser = std::optional<Reading> (*)(const Page& page, Span words, const Form& form);

struct Form {
  std::string_view words;
  FormParser read = nullptr;
  std::string_view reason = {};  // Where it is not the words themselves.
};

[[nodiscard]] std::vector<Form> glibc_forms();
[[nodiscard]] std::vector<Form> musl_forms();
// The linker's, the shell's, other systems', and what programs say in their own words.
[[nodiscard]] std::vector<Form> other_forms();

[[nodiscard]] Reading reading_of(MissKind kind, Span span);
// The text of an errno value, or what stands where one would.
[[nodiscard]] Field errno_text_after(const Page& page, std::size_t at);
// Reads `(WORDS PATH)` into the miss's object, if that comes next.
void read_object_in_brackets(const Page& page, std::string_view words, Reading& reading);

// Adds what the wrapper around a message says: the program, the file that it was opening, whether it went on. The text
// before `from` belongs to an earlier message. False if the message is only a wrong guess at a file's name.
[[nodiscard]] bool read_wrapper(const Page& page, std::size_t from, Reading& reading);
// The message with its wrapper, on one line.
[[nodiscard]] std::string message_at(const Page& page, Span span, std::size_t from);
[[nodiscard]] Traceback traceback_above(const Page& page, std::size_t at);

}  // namespace symdoctor::paste
