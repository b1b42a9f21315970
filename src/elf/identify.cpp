// What a file is, when it is not the library that its name promises.

#include <elf.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "symdoctor/base/path.h"
#include "symdoctor/base/text.h"
#include "symdoctor/elf/file.h"

namespace symdoctor::elf {
namespace {

using namespace std::string_view_literals;

struct Magic {
  std::string_view start;
  std::string_view what;
};

constexpr std::array k_magics = {
    Magic{"version https://git-lfs.github.com/spec/", "a Git LFS pointer"},
    Magic{"\xCF\xFA\xED\xFE", "a macOS (Mach-O) file"},
    Magic{"\xCE\xFA\xED\xFE", "a macOS (Mach-O) file"},
    Magic{"\xCA\xFE\xBA\xBE\0\0\0"sv, "a macOS (Mach-O) file"},
    Magic{"\xCA\xFE\xBA\xBE", "a Java class file"},
    Magic{"MZ", "a Windows (PE) file"},
    Magic{"!<arch>\n", "a static archive"},
    Magic{"!<thin>\n", "a static archive"},
    Magic{"PK\3\4", "a zip archive"},
    Magic{"\x1F\x8B", "a gzip archive"},
    Magic{"\3757zXZ", "an xz archive"},
    Magic{"\x28\xB5\x2F\xFD", "a zstd archive"},
    Magic{"\0asm"sv, "a WebAssembly module"},
    Magic{"BC\xC0\xDE", "LLVM bitcode"},
    Magic{"#!", "a script"},
    Magic{"IntxLNK", "a symlink that a Windows share turned into a file"},
    Magic{"XSym\n", "a symlink that a Windows share turned into a file"},
};

std::string identify_text(std::string_view start) {
  const std::string lowered = lower(trim(start));
  if (lowered.starts_with("<!doctype html") || lowered.starts_with("<html")) {
    return "an HTML page";
  }
  for (const std::string_view word : {"GNU ld script", "INPUT(", "INPUT (", "GROUP(", "GROUP ("}) {
    if (contains(start, word)) {
      return "a linker script";
    }
  }
  if (fields(start).size() == 1 && is_library_name(trim(start))) {
    return fmt::format("a symlink to `{}` that was turned into a text file", trim(start));
  }
  return "a text file";
}

std::string identify_elf(Bytes bytes, const Header& header) {
  const std::string machine = machine_name(header);
  if (header.type == ET_REL) {
    return fmt::format("an unlinked object file for {}", machine);
  }
  if (header.type == ET_CORE) {
    return "a core dump";
  }
  const tl::expected<File, Defect> file = parse(bytes);
  if (!file && (file.error().kind == Defect::Kind::truncated || file.error().kind == Defect::Kind::headers_cut)) {
    return fmt::format("truncated: {}", file.error().detail);
  }
  if (!file && file.error().kind != Defect::Kind::header && file.error().kind != Defect::Kind::past_limit) {
    return fmt::format("damaged: {}", file.error().detail);
  }
  const bool is_program = header.type == ET_EXEC || (file && file->is_pie);
  if (file && !file->has_dynamic_segment && !is_program) {
    return "a file with no dynamic section, as separate debug information is";
  }
  const std::string_view system = header.os_abi == ELFOSABI_FREEBSD   ? "FreeBSD on "
                                  : header.os_abi == ELFOSABI_SOLARIS ? "Solaris on "
                                  : header.os_abi == ELFOSABI_OPENBSD ? "OpenBSD on "
                                                                      : "";
  return fmt::format("a {} for {}{}", is_program ? "program" : "library", system, machine);
}

}  // namespace

std::string identify(Bytes bytes) {
  if (bytes.empty()) {
    return "empty (0 bytes)";
  }
  if (const std::optional<Header> header = header_of(bytes)) {
    return identify_elf(bytes, *header);
  }
  if (Bytes(ELFMAG).starts_with(bytes.substr(0, SELFMAG))) {
    return fmt::format("truncated: it has {}", count_of(bytes.size(), "byte"));
  }
  for (const Magic& magic : k_magics) {
    if (bytes.starts_with(magic.start)) {
      return std::string(magic.what);
    }
  }
  const Bytes start = bytes.substr(0, 512);
  if (start.find_first_not_of('\0') == Bytes::npos) {
    return "zeroed at its start, as after a crash or a full disk";
  }
  const auto is_binary = [](char c) { return static_cast<unsigned char>(c) < ' ' && !contains("\t\r\n\f", {&c, 1}); };
  return std::any_of(start.begin(), start.end(), is_binary) ? "data in no format that symdoctor knows"
                                                            : identify_text(start);
}

}  // namespace symdoctor::elf
