#include <LIEF/ELF/DynamicEntryLibrary.hpp>
#include <LIEF/ELF/DynamicEntryRpath.hpp>
#include <LIEF/ELF/DynamicEntryRunPath.hpp>
#include <LIEF/ELF/Segment.hpp>

#include "binary.h"

namespace symdoctor::lief {
namespace {

using LIEF::ELF::DynamicEntry;
using LIEF::ELF::Segment;

void set_search_path(Binary& binary, const DynamicEntry& entry) {
  binary.remove(DynamicEntry::TAG::RPATH);
  binary.remove(DynamicEntry::TAG::RUNPATH);
  binary.add(entry);
}

// LIEF puts a new need before the others, where its symbols would win over theirs. So the names move up by one.
void add_last_need(Binary& binary, const std::string& name) {
  Words names = binary.imported_libraries();
  names.push_back(name);
  binary.add_library(name);
  auto next = names.begin();
  for (DynamicEntry& entry : binary.dynamic_entries()) {
    if (LIEF::ELF::DynamicEntryLibrary::classof(&entry) && next != names.end()) {
      static_cast<LIEF::ELF::DynamicEntryLibrary&>(entry).name(*next++);
    }
  }
}

// Without the header the loader assumes an executable stack, so one is added.
void clear_execstack(Binary& binary) {
  if (Segment* stack = binary.get(Segment::TYPE::GNU_STACK)) {
    stack->remove(Segment::FLAGS::X);
    return;
  }
  Segment stack;
  stack.type(Segment::TYPE::GNU_STACK);
  stack.flags(Segment::FLAGS::R | Segment::FLAGS::W);
  binary.add(stack);
}

}  // namespace

Result<void> edit(FileBytes file, const Words& words) {
  const auto parsed = parse(std::move(file));
  if (!parsed) {
    return pass_on(parsed);
  }
  Binary& binary = **parsed;
  for (std::size_t i = 0; i + 1 < words.size(); i += 2) {
    const std::string& value = words[i + 1];
    if (words[i] == "set-runpath") {
      set_search_path(binary, LIEF::ELF::DynamicEntryRunPath(value));
    } else if (words[i] == "set-rpath") {
      set_search_path(binary, LIEF::ELF::DynamicEntryRpath(value));
    } else if (words[i] == "add-needed") {
      add_last_need(binary, value);
    } else if (words[i] == "clear-execstack") {
      clear_execstack(binary);
    } else {
      return failure("there is no edit `{}`", words[i]);
    }
  }
  return answer_with(binary);
}

}  // namespace symdoctor::lief
