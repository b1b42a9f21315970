// Expansion, as in section 2.6 of POSIX's Shell Command Language.

#include <algorithm>
#include <array>

#include <utility>
#include "shell/shell.h"
#include "shell/tokens.h"
#include "symdoctor/base/glob.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/text.h"

namespace symdoctor::target::shell {
namespace {

constexpr std::size_t k_longest_value = 1 << 14;

std::size_t length_of_name(std::string_view text) {
  const auto length = static_cast<std::size_t>(std::find_if_not(text.begin(), text.end(), is_word) - text.begin());
  return length == 0 && !text.empty() && contains("@*#?$!-", text.substr(0, 1)) ? 1 : length;
}

// Nothing when it is not set.
std::optional<Text> parameter(const State& state, std::string_view name) {
  constexpr std::array k_the_shells_own = {"?",        "$",   "!",    "-",      "OSTYPE", "HOSTTYPE",
                                           "MACHTYPE", "UID", "EUID", "RANDOM", "BASH",   "BASH_VERSION"};
  if (name == "0" || name == "PWD") {
    return name == "0" ? Text(state.name) : state.cwd;
  }
  const std::optional<std::uint64_t> number = to_number(name);
  if (is_in(k_the_shells_own, name) || ((number || contains("@*#", name)) && !state.arguments)) {
    return Text();
  }
  const Words arguments = state.arguments.value_or(Words());
  if (number) {
    return *number - 1 < arguments.size() ? std::make_optional<Text>(arguments[*number - 1]) : std::nullopt;
  }
  if (name == "#") {
    return Text(std::to_string(arguments.size()));
  }
  if (name == "@" || name == "*") {
    Text all = "";
    for (const Text& one : arguments) {
      all = all && one ? Text(*all + (all->empty() ? "" : " ") + *one) : Text();
    }
    return all;
  }
  const auto found = state.variables.find(name);
  return found != state.variables.end() ? std::make_optional<Text>(found->second) : std::nullopt;
}

Text value_or_nothing(State& state, std::string_view name) {
  const std::optional<Text> value = parameter(state, name);
  if (!value && state.refuses_unset && state.is_sure && state.budget->obstacle.empty()) {
    state.budget->obstacle = fmt::format("under `set -u` it stops here, where {} is not set", name);
  }
  return value.value_or("");
}

Text without_affix(const std::string& value, const std::string& pattern, bool is_suffix, bool is_longest) {
  constexpr std::size_t k_longest_tried = 1024;
  for (std::size_t step = 0; step <= value.size() && value.size() <= k_longest_tried; ++step) {
    const std::size_t length = is_longest ? value.size() - step : step;
    if (glob_matches(pattern, is_suffix ? value.substr(value.size() - length) : value.substr(0, length))) {
      return is_suffix ? value.substr(0, value.size() - length) : value.substr(length);
    }
  }
  return value.size() <= k_longest_tried ? Text(value) : Text();
}

Text braced(State& state, std::string_view inside) {
  const std::string_view name = inside.substr(0, length_of_name(inside));
  std::string_view rest = inside.substr(name.size());
  rest.remove_prefix(name == "BASH_SOURCE" && rest.starts_with("[0]") ? 3 : 0);
  const std::optional<Text> value = name.empty() ? Text() : parameter(state, name);
  Text plain = rest.empty() && !name.empty() ? value_or_nothing(state, name) : value.value_or("");
  if (rest.empty() || !plain) {
    return plain;
  }
  if (rest[0] == '#' || rest[0] == '%') {
    const bool is_longest = rest.size() > 1 && rest[1] == rest[0];
    const Text pattern = text_of(state, rest.substr(is_longest ? 2 : 1));
    return pattern ? without_affix(*plain, *pattern, rest[0] == '%', is_longest) : pattern;
  }
  const bool is_set = rest[0] == ':' ? !plain->empty() : value.has_value();
  rest.remove_prefix(rest[0] == ':' ? 1 : 0);
  if (rest.starts_with('+')) {
    return is_set ? text_of(state, rest.substr(1)) : "";
  }
  if (rest.empty() || !contains("-=?", rest.substr(0, 1)) || (rest[0] == '?' && !is_set)) {
    return std::nullopt;
  }
  Text result = is_set ? plain : text_of(state, rest.substr(1));
  if (rest[0] == '=') {
    state.variables[std::string(name)] = result;
  }
  return result;
}

class Expansion {
 public:
  Expansion(State& state, bool splits) : m_state(state), m_splits(splits) {}

  Words of(std::string_view word) && {
    const bool is_at_home = word == "~" || word.starts_with("~/");
    if (is_at_home) {
      add(parameter(m_state, "HOME").value_or(Text()), true);
    }
    if (++m_state.budget->depth < 64 && --m_state.budget->steps > 0) {
      expand(word.substr(is_at_home ? 1 : 0), false);
    } else {
      m_is_known = false;
    }
    --m_state.budget->depth;
    end_field();
    return m_is_known ? m_fields : Words{std::nullopt};
  }

 private:
  void end_field() {
    if (m_field) {
      m_fields.push_back(std::exchange(m_field, std::nullopt));
    }
  }

  void add(const Text& text, bool is_quoted) {
    m_is_known = m_is_known && text && text->size() + m_field.value_or("").size() < k_longest_value;
    if (is_quoted || !m_splits) {
      m_field = m_field.value_or("") + (m_is_known ? text.value_or("") : "");
      return;
    }
    for (const char c : m_is_known ? text.value_or("") : "") {
      m_is_known = m_is_known && c != '*' && c != '?';
      if (c == ' ' || c == '\t' || c == '\n') {
        end_field();
      } else {
        (m_field ? *m_field : m_field.emplace()) += c;
      }
    }
  }

  void add_arguments() {
    m_is_known = m_is_known && m_state.arguments;
    for (const Text& argument : m_state.arguments.value_or(Words())) {
      end_field();
      add(argument, true);
    }
  }

  void expand(std::string_view text, bool is_quoted) {
    for (std::size_t at = 0; at < text.size() && m_is_known;) {
      std::string_view piece = text.substr(at, end_of_piece(text, at, is_quoted) - at);
      const std::string_view inner = piece.substr(1, std::max<std::size_t>(piece.size(), 2) - 2);
      if (m_splits && (piece == R"("$@")" || piece == R"("${@}")" || piece == R"(${1+"$@"})")) {
        add_arguments();
      } else if (piece[0] == '"') {
        add("", true);
        expand(inner, true);
      } else if (piece[0] == '\'' && !is_quoted) {
        add(std::string(inner), true);
      } else if (piece[0] == '\\') {
        add(std::string(piece == "\\\n" ? "" : piece.substr(is_quoted && !contains("$`\"\\", piece.substr(1)) ? 0 : 1)),
            true);
      } else if (piece[0] == '`' || (piece.starts_with("$(") && piece.size() > 2)) {
        add(piece.starts_with("$((") ? Text() : output_of(m_state, piece[0] == '`' ? inner : inner.substr(1)),
            is_quoted);
      } else if (piece.starts_with("${") && piece.size() > 2) {
        add(braced(m_state, inner.substr(1)), is_quoted);
      } else if (const std::size_t length = piece == "$" ? length_of_name(text.substr(at + 1)) : 0; length > 0) {
        piece = text.substr(at, is_digit(text[at + 1]) ? 2 : length + 1);
        add(value_or_nothing(m_state, piece.substr(1)), is_quoted);
      } else {
        add(piece[0] == '(' && !is_quoted ? Text() : std::string(piece), is_quoted);
      }
      at += piece.size();
    }
  }

  State& m_state;
  bool m_splits;
  bool m_is_known = true;
  Text m_field;  // Nothing until it is begun.
  Words m_fields;
};

}  // namespace

Words fields_of(State& state, std::string_view word) {
  return Expansion(state, true).of(word);
}

Text text_of(State& state, std::string_view word) {
  const Words fields = Expansion(state, false).of(word);
  return fields.empty() ? "" : fields.front();
}

}  // namespace symdoctor::target::shell
