// Python, IPython, pytest and rich each draw a traceback in their own way. All name a `.py` file with a line number,
// and most show the statement below it.

#include <algorithm>

#include "forms.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/text.h"

namespace symdoctor::paste {
namespace {

constexpr std::size_t k_reach = 16000;
constexpr std::size_t k_most_frames = 100;

bool is_installed(const std::string& path) {
  return contains(path, "-packages/");
}

bool is_module_name(std::string_view name) {
  return !name.empty() && !is_digit(name[0]) && name[0] != '.' &&
         all_of(name, [](char c) { return is_word(c) || c == '.'; });
}

// `import a, b as c` and `from a import b`, after a marker such as `----> 1`.
std::vector<std::string> modules_in(std::string_view line) {
  const std::vector<std::string_view> words = fields(line.substr(0, line.find_first_of("#;")), " ,");
  auto word = std::find_if(words.begin(), words.end(), [](std::string_view first) { return is_letter(first[0]); });
  std::vector<std::string> modules;
  if (words.end() - word >= 3 && *word == "from" && word[2] == "import" && is_module_name(word[1])) {
    modules.emplace_back(word[1]);
  } else if (word != words.end() && *word == "import") {
    for (++word; word != words.end() && is_module_name(*word); ++word) {
      if (*word != "as" && word[-1] != "as") {
        modules.emplace_back(*word);
      }
    }
  }
  return modules;
}

}  // namespace

Traceback traceback_above(const Page& page, std::size_t at) {
  const std::string_view text = page.text();
  const std::optional<Span> header = last_phrase(text, at, "(most recent call last)", k_reach);
  std::size_t begin = header ? header->end : at - std::min(at, k_reach);
  // An earlier exception's last line ends its traceback. Without a header, only frames that are near count.
  std::size_t quiet_lines = 0;
  for (std::size_t line = page.line_begin(at); line > begin;) {
    const std::size_t above = page.line_begin(line - 1);
    const std::string_view words = text.substr(above, line - above);
    const std::string_view first = words.substr(0, words.find_first_of(" \n"));
    quiet_lines = contains(words, ".py") ? 0 : quiet_lines + 1;
    if ((first.ends_with("Error:") && !(line == page.line_begin(at) && words.ends_with(":\n"))) ||
        quiet_lines > (header ? 40 : 8)) {
      begin = line;
    }
    line = above;
  }

  Traceback traceback;
  bool is_importing = false;
  for (std::size_t dot = text.find(".py", begin); dot < at; dot = text.find(".py", dot + 1)) {
    const std::string_view after = text.substr(dot + 3, 9);
    const bool is_frame = after.starts_with("\", line") || after.starts_with("', line") || after.starts_with(" in ") ||
                          (after.size() > 1 && after[0] == ':' && is_digit(after[1]));
    const std::optional<Field> file = is_frame ? path_before(page, dot + 3) : std::nullopt;
    if (!file || traceback.files.size() == k_most_frames) {
      continue;
    }
    // The frames of pytest, ray or a notebook come first, and have nothing to do with the import.
    const std::string_view rest = text.substr(dot, page.line_end(dot) - dot);
    if (!is_importing && is_installed(file->text) && !file->text.ends_with("__main__.py") &&
        (contains(rest, "<module>") || !contains(rest, " in "))) {
      is_importing = true;
      std::erase_if(traceback.files, is_installed);
    }
    add_once(traceback.files, file->text);
  }
  // IPython and rich show the lines around the one that failed, and mark that one.
  const std::vector<std::string_view> lines = split(text.substr(begin, at - std::min(at, begin)), "\n");
  for (std::size_t index = 0; index < lines.size() && traceback.imports.empty(); ++index) {
    const bool is_marked =
        (lines[index].starts_with('-') && contains(lines[index], "> ")) || lines[index].starts_with("❱");
    const bool follows_frame =
        index > 0 && lines[index].find_first_of("0123456789") != 0 &&
        (lines[index - 1].find(", line ") != std::string_view::npos || contains(lines[index - 1], ".py:"));
    if (is_marked || follows_frame) {
      traceback.imports = modules_in(lines[index]);
    }
  }
  return traceback;
}

}  // namespace symdoctor::paste
