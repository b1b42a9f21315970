#include "symdoctor/elf/file.h"

#include <elf.h>

#include <algorithm>
#include <bit>

#include "segments.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/result.h"

namespace symdoctor::elf {

static_assert(std::endian::native == std::endian::little, "fields are read in this machine's byte order");

namespace {

template <typename Test>
std::vector<Symbol> symbols_between(const File& file, std::size_t first, std::size_t end, const NameFilter& filter,
                                    Test is_wanted) {
  // Names lie in no order, so each would be a wait for memory.
  constexpr std::size_t k_ahead = 16;
  std::vector<Symbol> symbols;
  end = std::min(end, file.relocations.most_symbols);
  for (std::size_t index = first; index < end; ++index) {
    __builtin_prefetch(file.symbols.from_name(index + k_ahead).data());
    if (filter && !filter(file.symbols.from_name(index))) {
      continue;
    }
    if (const std::optional<Symbol> symbol = file.symbols.at(index); symbol && is_wanted(*symbol)) {
      symbols.push_back(*symbol);
    }
  }
  return symbols;
}

}  // namespace

const Version& version_of(const File& file, const Symbol& symbol) {
  static constexpr Version k_none;
  return symbol.version_index < file.versions.size() ? file.versions[symbol.version_index] : k_none;
}

bool defines_version(const File& file, const VersionNeed& need) {
  const auto is_it = [&need](const Version& version) { return version.hash == need.hash && version.name == need.name; };
  return is_it(file.base_version) || std::any_of(file.defined_versions.begin(), file.defined_versions.end(), is_it);
}

bool exports(const File& file, std::string_view name) {
  const std::vector<Symbol> found = file.symbols.named(Key(name));
  return std::any_of(found.begin(), found.end(), [](const Symbol& symbol) { return symbol.is_exported(); });
}

std::vector<Symbol> exported_symbols(const File& file, const NameFilter& filter) {
  return symbols_between(file, file.symbols.first_hashed, file.symbols.hashed_end(), filter,
                         [](const Symbol& symbol) { return symbol.is_exported(); });
}

std::vector<Symbol> imported_symbols(const File& file) {
  std::vector<std::uint32_t> indices;
  for (const auto& [index, use] : file.relocations.references()) {
    const std::optional<Symbol> symbol = file.symbols.nameless_at(index);
    if (index != STN_UNDEF && symbol && (!symbol->is_defined() || use == Use::copy)) {
      indices.push_back(index);
    }
  }
  sort_unique(indices);
  std::vector<Symbol> symbols(indices.size());
  std::transform(indices.begin(), indices.end(), symbols.begin(),
                 [&file](std::uint32_t index) { return *file.symbols.at(index); });
  return symbols;
}

std::vector<Symbol> undefined_symbols(const File& file, const NameFilter& filter) {
  // A GNU hash table leaves them out, so they come before its first symbol. An empty one says nothing of how many.
  const Symbols& table = file.symbols;
  if (table.hash != Symbols::Hash::sysv && table.first_hashed <= 1) {
    return imported_symbols(file);
  }
  return symbols_between(file, 1, table.hash == Symbols::Hash::gnu ? table.first_hashed : table.hashed_end(), filter,
                         [](const Symbol& symbol) { return !symbol.is_defined(); });
}

tl::expected<File, Defect> parse(Bytes bytes) {
  const std::optional<Header> header = header_of(bytes);
  if (!header || header->byte_order != ELFDATA2LSB || (header->type != ET_DYN && header->type != ET_EXEC) ||
      (header->elf_class != ELFCLASS32 && header->elf_class != ELFCLASS64)) {
    return tl::unexpected(Defect{Defect::Kind::header, "it is no little-endian ELF program or library"});
  }
  File file{.header = *header};
  const Parsed<Layout> layout = read_segments(bytes, file);
  if (!layout) {
    return pass_on(layout);
  }
  const Segment* dynamic = first_where(layout->segments, [](const Segment& one) { return one.type == PT_DYNAMIC; });
  if (dynamic == nullptr || dynamic->file_size == 0) {
    return file;
  }
  const std::optional<Bytes> tags = layout->from(dynamic->address);
  if (!tags) {
    return corrupt("its dynamic section lies outside the file");
  }
  if (const Parsed<void> read = read_dynamic(*layout, *tags, file).and_then([&] { return check_limits(file); });
      !read) {
    return pass_on(read);
  }
  return file;
}

}  // namespace symdoctor::elf
