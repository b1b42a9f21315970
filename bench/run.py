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

CONDA = PROJECT / ".deps/bench/conda"
WHEELS = PROJECT / ".deps/bench/wheels"
BEHIND = PROJECT / ".deps/bench/behind"
WIDE = PROJECT / ".deps/bench/wide"
ROUNDS = 5
LONG_S = 20  # What takes longer is timed once.
MOST_GROWTH = 12


@dataclass(frozen=True)
class Race:
    name: str
    ours: Command
    peer_name: str
    peer: Command
    most_ratio: float
    most_megabytes: float | None = None
    binds: bool = True


def elf_files(folder: Path) -> list[str]:
    def is_elf(path: Path) -> bool:
        with path.open("rb") as file:
            return file.read(4) == b"\x7fELF"

    return [
        str(path) for path in sorted(folder.rglob("*")) if path.is_file() and not path.is_symlink() and is_elf(path)
    ]


def races(symdoctor: str) -> list[Race]:
    def against_ldd(name: str, library: Path, most_ratio: float) -> Race:
        ours = Command([symdoctor, "diagnose", "--host", "none", str(library)], says="resolve")
        return Race(name, ours, "ldd -r", Command(["ldd", "-r", str(library)], says="libc10.so"), most_ratio)

    def against_import(name: str, module: str, prefix: Path, status: int, most_ratio: float) -> Race:
        ours = Command([symdoctor, "diagnose", module, "--python", str(prefix)], status, module)
        return Race(name, ours, "import torch", Command([f"{WHEELS}/bin/python", "-c", "import torch"]), most_ratio)

    search = 'find "$1" -type f -name "*.so*" -exec nm -DA {} + 2>/dev/null | grep -w "$2"'
    loop = 'while read -r file; do ldd -r "$file" || true; done < "$1"'
    listed = WIDE.with_suffix(".files")
    listed.write_text("".join(f"{path}\n" for path in elf_files(WIDE)))
    error = "ImportError: /env/lib/libtorch_cpu.so: undefined symbol: iJIT_NotifyEvent"
    cuda = WHEELS / "lib/python3.11/site-packages/torch/lib/libtorch_cuda.so"
    return [
        against_ldd("diagnose --host none libtorch_cuda.so, wheels", cuda, 0.15),
        against_ldd("diagnose --host none libtorch_cpu.so, conda", CONDA / "lib/libtorch_cpu.so", 0.30),
        against_import("diagnose torch", "torch", WHEELS, 0, 0.03),
        against_import("diagnose torchaudio, failing", "torchaudio", BEHIND, 1, 0.06),
        Race(
            "why SSL_new, wide",
            Command([symdoctor, "why", "SSL_new", "--python", str(WIDE)], says="libssl"),
            "find, nm and grep",
            Command(["sh", "-c", search, "sh", str(WIDE), "SSL_new"], says="libssl"),
            0.08,
            binds=False,
        ),
        Race(
            "scan, wide",
            Command([symdoctor, "scan", str(WIDE)], says="resolve"),
            "ldd -r in a loop",
            Command(["sh", "-c", loop, "sh", str(listed)], says="libc.so"),
            0.012,
            260,
        ),
        Race(
            "explain --text-only",
            Command([symdoctor, "explain", "--text-only", error], 1, "mkl"),
            "python -c pass",
            Command([f"{CONDA}/bin/python", "-c", "pass"]),
            0.50,
        ),
    ]


def medians(*commands: Command) -> list[float]:
    """The commands take turns, so that a machine whose speed drifts is as slow for each."""
    for command in commands:
        measure.check(command)
    times = [measure.seconds(command, 1) for command in commands]
    for _ in range(ROUNDS):
        for command, taken in zip(commands, times, strict=True):
            if taken[0] < LONG_S:
                taken += measure.seconds(command, max(1, min(20, round(0.5 / taken[0]))))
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
    program = Path(race.ours.words[0]).parents[1] / "bench/floor"
    with tempfile.NamedTemporaryFile("w") as paths:
        print(*measure.opened_paths(race.ours), sep="\n", file=paths, flush=True)
        replay = Command([str(program), paths.name, *["bind"] * race.binds], says="paths read")
        ours, peers, floor = medians(race.ours, race.peer, replay)
    memory = measure.megabytes(race.ours)
    is_quick = ours / peers <= race.most_ratio
    is_small = race.most_megabytes is None or memory <= race.most_megabytes
    row(
        f"`{race.name}`",
        race.peer_name,
        f"{ours * 1000:.0f} / {peers * 1000:.0f}",
        f"{ours / peers:.3f}",
        f"{race.most_ratio:g}{verdict(is_quick)}",
        f"{floor / peers:.3f}",
        f"{memory:.0f}" + (f" of {race.most_megabytes:.0f}{verdict(is_small)}" if race.most_megabytes else ""),
        f"{measure.file_system_calls(race.ours)} / {measure.file_system_calls(race.peer) if peers < LONG_S else '-'}",
    )
    return is_quick and is_small


def run_cold(race: Race) -> None:
    folders = [prefix for prefix in (CONDA, WHEELS, BEHIND, WIDE) if str(prefix) in str(race.ours) + str(race.peer)]
    ours, peers = (measure.cold(command, folders) for command in (race.ours, race.peer))
    row(f"`{race.name}`", f"{ours[0]:.2f} / {peers[0]:.2f}", f"{ours[1]:.0f} / {peers[1]:.0f}")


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
    heading("Work", "Peer", "ms, ours / peer's", "Ratio", "Target", "Floor", "MB", "File-system calls, ours / peer's")
    chosen = [race for race in races(options.symdoctor) if options.only in race.name]
    held = [run_race(race) for race in chosen]
    heading("With a cold cache", "Seconds, ours / peer's", "MB read from the disk")
    for race in chosen:
        run_cold(race)
    if options.only in ("", "growth"):
        held.append(run_growth(options.symdoctor))
    return 0 if all(held) else 1


if __name__ == "__main__":
    sys.exit(main())
