"""against_ldd.py SYMDOCTOR DIR...: compares `diagnose` with `ldd -r` on every dynamic ELF file below the directories.

Run by hand. `ldd` runs the loader on each file, so point this only at files that you trust.
"""

import json
import os
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

ENVIRONMENT = {"PATH": "/usr/bin:/bin", "LC_ALL": "C"}


def elf_files(directories):
    for directory in directories:
        for path in sorted(Path(directory).rglob("*")):
            if path.is_file() and not path.is_symlink():
                with open(path, "rb") as stream:
                    head = stream.read(18)
                if head[:4] == b"\x7fELF" and head[16] in (2, 3):
                    yield path


def by_ldd(path):
    done = subprocess.run(["ldd", "-r", path], env=ENVIRONMENT, cwd="/", capture_output=True, text=True)
    text = done.stdout + done.stderr
    if "not a dynamic executable" in text:
        return None
    files = {os.path.realpath(name) for name in re.findall(r"^\t(?:\S+ => )?(/\S+) \(0x", text, re.M)}
    return (
        files,
        set(re.findall(r"^\t(\S+) => not found", text, re.M)),
        set(re.findall(r"undefined symbol: ([^\s,]+)", text)),
    )


def by_symdoctor(symdoctor, path):
    def ask(*words):
        done = subprocess.run(
            [symdoctor, "diagnose", "--json", path, *words], env=ENVIRONMENT, cwd="/", capture_output=True
        )
        return json.loads(done.stdout)

    report = ask("--host", "none")
    if any("is a program" in finding["title"] for finding in report["findings"]):
        report = ask()
    missing = [finding["missing"] for finding in report["findings"]]
    files = {item["realpath"] for item in report["targets"][0]["objects"]} - {str(path.resolve())}
    libraries = {name for one in missing for name in one["libraries"]}
    return (files, libraries, {item["name"] for one in missing for item in one["symbols"]}), report


def compare(symdoctor, path):
    theirs = by_ldd(path)
    if theirs is None:
        return "not dynamic, or for another machine"
    ours, report = by_symdoctor(symdoctor, path)
    if ours == theirs:
        return "same"
    is_libc = re.compile(r"/(libc\.so\.6|ld-linux[^/]*)$").search
    if (
        ours[0] >= theirs[0]
        and all(map(is_libc, ours[0] - theirs[0]))
        and ours[1] == theirs[1]
        and ours[2] <= theirs[2]
    ):
        return "lists no libc, which the bare host brings"
    print(path, [finding["title"] for finding in report["findings"]][:2])
    for kind, a, b in zip(("files", "libraries", "symbols"), ours, theirs, strict=True):
        if a != b:
            print(f"    {kind}: ours alone {sorted(a - b)[:3]}, ldd's alone {sorted(b - a)[:3]}")
    return "different"


if __name__ == "__main__":
    outcomes = Counter(compare(os.path.abspath(sys.argv[1]), path) for path in elf_files(sys.argv[2:]))
    for outcome, count in outcomes.most_common():
        print(f"{count:6} {outcome}")
    sys.exit("different" in outcomes)
