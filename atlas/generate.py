#!/usr/bin/env python3
"""Adds to the atlas the releases that it lacks: atlas/generate.py [NAME...]

Each is fetched with pip or micromamba, read with binutils, and deleted. Nothing of a package is run.
"""

import email
import fnmatch
import json
import os
import re
import subprocess
import sys
import tempfile
import tomllib
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from packaging.requirements import Requirement
from packaging.version import Version

HERE = Path(__file__).parent
NAMES_A_BLOCK = 2048
PYTHONS = ["3.10", "3.12", "3.14"]
PLATFORMS = ["manylinux2014", *(f"manylinux_2_{minor}" for minor in range(18, 40))]

Config = dict[str, Any]
Names = dict[str, set[str]]  # Each with the versions that have it.
Releases = dict[tuple[str, str], dict[str, str]]  # By name and version.


def output(*words: object) -> str:
    return subprocess.run([str(word) for word in words], check=True, capture_output=True, text=True).stdout


def pip(python: str, *words: object) -> str:
    platforms = [f"--platform={platform}_x86_64" for platform in PLATFORMS]
    return output(sys.executable, "-m", "pip", *words, "--only-binary=:all:", f"--python-version={python}", *platforms)


def minor_of(version: str) -> str:
    return ".".join(version.split(".")[:2])


def read_names(library: str) -> Names:
    path = HERE / "names" / library
    if not path.exists():
        return {}
    header, _, data = path.read_bytes().partition(b"\n\n")
    first, *blocks = header.decode().split("\n")
    versions, names, name = first.split(), {}, ""
    for size in (int(block.split()[1]) for block in blocks):
        for line in zlib.decompress(data[:size]).decode().splitlines():
            shared, rest, mask = line.split(" ")
            name = name[: int(shared)] + rest
            names[name] = {version for bit, version in enumerate(versions) if int(mask, 16) >> bit & 1}
        data = data[size:]
    return names


def write_names(library: str, names: Names) -> None:
    versions = sorted(set().union(*names.values()), key=Version)
    assert len(versions) <= 64, "a mask has 64 bits: raise `since`"
    bits = {version: 1 << bit for bit, version in enumerate(versions)}
    ordered, header, data = sorted(names), [" ".join(versions)], b""
    for start in range(0, len(ordered), NAMES_A_BLOCK):
        lines, previous = [], ""
        for name in ordered[start : start + NAMES_A_BLOCK]:
            shared = len(os.path.commonprefix([previous, name]))
            lines.append(f"{shared} {name[shared:]} {sum(bits[version] for version in names[name]):x}\n")
            previous = name
        text = "".join(lines).encode()
        block = zlib.compress(text, 9)
        header.append(f"{ordered[start]} {len(block)} {len(text)}")
        data += block
    (HERE / "names" / library).write_bytes("\n".join(header).encode() + b"\n\n" + data)


def read_releases() -> Releases:
    rows = (line.split() for line in (HERE / "releases.txt").read_text().splitlines())
    return {(name, version): dict(fact.split(":", 1) for fact in facts) for name, version, *facts in rows}


def add_release(name: str, version: str, facts: dict[str, str]) -> None:
    releases = read_releases() | {(name, version): facts}
    lines = (
        " ".join([*key, *(f"{fact}:{value}" for fact, value in releases[key].items() if value)])
        for key in sorted(releases, key=lambda key: (key[0], Version(key[1])))
    )
    (HERE / "releases.txt").write_text("\n".join(lines) + "\n")
    print(name, version, facts, flush=True)


def offered(package: str, config: Config) -> dict[str, str]:
    """The versions that the index has, each with a Python that it has a wheel for."""
    if config.get("from") == "conda":
        found = json.loads(
            output("micromamba", "search", "--json", "--override-channels", "-c", "conda-forge", package)
        )
        return {record["version"]: "" for record in found["result"]["pkgs"]}
    versions: dict[str, str] = {}
    for python in PYTHONS:
        try:
            listing = pip(python, "index", "versions", package).splitlines()[1]
        except subprocess.CalledProcessError:
            continue  # It has no wheel for this Python.
        versions = dict.fromkeys(listing.split(": ")[1].split(", "), python) | versions
    return versions


def wanted(name: str, config: Config, each: str) -> list[tuple[str, str, str]]:
    """Version, package and Python of what is still to be read. Of a minor release, that is its newest patch."""
    key = minor_of if each == "minor" else str
    chosen: dict[str, tuple[str, str, str]] = {}
    for package in config.get("packages", [name]):
        for version, python in sorted(offered(package, config).items(), key=lambda item: Version(item[0]))[::-1]:
            if Version(version) >= Version(config.get("since", "0.0.2")) and not Version(version).is_prerelease:
                chosen.setdefault(key(version), (version, package, python))
    known = {key(version) for other, version in read_releases() if other == name}
    return sorted((one for minor, one in chosen.items() if minor not in known), key=lambda one: Version(one[0]))


@contextmanager
def fetched(package: str, version: str, python: str, config: Config) -> Iterator[tuple[Path, list[Path]]]:
    """A folder with the package's metadata, and those of its libraries that are to be read."""
    globs = config.get("files", ["*.so", "*.so.*"])
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch) / "files"
        if config.get("from") == "conda":
            create = ["micromamba", "create", "-qy", "--no-deps", "--override-channels", "-c", "conda-forge"]
            output("env", f"CONDA_PKGS_DIRS={scratch}/cache", *create, "-p", folder, f"{package}={version}")
        else:
            pip(python, "download", "--no-deps", "--no-cache-dir", "-d", scratch, f"{package}=={version}")
            with zipfile.ZipFile(next(Path(scratch).glob("*.whl"))) as wheel:
                kept = [*globs, "*.dist-info/METADATA", f"{package}/version.py"]
                wheel.extractall(
                    folder, [name for name in wheel.namelist() if any(fnmatch.fnmatch(name, g) for g in kept)]
                )
        paths = [path for path in folder.rglob("*") if path.is_file() and not path.is_symlink()]
        paths = [path for path in paths if any(fnmatch.fnmatch(str(path.relative_to(folder)), g) for g in globs)]
        yield folder, [path for path in paths if path.open("rb").read(4) == b"\x7fELF"]


def symbols(path: Path, which: str) -> list[tuple[str, str]]:
    """Type and name, without its version."""
    rows = (line.split() for line in output("nm", "-D", "-p", "-P", which, path).splitlines())
    return [(row[1], row[0].split("@")[0]) for row in rows]


def tags(path: Path, tag: str) -> list[str]:
    return re.findall(rf"\({tag}\).*\[(.*)\]", output("readelf", "-d", path))


def requirements(folder: Path) -> list[Requirement]:
    lines = [
        line
        for path in folder.glob("*.dist-info/METADATA")
        for line in email.message_from_bytes(path.read_bytes()).get_all("Requires-Dist", [])
    ]
    return [one for one in map(Requirement, lines) if not one.marker or one.marker.evaluate({"extra": ""})]


def cuda_of(folder: Path, files: list[Path]) -> str:
    for text in (path.read_text() for path in folder.glob("*/version.py")):
        if found := re.search(r"^cuda.* = '(\d+)\.(\d+)'|\+cu(\d\d)(\d+)", text, re.MULTILINE):
            return ".".join(filter(None, found.groups()))
    needs = " ".join(need for path in files for need in tags(path, "NEEDED"))
    found = re.search(r"libcu(?:dart|blas)[^ ]*\.so\.(\d+)", needs)
    return found[1] if found else ""


def add_library(library: str, config: Config) -> None:
    names = read_names(library)
    for version, package, python in wanted(library, config, "minor"):
        with fetched(package, version, python, config) as (folder, files):
            found = {"=" + soname for path in files for soname in tags(path, "SONAME")}
            for kind, name in (symbol for path in files for symbol in symbols(path, "--defined-only")):
                if kind == "A" or re.match(config["names"], name):  # An absolute symbol names a version.
                    found.add("@" + name if kind == "A" else name)
            facts = {"package": package}
            if library == "torch":
                is_old = "_ZN3c105ErrorC2ENS_14SourceLocationESs" in found
                facts |= {"cuda": cuda_of(folder, files), "abi": "old" if is_old else "cxx11"}
        for name in found:
            names.setdefault(name, set()).add(minor_of(version))
        if found:
            write_names(library, names)
        add_release(library, version, facts)


def add_companion(package: str, config: Config) -> None:
    base = config.get("base", "")
    names = read_names(base) if base else {}
    for version, _, python in wanted(package, config, config.get("each", "release")):
        with fetched(package, version, python, config) as (folder, files):
            used = {
                name for path in files for kind, name in symbols(path, "--undefined-only") if kind == "U"
            } & names.keys()
            fitting = sorted(set.intersection(*(names[name] for name in used)), key=Version) if used else []
            pins = [str(one.specifier) for one in requirements(folder) if one.name == base]
            add_release(
                package,
                version,
                {
                    "base": base,
                    "requires": pins[0] if pins else "",
                    "binds": ",".join(fitting) if fitting or not used else "none",
                    "interface": "" if not used else "c++" if any(name.startswith("_Z") for name in used) else "stable",
                    "cuda": cuda_of(folder, files),
                },
            )


def main() -> None:
    sections = tomllib.loads((HERE / "packages.toml").read_text())
    for add, section in ((add_library, "library"), (add_companion, "companion")):
        for name, config in sections[section].items():
            if name in (sys.argv[1:] or [name]):
                add(name, config)


if __name__ == "__main__":
    main()
