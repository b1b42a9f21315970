"""Runs symdoctor on cut and mutated copies of real libraries. Each run must end in time, with valid JSON."""

import argparse
import collections
import json
import os
import random
import struct
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "support"))
os.environ.setdefault("SYMDOCTOR", str(Path(__file__).resolve().parents[2] / "build/bin/symdoctor"))

from jsonschema import ValidationError
from program import symdoctor, validated

PT_DYNAMIC = 2


def libraries_in(folder):
    paths = [path for path in sorted(folder.rglob("*.so*")) if path.is_file() and not path.is_symlink()]
    return [path for path in paths if path.stat().st_size < 4 << 20 and path.read_bytes().startswith(b"\x7fELF\2")]


def tables_of(data):
    """The start and size of what the loader reads: the headers, the first segment and the dynamic section."""
    (start,), (count,) = struct.unpack_from("<Q", data, 32), struct.unpack_from("<H", data, 56)
    segments = [struct.unpack_from("<I4xQ16xQ", data, start + 56 * index) for index in range(count)]
    loads = [(offset, size) for kind, offset, size in segments if kind == 1][:1]
    dynamic = [(offset, size) for kind, offset, size in segments if kind == PT_DYNAMIC]
    return [(0, start + 56 * count), (0, 2048), *loads, *dynamic]


def mutated(original, chance):
    data = bytearray(original)
    if chance.random() < 0.25:
        return data[: chance.randrange(chance.choice([128, 4096, len(data)]))]
    for _ in range(chance.choice([1, 2, 4, 16, 64])):
        start, size = chance.choice(tables_of(original))
        width = chance.choice([1, 2, 4, 8])
        at = (start + chance.randrange(max(size, 1))) // width * width
        old = int.from_bytes(data[at : at + width], "little")
        new = chance.choice([0, 1, -1, 1 << 8 * width - 1, old + 1, old - 1, len(data), chance.getrandbits(64)])
        data[at : at + width] = (new % (1 << 8 * width)).to_bytes(width, "little")
    return data


def try_mutant(libraries, seed):
    """The exit status, or what went wrong."""
    chance = random.Random(seed)
    library = chance.choice(libraries)
    with tempfile.TemporaryDirectory() as folder:
        mutant = Path(folder, library.name)
        mutant.write_bytes(mutated(library.read_bytes(), chance))
        words = chance.choice([["diagnose", "--host", "none"]] * 3 + [["tree", "--host", "none"], ["scan"]])
        try:
            done = symdoctor(*words, mutant, "--json", env={"LD_LIBRARY_PATH": library.parent})
            validated(json.loads(done.stdout))
            assert done.returncode in (0, 1, 2) and "internal error" not in done.stdout, done.stderr
        except (AssertionError, ValueError, subprocess.TimeoutExpired, ValidationError) as error:
            return f"FAILED: seed {seed}, {words[0]} of {library}: {str(error)[:300]}"
    return f"status {done.returncode}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path, metavar="FOLDER", help="with real libraries")
    parser.add_argument("--count", type=int, default=10_000)
    parser.add_argument("--first-seed", type=int, default=0)
    options = parser.parse_args()
    libraries = [library for folder in options.folders for library in libraries_in(folder)]
    seeds = range(options.first_seed, options.first_seed + options.count)
    with ProcessPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        outcomes = collections.Counter(pool.map(partial(try_mutant, libraries), seeds, chunksize=50))
    print(f"{options.count} mutants of {len(libraries)} libraries")
    for outcome, count in sorted(outcomes.items()):
        print(f"{count:6} {outcome}")
    return int(any(outcome.startswith("FAILED") for outcome in outcomes))


if __name__ == "__main__":
    sys.exit(main())
