#include "read_ahead.h"

#include "sources.h"
#include "symdoctor/base/parallel.h"
#include "symdoctor/base/text.h"

namespace symdoctor::python {
namespace {

// Fewer files than this are read sooner than threads start.
constexpr std::size_t k_least_for_threads = 8;

using Modules = std::vector<const Module*>;

void add_modules(const Interpreter& python, const std::string& first_folder, std::string_view name,
                 const std::vector<std::string>& members, Modules& found) {
  const Module* parent = nullptr;
  for (const std::string_view part : split(name, ".")) {
    parent = find_child(python, parent, part, first_folder);
    if (parent == nullptr) {
      return;
    }
    found.push_back(parent);
  }
  for (const std::string& member : members) {
    if (const Module* child = find_child(python, parent, member, first_folder)) {
      found.push_back(child);
    }
  }
}

void add_imports(const Interpreter& python, const std::string& first_folder, const Block& block, Modules& found) {
  for (const Statement& statement : block) {
    if (statement.kind == Statement::Kind::import) {
      add_modules(python, first_folder, statement.name, statement.members, found);
    }
    add_imports(python, first_folder, statement.body, found);
  }
}

}  // namespace

void read_ahead(const Interpreter& python, const std::string& module, const std::string& first_folder) {
  std::vector<Modules> found(1);
  add_modules(python, first_folder, module, {}, found[0]);
  while (!found.empty()) {
    Modules wave;
    for (const Modules& modules : found) {
      for (const Module* next : modules) {
        if (next->kind == Module::Kind::source && python.sources->claim(*next)) {
          wave.push_back(next);
        }
      }
    }
    found.assign(wave.size(), {});
    parallel_for(
        wave.size(),
        [&](std::size_t at) {
          add_imports(python, first_folder, python.sources->source(*wave[at]).outline.block, found[at]);
        },
        wave.size() < k_least_for_threads ? 1 : 0);
  }
}

}  // namespace symdoctor::python
