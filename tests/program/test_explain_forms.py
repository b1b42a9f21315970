"""Each form in which a loader error arrives is read into the right fields. All examples are made up."""

# ruff: noqa: E501

import json
import os
import random
import subprocess
import textwrap
import urllib.parse
from concurrent.futures import ThreadPoolExecutor

import pytest
from program import SYMDOCTOR

ABSENT = "cannot open shared object file: No such file or directory"
LONG = "_ZN3c106detail14torchCheckFailEPKcS2_jRKNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE"


def explain(text):
    data = text if isinstance(text, bytes) else text.encode()
    done = subprocess.run([SYMDOCTOR, "explain", "--text-only", "--json"], input=data, capture_output=True)
    assert done.returncode in (0, 1), done.stderr
    return json.loads(done.stdout)


def read(text):
    fields = ("kind", "object", "symbol", "version", "library")
    return [{name: error[name] for name in fields if error[name]} for error in explain(text)["errors"]]


def error(kind, **fields):
    return {"kind": kind, **{name: value for name, value in fields.items() if value}}


def symbol(name="foo", object="/a/b.so", version=None, library=None):
    return error("undefined-symbol", object=object, symbol=name, version=version, library=library)


def library(name="libx.so.1", object=None):
    return error("missing-library", object=object, library=name)


def version(name="X_2", library="/l/libx.so.1", object="/a/b.so"):
    return error("missing-version", object=object, version=name, library=library)


def bad(library="/a/b.so", object=None):
    return error("bad-file", library=library, object=object)


def other(library=None, object=None):
    return error("other", library=library, object=object)


LOADERS = [
    (f"app: error while loading shared libraries: libx.so.1: {ABSENT}", library(object="app")),
    (f"libx.so.1: {ABSENT}", library()),
    (f"OSError: plugin: {ABSENT}", library("plugin")),
    ("/l/libx.so: cannot open shared object file: Permission denied", library("/l/libx.so")),
    ("app: symbol lookup error: /a/b.so: undefined symbol: foo", symbol()),
    ("app: symbol lookup error: app: undefined symbol: foo", symbol(object="app")),
    ("/a/b.so: undefined symbol: foo, version libx.so.1", symbol(version="libx.so.1")),
    ("/a/b.so: undefined symbol: foo, version Qt_5.15.", symbol(version="Qt_5.15")),
    ("/a/b.so: undefined symbol: n::f(int, char const*) const", symbol("n::f(int, char const*) const")),
    (
        "app: relocation error: /a/b.so: symbol foo, version X_1 not defined in file libx.so.1 with link time reference",
        symbol(version="X_1", library="libx.so.1"),
    ),
    (
        "/a/b.so: symbol get_symbol version X_1 not defined in file libx.so.1 with link time reference",
        symbol("get_symbol", version="X_1", library="libx.so.1"),
    ),
    ("app: /l/libx.so.1: version `X_2' not found (required by /a/b.so)", version()),
    ("/l/libx.so.1: version X_2 not found (required by /a/b.so)", version()),
    ('/l/libx.so.1: version "X_2" not found', version(object=None)),
    ("app: /l/libx.so.1: weak version `X_2' not found (required by /a/b.so)", version()),
    ("GLIBC_2.34 not found on my server", version("GLIBC_2.34", None, None)),
    ("app: /l/libx.so.1: no version information available (required by app)", other("/l/libx.so.1", "app")),
    (
        "ERROR: ld.so: object '/a/b.so' from LD_PRELOAD cannot be preloaded (cannot open shared object file): ignored.",
        other("/a/b.so"),
    ),
    (
        "ERROR: ld.so: object '/a/b.so' from /etc/ld.so.preload cannot be preloaded (wrong ELF class: ELFCLASS32): ignored.",
        other("/a/b.so"),
    ),
    ("\tlibm.so.6 => /lib/libm.so.6 (0x00007f)\n\tlibx.so.1 => not found", library()),
    ("\tlibx.so.1 (X_2) => not found", version(library="libx.so.1", object=None)),
    ("undefined symbol: foo\t(./b.so)", symbol(object="./b.so")),
    (
        "Error loading shared library libx.so.1: No such file or directory (needed by /a/b.so)",
        library(object="/a/b.so"),
    ),
    ("OSError: Error loading shared library libx.so.1: No such file or directory", library()),
    ("Error loading shared library /a/b.so: Exec format error", bad()),
    ("Error relocating /a/b.so: foo: symbol not found", symbol()),
    ("AttributeError: Symbol not found: foo", symbol(object=None)),
    ("Error relocating /a/b.so: unsupported relocation type 37", other(object="/a/b.so")),
    (
        "Error relocating /a/b.so: foo: initial-exec TLS resolves to dynamic definition in /l/x.so",
        other(object="/a/b.so"),
    ),
    ("/lib/ld-musl-x86_64.so.1: /a/b.so: Not a valid dynamic program", bad()),
    ("bash: ./app: cannot execute: required file not found", other(object="./app")),
    ("sh: 1: ./app: not found", other(object="./app")),
    ("bash: ./app: cannot execute binary file: Exec format error", other(object="./app")),
    ("ImportError: /a/b.so: a reason of a later glibc", other("/a/b.so")),
]

WRAPPERS = [
    ("ImportError: /a/b.so: undefined symbol: foo", symbol()),
    ("tensorflow.python.framework.errors_impl.NotFoundError: /a/b.so: undefined symbol: foo", symbol()),
    ("AttributeError: /l/libx.so: undefined symbol: foo", symbol(object=None, library="/l/libx.so")),
    ("io.py:13: UserWarning: Failed to load image Python extension: '/a/b.so: undefined symbol: foo'If you", symbol()),
    ("ImportError('/a/b.so: undefined symbol: foo')", symbol()),
    ("ValueError: libx.so.*[0-9] not found in the system path ['/a', '/b']", library("libx.so")),
    ("OSError: Could not load this library: /a/b.so", other(object="/a/b.so")),
    (
        f"W dso_loader.cc:64] Could not load dynamic library 'libx.so.1'; dlerror: libx.so.1: {ABSENT}; LD_LIBRARY_PATH: /a",
        library(),
    ),
    ("Could not load library liby.so.8. Error: /l/libz.so.8: undefined symbol: foo", symbol(object="/l/libz.so.8")),
    ("Unable to load any of {libx.so.1, libx.so}", library()),
    (
        "Error: /a/b.node: undefined symbol: foo\n    at Module.load (node:internal)\n  code: 'ERR_DLOPEN_FAILED'",
        symbol(object="/a/b.node"),
    ),
    (f"java.lang.UnsatisfiedLinkError: /tmp/b123.so: libx.so.1: {ABSENT}", library(object="/tmp/b123.so")),
    ("java.lang.UnsatisfiedLinkError: no b in java.library.path", library("libb.so")),
    (f"unable to load shared object ‘/r/b.so’:\n  libx.so.1: {ABSENT}", library(object="/r/b.so")),
    ("/l/libx.so: undefined symbol: foo - /gems/b.so (LoadError)", symbol(object="/l/libx.so")),
    (f"libx.so.1: {ABSENT} - /gems/b.so (LoadError)", library(object="/gems/b.so")),
    (
        "Can't load '/p/B.so' for module B: /p/B.so: undefined symbol: foo at DynaLoader.pm line 9.",
        symbol(object="/p/B.so"),
    ),
    (
        f"Unable to load dynamic library 'b' (tried: /e/b (/e/b: {ABSENT}), /e/b.so (/e/b.so: undefined symbol: foo)) in Unknown",
        symbol(object="/e/b.so"),
    ),
    (
        f"Unable to load dynamic library 'b.so' (tried: /e/b.so (libx.so.1: {ABSENT}), /e/b.so.so (/e/b.so.so: {ABSENT}))",
        library(object="/e/b.so"),
    ),
    (
        'ERROR:  could not load library "/pg/13/lib/b.so": /pg/13/lib/b.so: undefined symbol: foo',
        symbol(object="/pg/13/lib/b.so"),
    ),
    ('nginx: [emerg] dlopen() "/a/b.so" failed (/a/b.so: undefined symbol: foo) in /etc/nginx/nginx.conf:1', symbol()),
    (
        "ERROR: Unable to load dependent library /j/b.so\nMessage:/l/libx.so.1: version `X_2' not found (required by /a/b.so)",
        version(),
    ),
    (f"ERROR: Unable to load dependent library /j/b.so\nMessage:libx.so.1: {ABSENT}", library(object="/j/b.so")),
    ("ld: /a/b.so: undefined reference to `foo@X_1'", symbol(version="X_1")),
    ("main.cpp:(.text+0x1f): undefined reference to `n::f(char const*, int)'", symbol("n::f(char const*, int)", None)),
    ("ld: error: undefined symbol: typeinfo for n::C\n>>> referenced by main.o", symbol("typeinfo for n::C", None)),
    (
        "ld: warning: libx.so.1, needed by /a/b.so, not found (try using -rpath or -rpath-link)",
        library(object="/a/b.so"),
    ),
    ("dlopen(/a/b.so, 2): Symbol not found: __Z3foov", other()),
    ("ImportError: DLL load failed while importing b", other()),
]

MANGLED = [
    ("\x1b[0;31mImportError\x1b[0m\x1b[0;31m:\x1b[0m /a/b.so: undefined symbol: foo\x1b[0m", symbol()),
    (r"\u001b[0;31mImportError\u001b[0m: /a/b.so: undefined symbol: foo\u001b[0m", symbol()),
    ("1;32mImportError: 1;32m/a/b.so: undefined symbol: foo[0m", symbol()),
    (f"ImportError: [address=0.0.0.0:1, pid=2] libx.so.1: {ABSENT}", library()),
    ("/a/b.so: undefined symbol:\nfoo", symbol()),
    ("/l/libx.so.1: version `X_2' not found\n(required by /a/b.so)", version()),
    ("/a/b.so: cannot enable executable\nstack as shared object requires: Invalid argument", other("/a/b.so")),
    ("/a/b.so: undefined symbol: _ZN3foo3b\narEv", symbol("_ZN3foo3barEv")),
    ("/a/b.so: undefined symbol: _ZN3foo3b arEv", symbol("_ZN3foo3barEv")),
    ("/a/b.so: undefined symbol: _ZN3foo3barEv\nbash", symbol("_ZN3foo3barEv")),
    ("/a/b.so: undefined symbol: _ZN3foo3barEi\nbash", symbol("_ZN3foo3barEi")),
    ("/a/b.so: undefined symbol: foo\nbar", symbol()),
    ("/a/b.\nso: wrong ELF class: ELFCLASS32", bad()),
    ("│ ImportError: /a/b.so: undefined symbol: _ZN3foo3b │\n│ arEv                     │", symbol("_ZN3foo3barEv")),
    (f"b.so: undefined symbol: {LONG[:60]}…", symbol(LONG[:60], "b.so")),
    ("ImportError: libx.so.1: cannot open sh", library()),
    ("ImportError: /a/b.so: undefined symbol:", symbol(None)),
    ("app: error while loading shared libraries: libx.so.1", library()),
    (r'{"errorMessage": "\/a\/b.so: undefined symbol: foo\n"}', symbol()),
    (json.dumps(json.dumps({"m": 'File "x"\n/a/b.so: undefined symbol: foo\nbar'})), symbol()),
    ("https://example.org/?q=b.so:%20undefined%20symbol:%20foo", symbol(object="b.so")),
    ('<span class="e">/l/libx.so.1</span>: version `X_2&#39; not found (required by /a/b.so)<br>', version()),
    ("\ufeff/a/b.so: undefined symbol: foo\r\nbar\r\n", symbol()),
    ("/a/b.so:\u00a0undefined\u00a0symbol:\u00a0foo", symbol()),
    ("b.so :undefined symbol: foo , version X", symbol(object="b.so", version="X")),
    ("b.so:undefined symbol:  foo", symbol(object="b.so")),
    ("**/a/b.so**: undefined symbol: **_Z3foov**", symbol("_Z3foov")),
    ("`/a/b.so: undefined symbol: ZN3foo3barEv`", symbol("_ZN3foo3barEv")),
    (r"/a/b.so: undefined symbol: \_ZN3foo3barEv", symbol("_ZN3foo3barEv")),
    ("[/a/b.so](http://b.so/): undefined symbol: [foo](http://example.org)", symbol()),
    ("/l/libx.so.1: version `GLIBC_2.[35](http://example.org/35)' not found", version("GLIBC_2.35", object=None)),
    ("b.so：undefined symbol：foo，version X", symbol(object="b.so", version="X")),
    ("/l/libx.so.1: version ‘X_2’ not found（required by /a/b.so）", version()),
    ("报错/a/b.so: undefined symbol: foo怎么办", symbol()),
    ("/env/torch/lib/…/…/x.so: undefined symbol: foo", symbol(object="/env/torch/lib/.../.../x.so")),
    *[(f"Error: {path}: undefined symbol: foo", symbol(object=path)) for path in [
        ".../b.so", "<path>/b.so", "*/b.so", "/home/****/b.so", "/home/u/New Folder/b.so", "/home/u/Game (2)/b.so",
        "lib/../../libx.so", "libx-1a2b3c4d.so.1.0.0", "/l/libstdc++.so.6", "/home/李雷/b.so"]],
    ("Traceback (most recent call last): File \"a.py\", line 1 ImportError: /a/b.so: undefined symbol: foo. Why?", symbol()),
    ("It says (/a/b.so: undefined symbol: foo)!", symbol()),
    (b"\xff\xfe junk \x80\n\xe9 /a/b.so: undefined symbol: foo\xff\n", symbol()),
    ("libx.so.1: 无法打开共享对象文件: 没有那个文件或目录", library()),
    ("libx.so.1: Kann die Shared-Object-Datei nicht öffnen: Datei oder Verzeichnis nicht gefunden", library()),
    ("libx.so.1 : Ne peut ouvrir le fichier d’objet partagé: Aucun fichier ou dossier de ce type", library()),
    ("libx.so.1: невозможно открыть разделяемый объектный файл: Нет такого файла или каталога", library()),
    ("libx.so.1: nie można otworzyć pliku obiektu dzielonego: Nie ma takiego pliku ani katalogu", library()),
    ("ImportError: libx.so.1: impossibile aprire il file oggetto condiviso: File o directory non esistente", library()),
    ("/a/b.so: 無効な ELF ヘッダーです", bad()),
    ("/a/b.so: 파일이 너무 짧습니다", bad()),
]  # fmt: skip


@pytest.mark.parametrize(("text", "expected"), LOADERS + WRAPPERS + MANGLED, ids=lambda value: ascii(value)[:70])
def test_form(text, expected):
    assert read(text) == [expected]


BAD_FILES = [
    "invalid ELF header",
    "file too short",
    "wrong ELF class: ELFCLASS32",
    "ELF file OS ABI invalid",
    "ELF file ABI version invalid",
    "ELF file data encoding not little-endian",
    "ELF file's phentsize not the expected size",
    "only ET_DYN and ET_EXEC can be loaded",
    "object file has no dynamic section",
    "object file has no loadable segments",
    "cannot read file data: Is a directory",
    "cannot dynamically load executable",
    "cannot dynamically load position-independent executable",
    "ELF load command alignment not page-aligned",
]
REFUSALS = [
    "cannot allocate memory in static TLS block",
    "cannot enable executable stack as shared object requires: Invalid argument",
    "failed to map segment from shared object",
    "cannot change memory protections",
    "cannot restore segment prot after reloc: Permission denied",
    "shared object cannot be dlopen()ed",
    "CPU ISA level is lower than required",
    "DT_RELR without GLIBC_ABI_DT_RELR dependency",
    "unsupported version 0 of Verneed record",
]


@pytest.mark.parametrize("reason", BAD_FILES + REFUSALS)
def test_each_reason_is_kept_and_has_a_fix(reason):
    report = explain(f"OSError: /a/b.so: {reason}")
    (found,) = report["errors"]
    assert (found["library"], found["reason"]) == ("/a/b.so", reason)
    assert found["kind"] == ("bad-file" if reason in BAD_FILES else "other")
    assert report["findings"][0]["cause"] in ("bad-file", "refused")
    assert report["findings"][0]["fixes"][0]["id"] != "check-there"


@pytest.mark.parametrize(
    "text",
    [
        "I get an undefined symbol error when I import it",
        'if "undefined symbol: " in str(error):',
        'if "cannot open shared object file" in err.args[0] or "invalid ELF header" in text:',
        "ModuleNotFoundError: No module named 'foo'",
        "NameError: name 'version' is not defined",
        "Python version 3.11 not found",
        "bash: foo: command not found",
        "cat: /a/b.txt: No such file or directory",
        "GET /index.html: not found",
        "/l/libx.so.1: ELF 64-bit LSB shared object, x86-64",
        "Loading /l/libx.so.1: done",
    ],
)
def test_no_error_is_read_into_other_text(text):
    assert read(text) == []


def test_every_element_of_a_list():
    assert read(f"Error message(s): ['libx.so.1: {ABSENT}', 'liby.so.2: {ABSENT}']") == [
        library(),
        library("liby.so.2"),
    ]


def test_a_title_that_is_cut_short_joins_the_whole_error():
    report = explain(f"undefined symbol: {LONG[:50]}\n\nImportError: /a/b.so: undefined symbol: {LONG}")
    assert [(found["symbol"], found["count"], found["truncated"]) for found in report["errors"]] == [(LONG, 2, False)]


def test_a_wrapper_gives_way_to_the_loaders_own_words():
    text = f"OSError: libx.so.1: {ABSENT}\n\nThe above exception ...\n\nOSError: Could not load this library: /a/b.so"
    assert read(text) == [library()]


SITE = "/home/user/miniconda3/envs/work/lib/python3.11/site-packages"
EXTENSION = f"{SITE}/pkg/_C.cpython-311-x86_64-linux-gnu.so"
MESSAGES = [
    (f"ImportError: {EXTENSION}: undefined symbol: {LONG}", symbol(LONG, EXTENSION)),
    (
        f"ImportError: {EXTENSION}: undefined symbol: x_open_v2, version libx.so.12",
        symbol("x_open_v2", EXTENSION, "libx.so.12"),
    ),
    (
        f"ImportError: /lib64/libx.so.6: version `X_3.4.29' not found (required by {EXTENSION})",
        version("X_3.4.29", "/lib64/libx.so.6", EXTENSION),
    ),
    (f"OSError: {SITE}/pkg/libx.so.1: {ABSENT}", library(f"{SITE}/pkg/libx.so.1")),
    (f"OSError: {EXTENSION}: cannot allocate memory in static TLS block", other(EXTENSION)),
    (f"ImportError: Error relocating {EXTENSION}: x_open_v2: symbol not found", symbol("x_open_v2", EXTENSION)),
]
PREFIXES = [
    "[rank0]: ", "E   ", "web_1  | ", "[node-5] ", "(Worker pid=7) ", "[1,1]<stderr>:", "#9 1.{n} ", "==> vm: ", "> ",
    "2025-02-27T16:00:09.{n}Z ", "Aug 12 10:38:{n} host app[40]: ", "ERROR 05-01 12:00:{n} [engine.py:3] ", "3: ",
]  # fmt: skip


def at_spaces(text, width):
    return textwrap.wrap(text, width, break_long_words=False, break_on_hyphens=False)


def as_a_terminal(text, width):
    return [text[at : at + width] for at in range(0, len(text), width)]


def as_rich(text, width):
    return textwrap.wrap(text, width, break_on_hyphens=False)


def coloured(line, chance):
    for _ in range(3):
        at = chance.choice([at for at in range(len(line) + 1) if "\x1b" not in line[max(0, at - 12) : at]])
        if "\x1b" not in line[at : at + 1]:
            line = line[:at] + chance.choice(["\x1b[0m", "\x1b[1;31m", "\x1b[38;5;9m", "\x1b[K"]) + line[at:]
    return line


def disguised(seed):
    chance = random.Random(seed)
    message, expected = chance.choice(MESSAGES)
    width = chance.randrange(60, 140)
    lines = chance.choice([at_spaces, as_a_terminal, as_rich, lambda text, _: [text]])(message, width)
    lines = [
        "Traceback (most recent call last):",
        '  File "train.py", line 1, in <module>',
        "    import pkg",
        *lines,
        "exit",
    ]
    if chance.random() < 0.2:
        lines = [f"│ {line:<{width}} │" for line in lines]
    if chance.random() < 0.4:
        lines = [coloured(line, chance) for line in lines]
    prefix = chance.choice(PREFIXES) if chance.random() < 0.7 else ""
    text = chance.choice(["\n", "\r\n"]).join(prefix.format(n=10 + n) + line for n, line in enumerate(lines))
    return chance.choice([str, str, str, json.dumps, urllib.parse.quote])(text), expected


def test_prefixes_wrapping_and_colours_change_nothing():
    cases = [disguised(seed) for seed in range(int(os.environ.get("SYMDOCTOR_SEEDS", "100")))]
    with ThreadPoolExecutor(2) as pool:
        results = list(pool.map(read, [text for text, _ in cases]))
    assert [(text, got) for (text, expected), got in zip(cases, results, strict=True) if got != [expected]] == []
