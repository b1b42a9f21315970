#include <LIEF/ELF/DynamicEntryLibrary.hpp>
#include <LIEF/ELF/DynamicEntryRpath.hpp>
#include <LIEF/ELF/DynamicEntryRunPath.hpp>
#include <LIEF/ELF/Segment.hpp>
#include <algorithm>

#include "binary.h"
#include "symdoctor/base/lists.h"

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

const Segment* last_load(const Binary& binary) {
  const Segment* last = nullptr;
  for (const Segment& segment : binary.segments()) {
    last = segment.is_load() ? &segment : last;
  }
  return last;
}

// To make room for more program headers, LIEF moves all that follows them up by `shift`. Code reaches its own ELF
// header (__ehdr_start) by a fixed distance, which then leads into the gap. So the old headers are put there.
void answer_with_headers(std::span<const std::uint8_t> built, std::span<const std::uint8_t> old_headers,
                         std::uint64_t shift) {
  const bool fits = shift > 0 && shift < built.size() && old_headers.size() <= built.size() - shift;
  const auto gap = fits ? built.subspan(shift, old_headers.size()) : built.first(0);
  if (fits && all_of(gap, [](std::uint8_t byte) { return byte == 0; })) {
    answer_with(built.first(shift));
    answer_with(old_headers);
    answer_with(built.subspan(shift + old_headers.size()));
  } else {
    answer_with(built);
  }
}

}  // namespace

void edit(FileBytes file, const Words& words) {
  FileBytes headers(file.data(), file.data() + std::min<std::size_t>(file.size(), 4096));
  const auto parsed = parse(std::move(file));
  Binary& binary = *parsed;
  const LIEF::ELF::Header& header = binary.header();
  headers.resize(std::min<std::uint64_t>(
      headers.size(),
      header.program_headers_offset() + std::uint64_t{header.numberof_segments()} * header.program_header_size()));
  const Segment* landmark = last_load(binary);
  if (landmark == nullptr) {
    fail("it has no loadable segment");
  }
  const std::uint64_t old_address = landmark->virtual_address();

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
      fail("there is no edit `{}`", words[i]);
    }
  }
  LIEF::ELF::Builder builder(binary);
  const FileBytes& built = build(builder);
  answer_with_headers(built, headers, landmark->virtual_address() - old_address);
}

}  // namespace symdoctor::lief
