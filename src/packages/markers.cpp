#include "markers.h"

#include <algorithm>
#include <map>

#include "symdoctor/base/text.h"
#include "symdoctor/base/version.h"
#include "symdoctor/model/package.h"

namespace symdoctor::packages {
namespace {

// In this order, `and` is the least of two and `or` the greatest.
enum class Truth { no, unknown, yes };

class MarkerParser {
 public:
  MarkerParser(std::string_view text, const MarkerContext& context, std::string_view patch)
      : m_rest(text),
        m_context(context),
        m_full_version(context.python.empty() ? "" : context.python + std::string(patch)) {}

  Truth whole() {
    const Truth truth = either(0);
    return trim(m_rest).empty() ? truth : Truth::unknown;
  }

 private:
  std::string_view peek() {
    m_rest = trim(m_rest);
    const char first = m_rest.empty() ? '(' : m_rest.front();
    const std::size_t end = first == '"' || first == '\''  ? std::min(m_rest.find(first, 1), m_rest.size()) + 1
                            : first == '(' || first == ')' ? 1
                            : is_word(first) ? m_rest.find_first_of(" \t<>=!~()'\"")
                                             : std::max<std::size_t>(m_rest.find_first_not_of("<>=!~"), 1);
    return m_rest.substr(0, end);
  }

  std::string_view take() {
    const std::string_view token = peek();
    m_rest.remove_prefix(token.size());
    return token;
  }

  bool accept(std::string_view word) { return peek() == word && !take().empty(); }

  Truth either(int depth) {
    Truth truth = both(depth);
    while (accept("or")) {
      truth = std::max(truth, both(depth));
    }
    return truth;
  }

  Truth both(int depth) {
    Truth truth = term(depth);
    while (accept("and")) {
      truth = std::min(truth, term(depth));
    }
    return truth;
  }

  [[nodiscard]] std::optional<std::string> value_of(std::string_view token) const {
    if (token.starts_with('"') || token.starts_with('\'')) {
      return std::string(trim(token, token.substr(0, 1)));
    }
    const std::map<std::string_view, std::string_view> known = {{"os_name", "posix"},
                                                                {"sys_platform", "linux"},
                                                                {"platform_system", "Linux"},
                                                                {"implementation_name", "cpython"},
                                                                {"platform_python_implementation", "CPython"},
                                                                {"platform_machine", m_context.machine},
                                                                {"python_version", m_context.python},
                                                                {"python_full_version", m_full_version},
                                                                {"implementation_version", m_full_version},
                                                                {"extra", m_context.extra}};
    const auto found = known.find(token);
    return found == known.end() || (found->second.empty() && token != "extra")
               ? std::nullopt
               : std::optional(std::string(found->second));
  }

  Truth term(int depth) {
    constexpr int k_deepest = 32;
    if (depth < k_deepest && accept("(")) {
      const Truth truth = either(depth + 1);
      return accept(")") ? truth : Truth::unknown;
    }
    const std::string_view first = take();
    const bool is_negated = accept("not");
    const std::string_view sign = take();
    const std::string_view second = take();
    const std::optional<std::string> left = value_of(first);
    const std::optional<std::string> right = value_of(second);
    if (!left || !right) {
      return Truth::unknown;
    }
    const auto is_version = [](std::string_view name) { return name.ends_with("_version"); };
    const bool is_same = first == "extra" || second == "extra"
                             ? normal_package_name(*left) == normal_package_name(*right)
                             : left == right;
    const bool holds = sign == "in"                              ? contains(*right, *left) != is_negated
                       : is_version(first) || is_version(second) ? satisfies_pep440(*left, std::string(sign) + *right)
                                                                 : is_same == (sign != "!=");
    return holds ? Truth::yes : Truth::no;
  }

  std::string_view m_rest;
  const MarkerContext& m_context;
  std::string m_full_version;
};

}  // namespace

std::optional<bool> marker_holds(std::string_view marker, const MarkerContext& context) {
  // Python's patch level is not known, so the first and a very late one must agree.
  const Truth first = MarkerParser(marker, context, ".0").whole();
  const Truth last = contains(marker, "_version") ? MarkerParser(marker, context, ".99").whole() : first;
  return first != last || first == Truth::unknown ? std::nullopt : std::optional(first == Truth::yes);
}

}  // namespace symdoctor::packages
