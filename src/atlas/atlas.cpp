// docs/atlas.md has the format. The files are our own, and a lookup inflates one block of one of them.

#include "symdoctor/atlas/atlas.h"

#include <zlib.h>

#include <algorithm>
#include <charconv>
#include <cstdint>

#include "files.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/text.h"
#include "symdoctor/base/version.h"

namespace symdoctor::atlas {
namespace {

struct Block {
  std::string_view first_name;
  std::string_view packed;
  std::size_t size = 0;
};

struct Library {
  std::string_view name;
  std::vector<std::string_view> versions;
  std::vector<Block> blocks;
};

Library read_library(const File& file) {
  const std::size_t end = file.bytes.find("\n\n");
  const std::vector<std::string_view> lines = split(file.bytes.substr(0, end), "\n");
  Library library{file.name, fields(lines.front())};
  std::string_view data = file.bytes.substr(end + 2);
  for (std::size_t at = 1; at < lines.size(); ++at) {
    const std::vector<std::string_view> words = fields(lines[at]);
    library.blocks.push_back(
        {words[0], data.substr(0, to_number(words[1]).value_or(0)), to_number(words[2]).value_or(0)});
    data.remove_prefix(library.blocks.back().packed.size());
  }
  return library;
}

const std::vector<Library>& libraries() {
  static const std::vector<Library> k_all = [] {
    const std::vector<File> files = embedded_files();
    std::vector<Library> all(files.size() - 1);
    std::transform(files.begin() + 1, files.end(), all.begin(), read_library);
    return all;
  }();
  return k_all;
}

// A bit for each release that has all of those names which the library knows. The names are sorted.
std::optional<std::uint64_t> common_mask(const Library& library, const std::vector<std::string_view>& names) {
  std::optional<std::uint64_t> common;
  for (std::size_t at = 0; at < library.blocks.size(); ++at) {
    const Block& block = library.blocks[at];
    const auto next = std::lower_bound(names.begin(), names.end(), block.first_name);
    if (next == names.end() || (at + 1 < library.blocks.size() && *next >= library.blocks[at + 1].first_name)) {
      continue;
    }
    std::string text(block.size, '\n');
    uLongf size = text.size();
    uncompress(reinterpret_cast<Bytef*>(text.data()), &size, reinterpret_cast<const Bytef*>(block.packed.data()),
               block.packed.size());
    std::string name;
    for (const std::string_view line : fields(text, "\n")) {
      const std::size_t rest = line.find(' ') + 1;
      const std::size_t mask = line.rfind(' ') + 1;
      name.resize(to_number(line.substr(0, rest - 1)).value_or(0));
      name += line.substr(rest, mask - rest - 1);
      if (std::binary_search(next, names.end(), name)) {
        std::uint64_t bits = 0;
        std::from_chars(line.data() + mask, line.data() + line.size(), bits, 16);
        common = common.value_or(bits) & bits;
      }
    }
  }
  return common;
}

std::optional<Coverage> coverage_in(const Library& library, const std::vector<std::string_view>& names) {
  const std::optional<std::uint64_t> mask = common_mask(library, names);
  if (!mask) {
    return std::nullopt;
  }
  Coverage coverage{.library = library.name, .measured = library.versions};
  for (std::size_t bit = 0; bit < library.versions.size(); ++bit) {
    if ((*mask >> bit & 1U) != 0) {
      coverage.having.push_back(library.versions[bit]);
    }
  }
  return coverage;
}

}  // namespace

std::string_view Release::fact(std::string_view key) const {
  for (const std::string_view word : fields(facts)) {
    if (word.starts_with(key) && word.substr(key.size()).starts_with(':')) {
      return word.substr(key.size() + 1);
    }
  }
  return {};
}

std::vector<Release> releases_of(std::string_view name) {
  static const std::vector<std::string_view> k_lines = fields(embedded_files().front().bytes, "\n");
  std::vector<Release> releases;
  for (const std::string_view line : k_lines) {
    if (line.starts_with(name) && line.substr(name.size()).starts_with(' ')) {
      const std::string_view rest = line.substr(name.size() + 1);
      const std::string_view version = rest.substr(0, rest.find(' '));
      releases.push_back({line.substr(0, name.size()), version, rest.substr(version.size())});
    }
  }
  return releases;
}

std::optional<Release> minor_release(std::string_view name, std::string_view version) {
  std::optional<Release> found;
  for (const Release& release : releases_of(name)) {
    found = release_of(release.version, 2) == release_of(version, 2) ? release : found;
  }
  return found;
}

std::optional<Coverage> coverage_of(std::string_view name) {
  for (const Library& library : libraries()) {
    if (std::optional<Coverage> coverage = coverage_in(library, {name})) {
      return coverage;
    }
  }
  return std::nullopt;
}

std::optional<Coverage> common_coverage(std::string_view library, std::vector<std::string_view> names) {
  const Library* found = first_where(libraries(), [library](const Library& one) { return one.name == library; });
  std::sort(names.begin(), names.end());
  return found == nullptr ? std::nullopt : coverage_in(*found, names);
}

std::string describe(const Coverage& coverage) {
  const std::vector<std::string_view>& all = coverage.measured;
  const auto has = [&](std::string_view version) { return is_in(coverage.having, version); };
  std::vector<std::string> runs;
  for (auto first = std::find_if(all.begin(), all.end(), has); first != all.end();) {
    const auto end = std::find_if_not(first, all.end(), has);
    runs.push_back(std::string(*first) + (end == all.end()  ? " and later"
                                          : end - first > 1 ? " to " + std::string(*(end - 1))
                                                            : ""));
    first = std::find_if(end, all.end(), has);
  }
  return join(runs, ", ");
}

}  // namespace symdoctor::atlas
