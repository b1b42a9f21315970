#include "sources.h"

#include <utility>
#include "symdoctor/base/glob.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/text.h"

namespace symdoctor::python {
namespace {

// Code that loads libraries for a package is short, and a search through every long file would take time.
constexpr std::size_t k_max_opener_bytes = 32'768;

std::optional<CtypesCaller> ctypes_caller_of(const std::string& file, std::string_view text) {
  if (text.size() > k_max_opener_bytes || !(contains(text, "CDLL") || contains(text, "LoadLibrary"))) {
    return std::nullopt;
  }
  CtypesCaller opener{file, {}, contains(text, "RTLD_GLOBAL")};
  bool follows_def = false;
  for (const Token& token : tokenize(text)) {
    if (std::exchange(follows_def, token.is("def") || token.is("class"))) {
      opener.functions.emplace_back(token.text);
    }
    if (token.kind == Token::Kind::string && base_name(token.text).starts_with("lib")) {
      add_once(opener.libraries, std::string(library_stem(base_name(token.text))));
    }
  }
  return opener.libraries.empty() ? std::nullopt : std::optional(opener);
}

// In these encodings a character's second byte may be a backslash or a bracket, so it is masked.
std::optional<std::string> with_second_bytes_masked(std::string_view text) {
  const std::string head = lower(text.substr(0, std::min<std::size_t>(text.find('\n', text.find('\n') + 1), 200)));
  if (!contains(head, "coding") ||
      !any_glob_matches({"*gb[k1]*", "*big5*", "*s*jis*", "*cp9[345]*"}, head.substr(head.find("coding")))) {
    return std::nullopt;
  }
  std::string masked(text);
  for (std::size_t at = 0; at + 1 < masked.size(); ++at) {
    if (static_cast<unsigned char>(masked[at]) > 0x80 && static_cast<unsigned char>(masked[at + 1]) >= '@') {
      masked[++at] = '_';
    }
  }
  return masked;
}

}  // namespace

Sources::Sources(const loader::Launch& launch, std::string_view version)
    : m_disk(launch.disk), m_environment(launch.environment) {
  const std::size_t dot = version.find('.');
  m_major = to_number(version.substr(0, dot)).value_or(3);
  m_minor = to_number(version.substr(dot + 1)).value_or(0);
}

const std::string* Sources::variable(std::string_view name) const {
  const std::lock_guard lock(m_mutex);
  m_variables_read.emplace(name);
  const auto found = m_environment.find(name);
  return found == m_environment.end() ? nullptr : &found->second;
}

bool Sources::has_same_variables(const Sources& other, bool so_far) const {
  const std::lock_guard lock(m_mutex);
  const auto is_same = [&](const std::string& name) {
    return m_environment.contains(name) == other.m_environment.contains(name) &&
           value_of(m_environment, name) == value_of(other.m_environment, name);
  };
  return so_far ? std::all_of(m_variables_read.begin(), m_variables_read.end(), is_same)
                : m_environment == other.m_environment;
}

bool reads_alike(const Interpreter& known, const Interpreter& other, bool so_far) {
  return known.executable == other.executable && known.search_path == other.search_path &&
         known.editable == other.editable && &known.sources->disk() == &other.sources->disk() &&
         known.sources->has_same_variables(*other.sources, so_far);
}

bool Sources::claim(const Module& module) const {
  const std::lock_guard lock(m_mutex);
  return m_claims.insert(&module).second;
}

const Source& Sources::source(const Module& module) const {
  return m_sources.get(module.name + ":" + module.file, [&] {
    const std::size_t dot = module.name.rfind('.');
    const std::string parent = module.name.substr(0, dot == std::string::npos ? 0 : dot);
    const EvalContext scope{[this](std::string_view name) { return variable(name); },
                            m_major,
                            m_minor,
                            module.name,
                            module.folders.empty() ? parent : module.name,
                            {}};
    const files::Outcome<files::Contents> contents = files().read(module.file);
    if (!contents) {
      return Source{.read_error = files::describe(contents.error())};
    }
    const std::optional<std::string> masked = with_second_bytes_masked(contents->bytes);
    return Source{outline_of(masked ? *masked : contents->bytes, scope),
                  ctypes_caller_of(module.file, contents->bytes)};
  });
}

}  // namespace symdoctor::python
