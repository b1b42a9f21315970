// The layout is that of PKWARE's APPNOTE.TXT, section 4.3. Like pip, this goes by the central directory at the end.

#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <array>
#include <climits>
#include <optional>

#include "symdoctor/base/lists.h"
#include "symdoctor/base/parallel.h"
#include "symdoctor/base/text.h"
#include "symdoctor/files/archive.h"

namespace symdoctor::files {
namespace {

using namespace std::string_view_literals;

constexpr std::uint32_t k_see_zip64 = 0xFFFFFFFF;
constexpr std::size_t k_chunk = 65536;

struct Packed {
  std::string_view name;
  std::uint32_t mode = 0;
  std::uint32_t checksum = 0;
  bool is_deflated = false;
  std::uint64_t size = 0;
  std::uint64_t packed_size = 0;
  std::uint64_t offset = 0;  // Of its local header.
  Bytes data;
};

template <typename T>
T field(Bytes record, std::uint64_t offset) {
  return read_at<T>(record, offset).value_or(0);
}

std::optional<Bytes> record_at(Bytes archive, std::uint64_t offset, std::string_view signature, std::size_t size) {
  const std::optional<Bytes> record = slice(archive, offset, size);
  return record && record->starts_with(signature) ? record : std::nullopt;
}

Result<Bytes> central_directory(Bytes archive) {
  constexpr std::size_t k_end_size = 22;
  constexpr std::size_t k_locator_size = 20;
  const std::size_t tail = archive.size() - std::min(archive.size(), k_end_size + 0xFFFF);  // A comment may follow.
  const std::size_t found = archive.substr(tail).rfind("PK\5\6"sv);
  const std::optional<Bytes> end = found == Bytes::npos ? std::nullopt : slice(archive, tail + found, k_end_size);
  if (!end) {
    return failure("it is {}", archive.starts_with("PK") ? "cut short" : "no zip archive");
  }
  std::optional<Bytes> directory = slice(archive, field<std::uint32_t>(*end, 16), field<std::uint32_t>(*end, 12));
  if (const std::optional<Bytes> locator =
          record_at(archive, tail + found - k_locator_size, "PK\6\7", k_locator_size)) {
    const std::optional<Bytes> large = record_at(archive, field<std::uint64_t>(*locator, 8), "PK\6\6", 56);
    directory =
        large ? slice(archive, field<std::uint64_t>(*large, 48), field<std::uint64_t>(*large, 40)) : std::nullopt;
  }
  return directory ? Result<Bytes>(*directory) : failure("its directory lies outside the file");
}

// The numbers that did not fit 32 bits follow each other in the extra field with id 1.
void read_zip64(Bytes extra, Packed& entry) {
  for (std::uint64_t at = 0; at + 4 <= extra.size(); at += 4 + field<std::uint16_t>(extra, at + 2)) {
    std::uint64_t next = at + 4;
    for (std::uint64_t* number : {&entry.size, &entry.packed_size, &entry.offset}) {
      if (field<std::uint16_t>(extra, at) == 1 && *number == k_see_zip64) {
        *number = field<std::uint64_t>(extra, std::exchange(next, next + 8));
      }
    }
  }
}

// Takes one entry off the front of the directory.
Result<Packed> next_entry(Bytes archive, Bytes& directory) {
  constexpr std::size_t k_central_size = 46;
  constexpr std::size_t k_local_size = 30;
  const std::size_t name_size = field<std::uint16_t>(directory, 28);
  const std::size_t extra_size = field<std::uint16_t>(directory, 30);
  const std::optional<Bytes> record =
      record_at(directory, 0, "PK\1\2", k_central_size + name_size + extra_size + field<std::uint16_t>(directory, 32));
  if (!record) {
    return failure("its directory is damaged");
  }
  directory.remove_prefix(record->size());
  const auto method = field<std::uint16_t>(*record, 10);
  Packed entry{.name = record->substr(k_central_size, name_size),
               .mode = field<std::uint32_t>(*record, 38) >> 16,
               .checksum = field<std::uint32_t>(*record, 16),
               .is_deflated = method == Z_DEFLATED,
               .size = field<std::uint32_t>(*record, 24),
               .packed_size = field<std::uint32_t>(*record, 20),
               .offset = field<std::uint32_t>(*record, 42)};
  read_zip64(record->substr(k_central_size + name_size, extra_size), entry);
  if (name_size >= PATH_MAX) {
    return failure("the name of an entry is longer than the limit of {} bytes", PATH_MAX - 1);
  }
  if (entry.name.starts_with('/') || is_in(split(entry.name, "/"), "..") || contains(entry.name, "\0"sv)) {
    return failure("its entry `{}` would lie outside the folder that it is unpacked in", entry.name);
  }
  if ((field<std::uint16_t>(*record, 8) & 1U) != 0 || (method != 0 && method != Z_DEFLATED)) {
    return failure("its entry `{}` is encrypted, or packed by another method than deflate", entry.name);
  }
  const std::optional<Bytes> local = record_at(archive, entry.offset, "PK\3\4", k_local_size);
  const std::optional<Bytes> data =
      local ? slice(archive,
                    entry.offset + k_local_size + field<std::uint16_t>(*local, 26) + field<std::uint16_t>(*local, 28),
                    entry.packed_size)
            : std::nullopt;
  if (!data) {
    return failure("its entry `{}` is damaged", entry.name);
  }
  entry.data = *data;
  return entry;
}

// Hands over the bytes piece by piece, until `take` declines one. Returns whether the stream came to its end.
bool inflate_all(Bytes data, const std::function<bool(Bytes)>& take) {
  z_stream stream{};
  if (inflateInit2(&stream, -MAX_WBITS) != Z_OK) {
    throw std::bad_alloc();
  }
  const std::unique_ptr<z_stream, int (*)(z_streamp)> closer(&stream, inflateEnd);
  std::array<char, k_chunk> buffer;
  for (int status = Z_OK; status != Z_STREAM_END;) {
    if (stream.avail_in == 0) {
      stream.next_in = reinterpret_cast<const Bytef*>(data.data());
      stream.avail_in = static_cast<uInt>(std::min<std::size_t>(data.size(), 1U << 30));
      data.remove_prefix(stream.avail_in);
    }
    stream.next_out = reinterpret_cast<Bytef*>(buffer.data());
    stream.avail_out = k_chunk;
    status = inflate(&stream, Z_NO_FLUSH);
    if ((status != Z_OK && status != Z_STREAM_END) || !take({buffer.data(), k_chunk - stream.avail_out})) {
      return false;
    }
  }
  return true;
}

// Null when the bytes are not what the directory says.
std::shared_ptr<const std::string> unpack(const Packed& entry, const MemberFilter& is_wanted) {
  auto bytes = std::make_shared<std::string>();
  std::uint64_t size = 0;
  uLong checksum = 0;
  bool is_kept = false;
  const auto take = [&](Bytes piece) {
    if (size == 0 && !piece.empty() && is_wanted(entry.name, piece)) {
      constexpr std::uint64_t k_best_ratio = 1032;  // Deflate's; the size that is stated may be a lie.
      bytes->reserve(std::min(entry.size, entry.packed_size * k_best_ratio));
      is_kept = true;
    }
    size += piece.size();
    checksum = crc32_z(checksum, reinterpret_cast<const Bytef*>(piece.data()), piece.size());
    bytes->append(is_kept ? piece : "");
    return size <= entry.size;
  };
  const bool is_whole = entry.is_deflated ? inflate_all(entry.data, take) : take(entry.data);
  return is_whole && size == entry.size && checksum == entry.checksum ? bytes : nullptr;
}

std::string plain_name(std::string_view name) {
  std::vector<std::string_view> parts = fields(name, "/");
  std::erase(parts, ".");
  return join({parts.begin(), parts.end()}, "/");
}

}  // namespace

Result<std::vector<Member>> unzip(Bytes archive, const MemberFilter& is_wanted, unsigned threads) {
  Result<Bytes> directory = central_directory(archive);
  if (!directory) {
    return pass_on(directory);
  }
  std::vector<Packed> entries;
  for (std::uint64_t unpacked = 0, packed = 0; !directory->empty();) {
    const Result<Packed> entry = next_entry(archive, *directory);
    if (!entry) {
      return pass_on(entry);
    }
    if (entry->size > k_largest_unpacked - unpacked) {
      return failure("it unpacks to more than the limit of {} GiB", k_largest_unpacked >> 30);
    }
    unpacked += entry->size;
    packed += entry->packed_size;
    if (packed > archive.size()) {
      return failure("its entries overlap");
    }
    if (!entry->name.ends_with('/') && !plain_name(entry->name).empty()) {
      entries.push_back(*entry);
    }
  }
  std::vector<Member> members(entries.size());
  parallel_for(
      entries.size(),
      [&](std::size_t i) {
        members[i] = {plain_name(entries[i].name), entries[i].mode, unpack(entries[i], is_wanted)};
      },
      threads);
  if (const Member* damaged = first_where(members, [](const Member& member) { return !member.bytes; })) {
    return failure("its entry `{}` is damaged", damaged->name);
  }
  return members;
}

}  // namespace symdoctor::files
