#!/usr/bin/env python3
"""Holds what the rules say of particular packages against their real wheels. Needs uv and an index.

    tests/real_wheels.py SYMDOCTOR WORK [MODULE...]

WORK must be on the file system of uv's cache.
"""

import json
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path


def agrees(symdoctor, prefix, case):
    shutil.rmtree(prefix, ignore_errors=True)
    python = prefix / "bin/python"
    subprocess.run(["uv", "venv", "-q", "--python", sys.executable, prefix], check=True)
    for words in case["install"]:
        subprocess.run(["uv", "pip", "install", "-q", "--python", python, *words.split()], check=True)
    for path in prefix.glob("lib/*/site-packages/" + case["lose"]) if "lose" in case else []:
        path.unlink()
    code = case.get("check", "import " + case["module"])
    real = subprocess.run([python, "-B", "-c", code], cwd="/", capture_output=True, text=True)
    asking = [symdoctor, "diagnose", case["module"], "--python", python, "--json"]
    report = json.loads(subprocess.run(asking, capture_output=True).stdout)
    errors = [finding["title"] for finding in report["findings"] if finding["severity"] == "error"]
    is_right = bool(errors) == bool(real.returncode)
    outcome = real.stderr.strip().rpartition("\n")[2][:150] if real.returncode else "works"
    print("right" if is_right else "WRONG", case["install"], case.get("lose", ""), outcome, report["verdict"], errors)
    shutil.rmtree(prefix)
    return is_right


def main():
    symdoctor, work, *modules = sys.argv[1:]
    cases = tomllib.loads(Path(__file__).with_suffix(".toml").read_text())["case"]
    results = [
        agrees(symdoctor, Path(work) / "env", case) for case in cases if case["module"] in modules or not modules
    ]
    print(f"{sum(results)}/{len(results)} verdicts agree with the real wheel")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
