#include "compiled_imports.h"

#include <algorithm>

#include "sources.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/elf/sections.h"
#include "symdoctor/rules/tables.h"

namespace symdoctor::python {
namespace {

// A name may also be there for a later use. So a sibling counts only if it is a layer below: if the extension has
// every library that the sibling needs.
bool is_layer_below(const elf::File* sibling, const elf::File& extension) {
  return sibling != nullptr &&
         std::all_of(sibling->links.needs.begin(), sibling->links.needs.end(),
                     [&](const elf::Need& need) {
                       return first_where(extension.links.needs,
                                          [&](const elf::Need& own) { return own.name == need.name; }) != nullptr;
                     }) &&
         sibling->links.needs.size() < extension.links.needs.size();
}

}  // namespace

const std::vector<std::string>& compiled_imports(const Interpreter& python, const rules::RuleSet& rules,
                                                 const Module& extension, bool with_siblings) {
  return python.sources->compiled_imports.get(extension.file + (with_siblings ? ":" : ""), [&] {
    constexpr std::size_t k_most_searched = std::size_t{4} << 20;
    const loader::Disk& disk = python.sources->disk();
    const elf::File* file = disk.elf_file(extension.file);
    std::vector<std::string> names;
    if (file == nullptr) {
      return names;
    }
    const Bytes data = elf::section_named(disk.bytes(extension.file), ".rodata").substr(0, k_most_searched);
    for (const auto& [name, symbol] : rules::rows_of(rules, "compiled-imports")) {
      if (name != extension.name && file->symbols.may_mention(symbol) && find_bytes(data, name + '\0') != Bytes::npos) {
        names.push_back(name);
      }
    }
    const std::string start = extension.name.substr(0, extension.name.find('.')) + ".";
    for (std::size_t at = 0; with_siblings && (at = find_bytes(data, start, at)) != Bytes::npos; at += start.size()) {
      const std::string_view name = c_string_at(data.substr(at, 256), 0).value_or("");
      const std::optional<Module> sibling = is_module_name(name) ? find_module(python, name) : std::nullopt;
      if (sibling && sibling->kind == Module::Kind::extension && is_layer_below(disk.elf_file(sibling->file), *file)) {
        add_once(names, sibling->name);
      }
    }
    return names;
  });
}

}  // namespace symdoctor::python
