"""Scenarios for other ABIs and for roots with their own /etc. Each function is one scenario."""

from builder import ABIS, Unavailable

A, B, X, Y = ({f"lib{name}.so.1": name} for name in "abxy")
MUSL = "musl-x86_64"


def _copies(s, name, *directories):
    for directory in directories:
        s.library(f"{directory}/lib{name}.so.1", name)


def _use_i386(s):
    s.abi = "glibc-i386"
    try:
        s.program()
    except RuntimeError as error:
        raise Unavailable("gcc -m32 cannot link programs") from error


def _cache_order(s, cache_format):
    s.sysroot()
    _copies(s, "a", "opt/one", "opt/two", "usr/lib")
    _copies(s, "b", "opt/one", "opt/run")
    s.library("opt/one/libx.so.1", "x", abi="glibc-i386")
    _copies(s, "x", "opt/two")
    s.ldconfig(["opt/one", "opt/two"], cache_format)
    s.program(needs=A | B | X, runpath="/opt/run")


def cache_new_format(s):
    """The cache comes after RUNPATH and before default directories; other ABIs' entries are skipped."""
    _cache_order(s, "new")


def cache_compat_format(s):
    """A cache with the old table in front of the new one gives the same answers."""
    _cache_order(s, "compat")


def cache_old_format(s):
    """A cache with only the old table gives the same answers."""
    _cache_order(s, "old")


def cache_stale_entry(s):
    """When the cached file is gone the default directories are next, not the second entry."""
    s.sysroot()
    _copies(s, "a", "opt/one", "opt/two")
    s.ldconfig(["opt/one", "opt/two"])
    s.file("opt/one/liba.so.1").unlink()
    _copies(s, "a", "usr/lib")
    s.program(needs=A)


def cache_not_refreshed(s):
    """A library added to an ld.so.conf directory after ldconfig ran is not found."""
    s.sysroot()
    _copies(s, "b", "opt/one")
    s.ldconfig(["opt/one"])
    _copies(s, "a", "opt/one")
    s.program(needs=A)


def cache_hwcaps_and_digits(s):
    """In the cache a glibc-hwcaps entry beats earlier directories, and digits compare as numbers."""
    s.sysroot()
    _copies(s, "a", "opt/one", "opt/two/glibc-hwcaps/x86-64-v2", "opt/two/glibc-hwcaps/unknown")
    _copies(s, "b", "opt/one")
    s.ldconfig(["opt/one", "opt/two"])
    s.program(needs=A | {"libb.so.01": "b"})


def cache_nodeflib(s):
    """DF_1_NODEFLIB still allows cache entries outside the default directories."""
    s.sysroot()
    s.library("usr/lib/liba.so.1", "a", needs=B, flags="-Wl,-z,nodefaultlib")
    _copies(s, "b", "opt/one")
    s.ldconfig(["opt/one"])
    s.program(needs=A)


def root_default_directories(s):
    """Without a cache the loader's built-in directories are used, and symlinks stay in the root."""
    s.sysroot()
    _copies(s, "a", ABIS[s.abi].system_dir, "usr/lib", "usr/local/lib", "usr/lib64")
    _copies(s, "b", "opt/real")
    s.symlink("usr/lib/libb.so.1", "/opt/real/libb.so.1")
    s.program(needs=A | B)


def root_preload_file(s):
    """/etc/ld.so.preload allows comments and missing entries, and follows LD_PRELOAD."""
    s.sysroot()
    for name, defines in (("env", "a"), ("file", "a b"), ("comment", "a b")):
        s.library(f"opt/{name}.so", defines)
    s.library("usr/lib/liba.so.1", "a b")
    s.file("etc/ld.so.preload").write_text("# /opt/comment.so\n/opt/absent.so\t/opt/file.so\n")
    s.program(needs={"liba.so.1": "a b"})
    s.env["LD_PRELOAD"] = "/opt/env.so"


def i386_loads(s):
    """A 32-bit program skips a 64-bit library, has its own $LIB and binds through REL tables."""
    _use_i386(s)
    s.library("wide/liba.so.1", "a", abi="glibc-x86_64")
    for directory in ("lib32", "lib", "lib/i386-linux-gnu"):
        s.library(f"{directory}/liba.so.1", "a@@V1 data:x tls:t", uses="data:x")
    s.program(needs={"liba.so.1": "a@V1 data:x tls:t"}, runpath="$ORIGIN/wide:$ORIGIN/$LIB", pie=False)


def i386_fails_later(s):
    """A 32-bit program with a missing function starts under lazy binding."""
    _use_i386(s)
    _copies(s, "a", "lib")
    s.program(needs={"liba.so.1": "a f"}, runpath="$ORIGIN/lib")


def aarch64_loads(s):
    """An AArch64 program skips an x86-64 library and binds calls, copies and TLS descriptors."""
    s.sysroot("glibc-aarch64")
    s.library("opt/liba.so.1", "a", abi="glibc-x86_64")
    s.library(f"{ABIS[s.abi].system_dir}/liba.so.1", "a@@V1 data:x tls:t", uses="data:x tls:t")
    s.program(needs={"liba.so.1": "a@V1 data:x"}, runpath="/opt", pie=False)


def aarch64_tls_descriptor_missing(s):
    """A TLS descriptor is bound at start-up although it sits among the PLT relocations."""
    s.sysroot("glibc-aarch64")
    s.library("usr/lib/liba.so.1", "a", uses="tls:t")
    s.program(needs=A)


def musl_search_order(s):
    """musl tries LD_LIBRARY_PATH before RPATH, inherits it past a RUNPATH, and inherits RUNPATH."""
    s.sysroot(MUSL)
    s.library("env/liba.so.1", "a", needs=B, runpath="$ORIGIN/run")
    _copies(s, "a", "rpath")
    s.library("rpath/libb.so.1", "b", needs=X | Y)
    _copies(s, "x", "env/run", "rpath")
    _copies(s, "y", "usr/local/lib", "usr/lib")
    s.program(needs=A, rpath="/rpath")
    s.env["LD_LIBRARY_PATH"] = "/env"


def musl_path_file(s):
    """musl's path file replaces the default directories."""
    s.sysroot(MUSL)
    s.file("etc/ld-musl-x86_64.path").write_text("/opt/none\n/opt/one:/opt/two\n")
    _copies(s, "a", "opt/two")
    _copies(s, "b", "usr/lib")
    s.program(needs=A | B)


def musl_unknown_token(s):
    """One token other than $ORIGIN makes musl drop the whole RUNPATH."""
    s.sysroot(MUSL)
    _copies(s, "a", "opt")
    s.program(needs=A, runpath="/opt:/$LIB")


def musl_soname_ignored(s):
    """musl does not match a request against the soname of a loaded object."""
    s.sysroot(MUSL)
    s.library("lib/liba.so.1", "a b", soname="libb.so.1")
    s.program(needs=A | B)


def musl_versions_and_reserved_names(s):
    """musl ignores needed versions, skips hidden definitions and is itself libm and libpthread."""
    s.sysroot(MUSL)
    s.library("lib/liba.so.1", "a@@V1 b@V1")
    _copies(s, "b", "lib")
    s.library("lib/libm.so.6", "a")
    s.program(needs={"libm.so.6": "", "libpthread.so.0": "", "liba.so.1": "a@V9 b@V1", "libb.so.1": ""})


def musl_no_lazy_binding(s):
    """Under musl a missing function, or one defined only as an IFUNC, stops the program at once."""
    s.sysroot(MUSL)
    s.library("lib/liba.so.1", "a ifunc:g")
    s.program(needs={"liba.so.1": "a f g"})


def musl_dlopen(s):
    """Under musl the host's RUNPATH serves the plugin, and the host's symbols come first."""
    s.sysroot(MUSL)
    s.library("opt/liba.so.1", "a api")
    s.host_program(defines="api", export=True, runpath="/opt")
    s.plugin(needs={"liba.so.1": "a api"})
