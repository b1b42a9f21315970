"""The first inputs of each fuzz target. Each function takes an empty Scenario, and yields texts or bytes."""

import ast
import io
import itertools
import json
import re
import struct
import tomllib
import zipfile
from pathlib import Path
from unittest import mock

import images
from builder import Unavailable, run_tool

PROJECT = Path(__file__).resolve().parents[2]
RULE_FILES = sorted(PROJECT.glob("src/rules/builtin/**/*.toml"))


def strings_in(*test_files):
    """The string constants of some tests. A formatted string is taken with a library's path for each blank."""
    for name in test_files:
        for node in ast.walk(ast.parse((PROJECT / "tests" / name).read_text())):
            if isinstance(node, ast.JoinedStr):
                yield "".join(part.value if isinstance(part, ast.Constant) else "/a/b.so" for part in node.values)
            elif isinstance(node, ast.Constant) and isinstance(node.value, str):
                yield node.value


def elf(s):
    for abi, style in itertools.product(("glibc-x86_64", "glibc-i386", "glibc-aarch64"), ("gnu", "sysv")):
        flags = f"-s -Wl,--hash-style={style},-z,noseparate-code,-z,norelro,-z,max-page-size=4096"
        options = {"needs": {"libb.so": "g@V2 data:d tls:t weak:w"}, "flags": flags, "abi": abi}
        try:
            yield s.library("liba.so", "f@V1 f@@V2 tls:u ifunc:i", runpath="$ORIGIN", **options).read_bytes()
            yield s.program(rpath="/a", pie=False, **options).read_bytes()
        except (Unavailable, RuntimeError):
            assert abi != "glibc-x86_64"
    yield from ("INPUT(liba.so.1)", "liba.so.1", "<html>")


def cache(s):
    s.sysroot()
    for name in ("a/liba.so.1", "a/liba.so.10", "a/glibc-hwcaps/x86-64-v2/liba.so.1", "b/liba.so.1"):
        s.library(name, "f")
    for layout in ("new", "old", "compat"):
        s.ldconfig(["a", "b"], layout)
        yield s.file("etc/ld.so.cache").read_bytes()


def names(s):
    source = re.search(r'R"\((.*?)\n\)"', (PROJECT / "tests/names/names_test.cpp").read_text(), re.DOTALL)[1]
    s.file("a.cpp").write_text(source)
    symbols = set()
    for abi in (0, 1):
        run_tool("g++", "-c", f"-D_GLIBCXX_USE_CXX11_ABI={abi}", "a.cpp", cwd=s.directory)
        symbols.update(run_tool("nm", "-j", s.file("a.o")).split())
    for path in (*RULE_FILES, PROJECT / "tests/names/names_test.cpp"):
        symbols.update(re.findall(r"\b_Z\w{6,}", path.read_text()))
    yield from map("\n".join, itertools.pairwise(sorted(symbols)))


def paste(s):
    for text in strings_in("program/test_explain_forms.py", "program/test_explain.py"):
        if len(text) > 20:
            yield text
            if ": /a/b.so" in text:
                yield text.replace(": /a/b.so", ": cannot open shared object file: No such file or directory")


def trace(s):
    """As include/symdoctor/process/trace_format.h has it: a program, and a fork of it whose open fails."""
    events = [
        (1, 7, 0, ["/bin/app", "/", "A=b"]),
        (2, 7, 0, []),
        (3, 7, 258, ["./liba.so", "", "/"]),
        (4, 7, 0, [""]),
        (7, 7, 0, ["./liba.so"]),
        (3, 8, 1, ["libb.so", "/liba.so", "/"]),
        (5, 8, 0, ["libb.so: cannot open shared object file"]),
        (6, 8, 0, ["/liba.so: undefined symbol: f"]),
        (8, 8, 0, []),
    ]
    block, previous = bytes(288), 0
    for kind, pid, number, texts in events:
        body = b"".join(text.encode() + b"\0" for text in texts)
        body += bytes(-len(body) % 4)
        block, previous = block + struct.pack("5I", 20 + len(body), kind, pid, previous, number) + body, len(block)
        yield block


def zip(s):
    for method, limit in itertools.product((zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED), (1, zipfile.ZIP64_LIMIT)):
        packed = io.BytesIO()
        with mock.patch("zipfile.ZIP64_LIMIT", limit), zipfile.ZipFile(packed, "w") as archive:
            for name in ("a/", "a/b.so", "./a//c.txt", "a-1.dist-info/RECORD"):
                archive.writestr(zipfile.ZipInfo(name), name * 9, method)
        yield packed.getvalue()


def image(s):
    layers = [{"etc/a": b"a", "bin": images.Link("etc")}, {"bin/b": images.Hard("etc/a"), "etc/.wh.a": b""}]
    yield images.tar_of(layers[0])
    for layout in (images.docker_files, images.oci_files):
        files = layout(layers, {"Env": ["A=b"], "Cmd": ["a"]}, images.PACKERS["gzip"])
        yield images.tar_of(files)
        yield from files.values()


def shell(s):
    return strings_in("program/test_wrappers.py")


def records(s):
    site = "e/lib/python3.11/site-packages"
    entry = {"_path": "lib/a.so", "path_type": "hardlink", "size_in_bytes": 4, "sha256": "a", "sha256_in_prefix": "b"}
    conda = {
        "channel": "https://mirror.example/conda-forge/linux-64",
        "subdir": "linux-64",
        "constrains": ["b * cpu*"],
        "depends": ["c >=1,<2.0a0"],
        "files": ["lib/a.so", "café"],
        "paths_data": {"paths": [entry]},
    }
    metadata = "Name: a\nVersion: 1+g1a2b3c4\nRequires-Dist: b[x] (>= 1); sys_platform == 'linux' and extra == 'c'\n"
    wheel = {
        f"{site}/a-1.dist-info/{name}": text
        for name, text in {
            "METADATA": metadata,
            "INSTALLER": "pip\n",
            "WHEEL": "Tag: cp311-cp311-manylinux1_x86_64\n",
            "RECORD": 'a/a.so,sha256=x,4\r\n"../../a.so",,\n',
            "direct_url.json": '{"url": "file:///a%20b", "dir_info": {"editable": true}, "vcs_info": {"vcs": "git"}}',
        }.items()
    }
    egg = {"PKG-INFO": metadata, "top_level.txt": "a\n", "requires.txt": "b>1\n[c]\nd\n"}
    for disk in (
        {"e/conda-meta/a-1-0.json": json.dumps(conda, indent=1), "e/lib/a.so": "\x7fELF1"},
        {**wheel, f"{site}/a/a.so": "123"},
        {**wheel, "e/conda-meta/a-1-0.json": json.dumps(conda)},
        {f"{site}/a-1.egg-info/{name}": text for name, text in {**egg, "installed-files.txt": "../a/a.so\n"}.items()},
        {f"{site}/a.egg-link": "/s\n.", **{f"s/a.egg-info/{name}": text for name, text in egg.items()}, "s/a/a.so": ""},
        {
            "var/lib/dpkg/status": "Package: a\nStatus: install ok installed\nArchitecture: amd64\nMulti-Arch: same\n"
            "Version: 1:2-3\n\nPackage: b\nStatus: deinstall ok config-files\n",
            "var/lib/dpkg/info/a:amd64.list": "/usr\n/usr/lib/a.so\n",
        },
        {"lib/apk/db/installed": "P:a\nV:1-r0\nF:usr/lib\nR:a.so\n\nP:b\nV:2\nF:opt\nR:b\n\n"},
    ):
        yield "".join(f"{path}\n{text}\f" for path, text in disk.items())


def patterns(s):
    for path in RULE_FILES:
        for rule in tomllib.loads(path.read_text()).get("rule", []):
            for match, example in itertools.product(rule.get("match", []), rule.get("example", [])[:1]):
                for key in sorted(match.keys() & example.keys()):
                    for pattern in match[key] if isinstance(match[key], list) else [match[key]]:
                        yield f"{pattern}\n{example[key]}"
    yield from (">=2.1,<2.2|~=3.0\n2.1.0rc1+cu121", "==1!2.*\n1!2.post1", "[!a-c]\\*{n:#}?\nd*12x")


def rules(s):
    """Each section of the built-in files, as a user's file of its own."""
    for path in RULE_FILES:
        for section in re.split(r"^(?=\[\[\w+\]\]|\[(?:fix|value|table)\.)", path.read_text(), flags=re.MULTILINE)[1:]:
            if len(section) < 1500:
                yield "format = 1\n" + section.replace('id = "', 'id = "my-', 1)


def python(s):
    yield from (text for text in strings_in("program/test_python.py") if "import" in text)
    yield from re.findall(r'R"\((.*?)\)"', (PROJECT / "tests/python/python_test.cpp").read_text(), re.DOTALL)
    for text in re.findall(r'"((?:[^"\\\n]|\\.){12,})"', (PROJECT / "tests/python/python_test.cpp").read_text()):
        yield text.replace("\\n", "\n")


def requirements(s):
    yield "2.6.0a0+git1\n<2.6\n>=1!0.1.post2.dev3\npython_version < '3.12' and (extra == 'gpu' or os_name != 'nt')"
    yield '2.5.1+cu124\n==2.5.*\n~=2.4\nplatform_machine in "x86_64 aarch64" or "3.9" not in python_full_version'
    yield "1.0\n===1.0\n!=1.0+a\nsys_platform == 'linux' or platform_release >= '5'"


def atlas(s):
    symbols = sorted({name for path in RULE_FILES for name in re.findall(r"\b_ZN\w{6,90}\b", path.read_text())})
    yield from map("\n".join, itertools.pairwise(symbols[::4]))
    yield from ("@GLIBCXX_3.4.30\n=libstdc++.so.6", "torch\ntorchaudio\n2.5.1", "iJIT_NotifyEvent\n=libcudnn.so.9")


def plan(s):
    package = {"name": "a", "version": "1", "build": "0", "url": "https://mirror.example/c/linux-64/a-1-0.conda"}
    paths = [
        {"_path": "lib/a.so", "path_type": "hardlink", "size_in_bytes": 1},
        {"_path": "lib/a.so", "file_mode": "text", "prefix_placeholder": "/opt"},
        {"_path": "bin/.a-post-link.sh", "path_type": "softlink"},
    ]
    link = {"noarch": {"type": "python", "entry_points": ["a = a:main"]}}
    for actions, listed in itertools.product(({"LINK": [package], "UNLINK": [package]}, {}), (paths, paths[1:2])):
        yield "\f".join(map(json.dumps, ({"actions": actions}, package, {"paths": listed}, link)))
