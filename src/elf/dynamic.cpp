#include <elf.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "segments.h"
#include "symdoctor/base/result.h"

namespace symdoctor::elf {
namespace {

// Not in the <elf.h> of older systems.
constexpr std::int64_t k_dt_relr = 36;
constexpr std::uint64_t k_df_1_pie = 0x08000000;

constexpr std::size_t k_most_tags = 65536;
constexpr const char* k_name_outside = "a name in its dynamic section lies outside the string table";

struct Tag {
  std::int64_t name = 0;
  std::uint64_t value = 0;
};

struct Tags {
  std::vector<Tag> all;

  // Where a tag repeats, the loader keeps the last.
  [[nodiscard]] std::optional<std::uint64_t> operator[](std::int64_t name) const {
    const auto found = std::find_if(all.rbegin(), all.rend(), [name](const Tag& tag) { return tag.name == name; });
    return found == all.rend() ? std::nullopt : std::optional(found->value);
  }
};

template <typename Raw>
Parsed<Tags> read_tags(Bytes dynamic) {
  Tags tags;
  for (std::optional<Raw> raw; (raw = read_at<Raw>(dynamic, tags.all.size() * sizeof(Raw))) && raw->d_tag != DT_NULL;) {
    if (tags.all.size() == k_most_tags) {
      return past_limit(fmt::format("its dynamic section has more than the limit of {} entries", k_most_tags));
    }
    tags.all.push_back({raw->d_tag, raw->d_un.d_val});
  }
  return tags;
}

// The table that a tag points to; nothing when there is no such tag.
Parsed<std::optional<Bytes>> table_of(const Layout& layout, const Tags& tags, std::int64_t name, const char* what) {
  const std::optional<std::uint64_t> address = tags[name];
  const std::optional<Bytes> table = address ? layout.from(*address) : std::nullopt;
  if (address && !table) {
    return corrupt(fmt::format("its {} lies outside the file", what));
  }
  return table;
}

Parsed<void> read_names(const Tags& tags, File& file) {
  for (const Tag& tag : tags.all) {
    if (tag.name != DT_NEEDED && tag.name != DT_FILTER && tag.name != DT_AUXILIARY && tag.name != DT_SONAME) {
      continue;
    }
    const Parsed<std::string_view> text = short_name_at(file.symbols.strings, tag.value);
    if (!text) {
      return pass_on(text);
    }
    if (tag.name == DT_SONAME) {
      file.soname = *text;
    } else {
      file.links.needs.push_back({*text, tag.name == DT_NEEDED   ? Need::Kind::needed
                                         : tag.name == DT_FILTER ? Need::Kind::filter
                                                                 : Need::Kind::auxiliary});
    }
  }
  const bool has_runpath = tags[DT_RUNPATH].has_value();
  if (const std::optional<std::uint64_t> offset = tags[has_runpath ? DT_RUNPATH : DT_RPATH]) {
    const std::optional<std::string_view> list = c_string_at(file.symbols.strings, *offset);
    if (!list) {
      return corrupt(k_name_outside);
    }
    (has_runpath ? file.links.runpath : file.links.rpath) = list;
  }
  return {};
}

void read_flags(const Tags& tags, File& file) {
  const std::uint64_t flags = tags[DT_FLAGS].value_or(0);
  const std::uint64_t flags_1 = tags[DT_FLAGS_1].value_or(0);
  file.binds_now = tags[DT_BIND_NOW] || (flags & DF_BIND_NOW) != 0 || (flags_1 & DF_1_NOW) != 0;
  file.is_symbolic = tags[DT_SYMBOLIC] || (flags & DF_SYMBOLIC) != 0;
  file.is_pie = (flags_1 & k_df_1_pie) != 0;
  file.skips_default_folders = (flags_1 & DF_1_NODEFLIB) != 0;
  file.refuses_dlopen = (flags_1 & DF_1_NOOPEN) != 0;
  file.has_relr = tags[k_dt_relr].has_value();
}

Parsed<void> read_gnu_hash(Bytes table, Symbols& symbols) {
  struct Head {
    std::uint32_t bucket_count, first_hashed, bloom_words, bloom_shift;
  };
  const Head head = read_at<Head>(table, 0).value_or(Head{});
  const std::uint64_t bloom_size = std::uint64_t{head.bloom_words} * (symbols.is_64_bit ? 8 : 4);
  const std::optional<Bytes> buckets = slice(table, sizeof head + bloom_size, std::uint64_t{head.bucket_count} * 4);
  if (!buckets || (head.bucket_count != 0 && !std::has_single_bit(head.bloom_words))) {
    return corrupt("its GNU hash table is malformed");
  }
  symbols.hash = Symbols::Hash::gnu;
  symbols.bloom = table.substr(sizeof head, bloom_size);
  symbols.bloom_shift = head.bloom_shift % 32;
  symbols.buckets = *buckets;
  symbols.chains = table.substr(sizeof head + bloom_size + buckets->size());
  symbols.first_hashed = head.first_hashed;
  return {};
}

Parsed<void> read_sysv_hash(Bytes table, Symbols& symbols) {
  const std::uint64_t buckets_size = std::uint64_t{read_at<std::uint32_t>(table, 0).value_or(0)} * 4;
  const std::uint64_t chains_size = std::uint64_t{read_at<std::uint32_t>(table, 4).value_or(0)} * 4;
  const std::optional<Bytes> chains = slice(table, 8 + buckets_size, chains_size);
  if (!chains) {
    return corrupt("its hash table is malformed");
  }
  symbols.hash = Symbols::Hash::sysv;
  symbols.buckets = table.substr(8, buckets_size);
  symbols.chains = *chains;
  return {};
}

Parsed<void> read_symbol_tables(const Layout& layout, const Tags& tags, File& file) {
  const auto strings = table_of(layout, tags, DT_STRTAB, "string table");
  const auto table = table_of(layout, tags, DT_SYMTAB, "symbol table");
  const auto indices = table_of(layout, tags, DT_VERSYM, "table of symbol versions");
  const auto hash = table_of(layout, tags, tags[DT_GNU_HASH] ? DT_GNU_HASH : DT_HASH, "hash table");
  const auto needs = table_of(layout, tags, DT_VERNEED, "list of needed versions");
  const auto definitions = table_of(layout, tags, DT_VERDEF, "list of defined versions");
  for (const auto* part : {&strings, &table, &indices, &hash, &needs, &definitions}) {
    if (!*part) {
      return pass_on(*part);
    }
  }
  file.symbols = {.is_64_bit = is_64_bit(file.header),
                  .table = table->value_or(Bytes()),
                  .strings = strings->value_or(Bytes()),
                  .version_indices = indices->value_or(Bytes()),
                  .stated_strings_size = tags[DT_STRSZ].value_or(UINT64_MAX)};
  if (*hash) {
    if (Parsed<void> read = (tags[DT_GNU_HASH] ? read_gnu_hash : read_sysv_hash)(**hash, file.symbols); !read) {
      return read;
    }
  }
  return read_versions(*needs, *definitions, file);
}

Parsed<void> read_relocation_tables(const Layout& layout, const Tags& tags, File& file) {
  const bool wide = is_64_bit(file.header);
  const std::size_t rel_size = wide ? sizeof(Elf64_Rel) : sizeof(Elf32_Rel);
  const std::size_t rela_size = wide ? sizeof(Elf64_Rela) : sizeof(Elf32_Rela);
  file.relocations = {.machine = file.header.machine,
                      .is_64_bit = wide,
                      .most_symbols = file.symbols.table.size() / (wide ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym))};
  struct Kind {
    std::int64_t address, size, relative_count;
    std::size_t entry_size;
  };
  for (const Kind& kind :
       {Kind{DT_REL, DT_RELSZ, DT_RELCOUNT, rel_size}, Kind{DT_RELA, DT_RELASZ, DT_RELACOUNT, rela_size},
        Kind{DT_JMPREL, DT_PLTRELSZ, DT_NULL, tags[DT_PLTREL] == DT_REL ? rel_size : rela_size}}) {
    const std::uint64_t size = tags[kind.size].value_or(0);
    if (!tags[kind.address] || size == 0) {
      continue;
    }
    std::optional<Bytes> table = slice(layout.from(*tags[kind.address]).value_or(Bytes()), 0, size);
    if (!table) {
      return corrupt("its relocations lie outside the file");
    }
    // Relative entries name no symbol, and in a large library they are megabytes that need never be paged in.
    table->remove_prefix(std::min(tags[kind.relative_count].value_or(0), size / kind.entry_size) * kind.entry_size);
    file.relocations.tables.push_back({*table, kind.entry_size});
  }
  return {};
}

}  // namespace

Parsed<std::string_view> short_name_at(Bytes strings, std::uint64_t offset) {
  constexpr std::size_t k_longest = 4095;  // Linux opens no longer path.
  const std::optional<std::string_view> name = c_string_at(strings, offset);
  if (!name) {
    return corrupt(k_name_outside);
  }
  if (name->size() > k_longest) {
    return past_limit(fmt::format("it names a library or a version in more than the limit of {} bytes", k_longest));
  }
  return *name;
}

Parsed<void> read_dynamic(const Layout& layout, Bytes dynamic, File& file) {
  const Parsed<Tags> tags = is_64_bit(file.header) ? read_tags<Elf64_Dyn>(dynamic) : read_tags<Elf32_Dyn>(dynamic);
  if (!tags) {
    return pass_on(tags);
  }
  if (!(*tags)[DT_STRTAB] || !(*tags)[DT_SYMTAB]) {
    return corrupt("its dynamic section names no symbol table");
  }
  file.has_dynamic_segment = true;
  read_flags(*tags, file);
  return read_symbol_tables(layout, *tags, file).and_then([&] { return read_names(*tags, file); }).and_then([&] {
    return read_relocation_tables(layout, *tags, file);
  });
}

}  // namespace symdoctor::elf
