// src/lief/main.cpp describes what the two programs say to each other.

#include "symdoctor/process/lief.h"

#include <unistd.h>

#include <filesystem>

#include "symdoctor/base/path.h"
#include "symdoctor/base/text.h"
#include "symdoctor/process/child.h"

namespace symdoctor::process {
namespace {

constexpr std::string_view k_terminator("\0", 1);
constexpr std::size_t k_megabyte = std::size_t{1} << 20;

std::string program_beside_us() {
  std::error_code error;
  const std::string own = std::filesystem::read_symlink("/proc/self/exe", error);
  return error ? "" : join_path(dir_name(own), "symdoctor-lief");
}

Result<std::string> ask(const std::string& program, const std::string& verb, Bytes file,
                        const std::vector<std::string>& words) {
  if (access(program.c_str(), X_OK) != 0) {
    return failure("symdoctor-lief is not installed beside symdoctor");
  }
  std::string request;
  for (const std::string& word : words) {
    if (contains(word, k_terminator)) {
      return failure("a name holds a NUL byte");
    }
    request.append(word).append(k_terminator);
  }
  Result<Ending> ending = run_captured({.arguments = {program, "--protocol=1", verb, std::to_string(file.size())},
                                        .input = {file, request},
                                        .time_limit = std::chrono::seconds(10 + file.size() / k_megabyte),
                                        .output_limit = 2 * file.size() + 64 * k_megabyte});
  if (!ending) {
    return pass_on(ending);
  }
  if (!ending->succeeded()) {
    const std::vector<std::string_view> lines = fields(ending->errors, "\n");
    return failure("symdoctor-lief {}{}{}", describe(*ending), lines.empty() ? "" : ": ",
                   lines.empty() ? "" : lines.back());
  }
  if (ending->is_output_cut) {
    return failure("symdoctor-lief wrote far more than it was given");
  }
  return std::move(ending->output);
}

std::string word_for(Patch::Kind kind) {
  switch (kind) {
    case Patch::Kind::set_runpath:
      return "set-runpath";
    case Patch::Kind::set_rpath:
      return "set-rpath";
    case Patch::Kind::add_needed:
      return "add-needed";
    case Patch::Kind::clear_execstack:
      return "clear-execstack";
    default:
      return "not-an-edit";
  }
}

}  // namespace

Lief::Lief() : m_program(program_beside_us()) {}

Lief::Lief(std::string program) : m_program(std::move(program)) {}

bool Lief::can_start() const {
  // Without arguments it refuses with status 1. The loader ends it with 127.
  const Result<Ending> ending = run_captured({.arguments = {m_program}, .time_limit = std::chrono::seconds(10)});
  return ending && ending->kind == Ending::Kind::exited && ending->number == 1;
}

Result<std::string> Lief::edit(Bytes file, const std::vector<Patch>& patches) const {
  std::vector<std::string> words;
  for (const Patch& patch : patches) {
    words.insert(words.end(), {word_for(patch.kind), patch.value});
  }
  return ask(m_program, "edit", file, words);
}

Result<std::string> Lief::stub(std::uint16_t machine, const std::string& soname,
                               const std::map<std::string, std::int64_t>& functions) const {
  std::vector<std::string> words{std::to_string(machine), soname};
  for (const auto& [name, value] : functions) {
    words.insert(words.end(), {name, std::to_string(value)});
  }
  return ask(m_program, "stub", {}, words);
}

}  // namespace symdoctor::process
