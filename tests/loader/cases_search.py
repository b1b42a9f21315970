"""Scenarios about which files the loader maps. Each function is one scenario."""

import os

from builder import DT_AUDIT, DT_RPATH, DT_RUNPATH, E_MACHINE, EI_OSABI, poke, retag, run_tool

A, B, X, Y = ({f"lib{name}.so": name} for name in "abxy")


def _copies(s, name, *directories):
    """Puts lib<name>.so, which defines <name>, in each directory."""
    for directory in directories:
        s.library(f"{directory}/lib{name}.so", name)


def _shadowed(s):
    """A program that looks in bad/ and then in good/; returns the file to create in bad/."""
    _copies(s, "a", "good")
    s.program(needs=A, runpath="$ORIGIN/bad:$ORIGIN/good")
    return s.file("bad/liba.so")


# Search order


def search_missing_libraries(s):
    """Two libraries beside the program, in the working directory, are not found."""
    _copies(s, "a", ".")
    _copies(s, "b", ".")
    s.program(needs=A | B)


def search_rpath_env_runpath(s):
    """RPATH comes before LD_LIBRARY_PATH, which comes before RUNPATH."""
    s.library("rpath/liba.so", "a", needs=B, runpath="$ORIGIN/../runpath")
    _copies(s, "a", "env")
    _copies(s, "b", "env", "runpath")
    s.program(needs=A, rpath="$ORIGIN/rpath")
    s.env["LD_LIBRARY_PATH"] = s.path("env")


def search_rpath_chain(s):
    """RPATH is inherited nearest ancestor first, each with its owner's $ORIGIN."""
    s.library("top/liba.so", "a", needs=B, rpath="$ORIGIN/near")
    s.library("top/libb.so", "b", needs=X | Y)
    _copies(s, "x", "top", "top/near")
    _copies(s, "y", "top")
    s.program(needs=A, rpath="$ORIGIN/top")


def search_runpath_not_inherited(s):
    """The program's RUNPATH does not serve the needs of its libraries."""
    s.library("lib/liba.so", "a", needs=B)
    _copies(s, "b", "lib")
    s.program(needs=A, runpath="$ORIGIN/lib")


def search_runpath_cancels_rpath(s):
    """A library with a RUNPATH does not see the program's RPATH."""
    s.library("lib/liba.so", "a", needs=B, runpath="$ORIGIN/elsewhere")
    _copies(s, "b", "lib")
    s.program(needs=A, rpath="$ORIGIN/lib")


def search_empty_runpath(s):
    """An empty RUNPATH cancels inherited RPATHs and does not mean the working directory."""
    retag(s.library("lib/liba.so", "a", needs=B, rpath=""), DT_RPATH, DT_RUNPATH)
    _copies(s, "b", "lib", ".")
    s.program(needs=A, rpath="$ORIGIN/lib")


def search_rpath_past_runpath(s):
    """The chain passes over an ancestor with a RUNPATH, ignoring that ancestor's own RPATH."""
    middle = s.library("lib/liba.so", "a", needs=B, runpath="$ORIGIN/run", flags="-Wl,--audit=$ORIGIN/ignored")
    retag(middle, DT_AUDIT, DT_RPATH)
    s.library("lib/run/libb.so", "b", needs=X)
    _copies(s, "x", "lib", "lib/run", "lib/ignored")
    s.program(needs=A, rpath="$ORIGIN/lib")


def search_first_requester_only(s):
    """A library inherits RPATH only from the object that asked for it first."""
    s.library("lib/liba.so", "a", needs=X)
    s.library("lib/libb.so", "b", needs=X, rpath="$ORIGIN/private")
    s.library("lib/libx.so", "x", needs=Y)
    _copies(s, "y", "lib/private")
    s.program(needs=A | B, rpath="$ORIGIN/lib")


def search_earlier_sibling_helps(s):
    """A library that could not find its dependency gets the one loaded for an earlier sibling."""
    s.library("lib/liba.so", "a", needs=X, runpath="$ORIGIN/private")
    s.library("lib/libb.so", "b", needs=X)
    _copies(s, "x", "lib/private")
    s.program(needs=A | B, runpath="$ORIGIN/lib")


def search_later_sibling_too_late(s):
    """A dependency that only a later sibling can find is a failure."""
    s.library("lib/liba.so", "a", needs=X, runpath="$ORIGIN/private")
    s.library("lib/libb.so", "b", needs=X)
    _copies(s, "x", "lib/private")
    s.program(needs=B | A, runpath="$ORIGIN/lib")


def search_env_syntax(s):
    """LD_LIBRARY_PATH splits at ';' too, and takes relative, empty and $ORIGIN entries."""
    _copies(s, "a", "work/relative")
    _copies(s, "b", "work")
    s.library("bin/own/libx.so", "x", needs=Y)
    _copies(s, "y", "bin/own", "bin/own/own")
    s.program("bin/app", needs=A | B | X)
    s.chdir("work")
    s.env["LD_LIBRARY_PATH"] = "relative//;$ORIGIN/own:"


def search_env_empty(s):
    """An empty LD_LIBRARY_PATH is not the working directory."""
    _copies(s, "a", ".")
    s.program(needs=A)
    s.env["LD_LIBRARY_PATH"] = ""


def search_runpath_syntax(s):
    """In a RUNPATH, ';' is ordinary and relative or empty entries start at the working directory."""
    _copies(s, "a", "work/x;y", "work/x", "bin/x;y")
    _copies(s, "b", "work", "bin")
    s.program("bin/app", needs=A | B, runpath="x;y:")
    s.chdir("work")


def search_nodeflib(s):
    """DF_1_NODEFLIB keeps an object from finding a system library."""
    s.library("lib/liba.so", "a", needs={"libm.so.6": ""}, flags="-Wl,-z,nodefaultlib")
    s.program(needs=A, runpath="$ORIGIN/lib")


def search_nodeflib_not_inherited(s):
    """DF_1_NODEFLIB affects neither an object's dependencies nor libraries already loaded."""
    s.library("lib/liba.so", "a", needs=B | {"libc.so.6": ""}, runpath="$ORIGIN", flags="-Wl,-z,nodefaultlib")
    s.library("lib/libb.so", "b", needs={"libm.so.6": ""})
    s.program(needs=A, runpath="$ORIGIN/lib")


def search_glibc_hwcaps(s):
    """A supported glibc-hwcaps subdirectory beats its parent but not an earlier directory."""
    _copies(s, "a", "one", "one/glibc-hwcaps/x86-64-v2", "one/glibc-hwcaps/unknown", "one/tls")
    _copies(s, "b", "one", "two/glibc-hwcaps/x86-64-v2")
    s.program(needs=A | B, runpath="$ORIGIN/one:$ORIGIN/two")


def search_legacy_hwcaps(s):
    """Up to glibc 2.36, tls/ and x86_64/ subdirectories are searched before their parent."""
    _copies(s, "a", "lib", "lib/x86_64", "lib/tls")
    _copies(s, "b", "lib", "lib/x86_64")
    s.program(needs=A | B, runpath="$ORIGIN/lib")


def search_symlink_loop(s):
    """A symlink loop ends the current list of directories, and the next list is tried."""
    s.symlink("one/liba.so", "liba.so")
    _copies(s, "a", "two", "run")
    s.program(needs=A, runpath="$ORIGIN/run")
    s.env["LD_LIBRARY_PATH"] = s.path("one", "two")


# Tokens


def token_spellings(s):
    """${ORIGIN}, $LIB and $PLATFORM are expanded; $ORIGINAL is an ordinary name."""
    _copies(s, "a", "lib", "lib64", "lib/x86_64-linux-gnu")
    _copies(s, "b", "cpu-x86_64", "cpu-haswell", "cpu-xeon_phi")
    _copies(s, "x", "$ORIGINAL")
    s.program(needs=A | B | X, runpath="${ORIGIN}/$LIB:$ORIGIN/cpu-${PLATFORM}:$ORIGINAL")


def token_origin_program_symlink(s):
    """The program's $ORIGIN is the directory of the real file, not of the symlink."""
    _copies(s, "a", "real/lib", "link/lib")
    s.program("real/app", needs=A, runpath="$ORIGIN/lib")
    s.symlink("link/app", "../real/app")
    s.target = s.path("link/app")


def token_origin_library_symlink(s):
    """A library's $ORIGIN is the directory of the symlink it was found through."""
    s.library("real/liba.so", "a", needs=B, runpath="$ORIGIN")
    _copies(s, "b", "real", "link")
    s.symlink("link/liba.so", "../real/liba.so")
    s.program(needs=A, runpath="$ORIGIN/link")


def token_origin_dotdot(s):
    """'..' after a symlinked directory goes to the real parent."""
    s.library("deep/real/liba.so", "a", needs=B, runpath="$ORIGIN/../other")
    _copies(s, "b", "deep/other", "other")
    s.symlink("link", "deep/real")
    s.program(needs=A, runpath="$ORIGIN/link")


def token_in_needed_with_versions(s):
    """A DT_NEEDED name with $ORIGIN no longer matches its own version need once expanded."""
    s.library("lib/liba.so", "a@@V1", soname="$ORIGIN/lib/liba.so")
    s.program(needs={"$ORIGIN/lib/liba.so": "a@V1"})


# Names and identity


def name_with_slash(s):
    """A name with a slash is expanded and opened from the working directory, never searched."""
    _copies(s, "a", "work/sub", "bin/sub")
    _copies(s, "b", "work/sub", "bin/sub")
    s.program("bin/app", needs={"sub/liba.so": "a", "$ORIGIN/sub/libb.so": "b"}, rpath="$ORIGIN")
    s.chdir("work")


def name_soname_reused(s):
    """A file's soname need not match the request, and then answers later requests."""
    s.library("lib/liba.so", "a b", soname="libb.so")
    _copies(s, "b", "lib")
    s.program(needs=A | B, runpath="$ORIGIN/lib")


def name_inode_reused(s):
    """Symlinks and hard links to a loaded file are that object; a copy is a second object."""
    first = s.library("lib/liba.so", "a b x y", soname="")
    s.symlink("lib/libb.so", "liba.so")
    os.link(first, s.file("lib/libx.so"))
    s.library("lib/liby.so", "a b x y", soname="")
    s.program(needs=A | B | X | Y, runpath="$ORIGIN/lib")


def name_basename_not_reused(s):
    """An object loaded by path does not answer to its file name when it has no soname."""
    s.library("private/liba.so", "a", soname="")
    s.program(needs={s.path("private/liba.so"): "a", "liba.so": ""})


def name_program_soname_and_cycle(s):
    """Libraries may need each other, and the program itself through its soname."""
    s.library("lib/liba.so", "a", needs=B)
    s.library("lib/libb.so", "b", needs=A | {"libapp.so": "f"})
    s.program(defines="f", export=True, needs=A, rpath="$ORIGIN/lib", flags="-Wl,-soname,libapp.so")


# Unusable files


def file_skipped(s):
    """Files of another class or machine and dangling symlinks are passed over."""
    s.library("class/liba.so", "a", abi="glibc-i386")
    poke(s.library("machine/liba.so", "a"), E_MACHINE, "<H", 183)
    s.symlink("dangling/liba.so", "nowhere")
    _copies(s, "a", "good")
    s.program(needs=A, runpath=s.path("class", "machine", "dangling", "good/liba.so", "good"))


def file_only_wrong_class(s):
    """When the only candidate is 32-bit, the error is 'wrong ELF class'."""
    s.library("lib/liba.so", "a", abi="glibc-i386")
    s.program(needs=A, runpath="$ORIGIN/lib")


def file_too_short(s):
    """An empty file stops the search although a good one comes later."""
    _shadowed(s).touch()


def file_linker_script(s):
    """A linker script stops the search with 'invalid ELF header'."""
    _shadowed(s).write_text("/* GNU ld script */\nOUTPUT_FORMAT(elf64-x86-64)\nGROUP ( liba.so.1 )\n")


def file_directory(s):
    """A directory with the library's name stops the search."""
    _shadowed(s).mkdir()


def file_foreign_osabi(s):
    """A library marked for FreeBSD stops the search."""
    _shadowed(s)
    poke(s.library("bad/liba.so", "a"), EI_OSABI, "B", 9)


def file_debug_only(s):
    """A separate debug file stops the search."""
    bad = _shadowed(s)
    run_tool("objcopy", "--only-keep-debug", s.file("good/liba.so"), bad)


def file_pie_executable(s):
    """A position-independent executable cannot serve as a library."""
    s.program("bad/liba.so", "a", export=True)
    _shadowed(s)


def file_fixed_executable(s):
    """An ET_EXEC executable cannot serve as a library."""
    s.program("bad/liba.so", "a", export=True, pie=False)
    _shadowed(s)


def file_truncated(s):
    """A library cut off after its headers is mapped, and kills the process when touched."""
    _shadowed(s).write_bytes(s.file("good/liba.so").read_bytes()[:2048])


def file_missing_interpreter(s):
    """The kernel refuses a program whose PT_INTERP does not exist."""
    s.program(flags=f"-Wl,--dynamic-linker={s.path('ld-missing.so.2')}")


def file_static_program(s):
    """A static program involves no loader and ignores LD_PRELOAD."""
    _copies(s, "a", "lib")
    s.program(pie=False, flags="-static")
    s.env["LD_PRELOAD"] = s.path("lib/liba.so")


# Preloads and filters


def preload_syntax(s):
    """Preloads split at ':' and ' ', are searched like the program's needs, and may be unusable."""
    s.library("lib/libfirst.so", "a")
    s.library("pre/second.so", "a b", soname="libb.so")
    s.file("pre/empty.so").touch()
    _copies(s, "a", "lib")
    s.program(needs=A | B, runpath="$ORIGIN/lib")
    s.env["LD_PRELOAD"] = "libabsent.so libfirst.so::pre/empty.so:./pre/second.so"


def preload_dependencies_come_late(s):
    """A preload's needs follow the program's own, and inherit the program's RPATH."""
    s.library("pre/libpre.so", needs=B)
    _copies(s, "a", "lib")
    s.library("lib/libb.so", "a b")
    s.program(needs=A, rpath="$ORIGIN/lib")
    s.env["LD_PRELOAD"] = s.path("pre/libpre.so")


def preload_missing_dependency(s):
    """A preload that is found but lacks a dependency is fatal."""
    s.library("pre/libpre.so", needs=B)
    s.program()
    s.env["LD_PRELOAD"] = s.path("pre/libpre.so")


def filter_goes_first(s):
    """Filtees go in front of their filter, and a missing DT_AUXILIARY is ignored."""
    s.library("lib/liba.so", "a own", flags="-Wl,--filter=libreal.so")
    s.library("lib/libreal.so", "a")
    s.library("lib/libb.so", "b", flags="-Wl,-f,libabsent.so,-f,libfast.so")
    s.library("lib/libfast.so", "b")
    s.program(needs={"liba.so": "a own"} | B, rpath="$ORIGIN/lib")


def filter_missing(s):
    """A missing DT_FILTER filtee is fatal."""
    s.library("lib/liba.so", "a", flags="-Wl,--filter=libreal.so")
    s.program(needs=A, rpath="$ORIGIN/lib")
