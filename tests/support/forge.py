"""Writes x86-64 libraries byte by byte, with tables that no linker would make. They hold no code."""

import struct

DT_NEEDED, DT_HASH, DT_STRTAB, DT_SYMTAB, DT_RELA, DT_RELASZ, DT_RELAENT, DT_STRSZ = 1, 4, 5, 6, 7, 8, 9, 10
DT_SONAME, DT_RPATH, DT_GNU_HASH, DT_VERDEF, DT_VERNEED = 14, 15, 0x6FFFFEF5, 0x6FFFFFFC, 0x6FFFFFFE


def words(*values):
    return struct.pack(f"<{len(values)}I", *values)


def packed(names):
    """A string table, and where each name starts in it."""
    strings, starts = bytearray(1), []
    for name in names:
        starts.append(len(strings))
        strings += name + b"\0"
    return bytes(strings), starts


def library(path, strings=b"\0", *, tags=(), uses=(), defines=(), tables=None, gap=0):
    """`uses` and `defines` are offsets into `strings`. `tables` maps a tag to the bytes that it points to.

    The tables follow a hole of `gap` bytes. Without a hash table among them, all symbols are on one chain.
    """
    symbols = [struct.pack("<IBxHQQ", name, 0x12, 0, 0, 0) for name in uses]
    symbols += [struct.pack("<IBxHQQ", name, 0x12, 1, 8, 0) for name in defines]
    count = len(symbols) + 1
    tables = {DT_STRTAB: strings, DT_SYMTAB: bytes(24) + b"".join(symbols), **(tables or {})}
    if DT_GNU_HASH not in tables:
        tables.setdefault(DT_HASH, words(1, count, count - 1 if defines else 0, 0, *range(count - 1)))
    tables[DT_RELA] = b"".join(struct.pack("<QIIQ", 8, 6, index + 1, 0) for index in range(len(uses)))

    start = 4096 + gap
    tags, body = [*tags, (DT_STRSZ, len(strings)), (DT_RELASZ, 24 * len(uses)), (DT_RELAENT, 24)], b""
    for tag, table in tables.items():
        tags.append((tag, start + len(body)))
        body += table + bytes(-len(table) % 8)
    dynamic = b"".join(struct.pack("<QQ", *tag) for tag in [*tags, (0, 0)])
    at, end = start + len(body), start + len(body) + len(dynamic)

    path.parent.mkdir(parents=True, exist_ok=True)
    with open(path, "wb") as file:
        file.write(struct.pack("<7s9xHHIQQQIHHH6x", b"\x7fELF\2\1\1", 3, 62, 1, 0, 64, 0, 0, 64, 56, 3))
        file.write(struct.pack("<IIQQQQQQ", 1, 6, 0, 0, 0, end, end, 4096))  # PT_LOAD
        file.write(struct.pack("<IIQQQQQQ", 2, 6, at, at, at, len(dynamic), len(dynamic), 8))  # PT_DYNAMIC
        file.write(struct.pack("<IIQQQQQQ", 0x6474E551, 6, 0, 0, 0, 0, 0, 16))  # PT_GNU_STACK
        file.seek(start)
        file.write(body + dynamic)
    return path


def plain(path, *, needs=(), uses=(), defines=(), rpath=None, soname=None, **options):
    """The same, from names."""
    named = [(DT_NEEDED, name) for name in needs] + [(DT_RPATH, rpath), (DT_SONAME, soname)]
    named = [(tag, name) for tag, name in named if name is not None]
    strings, starts = packed([*uses, *defines, *(name for _, name in named)])
    first, second = len(uses), len(uses) + len(defines)
    tags = [(tag, start) for (tag, _), start in zip(named, starts[second:], strict=True)]
    return library(path, strings, tags=tags, uses=starts[:first], defines=starts[first:second], **options)
