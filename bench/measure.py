"""The time, the memory and the file-system calls of a command."""

import json
import os
import re
import shlex
import subprocess
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

TOOLS = Path(__file__).resolve().parents[1] / ".deps/bench/tools/bin"
FILE_SYSTEM_CALLS = "%file,%fstat,getdents64,read,pread64"


@dataclass(frozen=True)
class Command:
    words: list[str]
    status: int = 0
    says: str = ""  # A command that gave up early would win any race.
    variables: dict[str, str] = field(default_factory=dict)


def run(command: Command, wrapper: list[str]) -> "subprocess.CompletedProcess[str]":
    variables = {"PATH": f"{TOOLS}:/usr/bin:/bin", "HOME": os.environ.get("HOME", "/"), **command.variables}
    words = [*wrapper, *command.words]
    return subprocess.run(words, env=variables, capture_output=True, text=True, errors="replace", check=False)


def check(command: Command) -> None:
    done = run(command, [])
    if done.returncode != command.status or command.says not in done.stdout:
        raise SystemExit(
            f"{shlex.join(command.words)}\nshould end with status {command.status} and say {command.says!r}, "
            f"but ended with {done.returncode}:\n{done.stdout[:2000]}{done.stderr[:2000]}"
        )


def seconds(command: Command, runs: int) -> list[float]:
    with tempfile.NamedTemporaryFile("r") as results:
        options = ["--shell=none", "--ignore-failure", f"--runs={runs}", f"--export-json={results.name}"]
        run(Command([shlex.join(command.words)], variables=command.variables), ["hyperfine", *options])
        return [float(time) for time in json.load(results)["results"][0]["times"]]


def megabytes(command: Command) -> float:
    """The peak resident set of the largest process, mapped files included."""
    with tempfile.NamedTemporaryFile("r") as results:
        run(command, ["time", "--quiet", "--format=%M", f"--output={results.name}"])
        return int(results.read()) * 1024 / 1e6


def file_system_calls(command: Command) -> int:
    with tempfile.NamedTemporaryFile("r") as results:
        run(command, ["strace", "-f", "-c", "-U", "calls", "-e", f"trace={FILE_SYSTEM_CALLS}", "-o", results.name])
        # ldd also starts the 32-bit loader, whose calls strace counts in a table of their own.
        return sum(int(line.split()[0]) for line in results if line.split()[-1:] == ["total"])


def cold(command: Command, folders: list[Path]) -> tuple[float, float]:
    """Seconds, and megabytes read from the disk, with the files of these folders out of the page cache."""
    for path in (path for folder in folders for path in folder.rglob("*") if path.is_file()):
        with path.open("rb") as file:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    with tempfile.NamedTemporaryFile("r") as results:
        run(command, ["time", "--quiet", "--format=%e %I", f"--output={results.name}"])
        time, blocks = results.read().split()
        return float(time), int(blocks) * 512 / 1e6


def opened_paths(command: Command) -> list[str]:
    """Each once. A folder's ends with a slash."""
    with tempfile.NamedTemporaryFile("r", errors="replace") as results:
        run(command, ["strace", "-f", "--successful-only", "-e", "trace=open,openat", "-o", results.name])
        calls = re.findall(r'"(/[^"]*)", (\S+)', results.read())
    return list(dict.fromkeys(os.path.realpath(path) + "/" * ("O_DIRECTORY" in flags) for path, flags in calls))
