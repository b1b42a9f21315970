#include "sources.h"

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
  for (const Token& token : tokenize(text)) {
    if (token.kind == Token::Kind::string && base_name(token.text).starts_with("lib")) {
      add_once(opener.libraries, std::string(library_stem(base_name(token.text))));
    }
  }
  return opener.libraries.empty() ? std::nullopt : std::optional(opener);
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
    const files::Contents contents = files().read_or_empty(module.file);
    return Source{outline_of(contents.bytes, scope), ctypes_caller_of(module.file, contents.bytes)};
  });
}

}  // namespace symdoctor::python
