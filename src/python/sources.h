#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <unordered_set>

#include <set>
#include "outline.h"
#include "symdoctor/base/memo.h"
#include "symdoctor/python/imports.h"

namespace symdoctor::python {

struct Source {
  Outline outline;
  std::optional<CtypesCaller> opener;
  std::string read_error;
};

// An interpreter's folders and sources, each read once. Safe to use from any thread.
class Sources {
 public:
  Sources(const loader::Launch& launch, std::string_view version);

  [[nodiscard]] const loader::Disk& disk() const { return *m_disk; }
  [[nodiscard]] const files::FileSystem& files() const { return m_disk->files(); }
  // Null when it is not set. The question is remembered, for reads_alike().
  [[nodiscard]] const std::string* variable(std::string_view name) const;
  [[nodiscard]] bool has_same_variables(const Sources& other, bool so_far) const;

  // Sorted by name; empty for what is no folder.
  [[nodiscard]] const std::vector<files::Entry>& list(const std::string& folder) const {
    return m_disk->entries(folder);
  }
  [[nodiscard]] const Source& source(const Module& module) const;

  // True just once for each module that find_child() has given: for the caller that is to read it ahead.
  [[nodiscard]] bool claim(const Module& module) const;

  Memo<std::optional<Module>> modules;
  Memo<std::vector<std::string>> compiled_imports;
  Memo<std::vector<std::string>> libraries;
  Memo<std::shared_ptr<const Plan>> plans;

 private:
  std::shared_ptr<const loader::Disk> m_disk;
  Environment m_environment;
  std::uint64_t m_major = 0;
  std::uint64_t m_minor = 0;
  Memo<Source> m_sources;
  mutable std::mutex m_mutex;
  mutable std::set<std::string> m_variables_read;
  mutable std::unordered_set<const Module*> m_claims;
};

// One step of an import: the module `name` among the folders of its parent, or along the search path if it has none.
// Null when there is none; otherwise it lives as long as the interpreter's sources.
[[nodiscard]] const Module* find_child(const Interpreter& python, const Module* parent, std::string_view name,
                                       const std::string& first_folder);

}  // namespace symdoctor::python
