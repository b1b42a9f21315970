#!/usr/bin/env python3
"""Holds symdoctor's verdict on each module with native code against a real import.

    tests/import_sweep.py SYMDOCTOR PYTHON [--all] [MODULE...]

It imports the modules, so use it only on an environment that you trust.
The variables of your shell apply to both sides.
"""

import argparse
import json
import subprocess
import sys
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


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("symdoctor")
    parser.add_argument("python")
    parser.add_argument("modules", nargs="*")
    parser.add_argument("--all", action="store_true", help="each extension module, not just the top-level packages")
    options = parser.parse_intermixed_args()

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
