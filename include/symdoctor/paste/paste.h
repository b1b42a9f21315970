#pragma once

// The loader's complaints in a traceback or a log, however it was coloured, wrapped, quoted or prefixed on its way.

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "symdoctor/model/miss.h"

namespace symdoctor::paste {

// What was going on when the complaint was made.
enum class MessageKind {
  load,          // A program's start or a dlopen.
  lookup,        // dlsym: the miss's library was searched, and no object has the need.
  preload,       // An entry of LD_PRELOAD or /etc/ld.so.preload was skipped.
  exec,          // The kernel would not start the program.
  link,          // A build, so nothing has run yet.
  hearsay,       // A program says that a file did not load, and not what the loader said.
  hint,          // No complaint of the loader, but a message that a rule knows.
  other_system,  // macOS, Windows or Android, which the miss's reason names.
};

// Best first.
enum class MessageSeverity {
  fatal,
  survived,  // The program printed it as a warning, and went on.
  warning,   // The loader itself only warns.
};

// The Python traceback above an error.
struct Traceback {
  std::vector<std::string> files;    // The outermost first.
  std::vector<std::string> imports;  // The modules that its first import statement names.
};

struct PastedError {
  Miss miss;
  MessageKind kind = MessageKind::load;
  MessageSeverity severity = MessageSeverity::fatal;
  std::string program;  // As it was started.
  std::string entry;    // The file that was being opened, where a wrapper names it.
  bool is_musl = false;
  bool is_cut_short = false;  // The symbol is the beginning of a mangled name.
  std::size_t line = 0;       // Of the first time, from 1.
  std::size_t count = 1;
  Traceback traceback;
};

constexpr std::size_t k_most_pasted_errors = 1000;

// What a text shows of a Python program that failed, whatever the error was.
struct PythonFailure {
  std::vector<std::string> files;      // Of its tracebacks, dumps and warnings, the latest last.
  std::vector<std::string> importing;  // Those of the files that may have been in the middle of their import.
  std::vector<std::string> modules;    // That its exceptions name.
  std::string exception;               // The last one's line.
  std::size_t line = 0;
  bool is_crash = false;
};

struct Paste {
  std::vector<PastedError> errors;  // Each once, in the order of the text.
  std::size_t left_out = 0;         // Complaints that came after k_most_pasted_errors different ones.
  std::size_t bytes = 0;
  PythonFailure failure;
  std::string text;  // Its start and its end, with one space for each run of blanks, for rules to look into.
};

// Takes a text of any length piece by piece, in bounded memory.
class PasteReader {
 public:
  // `hints` are globs for other messages that are worth keeping.
  explicit PasteReader(const std::vector<std::string>& hints = {});
  ~PasteReader();
  PasteReader(const PasteReader&) = delete;
  PasteReader& operator=(const PasteReader&) = delete;

  void feed(std::string_view bytes);
  [[nodiscard]] Paste finish();

 private:
  class State;
  std::unique_ptr<State> m_state;
};

// The symbol as pasted, then as it may have been before Markdown took underscores for emphasis.
[[nodiscard]] std::vector<std::string> spellings_of(const std::string& symbol);

}  // namespace symdoctor::paste
