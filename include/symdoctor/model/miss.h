#pragma once

#include <string>
#include <string_view>

namespace symdoctor {

enum class MissKind { library, version, symbol, bad_file, other };

// "missing-library", "missing-version", "undefined-symbol", "bad-file", "other"
[[nodiscard]] std::string_view name_of(MissKind kind);

// One complaint of the loader, whether our model made it or a user pasted it. What is unknown is empty.
struct Miss {
  MissKind kind = MissKind::other;
  std::string object;   // The file whose need is unmet.
  std::string symbol;   // Mangled.
  std::string version;  // The symbol's version, or the version that is not found.
  std::string library;  // The name that is not found, the file that lacks the version, or the file that is refused.
  std::string reason;   // For a bad file and for other complaints, the loader's words: "file too short".
  std::string message;  // The whole line.
};

}  // namespace symdoctor
