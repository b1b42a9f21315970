#pragma once

#include <vector>

#include "symdoctor/elf/file.h"

namespace symdoctor::elf {

template <typename T>
using Parsed = tl::expected<T, Defect>;

// A program header of either class.
struct Segment {
  std::uint32_t type = 0;
  std::uint32_t flags = 0;
  std::uint64_t offset = 0;
  std::uint64_t address = 0;
  std::uint64_t file_size = 0;
  std::uint64_t memory_size = 0;
  std::uint64_t alignment = 0;
};

// The file as it would lie in memory.
struct Layout {
  Bytes bytes;
  std::vector<Segment> segments;

  // From an address to the end of the segment that holds it.
  [[nodiscard]] std::optional<Bytes> from(std::uint64_t address) const;
};

[[nodiscard]] inline tl::unexpected<Defect> corrupt(std::string detail) {
  return tl::unexpected(Defect{Defect::Kind::corrupt, std::move(detail)});
}

[[nodiscard]] inline tl::unexpected<Defect> past_limit(std::string detail) {
  return tl::unexpected(Defect{Defect::Kind::past_limit, std::move(detail)});
}

// The name of a library or a version. Names may overlap, so without a limit a megabyte could hold gigabytes of them.
[[nodiscard]] Parsed<std::string_view> short_name_at(Bytes strings, std::uint64_t offset);

// Reads the program headers, and fills in what they say about the file.
[[nodiscard]] Parsed<Layout> read_segments(Bytes bytes, File& file);
// Reads the dynamic segment, and the tables that it points to.
[[nodiscard]] Parsed<void> read_dynamic(const Layout& layout, Bytes dynamic, File& file);
// The two linked lists of versions. Either may be absent.
[[nodiscard]] Parsed<void> read_versions(std::optional<Bytes> needs, std::optional<Bytes> definitions, File& file);

[[nodiscard]] Parsed<void> check_limits(const File& file);

}  // namespace symdoctor::elf
