"""Gathers the licences of others' code in the programs, from the packages that the build took it from."""

import argparse
import functools
import json
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from about import PROJECT


@dataclass(frozen=True)
class Package:
    name: str
    version: str
    origin: str
    # By the name that the copy gets.
    texts: dict[str, Path]


@functools.cache
def conda_records(prefix: Path) -> list[dict[str, Any]]:
    return [json.loads(path.read_bytes()) for path in sorted(prefix.glob("conda-meta/*.json"))]


def conda_texts(prefix: Path, record: dict[str, Any]) -> dict[str, Path]:
    """Most packages have their texts only in conda's cache. Those of GCC and glibc install theirs."""
    cached = Path(record.get("extracted_package_dir") or prefix, "info/licenses")
    texts = {str(text.relative_to(cached)): text for text in cached.rglob("*") if text.is_file()}
    installed = (re.search(r"share/(?:licenses/|doc/(?=.*/(?:COPYING|LICEN)))(.*)", file) for file in record["files"])
    return texts | {found[1]: prefix / found.string for found in installed if found}


def conda_owner(file: Path) -> Package | None:
    prefix = next((folder for folder in file.parents if (folder / "conda-meta").is_dir()), Path("/"))
    records = conda_records(prefix)
    owner = next((one for one in records if str(file.relative_to(prefix)) in one["files"]), None)
    if not owner:
        return None
    # GCC is split into packages of one version and licence, and only some of them have the text.
    siblings = [one for one in records if all(one.get(key) == owner.get(key) for key in ("version", "license"))]
    texts = next(filter(None, (conda_texts(prefix, one) for one in [owner, *siblings])), {})
    # A library of headers may have its licence only at the top of each.
    if not texts and file.suffix == ".h" and b"Permission is hereby granted" in file.read_bytes():
        texts = {file.name: file}
    return Package(owner["name"], owner["version"], f"conda, {owner.get('license')}", texts)


def dpkg_query(*words: str) -> str:
    return subprocess.run(["dpkg-query", *words], capture_output=True, text=True).stdout


def debian_owner(file: Path) -> Package | None:
    owner = dpkg_query("--search", str(file)).partition(": ")[0] if shutil.which("dpkg-query") else ""
    if not owner:
        return None
    name, version = dpkg_query("--show", "--showformat=${Package} ${Version}", owner).split()
    notice = Path("/usr/share/doc", name, "copyright")
    # Debian's notices only point to the long licences.
    common = re.findall(r"/usr/share/common-licenses/[\w.-]*\w", notice.read_text("utf-8")) if notice.exists() else []
    texts = [notice, *map(Path, sorted(set(common)))]
    return Package(name, version, "deb", {text.name: text for text in texts if text.exists()})


def gather(part: str, file: Path, folder: Path) -> str:
    """Copies the texts, and returns the part's line in the index."""
    package = conda_owner(file) or debian_owner(file)
    if not package or not package.texts:
        print(f"warning: no licence text was found for {part} ({file}); do not pass these packages on", file=sys.stderr)
        return f"{part}: NOT FOUND"
    home = f"{package.name}-{package.version}".replace(":", "_")
    for name, text in package.texts.items():
        (folder / home / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(text, folder / home / name)
    return f"{part}: {home}/ ({package.origin})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prefix", type=Path, help="the installed tree")
    parser.add_argument("lists", nargs="+", type=Path, help="files of `PART=FILE` lines, as CMake writes them")
    arguments = parser.parse_args()
    folder = arguments.prefix / "share/doc/symdoctor/licences"
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(PROJECT / "LICENSE", folder / "LICENSE")
    index = "symdoctor's own licence is in LICENSE. Each folder is named for the package that the code came from.\n"
    for listing in arguments.lists:
        index += f"\nIn {listing.stem}:\n"
        for line in listing.read_text("utf-8").splitlines():
            part, _, file = line.partition("=")
            index += f"  {gather(part, Path(file).resolve(), folder)}\n"
    (folder / "README").write_text(index, "utf-8")


if __name__ == "__main__":
    main()
