#include "tar.h"

#include <archive.h>
#include <archive_entry.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include <climits>
#include "symdoctor/base/exhausted.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/text.h"

namespace symdoctor::image {
namespace {

constexpr std::size_t k_chunk = 1 << 16;
constexpr std::uint64_t k_most_spooled = std::uint64_t{128} << 30;
constexpr std::size_t k_most_entries = 2'000'000;

// zlib reads gzip, because libarchive does not check its checksum.
struct Stream {
  Range range;
  std::uint64_t at = 0;
  std::unique_ptr<gzFile_s, int (*)(gzFile)> gzip{nullptr, gzclose};
  std::string buffer = std::string(k_chunk, '\0');
  std::uint64_t given = 0;
  bool may_be_padded = false;

  ssize_t next() {
    if (gzip) {
      const int count = gzread(gzip.get(), buffer.data(), k_chunk);
      int status = Z_OK;
      gzerror(gzip.get(), &status);
      return status == Z_OK ? count : -1;
    }
    const ssize_t count =
        pread(range.store->descriptor(), buffer.data(), std::min<std::uint64_t>(k_chunk, range.size - at),
              static_cast<off_t>(range.offset + at));
    at += static_cast<std::uint64_t>(std::max<ssize_t>(count, 0));
    return count;
  }
};

la_ssize_t read_stream(archive* /*reader*/, void* data, const void** block) {
  auto& stream = *static_cast<Stream*>(data);
  *block = stream.buffer.data();
  const ssize_t count = stream.next();
  stream.given += static_cast<std::uint64_t>(std::max<ssize_t>(count, 0));
  if (count != 0 || !stream.may_be_padded) {
    return count;
  }
  // umoci ends a layer with its last byte of data, short of a whole block.
  stream.may_be_padded = false;
  std::fill(stream.buffer.begin(), stream.buffer.end(), '\0');
  return static_cast<la_ssize_t>(-stream.given % 512);
}

la_int64_t skip_stream(archive* /*reader*/, void* data, la_int64_t wanted) {
  auto& stream = *static_cast<Stream*>(data);
  const std::uint64_t count =
      stream.gzip ? 0 : std::min(static_cast<std::uint64_t>(wanted), stream.range.size - stream.at);
  stream.at += count;
  stream.given += count;
  return static_cast<la_int64_t>(count);
}

std::string inside_name(const char* raw) {
  std::vector<std::string_view> parts = fields(raw != nullptr ? raw : "", "/");
  if (is_in(parts, "..") || std::strlen(raw != nullptr ? raw : "") >= PATH_MAX) {
    fail("its entry `{:.200}` {}", raw, is_in(parts, "..") ? "would lie outside the image" : "has too long a name");
  }
  std::erase(parts, ".");
  return "/" + join({parts.begin(), parts.end()}, "/");
}

TarEntry entry_of(archive_entry* header) {
  const char* twin = archive_entry_hardlink(header);
  const char* destination = archive_entry_symlink(header);
  const std::string name = inside_name(archive_entry_pathname(header));
  const std::string link = twin != nullptr ? inside_name(twin) : destination != nullptr ? destination : "";
  const auto type = archive_entry_filetype(header);
  return {name,
          {.type = twin != nullptr || type == AE_IFREG ? files::FileType::regular
                   : type == AE_IFDIR                  ? files::FileType::directory
                   : type == AE_IFLNK && !link.empty() ? files::FileType::symlink
                                                       : files::FileType::special,
           .size = static_cast<std::uint64_t>(std::max<la_int64_t>(archive_entry_size(header), 0)),
           .mode = archive_entry_perm(header) & ALLPERMS,
           .user = static_cast<std::uint32_t>(archive_entry_uid(header)),
           .group = static_cast<std::uint32_t>(archive_entry_gid(header))},
          link};
}

Error damage_in(archive* reader) {
  const char* detail = archive_error_string(reader);
  return {fmt::format("it is damaged, cut short or no tar archive{}{}", detail != nullptr ? ": " : "",
                      lower(detail != nullptr ? detail : ""))};
}

void add_to_spool(archive* reader, TarEntry& entry, const TarFilter& is_wanted, const Spool& spool,
                  std::string& buffer) {
  const auto next = [&] {
    const la_ssize_t length = archive_read_data(reader, buffer.data(), buffer.size());
    return length >= 0 ? Bytes(buffer.data(), static_cast<std::size_t>(length)) : throw damage_in(reader);
  };
  Bytes piece = next();
  if (piece.empty() || !is_wanted(entry, piece)) {
    return;
  }
  const std::shared_ptr<Store> store = spool();
  entry.range = {store, (store->size() + 63) / 64 * 64, 0};
  if (entry.status.size > k_most_spooled - std::min(entry.range.offset, k_most_spooled)) {
    fail("it unpacks to more than the limit of {} GiB", k_most_spooled >> 30);
  }
  for (; !piece.empty(); piece = next()) {
    errno = ENOSPC;  // What a short write means.
    if (pwrite(store->descriptor(), piece.data(), piece.size(),
               static_cast<off_t>(entry.range.offset + entry.range.size)) != std::ssize(piece)) {
      fail("it cannot be unpacked: {}; set TMPDIR to a place with room", std::strerror(errno));
    }
    entry.range.size += piece.size();
  }
}

}  // namespace

Store::~Store() {
  if (!m_mapped.empty()) {
    munmap(const_cast<char*>(m_mapped.data()), m_mapped.size());
  }
  close(m_descriptor);
}

std::uint64_t Store::size() const {
  struct stat status{};
  return fstat(m_descriptor, &status) == 0 ? static_cast<std::uint64_t>(status.st_size) : 0;
}

Bytes Store::mapped() {
  if (const std::uint64_t length = m_mapped.empty() ? size() : 0; length > 0) {
    const void* start = mmap(nullptr, length, PROT_READ, MAP_PRIVATE, m_descriptor, 0);
    if (start == MAP_FAILED) {
      throw Exhausted("out of memory: the image cannot be mapped; is there a limit (`ulimit -v`)?");
    }
    m_mapped = {static_cast<const char*>(start), length};
  }
  return m_mapped;
}

std::string Range::read(std::uint64_t most) const {
  std::string bytes(std::min(size, most), '\0');
  const ssize_t count =
      bytes.empty() ? 0 : pread(store->descriptor(), bytes.data(), bytes.size(), static_cast<off_t>(offset));
  bytes.resize(static_cast<std::size_t>(std::max<ssize_t>(count, 0)));
  return bytes;
}

std::vector<TarEntry> read_tar(const Range& range, const TarFilter& is_wanted, const Spool& spool) {
  Stream stream{range};
  const std::string start = range.read(6);
  if (start.starts_with("\xFD"
                        "7zXZ") ||
      start.starts_with("BZh")) {
    fail("it is packed with xz or bzip2, and only gzip and zstd are read");
  }
  if (start.starts_with("\x1F\x8B") &&
      lseek(range.store->descriptor(), static_cast<off_t>(range.offset), SEEK_SET) >= 0) {
    stream.gzip.reset(gzdopen(dup(range.store->descriptor()), "rb"));
  }
  stream.may_be_padded = !start.starts_with("\x28\xB5\x2F\xFD");  // zstd's.
  const std::unique_ptr<archive, int (*)(archive*)> reader(archive_read_new(), archive_read_free);
  archive_read_support_format_tar(reader.get());
  archive_read_support_filter_zstd(reader.get());
  int status = archive_read_open2(reader.get(), &stream, nullptr, read_stream, skip_stream, nullptr);
  const bool is_packed = stream.gzip || archive_filter_count(reader.get()) > 1;
  std::vector<TarEntry> entries;
  std::string buffer(k_chunk, '\0');
  std::uint64_t end_of_data = 0;
  // A warning is about a name's character set, and the bytes are kept.
  for (archive_entry* header = nullptr; status == ARCHIVE_OK || status == ARCHIVE_WARN;) {
    if (status = archive_read_next_header(reader.get(), &header); status != ARCHIVE_OK && status != ARCHIVE_WARN) {
      break;
    }
    if (entries.size() >= k_most_entries) {
      fail("it has more than the limit of {} entries", k_most_entries);
    }
    TarEntry& entry = entries.emplace_back(entry_of(header));
    const auto at = static_cast<std::uint64_t>(archive_filter_bytes(reader.get(), 0));
    end_of_data = archive_entry_sparse_count(header) == 0 ? at + entry.status.size : at;
    if (entry.status.type != files::FileType::regular || entry.status.size == 0) {
      entry.status.size = 0;
    } else if (!is_packed && archive_entry_sparse_count(header) == 0) {
      entry.range = {range.store, range.offset + at,
                     std::min(entry.status.size, range.size - std::min(at, range.size))};
    } else {
      add_to_spool(reader.get(), entry, is_wanted, spool, buffer);
    }
  }
  // The checksum comes after the last entry.
  ssize_t rest = 0;
  for (int count = 0; status == ARCHIVE_EOF && stream.gzip && count < 1024 && (rest = stream.next()) > 0;) {
    ++count;
  }
  if (status != ARCHIVE_EOF || rest < 0 || (archive_filter_count(reader.get()) == 1 && end_of_data > stream.given)) {
    throw damage_in(reader.get());
  }
  return entries;
}

}  // namespace symdoctor::image
