// A file that the loader or the kernel will not take. Here the words themselves say most of it.

#include <fmt/format.h>

#include <array>

#include "general.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/shell.h"
#include "symdoctor/base/text.h"

namespace symdoctor::explain {
namespace {

using paste::MessageKind;

// In the title and the command, `{}` stands for the file.
struct Meaning {
  std::string_view words;  // A part of the miss's reason.
  Cause cause;
  std::string_view title;
  std::string_view explanation;
  std::string_view fix;
  std::string_view command = {};
};

constexpr std::string_view k_identify = "file -L -- {}";

// The first that fits.
constexpr auto k_meanings = std::to_array<Meaning>({
    {"cannot be preloaded", Cause::not_installed, "{} is to be preloaded, and cannot be",
     "This is only a warning: the loader skips the entry and goes on. LD_PRELOAD or /etc/ld.so.preload names a file "
     "that is not there, or one of the other word size, 32-bit or 64-bit.",
     "take the entry out where it is set, or install the library that it names"},
    {"no version information", Cause::shadowed, "the loaded {} has no symbol versions, unlike the one that was linked",
     "This is only a warning, and mostly harmless. A different build of the library comes first in the search, as a "
     "rule through LD_LIBRARY_PATH.",
     "take its folder off LD_LIBRARY_PATH"},
    {"ELFCLASS32", Cause::bad_file, "{} is 32-bit, and the process is 64-bit",
     "The class in the message is the file's. The loader passes over such a file, so the search found no 64-bit copy.",
     "install or build the 64-bit library"},
    {"ELFCLASS64", Cause::bad_file, "{} is 64-bit, and the process is 32-bit",
     "The class in the message is the file's. The loader passes over such a file, so the search found no 32-bit copy.",
     "install the 32-bit library, or use a 64-bit build of the program"},
    {"invalid ELF header", Cause::bad_file, "{} is not an ELF file",
     "It was built for another operating system, as when packages that were installed on macOS or Windows are copied "
     "to Linux; or it is text, such as a Git LFS pointer, a linker script or a download's error page.",
     "see what it is, then install, fetch or build it again on Linux", k_identify},
    {"file too short", Cause::bad_file, "{} is empty, or a few bytes long",
     "A copy or a download was cut off; or the file was a symlink, which an archive, a Windows disk or a checkout "
     "turned into text.",
     "see what it holds, then reinstall it or restore the link", k_identify},
    {"cannot read file data", Cause::bad_file, "{} cannot be read",
     "The path names a directory, or the file is cut short, or its file system fails.", "see what it is", k_identify},
    {"dynamically load", Cause::bad_file, "{} is a program, not a library",
     "dlopen takes only shared libraries; position-independent programs are refused too, from glibc 2.30.",
     "link it with `-shared -fPIC`"},
    {"only ET_DYN", Cause::bad_file, "{} is not a shared library",
     "It is as a rule an object file, which `-c` makes whatever the output is called.",
     "link it with `-shared`, without `-c`"},
    {"ELF load command", Cause::bad_file, "the segments of {} do not fit this machine's pages",
     "It was linked for a smaller page size than the kernel's, which is 64 kB on some ARM systems; or `strip` or "
     "`patchelf` has damaged it.",
     "get a build for this page size, or link it with `-Wl,-z,max-page-size=65536`", "getconf PAGESIZE"},
    {"static TLS", Cause::refused, "there was no static thread-local storage left for {}",
     "The loader keeps a small reserve for libraries that are opened late, and earlier ones used it up. Memory is not "
     "short.",
     "load it at the start: change the import order so that it comes first, or put it in LD_PRELOAD"},
    {"initial-exec TLS", Cause::wrong_libc, "musl cannot open {} late, because of its thread-local storage",
     "Unlike glibc, musl keeps no reserve for initial-exec storage in libraries that are opened with dlopen.",
     "put the library in LD_PRELOAD, or rebuild it without `-ftls-model=initial-exec`"},
    {"executable stack", Cause::refused, "{} asks for an executable stack",
     "dlopen refuses that from glibc 2.41, and so do SELinux and WSL 1. Nearly always the flag is set by accident.",
     "install a newer release of it, or clear the flag", "patchelf --clear-execstack {}"},
    {"failed to map segment", Cause::refused, "the kernel would not map {}",
     "Its file system is mounted `noexec`, as /tmp often is; or SELinux forbids it; or the process has reached its "
     "limit of memory, which `ulimit -v` shows.",
     "look for `noexec`, and if it is there move the file or set TMPDIR", "findmnt -T {}"},
    {"zero-fill", Cause::refused, "there was no memory to map {}",
     "The process has reached its limit of address space.", "raise the limit of the shell or of the job", "ulimit -v"},
    {"prot", Cause::refused, "the kernel would not change the protection of the pages of {}",
     "SELinux or a sandbox forbids it, which hits libraries with text relocations; or the process has too many "
     "mappings.",
     "look for a denial in the audit log, and rebuild the library with `-fPIC`"},
    {"cannot be dlopen", Cause::refused, "{} may only be loaded at a program's start",
     "It was linked with `-z nodlopen`, or an older glibc refuses its thread-local storage.",
     "link the program with it, or put it in LD_PRELOAD"},
    {"ISA level", Cause::refused, "{} needs a newer processor",
     "It was built for a higher x86-64 level than this processor has. A virtual machine may hide features of the real "
     "one.",
     "use a build for the baseline, or give the virtual machine the host's CPU model"},
    {"DT_RELR", Cause::refused, "{} has packed relocations without the version need that goes with them",
     "Its linker wrote DT_RELR without asking for GLIBC_ABI_DT_RELR, and glibc refuses that.",
     "link it with `-z pack-relative-relocs`, or without packing"},
    {"reloc", Cause::refused, "{} has a relocation that this loader does not know",
     "It was built for a different libc or a newer loader, or without `-fPIC`; or it is damaged.",
     "rebuild it on this system, with `-fPIC`"},
    {"version 0 of Ver", Cause::bad_file, "the version tables of {} are damaged",
     "`strip` does this to a file that `patchelf` has edited, as when a wheel's libraries are stripped to save space.",
     "reinstall it, and do not strip it"},
    {"Exec format error", Cause::bad_file, "{} is not for this machine",
     "It was built for a different CPU architecture or operating system, or it is damaged. A script without a `#!` "
     "line gives the same words.",
     "compare what it is with `uname -m`, and get that build", k_identify},
    {"not found", Cause::wrong_libc, "{} is absent, or its interpreter is",
     "If the file exists, what is missing is the loader that it names: it was built for glibc and this is musl or "
     "NixOS, or it is for a different architecture. For a script it is the program on its `#!` line, which Windows "
     "line endings spoil.",
     "see which interpreter it asks for", k_identify},
    {"ELF file", Cause::bad_file, "{} is an ELF file for a different system",
     "It was built for another operating system, byte order or loader, or its header is damaged.",
     "see what it is, and get a build for this system", k_identify},
});

constexpr Meaning k_damaged = {"",
                               Cause::bad_file,
                               "{} is not a loadable library",
                               "It is damaged, or it is a file of debugging symbols, or a static program.",
                               "see what it is, then reinstall it",
                               k_identify};

}  // namespace

Finding refusal_answer(const paste::PastedError& error) {
  const Miss& miss = error.miss;
  if (error.kind == MessageKind::other_system) {
    return answer(
        Cause::unexplained, Confidence::likely,
        fmt::format("this error comes from {}, which is out of scope", miss.reason),
        fmt::format("symdoctor knows the loaders of Linux, glibc and musl. On {}, {} lists what a library needs.",
                    miss.reason,
                    miss.reason == "macOS"     ? "`otool -L`"
                    : miss.reason == "Windows" ? "`dumpbin /dependents`"
                                               : "`readelf -d`"));
  }
  const std::string& path = miss.library.empty() ? miss.object : miss.library;
  const std::string name = file_name(path, "a library");
  const Meaning* meaning = first_where(k_meanings, [&](const Meaning& one) {
    return contains(miss.reason, one.words) && (one.words != "not found" || error.kind == MessageKind::exec);
  });
  if (meaning == nullptr && miss.kind != MissKind::bad_file) {
    return answer(Cause::unexplained, Confidence::possible, fmt::format("{} did not load", name),
                  miss.reason.empty()
                      ? "The program does not pass on what the loader said. That may stand further up in the log."
                      : fmt::format("The reason given is \"{}\", which is none that symdoctor knows.", miss.reason));
  }
  meaning = meaning == nullptr ? &k_damaged : meaning;
  Finding finding = answer(meaning->cause, error.kind == MessageKind::exec ? Confidence::possible : Confidence::likely,
                           replace_all(meaning->title, "{}", name), std::string(meaning->explanation));
  const bool can_spell = contains(path, "/") || !contains(meaning->command, "{}");
  finding.fixes = {advice("first-step", std::string(meaning->fix),
                          can_spell ? replace_all(meaning->command, "{}", shell_word(path)) : "")};
  return finding;
}

}  // namespace symdoctor::explain
