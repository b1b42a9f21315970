// A path has no mark at its start, so it is read backwards from the loader's words.

#include <algorithm>

#include "fields.h"
#include "folders.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/text.h"

namespace symdoctor::paste {
namespace {

constexpr std::size_t k_longest_path = 1024;
constexpr std::string_view k_quotes = "'\"`";

bool is_high(char c) {
  return static_cast<unsigned char>(c) >= 0x80;
}

bool is_path_byte(char c) {
  return is_word(c) || is_high(c) || std::string_view("/.-+~@$%#<>*").find(c) != std::string_view::npos;
}

std::size_t word_begin(std::string_view text, std::size_t end) {
  std::size_t begin = end;
  while (begin > 0 && end - begin < k_longest_path && is_path_byte(text[begin - 1])) {
    --begin;
  }
  return begin;
}

// Where a path starts whose last piece, `word`, opens a line. A path is taken to run over a line break if that piece is
// no file name by itself, or if the earlier piece follows a colon, where the loader's message would begin.
std::size_t begin_before_wrap(const Page& page, Span word) {
  const std::string_view text = page.text();
  const std::string_view last = text.substr(word.begin, word.end - word.begin);
  const bool is_scrap = !is_loadable_name(last) || last.starts_with('.') || last.starts_with('-');
  std::size_t begin = word.begin;
  for (std::size_t at = word.begin; at > 0 && at == page.line_begin(at) && word.end - at < k_longest_path;) {
    const std::size_t end = at - 1;
    at = word_begin(text, end);
    const std::string_view piece = text.substr(at, end - at);
    const std::string joined = without_spaces(text.substr(at, word.end - at));
    if (piece.empty() || (!is_scrap && is_loadable_name(piece)) || !is_loadable_name(joined)) {
      if (piece.empty() || at != page.line_begin(at) || is_loadable_name(piece)) {
        break;
      }
      continue;
    }
    const std::size_t before = skip_spaces_back(text, at);
    const bool opens_message = before > 0 && contains(":'\"`(", text.substr(before - 1, 1));
    const bool fills_line = at == page.line_begin(at) && page.width(at) >= page.width(word.begin);
    const bool is_unfinished = !is_loadable_name(without_spaces(text.substr(begin, word.end - begin)));
    const bool starts_path = contains(piece, "/") || (piece.starts_with("lib") && !last.starts_with('/'));
    if (is_unfinished || (starts_path && (opens_message || fills_line) && !piece.ends_with(".py")) ||
        (opens_message && std::string_view("lib").starts_with(piece))) {
      begin = at;
    }
  }
  return begin;
}

// Prose in a script without spaces may touch a path, and so may a quotation's mark.
std::string without_prose(std::string path) {
  const std::size_t slash = std::min(path.find('/'), path.size());
  const auto last_high = std::find_if(path.rend() - static_cast<std::ptrdiff_t>(slash), path.rend(), is_high);
  path.erase(path.begin(), last_high.base());
  path.erase(0, path.find_first_not_of('>'));
  return path;
}

}  // namespace

bool is_loadable_name(std::string_view path) {
  const std::string_view name = base_name(path);
  return (is_library_name(name) && !name.starts_with(".so")) || (name.ends_with(".node") && name.size() > 5) ||
         (name.starts_with("lib") && contains(name, ".so."));
}

std::optional<Field> path_before(const Page& page, std::size_t end) {
  const std::string_view text = page.text();
  end = skip_spaces_back(text, end);
  while (end > 0 && k_quotes.find(text[end - 1]) != std::string_view::npos) {
    --end;
  }
  // The word may be missing here and end on the line above.
  end = skip_spaces_back(text, end);
  Span span{word_begin(text, end), end};
  if (span.begin == span.end) {
    return std::nullopt;
  }
  span.begin = begin_before_wrap(page, span);
  span.begin = path_begin(text, span.begin, end);
  std::string path = without_prose(replace_all(text.substr(span.begin, end - span.begin), "\n", ""));
  return path.empty() ? std::nullopt : std::optional(Field{std::move(path), span});
}

std::optional<Field> file_and_colon_before(const Page& page, std::size_t end) {
  const std::optional<std::size_t> colon = phrase_before(page.text(), end, ":");
  std::optional<Field> path = colon ? path_before(page, *colon) : std::nullopt;
  return path && (is_loadable_name(path->text) || contains(path->text, "/")) ? path : std::nullopt;
}

std::optional<Field> path_after(const Page& page, std::size_t at, std::string_view closers) {
  const std::string_view text = page.text();
  std::size_t begin = skip_spaces(text, at);
  while (begin < text.size() && k_quotes.find(text[begin]) != std::string_view::npos) {
    begin = skip_spaces(text, begin + 1);
  }
  const std::string_view near = text.substr(begin, k_longest_path);
  const std::size_t name = past_folders(near, 0);
  std::size_t length = near.find_first_of(closers, name);
  std::string path = replace_all(trim(near.substr(0, length), " \n'\"`"), "\n", "");
  // Only a folder's name has spaces, and a colon would have begun another message.
  if (length == std::string_view::npos || contains(base_name(path), " ") ||
      contains(near.substr(name, length - name), ":") || (contains(path, " ") && name == 0)) {
    length = static_cast<std::size_t>(std::find_if_not(near.begin() + name, near.end(), is_path_byte) - near.begin());
    path = near.substr(0, length);
    while (!path.empty() && (path.back() == '.' || is_high(path.back()))) {
      path.pop_back();
    }
  }
  return path.empty() ? std::nullopt : std::optional(Field{std::move(path), {begin, begin + length}});
}

std::string last_library_in(std::string_view text, std::string_view other_than) {
  for (std::size_t end = text.size(); end > 0;) {
    const std::size_t begin = word_begin(text, end);
    std::string_view word = text.substr(begin, end - begin);
    word = word.substr(0, word.find_last_not_of('.') + 1);
    if (is_loadable_name(word) && library_stem(base_name(word)) != library_stem(base_name(other_than))) {
      const std::size_t start = path_begin(text, begin, end);
      return without_prose(std::string(text.substr(start, begin + word.size() - start)));
    }
    end = begin == end ? end - 1 : begin;
  }
  return {};
}

}  // namespace symdoctor::paste
