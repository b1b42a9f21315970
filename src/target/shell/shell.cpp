// Parses and evaluates in one pass. A loop goes back to its first token, and a function keeps its tokens.

#include "shell/shell.h"

#include <algorithm>
#include <array>
#include <filesystem>

#include <utility>
#include "shell/tokens.h"
#include "symdoctor/base/glob.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/text.h"

namespace symdoctor::target::shell {
namespace {

using Tokens = std::vector<std::string>;

constexpr std::size_t k_largest_script = 1 << 18;
constexpr int k_most_rounds = 32;

// Whether a command is run.
enum class Mode { never, maybe, surely };

Mode under(Mode mode, Truth condition) {
  return std::min(mode, !condition ? Mode::maybe : *condition ? Mode::surely : Mode::never);
}

Truth negated(Truth truth) {
  return truth ? Truth(!*truth) : truth;
}

bool is_assignment(std::string_view word) {
  const std::string_view name = word.substr(0, word.find('='));
  return name.size() < word.size() && !name.empty() && !is_digit(name[0]) &&
         std::all_of(name.begin(), name.end() - (name.ends_with('+') ? 1 : 0), is_word);
}

// A command that is not the shell's own, with the variables that it gets.
struct Start {
  Words words;
  State state;
  bool is_meant = false;       // By exec or by its path; not the `rm` that tidies up.
  bool has_arguments = false;  // It gets the script's own, so what comes after it only tidies up.
};

// How far the script has come. Sourced files and functions share it.
struct Progress {
  Mode script = Mode::surely;  // What exit, return and break have left of each.
  Mode function = Mode::surely;
  Mode loop = Mode::surely;
  std::optional<Start> start;       // By exec, or else the last command.
  std::vector<std::string> locals;  // Of the function that is running.
};

class Interpreter {
 public:
  Interpreter(State& state, Progress& progress, const Tokens& tokens)
      : m_state(state), m_progress(progress), m_tokens(tokens) {}

  Truth run(Mode mode) {
    const Truth status = list(mode);
    if (m_at < m_tokens.size()) {
      give_up(fmt::format("its `{:.40}` is not understood", peek()));
    }
    return status;
  }

 private:
  [[nodiscard]] std::string_view peek(std::size_t ahead = 0) const {
    return m_at + ahead < m_tokens.size() && m_state.budget->obstacle.empty() ? std::string_view(m_tokens[m_at + ahead])
                                                                              : "";
  }
  [[nodiscard]] bool is_at_a_word() const { return !peek().empty() && !contains(";&|()", peek().substr(0, 1)); }
  [[nodiscard]] Mode left(Mode mode) const {
    return std::min({mode, m_progress.script, m_progress.function, m_progress.loop});
  }

  bool take(std::string_view token) {
    const bool is_there = peek() == token;
    m_at += is_there ? 1 : 0;
    return is_there;
  }
  void pass_line_ends() {
    while (take(";")) {
    }
  }
  void expect(std::string_view token) {
    if (pass_line_ends(); !take(token)) {
      give_up(fmt::format("its `{:.40}` is not understood", peek()));
    }
  }
  void give_up(const std::string& reason) {
    m_state.budget->obstacle = m_state.budget->obstacle.empty() ? reason : m_state.budget->obstacle;
  }

  Truth list(Mode mode) {
    constexpr std::array k_closers = {"", "then", "else", "elif", "fi", "do", "done", "esac", "}", ")", ";;"};
    Truth status = true;
    for (pass_line_ends(); !is_in(k_closers, peek()); pass_line_ends()) {
      status = pipeline(mode);
      while (peek() == "&&" || peek() == "||") {
        const bool is_or = m_tokens[m_at++] == "||";
        pass_line_ends();
        const Truth next = pipeline(under(mode, is_or ? negated(status) : status));
        status = status == is_or ? status : status || next == is_or ? next : std::nullopt;
      }
      take("&");
    }
    return status;
  }

  Truth pipeline(Mode mode) {
    const bool is_negated = take("!");
    Truth status = command(mode);
    while (take("|")) {
      pass_line_ends();
      command(Mode::never);
      status = std::nullopt;
      m_state.output = left(mode) == Mode::never ? m_state.output : std::nullopt;
    }
    return is_negated ? negated(status) : status;
  }

  Truth command(Mode mode) {
    Budget& budget = *m_state.budget;
    if (--budget.steps <= 0 || ++budget.depth > 48) {
      give_up("it is too long");
    }
    m_state.is_sure = false;
    const Truth status = peek().empty() ? std::nullopt : compound(left(mode));
    --budget.depth;
    return status;
  }

  Truth compound(Mode mode) {
    Truth status;
    if (take("if")) {
      branches(mode);
    } else if (take("case")) {
      cases(mode);
    } else if (take("for")) {
      for_loop(mode);
    } else if (peek() == "while" || peek() == "until") {
      while_loop(mode, m_tokens[m_at++] == "until");
    } else if (take("{")) {
      status = list(mode);
      expect("}");
    } else if (take("(")) {
      const State state = m_state;
      const Progress progress = m_progress;
      status = list(mode);
      expect(")");
      const Text output = std::exchange(m_state, state).output;
      m_state.output = output;
      m_progress = progress;
    } else if (take("function") || (peek(1) == "(" && peek(2) == ")")) {
      define_function(mode);
    } else {
      status = simple(mode);
    }
    return status;
  }

  void branches(Mode mode) {
    for (bool has_more = true; has_more; has_more = take("elif")) {
      const Truth condition = list(mode);
      expect("then");
      list(under(mode, condition));
      mode = under(mode, negated(condition));
    }
    if (take("else")) {
      list(mode);
    }
    expect("fi");
  }

  void cases(Mode mode) {
    const Text word = is_at_a_word() ? text_of(m_state, m_tokens[m_at++]) : std::nullopt;
    expect("in");
    for (pass_line_ends(); !peek().empty() && peek() != "esac"; pass_line_ends()) {
      Truth matches = false;
      for (take("("); is_at_a_word(); take("|")) {
        const Text pattern = text_of(m_state, m_tokens[m_at++]);
        matches = matches == true || pattern == "*" || (word && pattern && glob_matches(*pattern, *word)) ? Truth(true)
                  : word && pattern ? matches
                                    : std::nullopt;
      }
      expect(")");
      list(under(mode, matches));
      mode = under(mode, negated(matches));
      take(";;");
    }
    expect("esac");
  }

  void body(Mode mode) {
    expect("do");
    list(mode);
    expect("done");
  }

  void for_loop(Mode mode) {
    const std::string name(peek());
    m_at += is_at_a_word() ? 1 : 0;
    Words items = m_state.arguments.value_or(Words{std::nullopt});
    if (take("in")) {
      for (items.clear(); is_at_a_word();) {
        append(items, fields_of(m_state, m_tokens[m_at++]));
      }
    }
    const Mode outer = std::exchange(m_progress.loop, Mode::surely);
    const std::size_t start = m_at;
    for (const Text& item : mode == Mode::never ? Words() : items) {
      assign(name, item, left(mode));
      body(under(mode, item ? Truth(true) : std::nullopt));
      m_at = start;
    }
    body(Mode::never);
    m_progress.loop = outer;
  }

  void while_loop(Mode mode, bool is_until) {
    const Mode outer = std::exchange(m_progress.loop, Mode::surely);
    const std::size_t start = m_at;
    for (int round = 1;; ++round) {
      m_at = start;
      const Truth condition = list(mode);
      const Mode inner = left(under(mode, round == k_most_rounds ? std::nullopt
                                          : is_until             ? negated(condition)
                                                                 : condition));
      body(inner);
      if (inner != Mode::surely || !m_state.budget->obstacle.empty()) {
        break;
      }
    }
    m_progress.loop = outer;
  }

  void define_function(Mode mode) {
    const std::string name(peek());
    m_at += name.empty() ? 0 : peek(1) == "(" && peek(2) == ")" ? 3 : 1;
    pass_line_ends();
    const auto start = static_cast<std::ptrdiff_t>(m_at);
    command(Mode::never);
    if (mode != Mode::never) {
      m_state.functions[name] = std::make_shared<const Tokens>(m_tokens.begin() + start,
                                                               m_tokens.begin() + static_cast<std::ptrdiff_t>(m_at));
    }
  }

  void assign(const std::string& name, const Text& value, Mode mode) {
    Text& old = m_state.variables[name];
    old = mode == Mode::surely || old == value ? value : std::nullopt;
  }

  // Returns the variable's name.
  std::string assign(const std::string& word, Mode mode) {
    const std::size_t sign = word.find('=');
    const bool appends = word[sign - 1] == '+';
    std::string name = word.substr(0, sign - (appends ? 1 : 0));
    assign(name, text_of(m_state, (appends ? "${" + name + "}" : "") + word.substr(sign + 1)), mode);
    return name;
  }

  Truth simple(Mode mode) {
    Tokens raw;
    const bool is_test = peek() == "[[";
    while (is_at_a_word() || (is_test && !peek().empty() && raw.back() != "]]")) {
      raw.push_back(m_tokens[m_at++]);
    }
    if (raw.empty() || mode == Mode::never) {
      return std::nullopt;
    }
    if (raw.front() != "exit" && m_progress.start && !m_progress.start->has_arguments) {
      m_progress.start.reset();
    }
    const std::optional<Start> earlier = m_progress.start;
    m_state.is_sure = mode == Mode::surely;
    const auto first = std::find_if_not(raw.begin(), raw.end(), is_assignment);
    if (first == raw.end() || contains(" export local readonly declare typeset ", " " + *first + " ")) {
      declare(raw, mode);
      return std::nullopt;
    }
    Words words;
    for (auto word = first; word != raw.end(); ++word) {
      append(words, !is_test ? fields_of(m_state, *word) : Words{text_of(m_state, *word)});
    }
    // In `[[`, what is compared with is a pattern.
    if (is_test && words.size() == 5 && words[1] && words[3] &&
        (words[2] == "==" || words[2] == "!=" || words[2] == "=")) {
      return glob_matches(words[3].value_or(""), words[1].value_or("")) == (words[2] != "!=");
    }
    if (is_test && any_of(raw, [](const std::string& word) { return word.find_first_of("*?") != std::string::npos; })) {
      return std::nullopt;
    }
    const Truth status = words.empty() ? true : execute(words, {raw.begin(), first}, mode);
    const bool passes_arguments =
        any_of(raw, [](const std::string& word) { return contains(word, "@") || contains(word, "$*"); });
    if (m_progress.start && passes_arguments) {
      m_progress.start->has_arguments = true;
    } else if (earlier && m_progress.script != Mode::never) {
      m_progress.start = earlier;
    }
    return status;
  }

  void declare(const Tokens& raw, Mode mode) {
    const bool exports = raw.front() == "export" || is_in(raw, "-x");
    for (const std::string& word : raw) {
      const std::string name = is_assignment(word) ? assign(word, mode) : word;
      m_progress.locals.resize(m_progress.locals.size() + (raw.front() == "local" ? 1 : 0), name);
      if (!all_of(name, is_word) && !name.starts_with('-')) {
        give_up("it sets variables whose names are computed");
      } else if (exports || m_state.exports_all) {
        m_state.exported.insert(name);
      }
    }
  }

  Truth call(const Tokens& tokens, const std::optional<Words>& arguments, Mode mode) {
    const std::optional<Words> outer_arguments = std::exchange(m_state.arguments, arguments);
    const Mode outer = m_progress.function;
    const State before = m_state;
    std::vector<std::string> locals = std::exchange(m_progress.locals, {});
    const Truth status = Interpreter(m_state, m_progress, tokens).run(mode);
    for (const std::string& name : std::exchange(m_progress.locals, std::move(locals))) {
      m_state.variables.erase(name);
      if (const auto old = before.variables.find(name); old != before.variables.end()) {
        m_state.variables.insert(*old);
      }
    }
    const bool has_returned = std::exchange(m_progress.function, outer) != outer;
    m_state.arguments = outer_arguments;
    return has_returned ? std::nullopt : status;
  }

  Truth source(const Text& word, Mode mode) {
    const Text path = m_state.path_of(word);
    const auto contents = m_state.launch->disk->files().read(path.value_or("/"));
    if (!contents || contents->bytes.size() > k_largest_script) {
      give_up(fmt::format("it reads {} that cannot be read here", word ? "`" + *word + "`," : "a file"));
      return std::nullopt;
    }
    const Text outer = std::exchange(m_state.variables["BASH_SOURCE"], path);
    const Truth status = call(tokens_of(contents->bytes), m_state.arguments, mode);
    m_state.variables["BASH_SOURCE"] = outer;
    return status;
  }

  Truth change_folder(const Words& words, Mode mode) {
    const Text path = mode == Mode::surely && words.size() > 1 ? m_state.path_of(words.back()) : std::nullopt;
    if (path && !m_state.launch->disk->is_folder(*path)) {
      return false;
    }
    const auto logical = [](const std::string& one) {
      return "/" + std::string(trim(std::filesystem::path(one).lexically_normal().string(), "/"));
    };
    m_state.cwd = !path ? path : is_in(words, "-P") ? m_state.launch->disk->real_path(*path) : logical(*path);
    return path ? Truth(true) : std::nullopt;
  }

  void set_arguments(const Words& words, Mode mode) {
    std::optional<Words>& arguments = m_state.arguments;
    const bool are_options =
        words[0] == "set" && (words.size() < 2 || (words[1] != "--" && words[1].value_or("").find_first_of("-+") == 0));
    if (are_options) {
      const std::string flags = words.size() > 1 ? words[1].value_or("") : "";
      m_state.exports_all = contains(flags, "a") ? flags.starts_with('-') : m_state.exports_all;
      m_state.refuses_unset = contains(flags, "u") || is_in(words, "nounset")
                                  ? flags.starts_with('-') && mode == Mode::surely
                                  : m_state.refuses_unset;
    } else if (words[0] == "set") {
      arguments = Words(words.begin() + (words[1] == "--" ? 2 : 1), words.end());
    } else if (const std::uint64_t count = words.size() > 1 ? to_number(words[1].value_or("")).value_or(0) : 1;
               arguments) {
      arguments->erase(arguments->begin(), arguments->begin() + static_cast<std::ptrdiff_t>(
                                                                    std::min<std::uint64_t>(count, arguments->size())));
    }
    if (!are_options && (mode != Mode::surely || is_in(words, std::nullopt))) {
      arguments.reset();
    }
  }

  // False for a command that is none of them.
  bool run_special(const Words& words, Mode mode) {
    const std::string name = words.front().value_or("");
    const Mode rest = mode == Mode::surely ? Mode::never : Mode::maybe;
    if (name == "exit") {
      // One that may happen is as a rule a check for misuse.
      m_progress.script = mode == Mode::surely ? Mode::never : m_progress.script;
    } else if (name == "return" || name == "break" || name == "continue") {
      (name == "return" ? m_progress.function : m_progress.loop) = name == "continue" ? Mode::maybe : rest;
    } else if (name == "set" || name == "shift") {
      set_arguments(words, mode);
    } else if (name == "unset" || name == "read" || name == "getopts") {
      for (const Text& word : words) {
        assign(word.value_or(""), std::nullopt, mode);
        m_state.variables.erase(name == "unset" && mode == Mode::surely ? word.value_or("") : "");
      }
    } else if (name == "eval" || name == "module" || name == "ml" || (name == "printf" && is_in(words, "-v")) ||
               is_in(words, "activate")) {
      give_up(fmt::format("what its `{}` sets is known only when it runs", name));
    } else {
      return name == "trap" || name == "umask" || name == "ulimit" || (name == "exec" && words.size() == 1);
    }
    return true;
  }

  Truth execute(const Words& words, const Tokens& assignments, Mode mode) {
    const std::string name = words.front().value_or("");
    if (const auto function = m_state.functions.find(name); function != m_state.functions.end()) {
      const std::shared_ptr<const Tokens> tokens = function->second;  // It may define itself anew.
      return call(*tokens, Words(words.begin() + 1, words.end()), mode);
    }
    if (name == "." || name == "source") {
      return source(words.size() > 1 ? words[1] : Text(), mode);
    }
    if (name == "cd" || name == "pushd" || name == "popd") {
      return change_folder(name == "popd" ? Words() : words, mode);
    }
    if (run_special(words, mode)) {
      return std::nullopt;
    }
    const std::optional<Outcome> outcome = run_utility(m_state, words);
    const Text output = outcome ? outcome->output : std::nullopt;
    m_state.output = m_state.output && output && (mode == Mode::surely || output->empty()) &&
                             m_state.output->size() < k_largest_script
                         ? Text(*m_state.output + *output)
                         : std::nullopt;
    if (!outcome && mode == Mode::surely) {
      const State before = m_state;
      for (const std::string& word : assignments) {
        m_state.exported.insert(assign(word, mode));
      }
      const std::ptrdiff_t own = name != "exec" ? 0 : words[1] == "-a" && words.size() > 3 ? 3 : 1;
      m_progress.start = {
          {words.begin() + own, words.end()}, std::exchange(m_state, before), name == "exec" || contains(name, "/")};
      m_progress.script = name == "exec" ? Mode::never : m_progress.script;
    }
    return outcome ? outcome->status : std::nullopt;
  }

  State& m_state;
  Progress& m_progress;
  const Tokens& m_tokens;
  std::size_t m_at = 0;
};

Result<Handover> handover_of(const Start& start) {
  const State& state = start.state;
  Handover handover{.cwd = state.cwd.value_or("")};
  for (auto word = start.words.begin(); word != start.words.end() && *word; ++word) {
    handover.words.push_back(word->value_or(""));
  }
  const bool is_cut = handover.words.size() < start.words.size();
  if (handover.words.empty() || handover.words[0].empty() || (is_cut && base_name(handover.words[0]) == "env")) {
    return failure("the program that it starts is known only when it runs");
  }
  if (handover.cwd.empty()) {
    return failure("its working directory is known only when it runs");
  }
  for (const auto& [name, value] : state.variables) {
    const bool matters =
        name.starts_with("LD_") || name.starts_with("PYTHON") || (name == "PATH" && !contains(handover.words[0], "/"));
    if (state.exported.contains(name) && !value && matters) {
      return failure("its {} is known only when it runs", name);
    }
    if (state.exported.contains(name) && value) {
      handover.environment[name] = *value;
    }
  }
  return handover;
}

Result<Handover> follow_with(const loader::Launch& launch, std::string_view script, const std::string& name,
                             const Words& arguments) {
  Budget budget{.obstacle = script.size() > k_largest_script ? "it is too long" : ""};
  State state{.launch = &launch, .budget = &budget, .cwd = launch.cwd, .name = name, .arguments = arguments};
  for (const auto& [variable, value] : launch.environment) {
    state.variables[variable] = value;
    state.exported.insert(variable);
  }
  state.variables["BASH_SOURCE"] = state.name;
  Progress progress;
  Interpreter(state, progress, tokens_of(script.substr(0, k_largest_script))).run(Mode::surely);
  const bool is_one_line = !contains(trim(script), "\n");
  if (!budget.obstacle.empty() || !progress.start ||
      (!progress.start->is_meant && !progress.start->has_arguments && !is_one_line)) {
    return failure("{}", budget.obstacle.empty() ? "it does not end by starting one program" : budget.obstacle);
  }
  return handover_of(*progress.start);
}

}  // namespace

Text output_of(State state, std::string_view script) {
  Progress progress;
  state.output = "";
  Budget& budget = *state.budget;
  const std::string obstacle = budget.obstacle;
  Interpreter(state, progress, tokens_of(script)).run(Mode::surely);
  // What a subshell does is known to the script only by its output.
  const bool is_known = std::exchange(budget.obstacle, obstacle).empty() && state.output;
  const std::string output = state.output.value_or("");
  return is_known ? Text(output.substr(0, output.find_last_not_of('\n') + 1)) : std::nullopt;
}

Result<Handover> follow(const loader::Launch& launch, std::string_view script,
                        const std::vector<std::string>& arguments) {
  const Result<Handover> next =
      follow_with(launch, script, arguments.front(), Words(arguments.begin() + 1, arguments.end()));
  // With no arguments many only print their usage.
  const Result<Handover> other =
      !next && arguments.size() == 1 ? follow_with(launch, script, arguments.front(), {std::nullopt}) : next;
  return other ? other : next;
}

}  // namespace symdoctor::target::shell
