#include "segments.h"

#include <elf.h>

#include <algorithm>
#include <bit>

#include "symdoctor/base/result.h"

namespace symdoctor::elf {
namespace {

constexpr std::uint64_t k_page_size = 4096;
// From the x86-64 psABI; the <elf.h> of older systems lacks them.
constexpr std::uint32_t k_property_note = 5;
constexpr std::uint32_t k_isa_needed = 0xc0008002;

tl::unexpected<Defect> truncated(Bytes bytes, std::uint64_t offset, std::uint64_t size) {
  const std::uint64_t end = size > UINT64_MAX - offset ? UINT64_MAX : offset + size;
  return tl::unexpected(
      Defect{Defect::Kind::truncated, fmt::format("it has {} bytes and needs at least {}", bytes.size(), end)});
}

template <typename FileHeader, typename Raw>
Parsed<std::vector<Segment>> program_headers(Bytes bytes) {
  const std::optional<FileHeader> header = read_at<FileHeader>(bytes, 0);
  if (!header) {
    return truncated(bytes, 0, sizeof(FileHeader));
  }
  if (header->e_phentsize != sizeof(Raw)) {
    return tl::unexpected(Defect{Defect::Kind::header_size, "its program headers have the wrong size"});
  }
  const std::optional<Bytes> table = slice(bytes, header->e_phoff, header->e_phnum * sizeof(Raw));
  if (!table) {
    return tl::unexpected(
        Defect{Defect::Kind::headers_cut, fmt::format("it ends within its headers, after {} bytes", bytes.size())});
  }
  std::vector<Segment> segments;
  segments.reserve(header->e_phnum);
  for (std::size_t at = 0; at < table->size(); at += sizeof(Raw)) {
    const Raw raw = *read_at<Raw>(*table, at);
    segments.push_back({raw.p_type, raw.p_flags, raw.p_offset, raw.p_vaddr, raw.p_filesz, raw.p_memsz, raw.p_align});
  }
  return segments;
}

std::uint64_t aligned(std::uint64_t size, std::uint64_t alignment) {
  return (size + alignment - 1) / alignment * alignment;
}

void read_properties(Bytes properties, File& file) {
  for (std::uint64_t at = 0; const auto size = read_at<std::uint32_t>(properties, at + 4);) {
    if (read_at<std::uint32_t>(properties, at) == k_isa_needed && file.header.machine != EM_AARCH64) {
      file.isa_level = static_cast<int>(std::bit_width(read_at<std::uint32_t>(properties, at + 8).value_or(0)));
    }
    at += 8 + aligned(*size, is_64_bit(file.header) ? 8 : 4);
  }
}

void read_notes(Bytes notes, std::uint64_t alignment, File& file) {
  for (std::uint64_t at = 0; const std::optional<Elf32_Nhdr> note = read_at<Elf32_Nhdr>(notes, at);) {
    const std::uint64_t body_at = aligned(at + sizeof(Elf32_Nhdr) + note->n_namesz, alignment);
    const Bytes body = slice(notes, body_at, note->n_descsz).value_or(Bytes());
    const bool is_gnu = c_string_at(notes, at + sizeof(Elf32_Nhdr)) == ELF_NOTE_GNU;
    if (is_gnu && note->n_type == k_property_note) {
      read_properties(body, file);
    } else if (is_gnu && note->n_type == NT_GNU_ABI_TAG) {
      const auto part = [body](std::size_t index) {
        return read_at<std::uint32_t>(body, 4 * index).value_or(0) & 0xFF;
      };
      file.least_kernel = part(1) << 16 | part(2) << 8 | part(3);
    }
    at = aligned(body_at + note->n_descsz, alignment);
  }
}

void note_segment(Bytes bytes, const Segment& segment, File& file) {
  const Bytes contents = slice(bytes, segment.offset, segment.file_size).value_or(Bytes());
  switch (segment.type) {
    case PT_LOAD:
      file.loaded_size = std::max(file.loaded_size, contents.empty() ? 0 : segment.offset + contents.size());
      file.has_segment_past_end |= segment.offset > bytes.size();
      file.has_small_alignment |= segment.alignment % k_page_size != 0;
      break;
    case PT_INTERP:
      file.interpreter = c_string_at(contents, 0);
      break;
    case PT_TLS:
      if (segment.memory_size != 0) {
        file.thread_storage = {segment.memory_size, std::max<std::uint64_t>(segment.alignment, 1)};
      }
      break;
    case PT_GNU_STACK:
      file.links.stack = (segment.flags & PF_X) != 0 ? Stack::executable : Stack::plain;
      break;
    case PT_NOTE:
      // The loader's notes are a few dozen bytes; the cap keeps a hostile file cheap.
      read_notes(contents.substr(0, k_page_size), segment.alignment == 8 ? 8 : 4, file);
      break;
    default:
      break;
  }
}

}  // namespace

std::optional<Bytes> Layout::from(std::uint64_t address) const {
  const Segment* first = nullptr;
  std::uint64_t end = 0;
  for (const Segment& segment : segments) {
    if (segment.type != PT_LOAD || segment.file_size == 0) {
      continue;
    }
    if (first == nullptr && address >= segment.address && address - segment.address < segment.file_size) {
      first = &segment;
    }
    // patchelf leaves tables that run on into the next segment, which follows in memory as it does in the file.
    const bool continues = first != nullptr && segment.address - segment.offset == first->address - first->offset &&
                           segment.offset <= aligned(end, k_page_size);
    if (first == &segment || continues) {
      end = std::max(end, segment.offset + segment.file_size);
    }
  }
  const std::uint64_t start = first != nullptr ? first->offset + (address - first->address) : 0;
  return first != nullptr ? slice(bytes, start, end - start) : std::nullopt;
}

Parsed<Layout> read_segments(Bytes bytes, File& file) {
  Parsed<std::vector<Segment>> segments = is_64_bit(file.header) ? program_headers<Elf64_Ehdr, Elf64_Phdr>(bytes)
                                                                 : program_headers<Elf32_Ehdr, Elf32_Phdr>(bytes);
  if (!segments) {
    return pass_on(segments);
  }
  if (std::none_of(segments->begin(), segments->end(), [](const Segment& one) { return one.type == PT_LOAD; })) {
    return tl::unexpected(Defect{Defect::Kind::no_segments, "it has no loadable segment"});
  }
  // Backwards, so that a cut-off file is told its whole size.
  for (auto segment = segments->rbegin(); segment != segments->rend(); ++segment) {
    if (segment->type == PT_LOAD && (segment->address - segment->offset) % k_page_size != 0) {
      return tl::unexpected(Defect{Defect::Kind::skewed, "a segment's address and offset do not agree"});
    }
    if (segment->type == PT_LOAD && segment->file_size != 0 && !slice(bytes, segment->offset, segment->file_size)) {
      return truncated(bytes, segment->offset, segment->file_size);
    }
  }
  for (const Segment& segment : *segments) {
    note_segment(bytes, segment, file);
  }
  return Layout{bytes, std::move(*segments)};
}

}  // namespace symdoctor::elf
