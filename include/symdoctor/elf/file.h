#pragma once

// A view of what the loader reads in an ELF file. It goes by the program headers and never by sections. Nothing is
// copied: every string points into the bytes that were parsed.

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <tl/expected.hpp>
#include <vector>

#include "symdoctor/base/bytes.h"
#include "symdoctor/elf/header.h"
#include "symdoctor/elf/symbols.h"

namespace symdoctor::elf {

struct Need {
  enum class Kind { needed, filter, auxiliary };
  std::string_view name;
  Kind kind = Kind::needed;
};

struct VersionNeed {
  std::string_view library;
  std::string_view name;
  std::uint32_t hash = 0;
  bool is_weak = false;
};

// What a symbol's version index stands for.
struct Version {
  std::string_view name;     // Empty for the indices that mean "no version".
  std::string_view library;  // Empty when the file defines this version itself.
  std::uint32_t hash = 0;
  bool is_hidden = false;
};

struct ThreadStorage {
  std::uint64_t size = 0;
  std::uint64_t alignment = 1;
};

enum class Stack { unstated, plain, executable };

// The dynamic tags that a repair may change.
struct Links {
  std::vector<Need> needs;
  std::optional<std::string_view> rpath;  // Absent when there is a RUNPATH, which erases it.
  std::optional<std::string_view> runpath;
  Stack stack = Stack::unstated;
};

struct File {
  Header header;
  std::optional<std::string_view> interpreter;
  bool has_dynamic_segment = false;
  std::uint64_t loaded_size = 0;  // What lies past this, .symtab for one, the loader never reads.
  std::string_view soname;
  Links links;

  bool binds_now = false;
  bool is_symbolic = false;
  bool is_pie = false;
  bool skips_default_folders = false;
  bool refuses_dlopen = false;
  bool has_relr = false;

  bool has_segment_past_end = false;  // An empty one, as separate debug information has.
  bool has_small_alignment = false;   // A p_align that is no multiple of the page size.
  int isa_level = 0;                  // The x86-64 level that it asks for: 1 to 4, or 0.
  std::uint32_t least_kernel = 0;     // From the ABI tag, as 0xMMmmpp.
  std::optional<ThreadStorage> thread_storage;

  std::vector<VersionNeed> version_needs;
  std::vector<Version> defined_versions;  // Without the first, which only repeats the soname.
  Version base_version;
  bool has_version_definitions = false;
  std::vector<Version> versions;  // By index.

  Symbols symbols;
  Relocations relocations;
};

// The version that a symbol has or asks for.
[[nodiscard]] const Version& version_of(const File& file, const Symbol& symbol);

[[nodiscard]] bool defines_version(const File& file, const VersionNeed& need);

// Whether the file offers this name to others, in any version.
[[nodiscard]] bool exports(const File& file, std::string_view name);
// A shortcut past most symbols, given Symbols::from_name(). One that it turns down may still be returned.
using NameFilter = std::function<bool(Bytes)>;
// Every name that it offers, in the order of its table. A name repeats for each of its versions.
[[nodiscard]] std::vector<Symbol> exported_symbols(const File& file, const NameFilter& filter = {});
// Every symbol that its relocations use and that it does not define, each once.
[[nodiscard]] std::vector<Symbol> imported_symbols(const File& file);
// The undefined symbols of its table, used or not. Unlike imported_symbols(), this reads no relocation.
[[nodiscard]] std::vector<Symbol> undefined_symbols(const File& file, const NameFilter& filter = {});

struct Defect {
  enum class Kind {
    header,       // Not a little-endian program or library: header_of() and identify() tell more.
    header_size,  // e_phentsize is wrong.
    headers_cut,  // The program headers end past the end of the file.
    // The loader finds the rest only as it maps the file.
    no_segments,  // No PT_LOAD.
    skewed,       // An address and its offset differ modulo the page size.
    truncated,    // A segment ends past the end of the file.
    corrupt,
    past_limit,  // One of ours, and not the loader's.
  };
  Kind kind = Kind::corrupt;
  std::string detail;  // "its symbol table lies outside the file"
};

[[nodiscard]] tl::expected<File, Defect> parse(Bytes bytes);

}  // namespace symdoctor::elf
