#include "statements.h"

#include <algorithm>

#include "symdoctor/base/path.h"
#include "symdoctor/base/text.h"

namespace symdoctor::python {
namespace {

bool mentions(Tokens tokens, std::string_view word) {
  return std::any_of(tokens.begin(), tokens.end(), [&](const Token& token) { return token.is(word); });
}

// Empty when there are more leading dots than packages.
std::string absolute_name(std::string_view name, std::string_view package) {
  const std::size_t level = std::min(name.find_first_not_of('.'), name.size());
  if (level == 0) {
    return std::string(name);
  }
  for (std::size_t up = 1; up < level; ++up) {
    const std::size_t dot = package.rfind('.');
    package = package.substr(0, dot == std::string_view::npos ? 0 : dot);
  }
  name.remove_prefix(level);
  return package.empty() || name.empty() ? std::string(package) : std::string(package) + "." + std::string(name);
}

// "a.b" and "c" of `(a.b as x, c)`.
std::vector<std::string> listed_names(Tokens tokens) {
  std::vector<std::string> names(1);
  bool is_alias = false;
  for (const Token& token : tokens) {
    is_alias = token.is("as") || (is_alias && !token.is(","));
    if (token.is(",")) {
      names.emplace_back();
    } else if (!is_alias && token.nesting() == 0) {
      names.back() += token.text;
    }
  }
  std::erase(names, "");
  return names;
}

std::optional<Statement> read_import_call(const std::vector<Tokens>& given, const EvalContext& scope) {
  const Value name = evaluate(given[0], scope);
  Value package;
  if (given.size() > 1) {
    package = evaluate(given[1].subspan(given[1].size() > 2 && given[1][1].is("=") ? 2 : 0), scope);
  }
  std::string module = absolute_name(name.text, package.text);
  return module.empty() ? std::nullopt : std::optional(statement_of(Statement::Kind::import, std::move(module)));
}

}  // namespace

Statement statement_of(Statement::Kind kind, std::string name) {
  Statement statement;
  statement.kind = kind;
  statement.name = std::move(name);
  return statement;
}

void read_import(Tokens tokens, const EvalContext& scope, Block& out) {
  const std::size_t keyword = find_outside_brackets(tokens, "import");
  if (keyword == tokens.size()) {
    return;
  }
  std::vector<std::string> names = listed_names(tokens.subspan(keyword + 1));
  if (keyword == 0) {
    for (std::string& name : names) {
      out.push_back(statement_of(Statement::Kind::import, std::move(name)));
    }
    return;
  }
  const std::vector<std::string> source = listed_names(tokens.subspan(1, keyword - 1));
  if (std::string module = source.empty() ? "" : absolute_name(source[0], scope.package); !module.empty()) {
    out.push_back(statement_of(Statement::Kind::import, std::move(module)));
    out.back().members = std::move(names);
  }
}

std::optional<std::string> library_named(Tokens tokens, const NamedLibraries& variables) {
  std::optional<std::string> found;
  for (const Token& token : tokens) {
    std::string_view name;
    if (token.kind == Token::Kind::string && contains(token.text, ".so")) {
      name = base_name(token.text);
    } else if (const auto variable = variables.find(token.text); variable != variables.end()) {
      name = variable->second;
    }
    if (name.empty()) {
      continue;
    }
    if (!is_library_name(name) || !is_word(name[0]) || name.find_first_of("{%* ") != std::string_view::npos ||
        (found && found != name)) {
      return std::nullopt;
    }
    found = name;
  }
  return found;
}

std::optional<Statement> read_call(Tokens tokens, const EvalContext& scope, const NamedLibraries& variables) {
  const Token& function = tokens[0];
  const bool imports = function.is("import_module") || function.is("__import__");
  const bool opens =
      function.is("CDLL") || function.is("PyDLL") || function.is("LoadLibrary") || function.text.starts_with("load_");
  if (!imports && !opens && !function.is("setdlopenflags")) {
    return std::nullopt;
  }
  const std::vector<Tokens> given = arguments(tokens.subspan(1));
  if (given.empty()) {
    return std::nullopt;
  }
  if (imports) {
    return read_import_call(given, scope);
  }
  Statement statement = statement_of(Statement::Kind::set_flags);
  statement.is_global = mentions(tokens, "RTLD_GLOBAL");
  if (!opens) {
    statement.is_lazy = mentions(tokens, "RTLD_LAZY") && !mentions(tokens, "RTLD_NOW");
    return statement;
  }
  // ctypes takes a name as the loader does. What the other functions make of one is their own affair.
  const std::optional<std::string> whole =
      given[0].size() == 1 && !function.text.starts_with("load_") ? literal(given[0][0]) : std::nullopt;
  const std::optional<std::string> library = library_named(given[0], variables);
  if (!library) {
    return std::nullopt;
  }
  statement.kind = whole ? Statement::Kind::open : Statement::Kind::open_own;
  statement.function = function.text.starts_with("load_") ? function.text : "";
  statement.name = whole.value_or(*library);
  return statement;
}

Handler handler_for(Tokens exceptions) {
  const bool catches_all =
      exceptions.empty() || mentions(exceptions, "Exception") || mentions(exceptions, "BaseException");
  Handler handler;
  handler.catches_import_error = catches_all || mentions(exceptions, "ImportError");
  handler.catches_absent_module = handler.catches_import_error || mentions(exceptions, "ModuleNotFoundError");
  handler.catches_os_error = catches_all || mentions(exceptions, "OSError") || mentions(exceptions, "IOError") ||
                             mentions(exceptions, "EnvironmentError");
  return handler;
}

}  // namespace symdoctor::python
