#!/usr/bin/env python3
"""Holds symdoctor's verdict on each module with native code against a real import.

    tests/import_sweep.py SYMDOCTOR PYTHON [--all] [MODULE...]
    tests/import_sweep.py SYMDOCTOR PYTHON --damages 30 [--seed 1]

With --damages it judges `scan`: first of the venv as it is, then of a hard-linked copy with one damage at a time.
It imports the modules, so use it only on an environment that you trust.
The variables of your shell apply to both sides.
"""

import argparse
import importlib.metadata
import json
import random
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

TIMEOUT_S = 300


def native_modules(python: str, whole_names: bool) -> list[str]:
    listing = "import site; print(*site.getsitepackages(), sep='\\n')"
    names: set[str] = set()
    for folder in subprocess.check_output([python, "-c", listing], text=True).splitlines():
        for path in Path(folder).rglob("*.so"):
            parts = [*path.relative_to(folder).parts[:-1], path.name.split(".")[0]]
            if all(part.isidentifier() for part in parts) and (not whole_names or path.name.count(".") > 1):
                names.add(".".join(parts) if whole_names else parts[0])
    return sorted(names)


def importable(python, modules):
    def works(module):
        importing = [python, "-B", "-c", f"import {module}"]
        return subprocess.run(importing, capture_output=True, timeout=TIMEOUT_S, cwd="/").returncode == 0

    with ThreadPoolExecutor(2) as pool:
        return {module for module, does in zip(modules, pool.map(works, modules), strict=True) if does}


def scan_errors(symdoctor, python):
    scanning = [symdoctor, "scan", "--python", python, "--json"]
    report = json.loads(subprocess.run(scanning, capture_output=True, timeout=TIMEOUT_S).stdout)
    return [finding["title"] for finding in report["findings"] if finding["severity"] == "error"]


def modules_of(distribution):
    """Its public top-level modules, and the first few of its extensions."""
    paths = [path for path in distribution.files if path.name.endswith((".py", ".so")) and ".." not in path.parts]
    tops = {path.parts[0].split(".")[0] for path in paths if not path.parts[0].endswith(".libs")}
    extensions = [".".join([*path.parts[:-1], path.name.split(".")[0]]) for path in paths if is_extension(path)]
    return sorted(top for top in tops if top.isidentifier() and top[0] != "_") + sorted(extensions)[:8]


def modules_naming(distribution, file):
    """The file's own module, and the first few whose bytes hold its name."""
    name = file.name.split(".")[0].encode()
    paths = [path for path in distribution.files if path.suffix == ".py" or is_extension(path)]
    paths = [path for path in paths if "test" not in str(path) and (path == file or name in path.read_binary())]
    return [".".join([*path.parts[:-1], path.name.split(".")[0]]) for path in paths[:12]]


def is_extension(path):
    return ".cpython-" in path.name and path.suffix == ".so" or path.name.endswith(".abi3.so")


def judge_damage(symdoctor, python, distributions, chance):
    def name_of(text):
        return re.match(r"[\w.-]+", text)[0].lower().replace("_", "-")

    kind = chance.choice(["lose a library", "lose an extension", "cut an extension short", "uninstall"])
    is_victim = (lambda path: ".so" in path.name and not is_extension(path)) if "library" in kind else is_extension
    victim = chance.choice([one for one in distributions if any(map(is_victim, one.files))])
    chosen = chance.choice([path for path in victim.files if is_victim(path)])
    users = [
        one
        for one in distributions
        if any(name_of(need) == name_of(victim.name) and "extra" not in need for need in one.requires or [])
    ]
    asked = [module for user in users[:4] for module in modules_of(user)[:2]]
    asked += [] if kind == "uninstall" else modules_of(victim) + modules_naming(victim, chosen)
    # That a removed module is gone tells nothing; what matters is whether anything else needed it.
    gone = ".".join([*chosen.parts[:-1], chosen.name.split(".")[0]]) if kind == "lose an extension" else ""
    before = sorted(importable(python, sorted(set(asked) - {gone})))
    paths = [path.locate() for path in (victim.files if kind == "uninstall" else [chosen])]
    paths = [path for path in paths if path.exists()]
    folders = sorted({parent for path in paths for parent in path.parents}, reverse=True)
    with tempfile.TemporaryDirectory(dir=Path(python).parents[2]) as aside:
        for number, path in enumerate(paths):
            path.rename(f"{aside}/{number}")
        if "short" in kind:
            whole = Path(f"{aside}/0").read_bytes()
            paths[0].write_bytes(whole[: len(whole) // 3])
        for folder in folders:
            if not any(folder.iterdir()):
                folder.rmdir()
        broken = set(before) - importable(python, before)
        errors = scan_errors(symdoctor, python)
        for number, path in enumerate(paths):
            path.parent.mkdir(parents=True, exist_ok=True)
            Path(f"{aside}/{number}").rename(path)
    is_right = bool(broken) == bool(errors)
    what = victim.name if kind == "uninstall" else chosen
    print("right" if is_right else "WRONG", kind, what, "breaks", sorted(broken)[:3], errors[:1], flush=True)
    return is_right


def sweep_damages(symdoctor, python, count, seed):
    errors = scan_errors(symdoctor, python)
    print(f"{len(errors)} errors in the environment as it is", *errors, sep="\n")
    prefix = Path(python).parents[1]
    with tempfile.TemporaryDirectory(dir=prefix.parent) as work:
        subprocess.run(["cp", "-al", prefix, f"{work}/env"], check=True)
        subprocess.run(["find", work, "-name", "__pycache__", "-prune", "-exec", "rm", "-r", "{}", "+"], check=True)
        sites = [str(site) for site in Path(work).glob("env/lib/python*/site-packages")]
        distributions = sorted(importlib.metadata.distributions(path=sites), key=lambda one: one.name)
        chance = random.Random(seed)
        right = sum(judge_damage(symdoctor, f"{work}/env/bin/python", distributions, chance) for _ in range(count))
    print(f"{right}/{count} damages are judged rightly")
    return 0 if not errors and right >= 0.9 * count else 1


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("symdoctor")
    parser.add_argument("python")
    parser.add_argument("modules", nargs="*")
    parser.add_argument("--all", action="store_true", help="each extension module, not just the top-level packages")
    parser.add_argument("--damages", type=int)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_intermixed_args()
    if options.damages:
        return sweep_damages(options.symdoctor, options.python, options.damages, options.seed)

    modules = options.modules or native_modules(options.python, options.all)
    agreed = with_notes = 0
    for module in modules:
        importing = [options.python, "-B", "-c", f"import {module}"]
        real = subprocess.run(importing, capture_output=True, text=True, timeout=TIMEOUT_S)
        asking = [options.symdoctor, "diagnose", module, "--python", options.python, "--json"]
        report = json.loads(subprocess.run(asking, capture_output=True, timeout=TIMEOUT_S).stdout)
        findings = report.get("findings", [])
        agrees = report.get("verdict") in (("fails", "fails-later") if real.returncode else ("loads",))
        agreed += agrees
        with_notes += any(finding["severity"] != "error" for finding in findings)
        if findings or not agrees:
            outcome = real.stderr.strip().rpartition("\n")[2] if real.returncode else "imports"
            print(f"{module}: {'' if agrees else 'WRONG: '}{report.get('verdict', report)}; in life: {outcome}")
            for finding in findings:
                print(f"    {finding['severity']}[{finding['cause']}] {finding['title']}")
    print(f"{agreed}/{len(modules)} verdicts agree with the real import; {with_notes} modules have a warning or a note")
    return 0 if modules and agreed == len(modules) else 1


if __name__ == "__main__":
    sys.exit(main())
