// The commands with which a script finds out where it is.

#include <algorithm>
#include <span>

#include "shell/shell.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/text.h"
#include "symdoctor/python/interpreter.h"

namespace symdoctor::target::shell {
namespace {

using Operands = std::span<const std::string>;

Truth test_file(const State& state, std::string_view flag, const std::string& word) {
  const files::FileSystem& files = state.launch->disk->files();
  const Text path = state.path_of(word);
  if (!path || flag.size() != 2 || !contains("efdxrshL", flag.substr(1))) {
    return std::nullopt;
  }
  if (flag == "-h" || flag == "-L") {
    return !word.empty() && files.read_link(*path).has_value();
  }
  const files::Outcome<files::Status> status = files.status(*path);
  return !word.empty() && status && (flag != "-f" || status->type == files::FileType::regular) &&
         (flag != "-d" || status->type == files::FileType::directory) &&
         (flag != "-x" || (status->mode & 0111U) != 0) && (flag != "-s" || status->size > 0);
}

Truth compare(const std::string& a, const std::string& sign, const std::string& b) {
  if (sign == "=" || sign == "==" || sign == "!=") {
    return (a == b) == (sign != "!=");
  }
  const std::optional<std::uint64_t> x = to_number(a);
  const std::optional<std::uint64_t> y = to_number(b);
  if (!x || !y || !contains(" -eq -ne -lt -le -gt -ge ", " " + sign + " ")) {
    return std::nullopt;
  }
  return contains(*x == *y ? "-eq -le -ge" : *x < *y ? "-ne -lt -le" : "-ne -gt -ge", sign);
}

Truth test(const State& state, Operands words) {
  constexpr std::size_t k_most = 32;
  for (const bool is_or : {true, false}) {
    const auto joint = std::find_if(words.begin(), words.end(), [&](const std::string& word) {
      return word == (is_or ? "-o" : "-a") || word == (is_or ? "||" : "&&");
    });
    if (words.size() > 3 && words.size() < k_most && joint != words.end()) {
      const Truth a = test(state, {words.begin(), joint});
      const Truth b = test(state, {joint + 1, words.end()});
      return a == is_or || b == is_or ? is_or : a && b ? Truth(!is_or) : std::nullopt;
    }
  }
  if (words.size() > 1 && words.size() <= 4 && words[0] == "!") {
    const Truth inner = test(state, words.subspan(1));
    return inner ? Truth(!*inner) : inner;
  }
  if (words.size() == 2) {
    return words[0] == "-n" || words[0] == "-z" ? words[1].empty() == (words[0] == "-z")
                                                : test_file(state, words[0], words[1]);
  }
  return words.size() == 3  ? compare(words[0], words[1], words[2])
         : words.size() < 2 ? Truth(!words.empty() && !words[0].empty())
                            : std::nullopt;
}

Outcome line(const Text& text) {
  return {text ? Truth(true) : std::nullopt, text ? *text + "\n" : text};
}

Outcome resolved(const State& state, const std::string& word, bool is_whole) {
  const files::FileSystem& files = state.launch->disk->files();
  const Text path = state.path_of(word);
  if (!path || is_whole) {
    return line(path ? files.real_path_so_far(*path) : path);
  }
  const files::Outcome<std::string> link = files.read_link(*path);
  return link ? line(*link) : Outcome{false, ""};
}

Outcome found_on_path(const State& state, const std::string& name) {
  loader::Launch launch = *state.launch;
  const auto path = state.variables.find("PATH");
  if (path == state.variables.end() || !path->second || contains(name, "/")) {
    return line(contains(name, "/") && test_file(state, "-x", name) == true ? Text(name) : std::nullopt);
  }
  launch.environment["PATH"] = path->second.value_or("");
  const std::optional<std::string> found = python::find_program(launch, name);
  return found ? line(found) : Outcome{false, ""};
}

}  // namespace

Text State::path_of(const Text& word) const {
  return !word || word->starts_with('/') ? word : cwd ? Text(join_path(*cwd, *word)) : std::nullopt;
}

std::optional<Outcome> run_utility(const State& state, const Words& given) {
  const std::string name(base_name(given.front().value_or("")));
  if (!contains(" : true false test [ [[ echo printf pwd dirname basename readlink realpath which uname ",
                " " + name + " ") &&
      (name != "command" || given.size() < 2 || given[1] != "-v")) {
    return std::nullopt;
  }
  if (name == ":" || name == "true" || name == "false" || is_in(given, std::nullopt)) {
    return is_in(given, std::nullopt) && name != ":" ? Outcome() : Outcome{name != "false", ""};
  }
  auto words = mapped(std::span(given).subspan(1), [](const Text& word) { return word.value_or(""); });
  if (name == "test" || name[0] == '[') {
    return Outcome{test(state, Operands(words).first(words.size() - (name != "test" && !words.empty() ? 1 : 0))), ""};
  }
  std::string flags;
  for (; !words.empty() && words.front().starts_with('-'); words.erase(words.begin())) {
    flags += words.front() == "--" ? "" : words.front();
  }
  if (name == "echo" || (name == "printf" && words.size() == 2 && (words[0] == "%s" || words[0] == R"(%s\n)"))) {
    return line(!flags.empty() ? Text() : name == "echo" ? join(words, " ") : words[1]);
  }
  if (name == "pwd") {
    return line(state.cwd && flags == "-P" ? state.launch->disk->real_path(*state.cwd) : state.cwd);
  }
  if (name == "uname") {
    const elf::File* shell = state.launch->disk->elf_file("/bin/sh");
    return line(flags.empty() || flags == "-s"      ? Text("Linux")
                : flags == "-m" && shell != nullptr ? Text(replace_all(elf::machine_name(shell->header), "-", "_"))
                                                    : Text());
  }
  if (words.size() != 1 || name == "printf") {
    return Outcome();
  }
  if (name == "dirname" || name == "basename") {
    const std::string path = words[0].substr(0, std::max<std::size_t>(words[0].find_last_not_of('/') + 1, 1));
    return line(std::string(name == "dirname" ? dir_name(path) : base_name(path)));
  }
  return name[0] == 'r'
             ? resolved(state, words[0], name == "realpath" || flags.find_first_of("fem") != std::string::npos)
             : found_on_path(state, words[0]);
}

}  // namespace symdoctor::target::shell
