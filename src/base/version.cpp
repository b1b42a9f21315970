#include "symdoctor/base/version.h"

#include <algorithm>
#include <cstring>
#include <string>
#include <vector>

#include "symdoctor/base/text.h"

namespace symdoctor {
namespace {

// A version is a row of numbers and words. The ranks order the words, and put a number above them all.
struct Part {
  enum Rank { dev, alpha, beta, candidate, end, post, number };
  Rank rank = end;
  std::uint64_t value = 0;
  auto operator<=>(const Part&) const = default;
};

Part word_part(std::string_view word) {
  if (word == "dev") {
    return {Part::dev};
  }
  if (word == "a" || word == "alpha") {
    return {Part::alpha};
  }
  if (word == "b" || word == "beta") {
    return {Part::beta};
  }
  if (word == "rc" || word == "c" || word == "pre" || word == "preview") {
    return {Part::candidate};
  }
  return {Part::post, word == "post" ? 0U : static_cast<unsigned char>(word.front())};
}

// The epoch comes first, and a local label such as +cu121 is left out.
std::vector<Part> parts_of(std::string_view version) {
  const std::string text = lower(trim(version.substr(0, version.find('+'))));
  std::vector<Part> parts;
  if (!contains(text, "!")) {
    parts.push_back({Part::number});
  }
  for (auto at = text.begin() + (text.starts_with('v') ? 1 : 0); at != text.end();) {
    const bool digits = is_digit(*at);
    const auto end = std::find_if_not(at, text.end(), digits ? is_digit : is_letter);
    if (end != at) {
      parts.push_back(digits ? Part{Part::number, to_number({at, end}).value_or(UINT64_MAX)} : word_part({at, end}));
    }
    at = end == at ? at + 1 : end;
  }
  return parts;
}

std::vector<Part>::const_iterator end_of_release(const std::vector<Part>& parts) {
  return std::find_if(parts.begin(), parts.end(), [](const Part& part) { return part.rank != Part::number; });
}

// So that 2.1rc1 and 2.1.0rc1 line up.
void pad_release(std::vector<Part>& parts, std::ptrdiff_t length) {
  const auto end = end_of_release(parts);
  parts.insert(end, std::max<std::ptrdiff_t>(length - (end - parts.begin()), 0), Part{Part::number});
}

bool has_prefix(std::string_view version, const std::vector<Part>& prefix) {
  std::vector<Part> parts = parts_of(version);
  pad_release(parts, end_of_release(prefix) - prefix.begin());
  return parts.size() >= prefix.size() && std::equal(prefix.begin(), prefix.end(), parts.begin());
}

bool meets(std::string_view version, std::string_view clause) {
  const std::string_view sign = clause.substr(0, clause.find_first_not_of("<>=!~"));
  const std::string_view bound = trim(clause.substr(sign.size()));
  const std::strong_ordering order = compare_versions(version, bound);
  if (sign.starts_with('<') || sign.starts_with('>')) {
    return (order == 0 && sign.ends_with('=')) || (sign.front() == '<' ? order < 0 : order > 0);
  }
  if (sign == "~=") {
    return order >= 0 && has_prefix(version, parts_of(release_of(bound).substr(0, release_of(bound).rfind('.'))));
  }
  // PEP 440: a bound with a local label, such as +cu124, is met only by that label.
  const auto label = [](std::string_view text) { return lower(text.substr(std::min(text.find('+'), text.size()))); };
  if (!label(bound).empty() && !bound.ends_with('*') && label(bound) != label(version)) {
    return sign == "!=";
  }
  const bool equal = bound.ends_with('*') || sign == "=" ? has_prefix(version, parts_of(bound)) : order == 0;
  return equal != (sign == "!=");
}

bool has_part(std::string_view version, Part::Rank first, Part::Rank last) {
  const std::vector<Part> parts = parts_of(version);
  return std::any_of(parts.begin(), parts.end(),
                     [&](const Part& part) { return part.rank >= first && part.rank <= last; });
}

bool meets_pep440(std::string_view version, std::string_view clause) {
  const std::string_view sign = clause.substr(0, clause.find_first_not_of("<>=!~"));
  const std::string_view bound = trim(clause.substr(sign.size()));
  if (sign == "===") {
    return lower(version) == lower(bound);
  }
  const auto is_pre = [](std::string_view text) { return has_part(text, Part::dev, Part::candidate); };
  const auto is_post = [](std::string_view text) { return has_part(text, Part::post, Part::post); };
  if (sign == "<" && !is_pre(bound)) {
    return compare_versions(version, std::string(bound) + ".dev0") < 0;
  }
  const bool is_its_post = sign == ">" && is_post(version) && !is_post(bound) &&
                           compare_versions(version.substr(0, lower(version).find("post")), bound) == 0;
  return !is_its_post && meets(version, clause);
}

}  // namespace

std::string release_of(std::string_view version, std::size_t count) {
  const std::vector<std::string_view> numbers =
      fields(version.substr(0, version.find_first_not_of("0123456789.!")), ".");
  return join({numbers.begin(), numbers.begin() + static_cast<std::ptrdiff_t>(std::min(count, numbers.size()))}, ".");
}

bool satisfies_pep440(std::string_view version, std::string_view constraint) {
  const std::vector<std::string_view> clauses = fields(constraint, ",");
  return std::all_of(clauses.begin(), clauses.end(),
                     [version](std::string_view clause) { return meets_pep440(version, trim(clause, " ()")); });
}

std::strong_ordering compare_versions(std::string_view a, std::string_view b) {
  std::vector<Part> left = parts_of(a);
  std::vector<Part> right = parts_of(b);
  pad_release(left, end_of_release(right) - right.cbegin());
  pad_release(right, end_of_release(left) - left.cbegin());
  left.resize(std::max(left.size(), right.size()));
  right.resize(left.size());
  return left <=> right;
}

bool satisfies(std::string_view version, std::string_view constraint) {
  const std::vector<std::string_view> choices = fields(trim(constraint, " ()"), "|");
  return choices.empty() || std::any_of(choices.begin(), choices.end(), [version](std::string_view choice) {
           const std::vector<std::string_view> clauses = fields(choice, ",");
           return std::all_of(clauses.begin(), clauses.end(),
                              [version](std::string_view clause) { return meets(version, trim(clause, " ()")); });
         });
}

SymbolVersion split_symbol_version(std::string_view name) {
  for (std::size_t at = 1; at < name.size(); ++at) {
    if (name[at - 1] == '_' && is_digit(name[at])) {
      return {name.substr(0, at), name.substr(at)};
    }
  }
  return {name, {}};
}

bool numbers_less(std::string_view a, std::string_view b) {
  return strverscmp(std::string(a).c_str(), std::string(b).c_str()) < 0;
}

}  // namespace symdoctor
