#include "symdoctor/base/shell.h"

#include <fmt/format.h>

#include <algorithm>

#include "symdoctor/base/escape.h"
#include "symdoctor/base/text.h"

namespace symdoctor {
namespace {

std::string single_quoted(std::string_view word) {
  std::string text;
  for (std::size_t i = 0; i < word.size(); ++i) {
    // In fish, a backslash escapes a quote or a backslash even between single quotes.
    const bool would_escape = word[i] == '\\' && (i + 1 == word.size() || word[i + 1] == '\'' || word[i + 1] == '\\');
    text += word[i] == '\'' || would_escape ? fmt::format("'\\{}'", word[i]) : std::string(1, word[i]);
  }
  // Closing the quotes inside `##[` keeps GitHub's runner from reading it as a command.
  return "'" + replace_all(text, "##[", "##''[") + "'";
}

}  // namespace

std::string shell_word(std::string_view word) {
  const auto is_bare = [](char c) { return is_word(c) || contains("+-./:,@", {&c, 1}); };
  if (!word.empty() && std::all_of(word.begin(), word.end(), is_bare)) {
    return std::string(word);
  }
  if (is_printable(word)) {
    return single_quoted(word);
  }
  std::string quoted = "$'";
  for (const char c : word) {
    quoted += is_bare(c) ? std::string(1, c) : fmt::format("\\{:03o}", static_cast<unsigned char>(c));
  }
  return quoted + "'";
}

std::string shell_word_for(Shell shell, std::string_view word) {
  if (shell == Shell::csh && shell_word(word) != word) {
    return "'" + replace_all(replace_all(replace_all(word, "'", "'\\''"), "!", "\\!"), "\n", "\\\n") + "'";
  }
  if (shell != Shell::fish || is_printable(word)) {
    return shell_word(word);
  }
  std::string quoted;
  for (const char c : word) {
    quoted += is_word(c) || c == '/' ? std::string(1, c) : fmt::format("\\X{:02x}", static_cast<unsigned char>(c));
  }
  return quoted;
}

std::string shell_command(const std::vector<std::string>& words) {
  std::vector<std::string> quoted(words.size());
  std::transform(words.begin(), words.end(), quoted.begin(), shell_word);
  return join(quoted, " ");
}

}  // namespace symdoctor
