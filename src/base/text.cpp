#include "symdoctor/base/text.h"

#include <algorithm>
#include <charconv>
#include <numeric>

namespace symdoctor {
namespace {

// Insertions, deletions, replacements and swaps of neighbours.
std::size_t slips_between(std::string_view a, std::string_view b) {
  std::vector<std::size_t> before(b.size() + 1);
  std::vector<std::size_t> last(b.size() + 1);
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(last.begin(), last.end(), 0);
  for (std::size_t i = 1; i <= a.size(); ++i) {
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({last[j] + 1, row[j - 1] + 1, last[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        row[j] = std::min(row[j], before[j - 2] + 1);
      }
    }
    std::swap(before, last);
    std::swap(last, row);
  }
  return last.back();
}

}  // namespace

std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> pieces;
  for (std::size_t start = 0; !text.empty() && start <= text.size();) {
    const std::size_t found =
        separators.size() == 1 ? text.find(separators.front(), start) : text.find_first_of(separators, start);
    const std::size_t end = std::min(found, text.size());
    pieces.push_back(text.substr(start, end - start));
    start = end + 1;
  }
  return pieces;
}

std::vector<std::string_view> fields(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> pieces = split(text, separators);
  std::erase(pieces, std::string_view());
  return pieces;
}

std::string join(const std::vector<std::string>& pieces, std::string_view separator) {
  std::string joined;
  for (const std::string& piece : pieces) {
    if (&piece != pieces.data()) {
      joined += separator;
    }
    joined += piece;
  }
  return joined;
}

std::string listed(std::vector<std::string> items) {
  if (items.size() < 2) {
    return join(items, "");
  }
  const std::string last = std::move(items.back());
  items.pop_back();
  return join(items, ", ") + " and " + last;
}

std::string_view trim(std::string_view text, std::string_view characters) {
  const std::size_t first = text.find_first_not_of(characters);
  if (first == std::string_view::npos) {
    return {};
  }
  return text.substr(first, text.find_last_not_of(characters) - first + 1);
}

std::string lower(std::string_view text) {
  std::string lowered(text);
  for (char& c : lowered) {
    c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  }
  return lowered;
}

std::string replace_all(std::string_view text, std::string_view from, std::string_view to) {
  std::string replaced;
  for (std::size_t at = 0; !from.empty() && (at = text.find(from)) != std::string_view::npos;) {
    replaced.append(text.substr(0, at)).append(to);
    text.remove_prefix(at + from.size());
  }
  return replaced.append(text);
}

std::optional<std::uint64_t> to_number(std::string_view text) {
  std::uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

std::string count_of(std::size_t count, std::string_view singular, std::string_view plural) {
  const bool regular = count == 1 || plural.empty();
  return std::to_string(count).append(" ").append(regular ? singular : plural).append(regular && count != 1 ? "s" : "");
}

std::optional<std::string> nearest(std::string_view typed, const std::vector<std::string>& candidates) {
  constexpr std::size_t k_longest_name = 255;
  const std::string wanted = lower(typed.substr(0, k_longest_name));
  std::size_t fewest = std::clamp<std::size_t>(wanted.size() / 4, 1, 3) + 1;
  std::optional<std::string> best;
  for (const std::string& candidate : candidates) {
    if (candidate.size() >= wanted.size() + fewest || wanted.size() >= candidate.size() + fewest) {
      continue;
    }
    if (const std::size_t slips = slips_between(wanted, lower(candidate)); slips < fewest) {
      fewest = slips;
      best = candidate;
    }
  }
  return best;
}

bool is_nested_too_deeply(std::string_view json) {
  constexpr std::ptrdiff_t k_deepest = 64;
  std::ptrdiff_t depth = 0;
  bool is_in_string = false;
  for (std::size_t at = 0; at < json.size() && depth <= k_deepest; ++at) {
    const char c = json[at];
    at += c == '\\' ? 1 : 0;
    is_in_string = is_in_string != (c == '"');
    depth += is_in_string ? 0 : c == '[' || c == '{' ? 1 : c == ']' || c == '}' ? -1 : 0;
  }
  return depth > k_deepest;
}

std::string size_of(std::uint64_t bytes) {
  const auto size = static_cast<double>(bytes);
  return size < 1e6   ? fmt::format("{:.0f} kB", size / 1e3)
         : size < 1e9 ? fmt::format("{:.0f} MB", size / 1e6)
                      : fmt::format("{:.1f} GB", size / 1e9);
}

std::string without_secrets(std::string_view text) {
  std::string out;
  for (std::size_t start = 0; (start = text.find("://")) != std::string_view::npos;) {
    out += text.substr(0, start + 3);
    text.remove_prefix(start + 3);
    std::string_view url = text.substr(0, text.find_first_of(" \t\r\n`\""));
    text.remove_prefix(url.size());
    // The user of ssh is no secret, and the address needs it.
    if (const std::size_t at = url.substr(0, url.find('/')).rfind('@');
        at != std::string_view::npos && !out.ends_with("ssh://")) {
      url.remove_prefix(at + 1);
    }
    url = url.substr(0, url.find('?'));
    if (const std::size_t path = url.find('/');
        path != 0 && path != std::string_view::npos && url.substr(path).starts_with("/t/")) {
      out += url.substr(0, path);
      url.remove_prefix(std::min(url.find('/', path + 3), url.size()));
    }
    out += url;
  }
  return out.append(text);
}

}  // namespace symdoctor
