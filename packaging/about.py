"""What every kind of package says of the project. The backend imports this, so it must run on Python 3.6."""

import re
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[1]
NAME = "symdoctor"
SUMMARY = "Finds out why a library or a program does not load, and how to fix it"
# As in LICENSE.
MAINTAINER = "The symdoctor maintainers"
VERSION: str = re.findall(r"project\(symdoctor VERSION (\S+)", (PROJECT / "CMakeLists.txt").read_text("utf-8"))[0]


def python_metadata(*more_fields: str) -> str:
    fields = ["Metadata-Version: 2.4", f"Name: {NAME}", f"Version: {VERSION}", f"Summary: {SUMMARY}", "License: MIT"]
    return "".join(f"{field}\n" for field in [*fields, *more_fields])
