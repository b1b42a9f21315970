"""Packs the tree that stage.sh made. Each format is one function, listed in FORMATS."""

import argparse
import base64
import gzip
import hashlib
import io
import os
import platform
import stat
import tarfile
import textwrap
import time
import zipfile
from collections.abc import Callable
from pathlib import Path, PurePosixPath

from about import MAINTAINER, NAME, SUMMARY, VERSION, python_metadata

# Contents by relative path.
Tree = dict[str, bytes]

MACHINE = platform.machine()
# Zip files cannot hold a time before 1980.
TIME = max(int(os.environ.get("SOURCE_DATE_EPOCH") or time.time()), 315532800)
DOCS = f"share/doc/{NAME}/"
LICENCES = f"{DOCS}licences/"
NO_LIEF = (
    "This package was built without a conda tool, so it lacks symdoctor-lief. Hidden symbols are only guessed at, "
    "and `symdoctor fix` prints its stubs and edits as cc and patchelf commands."
)


def has_lief(tree: Tree) -> bool:
    return "bin/symdoctor-lief" in tree


def description(tree: Tree) -> str:
    text = (
        "symdoctor follows a file's libraries as the dynamic loader does, binds every symbol, names the file and the "
        "package at fault, and gives a fix that it has tried."
    )
    return textwrap.fill(text if has_lief(tree) else f"{text} {NO_LIEF}", 78, break_on_hyphens=False) + "\n"


def mode_of(path: str) -> int:
    return 0o755 if PurePosixPath(path).parent.name in ("bin", "scripts") else 0o644


def moved(tree: Tree, places: dict[str, str]) -> Tree:
    """Each path has the first of these beginnings that fits it replaced."""

    def new_path(path: str) -> str:
        return next(new + path.removeprefix(old) for old, new in places.items() if path.startswith(old))

    return {new_path(path): contents for path, contents in tree.items()}


def tar_gz(tree: Tree) -> bytes:
    folders = {path[:at] for path in tree for at, letter in enumerate(path) if letter == "/"}
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w", format=tarfile.GNU_FORMAT) as archive:
        for path in sorted([*folders, *tree]):
            entry = tarfile.TarInfo(path)
            entry.mtime, entry.uname, entry.gname = TIME, "root", "root"
            if path in folders:
                entry.type, entry.mode = tarfile.DIRTYPE, 0o755
            else:
                entry.size, entry.mode = len(tree[path]), mode_of(path)
            archive.addfile(entry, io.BytesIO(tree.get(path, b"")))
    return gzip.compress(buffer.getvalue(), compresslevel=6, mtime=0)


def tarball(tree: Tree) -> tuple[str, bytes]:
    top = f"{NAME}-{VERSION}-linux-{MACHINE}"
    return f"{top}.tar.gz", tar_gz(moved(tree, {"": f"{top}/"}))


def deb(tree: Tree) -> tuple[str, bytes]:
    """See deb(5) and deb-control(5). Written here so that it can be made where there is no dpkg."""
    architecture = {"x86_64": "amd64", "aarch64": "arm64"}[MACHINE]
    page = f"share/man/man1/{NAME}.1"
    files = {**tree, f"{DOCS}copyright": tree[f"{LICENCES}LICENSE"] + b"\nFor other parts, see licences/README.\n"}
    files[f"{page}.gz"] = gzip.compress(files.pop(page), mtime=0)
    files = moved(files, {"share/zsh/site-functions/": "usr/share/zsh/vendor-completions/", "": "usr/"})
    fields = [
        f"Package: {NAME}",
        f"Version: {VERSION}",
        f"Architecture: {architecture}",
        f"Maintainer: {MAINTAINER}",
        f"Installed-Size: {sum(-(-len(contents) // 1024) for contents in files.values())}",
        *(["Depends: libc6 (>= 2.17)"] if has_lief(tree) else []),
        "Section: devel",
        "Priority: optional",
        f"Description: {SUMMARY}",
        textwrap.indent(description(tree), " "),
    ]
    sums = "".join(f"{hashlib.md5(data, usedforsecurity=False).hexdigest()}  {path}\n" for path, data in files.items())
    members = {
        "debian-binary": b"2.0\n",
        "control.tar.gz": tar_gz({"./control": "\n".join(fields).encode(), "./md5sums": sums.encode()}),
        "data.tar.gz": tar_gz(moved(files, {"": "./"})),
    }
    archive = b"!<arch>\n"
    for name, data in members.items():
        header = f"{name:16}{TIME:<12}{0:<6}{0:<6}{100644:<8}{len(data):<10}`\n"
        archive += header.encode() + data + b"\n" * (len(data) % 2)
    return f"{NAME}_{VERSION}_{architecture}.deb", archive


def record_line(path: str, contents: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(contents).digest()).rstrip(b"=").decode()
    return f"{path},sha256={digest},{len(contents)}\n"


def wheel(tree: Tree) -> tuple[str, bytes]:
    """The programs are the wheel's scripts, so no Python starts before them, and the tree keeps its shape."""
    # stage.sh has checked the glibc that symdoctor-lief needs. Alone, the static program needs no libc at all.
    systems = ["manylinux2014", "manylinux_2_17", *([] if has_lief(tree) else ["musllinux_1_1"])]
    platforms = [f"{system}_{MACHINE}" for system in systems]
    data, info = f"{NAME}-{VERSION}.data", f"{NAME}-{VERSION}.dist-info"
    files = moved(tree, {"bin/": f"{data}/scripts/", LICENCES: f"{info}/licenses/", "": f"{data}/data/"})
    files[f"{NAME}/__main__.py"] = Path(__file__).with_name("main.py").read_bytes()
    licences = [f"License-File: {path.removeprefix(LICENCES)}" for path in tree if path.startswith(LICENCES)]
    files[f"{info}/METADATA"] = f"{python_metadata(*licences)}\n{description(tree)}".encode()
    tags = "".join(f"Tag: py3-none-{one}\n" for one in platforms)
    files[f"{info}/WHEEL"] = f"Wheel-Version: 1.0\nGenerator: {NAME}\nRoot-Is-Purelib: false\n{tags}".encode()
    record = "".join(record_line(path, contents) for path, contents in files.items())
    files[f"{info}/RECORD"] = f"{record}{info}/RECORD,,\n".encode()
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for path in sorted(files, key=lambda path: path.startswith(info)):
            entry = zipfile.ZipInfo(path, time.gmtime(TIME)[:6])
            entry.external_attr = (stat.S_IFREG | mode_of(path)) << 16
            archive.writestr(entry, files[path], zipfile.ZIP_DEFLATED)
    return f"{NAME}-{VERSION}-py3-none-{'.'.join(platforms)}.whl", buffer.getvalue()


FORMATS: dict[str, Callable[[Tree], tuple[str, bytes]]] = {"tarball": tarball, "deb": deb, "wheel": wheel}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("stage", type=Path)
    parser.add_argument("output", type=Path)
    parser.add_argument("formats", nargs="+", choices=FORMATS)
    arguments = parser.parse_args()
    paths = sorted(path for path in arguments.stage.rglob("*") if path.is_file())
    tree = {str(path.relative_to(arguments.stage)): path.read_bytes() for path in paths}
    if not has_lief(tree):
        print(NO_LIEF)
        tree[f"{DOCS}NO-LIEF"] = description(tree).encode()
    arguments.output.mkdir(parents=True, exist_ok=True)
    for name, contents in (FORMATS[kind](tree) for kind in arguments.formats):
        (arguments.output / name).write_bytes(contents)
        print(f"{arguments.output / name} ({len(contents) / 1e6:.1f} MB)")


if __name__ == "__main__":
    main()
