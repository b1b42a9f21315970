#include "page.h"

#include <algorithm>

#include "symdoctor/base/text.h"

namespace symdoctor::paste {
namespace {

constexpr std::size_t k_longest_prefix = 200;

bool may_be_prefix(std::string_view text) {
  return !contains(text, ".so") && !contains(text, ".node");
}

// The length of one piece that a logger or a quoting person puts before a line, or 0.
std::size_t stamp_length(std::string_view line) {
  const std::string_view word = line.substr(0, std::min(line.find(' '), k_longest_prefix));
  if (word == "E" || word == "|" || (word.starts_with('>') && word.find_first_not_of('>') == std::string_view::npos) ||
      (word.size() > 1 && word[0] == '#' && to_number(word.substr(1)))) {
    return word.size();
  }
  // `[rank0]:`, `(Worker pid=7)`, `[1,1]<stderr>:`
  const std::size_t close = line.starts_with('[')   ? line.find(']')
                            : line.starts_with('(') ? line.find(')')
                                                    : std::string_view::npos;
  if (close < k_longest_prefix && may_be_prefix(line.substr(0, close)) &&
      (line[0] == '[' ? !line.starts_with("['") && !line.starts_with("[\"")
                      : contains(line.substr(0, close), "pid="))) {
    const std::size_t end = close + 1 + (line.substr(close + 1).starts_with("<std") ? 8 : 0);
    return std::min(line.size(), end < line.size() && line[end] == ':' ? end + 1 : end);
  }
  const bool is_time = word.size() >= 8 && is_digit(word[0]) &&
                       word.find_first_not_of("0123456789-:.,+TZ") == std::string_view::npos &&
                       word.find_first_of("-:") != std::string_view::npos && word.size() < line.size();
  if (is_time) {
    return word.size();
  }
  const std::size_t bar = skip_spaces(line, word.size());  // `web_1  |`
  return line.substr(bar).starts_with("| ") && may_be_prefix(word) && !contains(word, "/") ? bar + 1 : 0;
}

}  // namespace

// The words that this line has in common with the one before, where any number stands for any other.
std::size_t Page::shared_prefix(std::string_view line) const {
  const std::string_view other = m_previous;
  std::size_t length = 0;
  std::size_t word = 0;
  for (std::size_t at = 0, there = 0; at < line.size() && there < other.size() && at < k_longest_prefix;) {
    if (is_digit(line[at]) && is_digit(other[there])) {
      at = std::min(line.find_first_not_of("0123456789", at), line.size());
      there = std::min(other.find_first_not_of("0123456789", there), other.size());
      continue;
    }
    if (line[at] != other[there]) {
      break;
    }
    if (line[at] == ' ') {
      const std::string_view last = line.substr(word, at - word);
      if (last.starts_with('/') || last.starts_with('.') || !may_be_prefix(last)) {
        break;
      }
      length = word = at + 1;
    }
    ++at;
    ++there;
  }
  if (length == 0) {
    return 0;
  }
  for (const Phrases::Hit& hit : m_cues.find_in(line.substr(0, length + 64))) {
    length = std::min(length, hit.span.begin);
  }
  return length;
}

void Page::add(std::string_view line, std::size_t number) {
  line = line.substr(0, skip_spaces_back(line, line.size()));
  const std::size_t width = line.size();
  if (line.ends_with(" |")) {
    line = line.substr(0, skip_spaces_back(line, line.size() - 1));
  }
  std::size_t stamp = skip_spaces(line, 0);
  if (stamp == line.size()) {
    return;
  }
  while (const std::size_t length = stamp < k_longest_prefix ? stamp_length(line.substr(stamp)) : 0) {
    stamp = skip_spaces(line, stamp + length);
  }
  // The shared words may start after the stamps, as Docker's seconds do, or before them, as syslog's month does.
  const std::string_view rest = line.substr(stamp);
  std::size_t body = skip_spaces(line, stamp + shared_prefix(rest));
  while (const std::size_t length = body > stamp && body < k_longest_prefix ? stamp_length(line.substr(body)) : 0) {
    body = skip_spaces(line, body + length);
  }
  m_previous = rest.substr(0, 2 * k_longest_prefix);
  if (body < line.size()) {
    m_lines.push_back({m_text.size(), number, width, std::string(line.substr(0, body)), stamp});
    m_text.append(line.substr(body)).push_back('\n');
  }
}

std::size_t Page::drop_before(std::size_t at) {
  if (m_lines.empty()) {
    return 0;
  }
  const Line& first = line_at(at);
  const std::size_t moved = first.begin;
  m_lines.erase(m_lines.begin(), m_lines.begin() + (&first - m_lines.data()));
  m_text.erase(0, moved);
  for (Line& line : m_lines) {
    line.begin -= moved;
  }
  return moved;
}

const Page::Line& Page::line_at(std::size_t at) const {
  return *(std::upper_bound(m_lines.begin(), m_lines.end(), at,
                            [](std::size_t place, const Line& line) { return place < line.begin; }) -
           1);
}

std::size_t Page::line_end(std::size_t at) const {
  const Line* next = &line_at(at) + 1;
  return (next == m_lines.data() + m_lines.size() ? m_text.size() : next->begin) - 1;
}

std::string Page::lead(std::size_t at, std::size_t from) const {
  constexpr std::size_t k_reach = 600;
  const Line& line = line_at(at);
  const std::size_t begin = std::min(at, std::max({line.begin, from, at - std::min(at, k_reach)}));
  return (begin == line.begin ? line.prefix.substr(line.stamp) : "") + m_text.substr(begin, at - begin);
}

}  // namespace symdoctor::paste
