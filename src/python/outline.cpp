#include "outline.h"

#include <algorithm>
#include <iterator>
#include <unordered_map>
#include <utility>

#include "statements.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/text.h"

namespace symdoctor::python {
namespace {

constexpr int k_max_depth = 40;
constexpr int k_max_calls = 200;
// Longer statements are tables and documentation.
constexpr std::size_t k_max_statement_bytes = 600;

void move_into(Block& out, Block more) {
  out.insert(out.end(), std::make_move_iterator(more.begin()), std::make_move_iterator(more.end()));
}

void add_wrapped(Block& out, Statement::Kind kind, Block body) {
  if (!body.empty()) {
    out.push_back(statement_of(kind));
    out.back().body = std::move(body);
  }
}

template <typename Map>
void forget_changes(Map& now, const Map& before) {
  std::erase_if(now, [&](const auto& entry) {
    const auto old = before.find(entry.first);
    return old == before.end() || !(old->second == entry.second);
  });
}

// One header of a compound statement: `elif x > 1: rest`.
struct Clause {
  std::vector<Token> tokens;
  std::size_t indent = 0;
  std::size_t colon = 0;

  [[nodiscard]] Tokens subject() const { return Tokens(tokens).first(colon).subspan(1); }
  [[nodiscard]] Tokens rest() const { return Tokens(tokens).subspan(std::min(colon + 1, tokens.size())); }
};

Clause take_clause(Lines& lines) {
  Clause clause;
  clause.indent = lines.indent();
  clause.tokens = tokenize(lines.take());
  clause.colon = find_outside_brackets(clause.tokens, ":");
  return clause;
}

bool goes_on_with(const Lines& lines, std::size_t indent, std::string_view keyword) {
  return !lines.at_end() && lines.indent() == indent && lines.first_word() == keyword;
}

class OutlineParser {
 public:
  explicit OutlineParser(EvalContext scope) : m_scope(std::move(scope)) {}

  Outline read(std::string_view source) {
    Lines lines(source);
    m_outline.block = block(lines, 0);
    return std::move(m_outline);
  }

 private:
  Block block(Lines& lines, std::size_t indent) {
    Block out;
    ++m_depth;
    while (!lines.at_end() && lines.indent() >= indent) {
      if (lines.indent() > indent) {
        lines.skip_deeper(indent);  // The body of a statement that is not followed.
      } else {
        statement(lines, out);
      }
    }
    --m_depth;
    return out;
  }

  Block suite(Lines& lines, const Clause& clause, bool is_sure) {
    const auto variables = m_scope.variables;
    const NamedLibraries libraries = m_libraries;
    Block out;
    if (!clause.rest().empty()) {
      simple_statements(clause.rest(), out);
    } else if (lines.indent() > clause.indent && m_depth < k_max_depth) {
      out = block(lines, lines.indent());
    }
    lines.skip_deeper(clause.indent);
    if (!is_sure) {
      forget_changes(m_scope.variables, variables);
      forget_changes(m_libraries, libraries);
    }
    return out;
  }

  void statement(Lines& lines, Block& out) {
    const std::string_view word = lines.first_word();
    if (word == "def") {
      function(lines);
    } else if (word == "if") {
      conditional(lines, out);
    } else if (word == "try") {
      attempt(lines, out);
    } else if (word == "with") {
      with(lines, out);
    } else if (word == "class") {
      class_body(lines, out);
    } else if (word == "match" || word == "case") {
      const Clause clause = take_clause(lines);  // Or an assignment to a variable of that name.
      add_wrapped(out, Statement::Kind::maybe, suite(lines, clause, false));
    } else if (word == "for" || word == "while" || word == "else") {
      add_wrapped(out, Statement::Kind::maybe, suite(lines, take_clause(lines), false));
    } else {
      const std::string_view line = lines.take();
      const bool is_wanted = word == "from" || word == "import" || word == "raise" || word == "return" ||
                             (word == "__all__" && m_scope.name == m_scope.package);
      if (is_wanted || (!word.empty() && word != "async" && line.size() <= k_max_statement_bytes)) {
        simple_statements(tokenize(line), out);
      }
    }
  }

  // It runs as the class is defined. Nearly all hold only methods, so those without an import are passed over.
  void class_body(Lines& lines, Block& out) {
    const std::size_t indent = lines.indent();
    lines.take();
    const std::size_t inner = lines.indent();
    const std::string_view text = lines.skip_deeper(indent);
    if (m_depth < k_max_depth && lines.has_skipped_import()) {
      Lines body(text);
      const auto functions = m_functions;
      move_into(out, block(body, inner));
      m_functions = functions;
    }
  }

  void function(Lines& lines) {
    const std::size_t indent = lines.indent();
    const std::string_view header = lines.take().substr(3);
    m_functions[trim(header.substr(0, header.find('(')))] = lines.skip_deeper(indent);
  }

  void conditional(Lines& lines, Block& out) {
    const std::size_t indent = lines.indent();
    std::vector<Block> branches;
    bool is_settled = false;  // One of the branches so far must run.
    do {
      const Clause clause = take_clause(lines);
      const std::optional<bool> truth =
          clause.tokens[0].is("else") ? true : truth_of(evaluate(clause.subject(), m_scope));
      if (is_settled || truth == false) {
        lines.skip_deeper(indent);
        continue;
      }
      is_settled = truth.has_value();
      branches.push_back(suite(lines, clause, is_settled && branches.empty()));
    } while (goes_on_with(lines, indent, "elif") || goes_on_with(lines, indent, "else"));

    // Where every other way ends in an exception, an import that works takes the one that is left.
    if (branches.size() > 1) {
      std::erase_if(branches, always_raises);
    }
    if (is_settled && branches.size() <= 1) {
      move_into(out, branches.empty() ? Block{statement_of(Statement::Kind::raise)} : std::move(branches[0]));
      return;
    }
    for (Block& branch : branches) {
      add_wrapped(out, Statement::Kind::maybe, std::move(branch));
    }
  }

  void attempt(Lines& lines, Block& out) {
    const std::size_t indent = lines.indent();
    Statement attempt = statement_of(Statement::Kind::attempt);
    attempt.body = suite(lines, take_clause(lines), false);
    while (goes_on_with(lines, indent, "except")) {
      const Clause clause = take_clause(lines);
      Handler handler = handler_for(clause.subject());
      // `try: FLAG / except NameError: FLAG = False` gives a default to a flag that only a build script sets.
      const bool sets_defaults = attempt.body.empty() && clause.colon == 2 && clause.tokens[1].is("NameError");
      const bool did_set_defaults = std::exchange(m_sets_defaults, sets_defaults);
      handler.body = suite(lines, clause, sets_defaults);
      m_sets_defaults = did_set_defaults;
      attempt.handlers.push_back(std::move(handler));
    }
    if (goes_on_with(lines, indent, "else")) {
      attempt.otherwise = suite(lines, take_clause(lines), false);
    }
    if (attempt.body.empty()) {
      // What it tries is not understood, so either way may be taken.
      for (Handler& handler : attempt.handlers) {
        add_wrapped(out, Statement::Kind::maybe, std::move(handler.body));
      }
      add_wrapped(out, Statement::Kind::maybe, std::move(attempt.otherwise));
    } else {
      out.push_back(std::move(attempt));
    }
    if (goes_on_with(lines, indent, "finally")) {
      move_into(out, suite(lines, take_clause(lines), true));
    }
  }

  void with(Lines& lines, Block& out) {
    const Clause clause = take_clause(lines);
    const bool suppresses = find_outside_brackets(clause.subject(), "suppress") < clause.subject().size();
    Block body = suite(lines, clause, !suppresses);
    if (!suppresses) {
      move_into(out, std::move(body));
    } else if (!body.empty()) {
      add_wrapped(out, Statement::Kind::attempt, std::move(body));
      out.back().handlers.push_back(handler_for(clause.subject()));
    }
  }

  void simple_statements(Tokens tokens, Block& out) {
    while (!tokens.empty()) {
      const std::size_t end = find_outside_brackets(tokens, ";");
      if (end > 0) {
        simple_statement(tokens.first(end), out);
      }
      tokens = tokens.subspan(std::min(end + 1, tokens.size()));
    }
  }

  void simple_statement(Tokens tokens, Block& out) {
    if (tokens[0].is("import") || tokens[0].is("from")) {
      read_import(tokens, m_scope, out);
    } else if (tokens[0].is("raise") || (tokens.size() > 2 && tokens[0].is("sys") && tokens[2].is("exit"))) {
      calls(tokens, out);  // As in `sys.exit(main())`.
      out.push_back(statement_of(Statement::Kind::raise));
    } else if (tokens[0].is("__all__")) {
      for (const Token& token : tokens) {
        if (token.kind == Token::Kind::string) {
          m_outline.exported.emplace_back(token.text);
        }
      }
    } else {
      calls(tokens, out);
      if (tokens[0].is("return")) {
        out.push_back(statement_of(Statement::Kind::leave));
      } else if (tokens.size() > 2 && tokens[0].kind == Token::Kind::name) {
        assignment(tokens);
      }
    }
  }

  void assignment(Tokens tokens) {
    const std::size_t sign = tokens[1].is(":") ? find_outside_brackets(tokens, "=") : 1;
    if (sign == tokens.size() || !tokens[sign].is("=")) {
      return;
    }
    const std::string_view name = tokens[0].text;
    const Tokens right = tokens.subspan(sign + 1);
    if (Value value = evaluate(right, m_scope); value.is_fact || m_sets_defaults) {
      m_scope.variables[name] = std::move(value);
    } else {
      m_scope.variables.erase(name);
    }
    if (const std::optional<std::string> library = library_named(right, m_libraries)) {
      m_libraries[name] = *library;
    } else {
      m_libraries.erase(name);
    }
  }

  void calls(Tokens tokens, Block& out) {
    Block made;
    bool is_sure = true;
    for (std::size_t at = 0; at + 1 < tokens.size() && !tokens[at].is("lambda"); ++at) {
      const Token& token = tokens[at];
      if (token.kind != Token::Kind::name) {
        continue;
      }
      is_sure = is_sure && !token.is("if") && !token.is("and") && !token.is("or") && !token.is("for");
      if (!tokens[at + 1].is("(")) {
        continue;
      }
      if (contains(token.text, "load") || contains(token.text, "Load") || contains(token.text, "init") ||
          contains(token.text, "DLL") || contains(token.text, "setup")) {
        add_once(m_outline.loading_calls, std::string(token.text));
      }
      m_outline.extends_path = m_outline.extends_path || token.is("extend_path") || token.is("declare_namespace");
      if (std::optional<Statement> call = read_call(tokens.subspan(at), m_scope, m_libraries)) {
        made.push_back(std::move(*call));
      } else if (at == 0 || !tokens[at - 1].is(".")) {
        add_wrapped(made, Statement::Kind::call, body_of(token.text));
      }
    }
    if (is_sure) {
      move_into(out, std::move(made));
    } else {
      add_wrapped(out, Statement::Kind::maybe, std::move(made));
    }
  }

  // Empty unless the module defines this function and it may load something.
  Block body_of(std::string_view name) {
    const auto function = m_functions.find(name);
    if (function == m_functions.end() || is_in(m_callers, name) || m_depth >= k_max_depth || m_calls >= k_max_calls ||
        contains(function->second, "yield")) {
      return {};
    }
    ++m_calls;
    Lines lines(function->second);
    const auto variables = m_scope.variables;
    const NamedLibraries libraries = m_libraries;
    m_callers.push_back(name);
    Block body = block(lines, lines.indent());
    m_callers.pop_back();
    m_scope.variables = variables;
    m_libraries = libraries;
    if (!loads_something(body)) {
      m_functions.erase(name);
      return {};
    }
    return body;
  }

  static bool loads_something(const Block& block) {
    return std::any_of(block.begin(), block.end(), [](const Statement& statement) {
      const bool is_compound = statement.kind == Statement::Kind::maybe || statement.kind == Statement::Kind::attempt;
      return is_compound ? loads_something(statement.body)
                         : statement.kind != Statement::Kind::raise && statement.kind != Statement::Kind::leave;
    });
  }

  EvalContext m_scope;
  Outline m_outline;
  NamedLibraries m_libraries;
  std::unordered_map<std::string_view, std::string_view> m_functions;
  std::vector<std::string_view> m_callers;
  int m_depth = 0;
  int m_calls = 0;
  bool m_sets_defaults = false;
};

}  // namespace

Outline outline_of(std::string_view source, EvalContext scope) {
  return OutlineParser(std::move(scope)).read(source);
}

bool always_raises(const Block& block) {
  for (const Statement& statement : block) {
    const bool may_leave = std::any_of(statement.body.begin(), statement.body.end(),
                                       [](const Statement& inner) { return inner.kind == Statement::Kind::leave; });
    if (statement.kind == Statement::Kind::leave || (may_leave && statement.kind != Statement::Kind::call)) {
      return false;
    }
    if (statement.kind == Statement::Kind::raise) {
      return true;
    }
  }
  return false;
}

}  // namespace symdoctor::python
