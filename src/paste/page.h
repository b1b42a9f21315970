#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "phrases.h"

namespace symdoctor::paste {

// A stretch of a log. Its text is the lines without their prefixes, so that a message that was wrapped reads on.
class Page {
 public:
  // `cues` are the words that a prefix never holds.
  explicit Page(const Phrases& cues) : m_cues(cues) {}

  // `line` is cleaned and holds no line break.
  void add(std::string_view line, std::size_t number);
  // Drops the lines that end before `at`, and returns how far the rest has moved.
  std::size_t drop_before(std::size_t at);

  [[nodiscard]] std::string_view text() const { return m_text; }
  [[nodiscard]] std::size_t line_begin(std::size_t at) const { return line_at(at).begin; }
  [[nodiscard]] std::size_t line_end(std::size_t at) const;
  [[nodiscard]] std::size_t line_number(std::size_t at) const { return line_at(at).number; }
  [[nodiscard]] std::string_view prefix(std::size_t at) const { return line_at(at).prefix; }
  // How many bytes the line had, with its prefix.
  [[nodiscard]] std::size_t width(std::size_t at) const { return line_at(at).width; }
  // What stands before `at` on its line, from `from` on. That includes a prefix that is not a logger's.
  [[nodiscard]] std::string lead(std::size_t at, std::size_t from = 0) const;

 private:
  struct Line {
    std::size_t begin = 0;
    std::size_t number = 0;
    std::size_t width = 0;
    std::string prefix;
    std::size_t stamp = 0;  // How much of the prefix has a form that loggers use.
  };

  [[nodiscard]] const Line& line_at(std::size_t at) const;
  [[nodiscard]] std::size_t shared_prefix(std::string_view line) const;

  const Phrases& m_cues;
  std::string m_text;
  std::vector<Line> m_lines;
  std::string m_previous;
};

}  // namespace symdoctor::paste
