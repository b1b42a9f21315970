"""Scenarios for rules that are otherwise known only from glibc's source. Each function is one scenario."""

import struct

from builder import poke

A = {"liba.so": "a"}


def _first_of_two(s, *edit):
    """An edited library comes before a good one."""
    s.library("good/liba.so", "a")
    poke(s.library("bad/liba.so", "a"), *edit)
    s.program(needs=A, runpath="$ORIGIN/bad:$ORIGIN/good")


def _tls(size, model="initial-exec", alignment=1):
    return (
        f'static __thread char block[{size}] __attribute__((tls_model("{model}"), aligned({alignment})));\n'
        "char *get_block(void) { return block; }\n"
    )


def header_big_endian(s):
    _first_of_two(s, 5, "B", 2)


def header_ident_version(s):
    _first_of_two(s, 6, "B", 2)


def header_abi_version(s):
    _first_of_two(s, 8, "B", 1)


def header_padding(s):
    _first_of_two(s, 12, "B", 1)


def header_relocatable(s):
    _first_of_two(s, 16, "<H", 1)


def header_version(s):
    _first_of_two(s, 20, "<I", 2)


def header_table_past_the_end(s):
    _first_of_two(s, 32, "<Q", 1 << 30)


def header_entry_size(s):
    _first_of_two(s, 54, "<H", 32)


def header_no_segments(s):
    _first_of_two(s, 56, "<H", 0)


def segment_skewed(s):
    """The first PT_LOAD's address is moved within its page."""
    _first_of_two(s, 64 + 16, "<Q", 8)


def segment_small_alignment(s):
    _first_of_two(s, 64 + 48, "<Q", 16)


def no_section_table(s):
    _first_of_two(s, 40, "<Q", 0)
    poke(s.file("bad/liba.so"), 60, "<HH", 0, 0)


def tables_span_two_segments(s):
    """patchelf leaves that in programs. Here the first PT_LOAD is split within the string table."""
    library = s.library("lib/liba.so", " ".join(["a@@V1", *(f"f{i}_{'x' * 400}" for i in range(20))]))
    data = library.read_bytes()
    (count,) = struct.unpack_from("<H", data, 56)
    first, *others, _ = struct.iter_unpack("<IIQQQQQQ", data[64 : 64 + 56 * count])
    size = first[5] - 4096
    halves = [(*first[:5], 4096, 4096, first[7]), (*first[:2], 4096, 4096, 4096, size, size, first[7])]
    for index, header in enumerate(halves + others):
        poke(library, 64 + 56 * index, "<IIQQQQQQ", *header)
    s.program(needs={"liba.so": "a@V1"}, rpath="$ORIGIN/lib")


def search_relative_entry_is_a_file(s):
    """Up to glibc 2.38, that ends the list."""
    s.file("plain").touch()
    s.library("lib/liba.so", "a")
    s.program(needs=A)
    s.env["LD_LIBRARY_PATH"] = "plain:lib"


def filter_moves_a_later_library_forward(s):
    s.library("lib/liba.so", "a", flags="-Wl,--filter=libreal.so")
    s.library("lib/libreal.so", "a", needs={"libdeep.so": ""})
    s.library("lib/libdeep.so", "x")
    s.program(needs=A | {"libreal.so": ""}, rpath="$ORIGIN/lib")


def symbol_no_plt_fails_now(s):
    s.library("lib/liba.so", "a", uses="g", flags="-fno-plt")
    s.program(needs=A, rpath="$ORIGIN/lib")


def isa_level_too_high(s):
    """x86-64-v4; on a processor that has it, this loads."""
    s.library("lib/liba.so", "a", flags="-Wl,-z,x86-64-v4")
    s.program(needs=A, rpath="$ORIGIN/lib")


def dlopen_static_tls_just_fits(s):
    s.host_program()
    s.plugin(source=_tls(1664))


def dlopen_static_tls_just_too_large(s):
    s.host_program()
    s.plugin(source=_tls(1729))


def dlopen_static_tls_is_shared(s):
    s.library("first.so", source=_tls(1000))
    s.host_program()
    s.preopen("first.so", is_global=False)
    s.plugin(source=_tls(1000))


def dlopen_static_tls_over_aligned(s):
    s.host_program()
    s.plugin(source=_tls(8, alignment=256))


def dlopen_static_tls_tunable(s):
    s.host_program()
    s.plugin(source=_tls(4096))
    s.env["GLIBC_TUNABLES"] = "glibc.rtld.optional_static_tls=0x2000"


def dlopen_descriptors_take_static_tls(s):
    s.library("first.so", source=_tls(500, "local-dynamic"), flags="-mtls-dialect=gnu2")
    s.host_program()
    s.preopen("first.so", is_global=False)
    s.plugin(source=_tls(1400))


def musl_initial_exec_in_a_plugin(s):
    s.sysroot("musl-x86_64")
    s.host_program()
    s.plugin(source=_tls(8))


def musl_opens_a_glibc_library(s):
    s.sysroot("musl-x86_64")
    s.host_program()
    s.plugin(abi="glibc-x86_64", libc=True, source="int __fprintf_chk(); int f(void) { return __fprintf_chk(); }\n")
