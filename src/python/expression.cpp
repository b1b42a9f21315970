#include "expression.h"

#include <algorithm>

#include "symdoctor/base/text.h"

namespace symdoctor::python {
namespace {

// Longer expressions are unknown. This bounds the recursion too.
constexpr std::size_t k_max_tokens = 120;

Value number(std::uint64_t value) {
  return {Value::Kind::number, value, {}, {}, false};
}

Value text(std::string value) {
  return {Value::Kind::text, 0, std::move(value), {}, false};
}

Value tuple(std::vector<Value> items) {
  return {Value::Kind::tuple, 0, {}, std::move(items), false};
}

Value boolean(std::optional<bool> value) {
  return value ? number(*value ? 1 : 0) : Value();
}

Value none() {
  return {Value::Kind::none, 0, {}, {}, false};
}

// Negative, zero or positive.
std::optional<int> order(const Value& a, const Value& b) {
  if (a.kind == Value::Kind::unknown || b.kind == Value::Kind::unknown) {
    return std::nullopt;
  }
  if (a.kind != b.kind) {
    return 1;
  }
  for (std::size_t at = 0; at < std::min(a.items.size(), b.items.size()); ++at) {
    if (const std::optional<int> first = order(a.items[at], b.items[at]); first != 0) {
      return first;
    }
  }
  const auto compared = std::tuple(a.number, std::string_view(a.text), a.items.size()) <=>
                        std::tuple(b.number, std::string_view(b.text), b.items.size());
  return compared < 0 ? -1 : compared > 0 ? 1 : 0;
}

std::optional<bool> holds(const Value& whole, const Value& part) {
  if (whole.kind == Value::Kind::text && part.kind == Value::Kind::text) {
    return contains(whole.text, part.text);
  }
  std::optional<bool> found = whole.kind == Value::Kind::tuple ? std::optional(false) : std::nullopt;
  for (const Value& item : whole.items) {
    const std::optional<int> compared = order(item, part);
    if (compared == 0) {
      return true;
    }
    found = compared ? found : std::nullopt;
  }
  return found;
}

Value negated(const Value& value) {
  const std::optional<bool> truth = truth_of(value);
  return truth ? boolean(!*truth) : Value();
}

Value call_method(const Value& self, std::string_view method, const std::vector<Value>& given) {
  if (self.kind == Value::Kind::text && method == "lower") {
    return text(lower(self.text));
  }
  if (self.kind != Value::Kind::text || method != "startswith" || given.size() != 1) {
    return {};
  }
  for (const Value& start : given[0].kind == Value::Kind::tuple ? given[0].items : given) {
    if (start.kind != Value::Kind::text || self.text.starts_with(start.text)) {
      return start.kind == Value::Kind::text ? boolean(true) : Value();
    }
  }
  return boolean(false);
}

// `[N]` and `[:N]`, without the brackets.
Value subscript(const Value& self, Tokens index) {
  const std::optional<std::uint64_t> count = index.empty() ? std::nullopt : to_number(index.back().text);
  if (!count) {
    return {};
  }
  if (index.size() == 1) {
    return *count < self.items.size() ? self.items[*count] : Value();
  }
  if (!(index.size() == 2 || (index.size() == 3 && index[0].is("0"))) || !index[index.size() - 2].is(":")) {
    return {};
  }
  Value front = self;
  front.items.resize(std::min<std::size_t>(*count, front.items.size()));
  front.text.resize(std::min<std::size_t>(*count, front.text.size()));
  return front;
}

// How many tokens the bracket that they start with spans.
std::size_t bracket_length(Tokens tokens) {
  int depth = 0;
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    depth += tokens[at].nesting();
    if (depth <= 0) {
      return at + 1;
    }
  }
  return tokens.size();
}

// Consumes a dotted name. Packages like to hide their imports behind an underscore: `_sys.platform`.
bool take_name(Tokens& tokens, std::string_view owner, std::string_view member) {
  if (tokens.size() < 3 || !tokens[2].is(member) || !tokens[1].is(".") || trim(tokens[0].text, "_") != owner) {
    return false;
  }
  tokens = tokens.subspan(3);
  return true;
}

class Evaluator {
 public:
  explicit Evaluator(const EvalContext& scope) : m_scope(scope) {}

  Value expression(Tokens tokens) {
    if (tokens.empty() || find_outside_brackets(tokens, "if") < tokens.size()) {
      return {};
    }
    for (const bool is_or : {true, false}) {
      if (const std::size_t at = find_outside_brackets(tokens, is_or ? "or" : "and"); at < tokens.size()) {
        const Value left = expression(tokens.first(at));
        const Value right = expression(tokens.subspan(at + 1));
        if (const std::optional<bool> truth = truth_of(left)) {
          return *truth == is_or ? left : right;
        }
        return truth_of(right) == is_or ? boolean(is_or) : Value();
      }
    }
    return tokens[0].is("not") ? negated(expression(tokens.subspan(1))) : comparison(tokens);
  }

  [[nodiscard]] bool has_used_fact() const { return m_has_used_fact; }

 private:
  Value comparison(Tokens tokens) {
    Value left = primary(tokens);
    if (tokens.empty() || left.kind == Value::Kind::unknown) {
      return left;
    }
    const bool is_negated = tokens.size() > 1 && (tokens[0].is("not") || tokens[1].is("not"));
    const std::string_view sign = tokens[is_negated && tokens[0].is("not") ? 1 : 0].text;
    tokens = tokens.subspan(is_negated ? 2 : 1);
    Value result;
    if (sign == "in" && take_name(tokens, "os", "environ")) {
      m_has_used_fact = true;
      result = boolean(m_scope.variable(left.text) != nullptr);
    } else if (const Value right = primary(tokens); sign == "in") {
      result = boolean(holds(right, left));
    } else if (const std::optional<int> compared = order(left, right)) {
      const std::string_view fitting = *compared < 0 ? " < <= != " : *compared > 0 ? " > >= != " : " == <= >= is ";
      const std::string word = " " + std::string(sign) + " ";
      result = contains(" < <= != > >= == is ", word) ? boolean(contains(fitting, word)) : Value();
    }
    if (!tokens.empty()) {
      return {};
    }
    return is_negated ? negated(result) : result;
  }

  std::vector<Value> take_arguments(Tokens& tokens) {
    std::vector<Value> values;
    for (const Tokens argument : arguments(tokens)) {
      values.push_back(expression(argument));
    }
    tokens = tokens.subspan(bracket_length(tokens));
    return values;
  }

  Value primary(Tokens& tokens) {
    Value value = tokens.empty() ? Value() : atom(tokens);
    while (value.kind != Value::Kind::unknown && !tokens.empty()) {
      if (tokens[0].is("[") && tokens.size() > 2) {
        const std::size_t length = bracket_length(tokens);
        value = subscript(value, tokens.subspan(1, length - 2));
        tokens = tokens.subspan(length);
      } else if (tokens[0].is(".") && tokens.size() > 1) {
        const std::string_view member = tokens[1].text;
        tokens = tokens.subspan(2);
        if (!tokens.empty() && tokens[0].is("(")) {
          value = call_method(value, member, take_arguments(tokens));
        } else {
          const std::size_t index = member == "major" ? 0 : member == "minor" ? 1 : SIZE_MAX;
          value = index < value.items.size() ? Value(value.items[index]) : Value();
        }
      } else {
        break;
      }
    }
    return value;
  }

  Value atom(Tokens& tokens) {
    const Token& first = tokens[0];
    if (first.nesting() > 0) {
      const std::size_t length = bracket_length(tokens);
      const bool may_be_group = first.is("(") && length > 2 && !tokens[length - 2].is(",");
      std::vector<Value> items = take_arguments(tokens);
      return may_be_group && items.size() == 1 ? items[0] : tuple(std::move(items));
    }
    if (first.kind == Token::Kind::name) {
      if (Value known = fact(tokens); known.kind != Value::Kind::unknown) {
        m_has_used_fact = true;
        return known;
      }
    }
    tokens = tokens.subspan(std::min<std::size_t>(1, tokens.size()));
    if (const std::optional<std::string> value = literal(first)) {
      return text(*value);
    }
    if (first.kind == Token::Kind::number && to_number(first.text)) {
      return number(*to_number(first.text));
    }
    if (first.is("True") || first.is("False")) {
      return boolean(first.is("True"));
    }
    return first.is("None") ? none() : Value();
  }

  Value fact(Tokens& tokens) {
    const auto take_word = [&](std::string_view word) {
      const bool is_there = tokens[0].text == word;
      tokens = tokens.subspan(is_there ? 1 : 0);
      return is_there;
    };
    if (const auto variable = m_scope.variables.find(tokens[0].text); variable != m_scope.variables.end()) {
      tokens = tokens.subspan(1);
      return variable->second;
    }
    if (take_word("TYPE_CHECKING") || take_word("_TYPE_CHECKING") ||
        take_name(tokens, trim(tokens[0].text, "_"), "TYPE_CHECKING")) {
      return boolean(false);
    }
    if (take_word("__name__")) {
      return text(m_scope.name);
    }
    if (take_word("__package__")) {
      return text(m_scope.package);
    }
    if (take_name(tokens, "sys", "version_info") || take_word("version_info")) {
      // The micro version is not known, but it is there: (3, 11, x) > (3, 11).
      return tuple({number(m_scope.major), number(m_scope.minor), Value()});
    }
    if (take_name(tokens, "sys", "platform")) {
      return text("linux");
    }
    if (take_name(tokens, "os", "name")) {
      return text("posix");
    }
    return called_fact(tokens);
  }

  Value called_fact(Tokens& tokens) {
    const bool is_system = take_name(tokens, "platform", "system");
    if (is_system || take_name(tokens, "platform", "python_implementation")) {
      take_arguments(tokens);
      return text(is_system ? "Linux" : "CPython");
    }
    if (take_name(tokens, "os", "environ") && tokens.size() > 2 && tokens[1].is("get")) {
      tokens = tokens.subspan(2);
    } else if (!take_name(tokens, "os", "getenv")) {
      return {};
    }
    const std::vector<Value> given = take_arguments(tokens);
    if (given.empty() || given[0].kind != Value::Kind::text) {
      return {};
    }
    if (const std::string* set = m_scope.variable(given[0].text)) {
      return text(*set);
    }
    return given.size() > 1 ? given[1] : none();
  }

  const EvalContext& m_scope;
  bool m_has_used_fact = false;
};

}  // namespace

Value evaluate(Tokens tokens, const EvalContext& scope) {
  Evaluator evaluator(scope);
  Value value = tokens.size() <= k_max_tokens ? evaluator.expression(tokens) : Value();
  value.is_fact = value.kind != Value::Kind::unknown && evaluator.has_used_fact();
  return value;
}

std::optional<bool> truth_of(const Value& value) {
  if (value.kind == Value::Kind::unknown) {
    return std::nullopt;
  }
  return value.number != 0 || !value.text.empty() || !value.items.empty();
}

}  // namespace symdoctor::python
