// A loader's default folders, its cache's path and its release are all compiled in as strings.

#include "symdoctor/loader/runtime.h"

#include <elf.h>

#include <algorithm>
#include <array>

#include "resolve_memo.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/result.h"
#include "symdoctor/base/text.h"

namespace symdoctor::loader {
namespace {

using namespace std::string_view_literals;

bool holds(Bytes bytes, std::string_view text) {
  return find_bytes(bytes, text) != Bytes::npos;
}

bool is_path_character(char c) {
  return is_word(c) || contains("/.+-@", {&c, 1});
}

// The absolute path that ends at `end`.
std::string_view path_ending_at(Bytes bytes, std::size_t end) {
  std::size_t start = end;
  while (start > 0 && is_path_character(bytes[start - 1])) {
    --start;
  }
  const std::string_view word = bytes.substr(start, end - start);
  return word.substr(std::min(word.find('/'), word.size()));
}

std::string path_ending_in(Bytes bytes, std::string_view tail) {
  const std::size_t at = find_bytes(bytes, std::string(tail) + '\0');
  return at == Bytes::npos ? "" : std::string(path_ending_at(bytes, at + tail.size()));
}

// The longest run of adjacent strings that each start and end with a slash.
std::vector<std::string> default_folders(Bytes bytes) {
  std::vector<std::string> best;
  std::vector<std::string> run;
  std::size_t run_end = 0;
  for (std::size_t at = 0; (at = find_bytes(bytes, "/\0"sv, at)) != Bytes::npos; at += 2) {
    const std::string_view folder = path_ending_at(bytes, at + 1);
    if (!contains(folder, "lib")) {
      continue;
    }
    if (at + 1 - folder.size() != run_end) {
      run.clear();
    }
    run_end = at + 2;
    if (const std::string_view bare = folder.substr(0, folder.size() - 1); !is_in(run, bare)) {
      run.emplace_back(bare);
    }
    if (run.size() > best.size()) {
      best = run;
    }
  }
  return best;
}

// Debian's is the whole of the first default folder; upstream's is its last part.
std::string lib_token(Bytes bytes, const std::string& first_folder) {
  const std::string whole = first_folder.substr(1);
  return holds(bytes, '\0' + whole + '\0') ? whole : std::string(base_name(first_folder));
}

std::optional<int> number_after(Bytes bytes, std::string_view phrase) {
  const std::size_t at = find_bytes(bytes, phrase);
  const Bytes rest = at == Bytes::npos ? Bytes() : bytes.substr(at + phrase.size(), 3);
  const std::optional<std::uint64_t> number = to_number(rest.substr(0, rest.find_first_not_of("0123456789")));
  return number ? std::optional(static_cast<int>(*number)) : std::nullopt;
}

// Before 2.33 only libc tells.
int glibc_release(const Disk& disk, const std::string& interpreter, Bytes bytes, std::vector<std::string> folders) {
  constexpr std::string_view k_phrase = "release version 2.";
  if (const std::optional<int> release = number_after(bytes, k_phrase)) {
    return *release;
  }
  folders.emplace(folders.begin(), dir_name(disk.real_path(interpreter)));
  for (const std::string& folder : folders) {
    if (const auto libc = disk.image(join_path(folder, "libc.so.6"))) {
      if (const std::optional<int> release = number_after((*libc)->contents.bytes, k_phrase)) {
        return *release;
      }
    }
  }
  constexpr int k_last_without_the_phrase = 32;
  return k_last_without_the_phrase;
}

Runtime read_glibc(const Disk& disk, const std::string& interpreter, const ParsedFile& image) {
  const Bytes bytes = image.contents.bytes;
  Runtime runtime{.header = image.file->header,
                  .default_folders = default_folders(bytes),
                  .cache_path = path_ending_in(bytes, "/ld.so.cache"),
                  .preload_path = path_ending_in(bytes, "/ld.so.preload")};
  runtime.lib_token = runtime.default_folders.empty() ? "lib" : lib_token(bytes, runtime.default_folders.front());
  runtime.release = glibc_release(disk, interpreter, bytes, runtime.default_folders);
  runtime.has_glibc_hwcaps = holds(bytes, "glibc-hwcaps");
  runtime.has_x86_capabilities = holds(bytes, "avx512_1");
  runtime.refuses_pie = holds(bytes, "cannot dynamically load position-independent executable");
  runtime.refuses_small_alignment = holds(bytes, "ELF load command alignment not page-aligned");
  runtime.refuses_executable_stack = runtime.release >= 41;
  runtime.checks_isa_level = holds(bytes, "CPU ISA level is lower than required");
  runtime.has_tls_tunables = holds(bytes, "glibc.rtld.optional_static_tls");
  runtime.knows_relr = holds(bytes, "DT_RELR without");
  runtime.stops_at_named_file = holds(bytes, "with link time reference");
  runtime.aborts_without_version_tables = holds(bytes, "version->filename ==");  // Not without assertions.
  runtime.has_assertions = holds(bytes, "needed != NULL");
  runtime.checks_file_length = holds(bytes, "ELF load command past end of file");
  return runtime;
}

// musl's own name for a machine.
std::string_view musl_machine(const elf::Header& header) {
  return header.machine == EM_X86_64 ? "x86_64" : header.machine == EM_386 ? "i386" : "aarch64";
}

Runtime read_musl(const Disk& disk, const std::string& interpreter, const ParsedFile& image) {
  Runtime runtime{.libc = Libc::musl, .header = image.file->header};
  // /etc is taken beside the folder that holds the interpreter.
  const std::string path_file =
      join_path(dir_name(dir_name(interpreter)), fmt::format("etc/ld-musl-{}.path", musl_machine(runtime.header)));
  const files::Outcome<files::Contents> listed = disk.files().read(path_file);
  for (const std::string_view folder : fields(listed ? listed->bytes : "/lib:/usr/local/lib:/usr/lib", ":\n")) {
    runtime.default_folders.emplace_back(folder);
  }
  constexpr int k_first_with_relr = 4;
  runtime.knows_relr =
      number_after(image.contents.bytes, "\0001.2."sv).value_or(k_first_with_relr) >= k_first_with_relr &&
      !number_after(image.contents.bytes, "\0001.1."sv);
  return runtime;
}

struct UsualLoader {
  std::uint16_t machine;
  Libc libc;
  const char* path;
};

constexpr std::array k_usual_loaders = {
    UsualLoader{EM_X86_64, Libc::glibc, "/lib64/ld-linux-x86-64.so.2"},
    UsualLoader{EM_AARCH64, Libc::glibc, "/lib/ld-linux-aarch64.so.1"},
    UsualLoader{EM_X86_64, Libc::musl, "/lib/ld-musl-x86_64.so.1"},
    UsualLoader{EM_AARCH64, Libc::musl, "/lib/ld-musl-aarch64.so.1"},
    UsualLoader{EM_386, Libc::glibc, "/lib/ld-linux.so.2"},
    UsualLoader{EM_386, Libc::musl, "/lib/ld-musl-i386.so.1"},
};

}  // namespace

Runtime read_runtime(const Disk& disk, const std::string& interpreter) {
  return disk.memo().runtimes.get(interpreter, [&] {
    const ParsedFile& image = **disk.image(interpreter);
    // One file is both musl's loader and its libc.
    const bool is_musl = elf::exports(*image.file, "__libc_start_main");
    return (is_musl ? read_musl : read_glibc)(disk, interpreter, image);
  });
}

std::optional<Libc> libc_of(const elf::File& file) {
  for (const elf::Need& need : file.links.needs) {
    if (need.name == "libc.so" || need.name.starts_with("libc.musl-") || need.name.starts_with("ld-musl-")) {
      return Libc::musl;
    }
    if (need.name == "libc.so.6" || need.name.starts_with("ld-linux")) {
      return Libc::glibc;
    }
  }
  const auto is_glibc = [](const elf::VersionNeed& need) {
    return need.name.starts_with("GLIBC_2.") && need.library != "libgcc_s.so.1";  // musl's libgcc has such a node too.
  };
  return std::any_of(file.version_needs.begin(), file.version_needs.end(), is_glibc) ? std::optional(Libc::glibc)
                                                                                     : std::nullopt;
}

std::optional<std::string> usual_interpreter(const Disk& disk, const elf::File* library) {
  const auto fit = [library](const UsualLoader& loader) {
    if (library == nullptr || !elf::is_modelled(library->header) || library->header.machine != loader.machine) {
      return 0;
    }
    return libc_of(*library).value_or(Libc::glibc) == loader.libc ? 2 : 1;
  };
  std::array loaders = k_usual_loaders;
  std::stable_sort(loaders.begin(), loaders.end(), [&](const auto& a, const auto& b) { return fit(a) > fit(b); });
  const UsualLoader* found = first_where(loaders, [&](const auto& one) { return disk.elf_file(one.path) != nullptr; });
  return found != nullptr ? std::optional<std::string>(found->path) : std::nullopt;
}

}  // namespace symdoctor::loader
