"""Scenarios about versions, symbols and dlopen. Each function is one scenario."""

from builder import DT_NULL, DT_SYMBOLIC, retag, weaken_version_needs

LIB = "$ORIGIN/lib"


def _program(s, used_from_a, **options):
    """A program that needs lib/liba.so."""
    return s.program(needs={"liba.so": used_from_a}, rpath=LIB, **options)


def _initial_exec_tls(size):
    return (
        f'static __thread char block[{size}] __attribute__((tls_model("initial-exec")));\n'
        "char *get_block(void) { return block; }\n"
    )


# Versions


def version_missing(s):
    """Every needed version that the library lacks is reported, even under lazy binding."""
    s.library("lib/liba.so", "f@@V1 g@@V1 h@@V1")
    _program(s, "f@V1 g@V2 h@V3")


def version_checked_in_named_file(s):
    """A version must be defined by the file named in the need, whoever else defines it."""
    s.library("lib/liba.so", "g@@V1")
    s.library("lib/libb.so", "f@@V2")
    s.program(needs={"libb.so": "", "liba.so": "f@V2"}, rpath=LIB)


def version_symbol_moved(s):
    """Once the named file defines the version, any object may provide the symbol."""
    s.library("lib/liba.so", "g@@V1", needs={"libb.so": ""})
    s.library("lib/libb.so", "f@@V1")
    _program(s, "f@V1")


def version_present_symbol_absent(s):
    """The library has the version and the name, but not the name at that version."""
    s.library("lib/liba.so", "g@@V1 f@@V2")
    _program(s, "f@V1")


def version_needed_by_weak_symbol(s):
    """A version is required even if only weak references use it."""
    s.library("lib/liba.so", "g@@V1")
    _program(s, "weak:f@V2")


def version_weak_need(s):
    """A missing version marked VER_FLG_WEAK is only a warning."""
    s.library("lib/liba.so", "g@@V1")
    weaken_version_needs(_program(s, "g@V1 weak:f@V2"))


def version_no_information(s):
    """A library with version needs but no definitions satisfies any version, with a warning."""
    s.library("lib/liba.so", "f", libc=True)
    _program(s, "f@V1")


def version_no_tables_at_all(s):
    """Up to glibc 2.40, binding a version to the named file aborts if it has no version tables."""
    s.library("lib/liba.so", "f")
    _program(s, "f@V1")


def version_reference_matching(s):
    """A versioned reference skips other versions and takes hidden or unversioned definitions."""
    s.library("lib/libfirst.so", "f@@V2 g@@OTHER base")
    s.library("lib/libplain.so", "plain")
    s.library("lib/liba.so", "f@V1 f@@V2 g@@V1 base@@V1 plain@@V1")
    s.program(needs={"libfirst.so": "", "libplain.so": "", "liba.so": "f@V1 g@V1 base@V1 plain@V1"}, rpath=LIB)


def version_unversioned_reference(s):
    """An unversioned reference takes the first version even if hidden, else only a default one."""
    s.library("lib/liba.so", "oldest@V1 newest@V2 newest@@V3 retired@V2")
    s.library("lib/libb.so", "oldest newest retired")
    s.program(needs={"liba.so": "oldest newest retired", "libb.so": ""}, rpath=LIB)


# Symbols


def symbol_functions_fail_later(s):
    """Missing functions that are only called do not stop a lazily bound program from starting."""
    s.library("lib/liba.so", "f", uses="h")
    _program(s, "f g")


def symbol_address_fails_now(s):
    """A function whose address is taken is bound at start-up."""
    s.library("lib/liba.so", "f", uses="address:g")
    _program(s, "f")


def symbol_copy_source_missing(s):
    """A copy relocation needs a library's definition although the program defines the name."""
    s.library("lib/liba.so", "f")
    _program(s, "data:x", pie=False)


def symbol_bind_now_flag(s):
    """A library linked with -z now binds its calls at start-up."""
    s.library("lib/liba.so", "f", uses="g", flags="-Wl,-z,now")
    _program(s, "f")


def symbol_bind_now_is_per_object(s):
    """The program's -z now does not make its libraries bind early."""
    s.library("lib/liba.so", "f", uses="g")
    _program(s, "f", flags="-Wl,-z,now")


def symbol_bind_now_variable(s):
    """Any non-empty LD_BIND_NOW, even 0, turns lazy binding off."""
    s.library("lib/liba.so", "f", uses="g")
    _program(s, "f")
    s.env["LD_BIND_NOW"] = "0"


def symbol_harmless_undefined(s):
    """Weak references and undefined symbols that no relocation uses may stay undefined."""
    s.library("lib/liba.so", "f", uses="weak:g weak:data:x", source='__asm__(".globl unused");\n')
    _program(s, "f")


def symbol_breadth_first(s):
    """The first definition in breadth-first order wins, weak or not, whoever was linked against."""
    s.library("lib/liba.so", "weak:g", needs={"libdeep.so": "f"}, uses="sibling")
    s.library("lib/libb.so", "f g sibling", uses="g")
    s.library("lib/libdeep.so", "f")
    s.program(needs={"liba.so": "", "libb.so": "g"}, rpath=LIB)


def symbol_dynamic_weak(s):
    """With LD_DYNAMIC_WEAK a later strong definition beats an earlier weak one."""
    s.library("lib/liba.so", "weak:f weak:g")
    s.library("lib/libb.so", "f weak:g")
    s.program(needs={"liba.so": "f g", "libb.so": ""}, rpath=LIB)
    s.env["LD_DYNAMIC_WEAK"] = "1"


def symbol_not_exported(s):
    """Hidden symbols, and a program's symbols outside .dynsym, define nothing."""
    s.library("lib/liba.so", "hidden:f", uses="data:x")
    _program(s, "f", defines="data:x")


def symbol_protected_and_symbolic(s):
    """The program interposes a library's own symbols unless they are protected or DT_SYMBOLIC."""
    s.library("lib/liba.so", "f protected:data:x", uses="f", source="extern int x; int *p = &x;\n")
    retag(s.library("lib/libb.so", "g", uses="g f"), DT_NULL, DT_SYMBOLIC)
    s.program(defines="f g data:x", export=True, needs={"liba.so": "", "libb.so": ""}, rpath=LIB)


def symbol_copy_relocation(s):
    """The program's copy is filled from the library, whose own references bind to the copy."""
    s.library("lib/liba.so", "data:x@@V1", uses="data:x")
    _program(s, "data:x@V1", pie=False)


def symbol_canonical_plt(s):
    """An undefined function with a value satisfies address references but not calls."""
    s.library("lib/liba.so", "f")
    s.library("lib/libaddress.so", uses="address:f")
    s.library("lib/libcall.so", uses="f")
    s.program(needs={"liba.so": "address:f", "libaddress.so": "", "libcall.so": ""}, rpath=LIB, pie=False)


def symbol_kinds(s):
    """TLS at offset 0, IFUNC and a variable called as a function all bind, through DT_HASH too."""
    s.library("lib/liba.so", "tls:t ifunc:f data:g", uses="h", flags="-Wl,--hash-style=sysv")
    s.library("lib/libb.so", "h", uses="tls:t")
    s.program(needs={"liba.so": "tls:t f g", "libb.so": "h"}, rpath=LIB)


def symbol_tls_missing(s):
    """A library's thread-local variable is looked up at once, and only the one that is absent is missed."""
    s.library("lib/liba.so", "tls:here")
    s.library("lib/libb.so", "h", needs={"liba.so": "tls:here tls:gone"})
    s.program(needs={"libb.so": "h"}, rpath=LIB)


# dlopen


def dlopen_global_scope_first(s):
    """The host and its libraries come before the plugin and its own dependencies."""
    s.library("lib/libhost.so", "g")
    s.library("lib/liba.so", "f g h", uses="back")
    s.host_program(defines="f api", export=True, needs={"libhost.so": ""}, runpath=LIB)
    s.plugin(defines="back", needs={"liba.so": "f g h"}, uses="api", runpath=LIB)


def dlopen_host_does_not_export(s):
    """A host linked without --export-dynamic offers the plugin nothing."""
    s.host_program(defines="api")
    s.plugin(uses="api")


def dlopen_local_is_invisible(s):
    """A library opened earlier with RTLD_LOCAL does not provide symbols."""
    s.library("lib/liba.so", "f")
    s.host_program()
    s.preopen("lib/liba.so", is_global=False)
    s.plugin(uses="f")


def dlopen_global_is_visible(s):
    """RTLD_GLOBAL exposes a library and its dependencies, including one opened locally before."""
    s.library("lib/liba.so", "f", needs={"libb.so": ""})
    s.library("lib/libb.so", "g")
    s.host_program()
    s.preopen("lib/libb.so", is_global=False)
    s.preopen("lib/liba.so", is_global=True)
    s.plugin(uses="f g")


def dlopen_host_rpath(s):
    """The host's RPATH serves the plugin's needs, after the plugin's own RPATH."""
    for directory in ("lib", "own"):
        s.library(f"{directory}/liba.so", "f")
    s.library("lib/libb.so", "g")
    s.host_program(rpath=LIB)
    s.plugin(needs={"liba.so": "f", "libb.so": "g"}, rpath="$ORIGIN/own")


def dlopen_host_runpath(s):
    """The host's RUNPATH does not serve the plugin's needs."""
    s.library("lib/liba.so", "f")
    s.host_program(runpath=LIB)
    s.plugin(needs={"liba.so": "f"})


def dlopen_loaded_soname_wins(s):
    """An old library opened earlier, even locally, displaces the plugin's bundled newer one."""
    s.library("old/liba.so", "f@@V1")
    s.library("lib/liba.so", "f@@V1 g@@V2")
    s.host_program()
    s.preopen("old/liba.so", is_global=False)
    s.plugin(needs={"liba.so": "g@V2"}, rpath=LIB)


def dlopen_no_rebinding(s):
    """A library loaded earlier joins the plugin's scope with its dependencies and its old bindings."""
    s.library("lib/liba.so", "f", needs={"libb.so": "g"}, runpath="$ORIGIN")
    s.library("lib/libb.so", "g h")
    s.host_program()
    s.preopen("lib/liba.so", is_global=False)
    s.plugin(defines="g", needs={"liba.so": "f"}, uses="g h")


def dlopen_unique_symbol(s):
    """A STB_GNU_UNIQUE definition already bound wins even from another RTLD_LOCAL scope."""
    s.library("first.so", "unique:x unique:idle data:y", uses="data:x data:y")
    s.host_program()
    s.preopen("first.so", is_global=False)
    s.plugin(defines="unique:x unique:idle data:y", uses="data:x data:idle data:y")


def dlopen_noopen(s):
    """DF_1_NOOPEN on a dependency makes dlopen fail."""
    s.library("lib/liba.so", "f", flags="-Wl,-z,nodlopen")
    s.host_program()
    s.plugin(needs={"liba.so": "f"}, runpath=LIB)


def dlopen_executable_stack(s):
    """A plugin that wants an executable stack loads up to glibc 2.40 only."""
    s.host_program()
    s.plugin(flags="-Wl,-z,execstack")


def dlopen_static_tls_fits(s):
    """1 KiB of initial-exec TLS fits the reserve, and dynamic TLS of any size needs none."""
    s.library("lib/liba.so", source="__thread char big[65536]; char *get_big(void) { return big; }\n")
    s.host_program()
    s.plugin(source=_initial_exec_tls(1024), needs={"liba.so": ""}, runpath=LIB)


def dlopen_static_tls_exhausted(s):
    """4 KiB of initial-exec TLS does not fit the reserve."""
    s.host_program()
    s.plugin(source=_initial_exec_tls(4096))
