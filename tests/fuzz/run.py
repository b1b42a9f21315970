"""Runs the fuzz targets of a build made with the `sanitize` preset. docs/limits.md says how to use it."""

import argparse
import os
import re
import resource
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "support"))

import seeds
from builder import Scenario

# The longest input, and the number of inputs in a short run: a few seconds' worth.
TARGETS = {
    "atlas": (256, 300),
    "cache": (2048, 50000),
    "elf": (8192, 20000),
    "image": (16384, 2000),
    "names": (1024, 5000),
    "paste": (1024, 1500),
    "patterns": (256, 20000),
    "plan": (2048, 200),
    "python": (1024, 3000),
    "records": (2048, 1500),
    "requirements": (256, 10000),
    "rules": (2048, 700),
    "shell": (1024, 5000),
    "trace": (4096, 3000),
    "zip": (2048, 20000),
}


def write_seeds(name, corpus):
    corpus.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as work:
        inputs = list(getattr(seeds, name)(Scenario(work, work)))
    assert inputs, f"{name} has no seeds"
    for number, seed in enumerate(inputs):
        (corpus / f"seed-{number}").write_bytes(seed if isinstance(seed, bytes) else seed.encode(errors="replace"))


def cpu_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def fuzz(name, folder, seconds):
    """Returns whether nothing was found. A long run keeps its corpus for the next; a short one starts afresh."""
    longest, runs = TARGETS[name]
    corpus = folder / ("corpus" if seconds else "short") / name
    if not seconds:
        shutil.rmtree(corpus, ignore_errors=True)
    write_seeds(name, corpus)
    options = [f"-max_len={longest}", "-timeout=60", "-print_final_stats=1", f"-artifact_prefix={folder}/{name}-"]
    start, spent, count = cpu_seconds(), 0, 0
    # libFuzzer counts time on the clock, so on a busy machine it takes several goes.
    while not count or spent < seconds:
        length = ["-seed=1", f"-runs={runs}", "-reload=0"]
        if seconds:
            length = [f"-max_total_time={max(20, round(seconds - spent))}"]
        command = [folder / f"fuzz_{name}", *length, *options, corpus]
        done = subprocess.run(command, capture_output=True, text=True, errors="replace")
        spent = cpu_seconds() - start
        count += sum(map(int, re.findall(r"number_of_executed_units: (\d+)", done.stderr)))
        if done.returncode != 0:
            print(*done.stderr.splitlines()[-100:], sep="\n")
            break
    result = "FAILED" if done.returncode else "nothing found"
    print(f"{name}: {count} inputs in {spent:.0f} s of CPU time, {result}", flush=True)
    return done.returncode == 0


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*", metavar="TARGET", help=f"of {', '.join(TARGETS)}; by default all")
    parser.add_argument("--build", type=Path, default=seeds.PROJECT / "build-sanitize")
    parser.add_argument("--seconds", type=int, default=0, help="of CPU time for each, in place of a short run")
    options = parser.parse_args()
    if unknown := set(options.targets) - set(TARGETS):
        parser.error(f"there is no target {unknown.pop()}")
    run = partial(fuzz, folder=options.build.resolve() / "tests/fuzz", seconds=options.seconds)
    with ProcessPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return 0 if all(list(pool.map(run, options.targets or TARGETS))) else 1


if __name__ == "__main__":
    sys.exit(main())
