#include "folders.h"

#include <algorithm>
#include <array>

#include "symdoctor/base/lists.h"
#include "symdoctor/base/text.h"

namespace symdoctor::paste {
namespace {

using namespace std::string_view_literals;

constexpr std::size_t k_longest_folder = 255;
constexpr std::size_t k_most_spaces = 8;
// What stands right before a path.
constexpr std::array k_openers = {" "sv, "\t"sv, "\n"sv, ":"sv,  "("sv, "["sv, "{"sv,  "="sv,  ","sv,  ";"sv,
                                  "`"sv, "："sv, "（"sv, "，"sv, "“"sv, "‘"sv, "「"sv, "【"sv, "。"sv, "　"sv};

// A quote after a word closes a quotation or is an apostrophe. Any other opens one.
bool opens_a_path(std::string_view before) {
  if (before.ends_with('\'') || before.ends_with('"')) {
    before.remove_suffix(1);
    return before.ends_with(" b") ||
           opens_a_path(before.substr(before.size() - std::min<std::size_t>(before.size(), 8)));
  }
  return before.empty() || any_of(k_openers, [&](auto one) { return before.ends_with(one); });
}

// Where "/", "./", "../" or "~/" starts, if it ends at this slash and opens a path.
std::size_t root_at(std::string_view text, std::size_t slash) {
  for (const std::string_view root : {""sv, "."sv, ".."sv, "~"sv}) {
    if (text.substr(0, slash).ends_with(root) && opens_a_path(text.substr(0, slash - root.size()))) {
      return slash - root.size();
    }
  }
  return std::string_view::npos;
}

bool holds_a_file_name(std::string_view text) {
  for (const std::string_view suffix : {".so"sv, ".py"sv, ".sh"sv, ".node"sv}) {
    const std::size_t at = text.find(suffix);
    if (at != std::string_view::npos && at + suffix.size() < text.size() && !is_letter(text[at + suffix.size()])) {
      return true;
    }
  }
  return false;
}

// `/usr/bin/app: lib/libx.so` is two paths, and `/notes/part 1: intro/x.so` is one.
bool holds_a_message(std::string_view text) {
  const std::size_t colon = text.find(": ");
  const std::string words = colon == std::string_view::npos ? "" : lower(text);
  const std::string_view after = std::string_view(words).substr(std::min(colon + 2, words.size()));
  return contains(after, ":") || after.starts_with("lib") || contains(words, "error") || contains(words, "warn");
}

}  // namespace

bool is_folder_name(std::string_view text) {
  const auto count = [text](char c) { return static_cast<std::size_t>(std::count(text.begin(), text.end(), c)); };
  if (all_of(text, [](char c) { return is_word(c) || contains(".-+", {&c, 1}); })) {
    return true;
  }
  return text.size() <= k_longest_folder && root_at(text, text.size()) == std::string_view::npos &&
         text.find_first_of("\n\t") == std::string_view::npos && count(' ') <= k_most_spaces &&
         count('(') == count(')') && count('"') % 2 == 0 && !contains(text, "' ") && !contains(text, "\", ") &&
         !holds_a_file_name(text) && !holds_a_message(text);
}

std::size_t path_begin(std::string_view text, std::size_t begin, std::size_t end) {
  constexpr std::size_t k_reach = 1024;
  const std::size_t limit = begin - std::min(begin, k_reach);
  const std::size_t first = text.substr(0, end).find('/', begin);
  for (std::size_t slash = first; slash != std::string_view::npos;) {
    if (const std::size_t root = root_at(text, slash); root != std::string_view::npos) {
      return std::min(root, begin);
    }
    const std::string_view near = text.substr(limit, slash - limit);
    const std::size_t earlier = near.rfind('/');
    if (earlier == std::string_view::npos || !is_folder_name(near.substr(earlier + 1))) {
      break;
    }
    slash = limit + earlier;
  }
  return begin;
}

std::size_t past_folders(std::string_view text, std::size_t begin) {
  const std::size_t first = text.substr(begin, 3).find('/');
  std::size_t at = first == std::string_view::npos ? begin : begin + first + 1;
  while (at != begin) {
    const std::size_t length = text.substr(at, k_longest_folder + 1).find('/');
    if (length == std::string_view::npos || !is_folder_name(text.substr(at, length))) {
      break;
    }
    at += length + 1;
  }
  return at;
}

}  // namespace symdoctor::paste
