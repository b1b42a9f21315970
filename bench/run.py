"""Times symdoctor against its peers, and against itself on ten times the input. Ends with 1 if a target is missed."""

import argparse
import statistics
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import measure
from measure import Command

PROJECT = Path(__file__).resolve().parents[1]
sys.path.append(str(PROJECT / "fixtures/crowd"))

import crowd  # noqa: E402

HEALTHY = PROJECT / ".deps/bench/healthy"
FAILING = PROJECT / ".deps/bench/failing"
ROUNDS = 5
MOST_GROWTH = 12


@dataclass(frozen=True)
class Race:
    name: str
    ours: Command
    peer_name: str
    peer: Command
    most_ratio: float
    most_megabytes: float | None = None


def elf_files(folder: Path) -> list[str]:
    def is_elf(path: Path) -> bool:
        with path.open("rb") as file:
            return file.read(4) == b"\x7fELF"

    return [
        str(path) for path in sorted(folder.rglob("*")) if path.is_file() and not path.is_symlink() and is_elf(path)
    ]


def races(symdoctor: str) -> list[Race]:
    python, library, symbol = f"{HEALTHY}/bin/python", f"{HEALTHY}/lib/libtorch_cpu.so", "mkl_serv_malloc"
    ldd = Command(["ldd", "-r", library], says="libc10.so")
    import_torch = Command([python, "-c", "import torch"])
    search = 'find "$1" -type f -name "*.so*" -exec nm -DA {} + 2>/dev/null | grep -w "$2"'
    loop = 'for file; do ldd -r "$file" || true; done'
    error = "ImportError: /env/lib/libtorch_cpu.so: undefined symbol: iJIT_NotifyEvent"
    return [
        Race(
            "diagnose --host none libtorch_cpu.so",
            Command([symdoctor, "diagnose", "--host", "none", library], says="loads"),
            "ldd -r",
            ldd,
            0.30,
            measure.megabytes(ldd),
        ),
        Race(
            "diagnose torch",
            Command([symdoctor, "diagnose", "torch", "--python", python], says="loads"),
            "import torch",
            import_torch,
            0.05,
        ),
        Race(
            "diagnose torch, failing",
            Command([symdoctor, "diagnose", "torch", "--python", f"{FAILING}/bin/python"], 1, "iJIT_NotifyEvent"),
            "import torch, healthy",
            import_torch,
            0.10,
        ),
        Race(
            f"why {symbol}",
            Command([symdoctor, "why", symbol, "--python", python], says="libmkl_core"),
            "find, nm and grep",
            Command(["sh", "-c", search, "sh", str(HEALTHY), symbol], says="libmkl_core"),
            0.10,
        ),
        Race(
            "scan",
            Command([symdoctor, "scan", str(HEALTHY)], says="no findings"),
            "ldd -r in a loop",
            Command(["sh", "-c", loop, "sh", *elf_files(HEALTHY)], says="libc10.so"),
            0.02,
            300,
        ),
        Race(
            "explain --text-only",
            Command([symdoctor, "explain", "--text-only", error], 1, "mkl"),
            "python -c pass",
            Command([python, "-c", "pass"]),
            0.50,
        ),
    ]


def medians(*commands: Command) -> list[float]:
    """The commands take turns, so that a machine whose speed drifts is as slow for each."""
    runs = []
    for command in commands:
        measure.check(command)
        runs.append(max(1, min(20, round(0.5 / measure.seconds(command, 1)[0]))))
    times: list[list[float]] = [[] for _ in commands]
    for _ in range(ROUNDS):
        for command, count, taken in zip(commands, runs, times, strict=True):
            taken += measure.seconds(command, count)
    return [statistics.median(taken) for taken in times]


def row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def heading(*cells: str) -> None:
    print()
    row(*cells)
    row(*["---"] * len(cells))


def verdict(holds: bool) -> str:
    return "" if holds else ", **missed**"


def run_race(race: Race) -> bool:
    ours, peers = medians(race.ours, race.peer)
    memory = measure.megabytes(race.ours)
    is_quick = ours / peers <= race.most_ratio
    is_small = race.most_megabytes is None or memory <= race.most_megabytes
    row(
        f"`{race.name}`",
        race.peer_name,
        f"{ours * 1000:.0f} / {peers * 1000:.0f}",
        f"{ours / peers:.3f}",
        f"{race.most_ratio:.2f}{verdict(is_quick)}",
        f"{memory:.0f}" + (f" of {race.most_megabytes:.0f}{verdict(is_small)}" if race.most_megabytes else ""),
        f"{measure.file_system_calls(race.ours)} / {measure.file_system_calls(race.peer)}",
    )
    return is_quick and is_small


def run_growth(symdoctor: str) -> bool:
    heading("Files", "Symbols", "Search folders", "Misses", "ms", "MB")
    sizes = [crowd.Crowd(1000 * n, 100_000 * n, 100 * n, 10_000 * n, victims=10) for n in (1, 10)]
    with tempfile.TemporaryDirectory() as scratch:
        commands = []
        for size in sizes:
            root, path = crowd.write(size, Path(scratch, str(size.files)))
            words = [symdoctor, "diagnose", "--host", "none", str(root)]
            commands.append(Command(words, 1, "absent_0", {"LD_LIBRARY_PATH": path}))
        times = medians(*commands)
        memories = [measure.megabytes(command) for command in commands]
    for size, time, memory in zip(sizes, times, memories, strict=True):
        counts = (size.files, size.symbols, size.folders, size.misses)
        row(*(f"{count:,}" for count in counts), f"{time * 1000:.0f}", f"{memory:.0f}")
    growths = [times[1] / times[0], memories[1] / memories[0]]
    row(*["× 10"] * 4, *(f"× {growth:.1f}{verdict(growth <= MOST_GROWTH)}" for growth in growths))
    return max(growths) <= MOST_GROWTH


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--symdoctor", default=str(PROJECT / "build/bin/symdoctor"))
    parser.add_argument("--only", default="", metavar="TEXT", help="the rows that have this in their name, or `growth`")
    options = parser.parse_args()
    heading("Work", "Peer", "ms, ours / peer's", "Ratio", "Target", "MB", "File-system calls, ours / peer's")
    held = [run_race(race) for race in races(options.symdoctor) if options.only in race.name]
    if options.only in ("", "growth"):
        held.append(run_growth(options.symdoctor))
    return 0 if all(held) else 1


if __name__ == "__main__":
    sys.exit(main())
