"""strace, which watches the program's system calls and makes them fail."""

import shutil
import subprocess

from builder import Unavailable

# LeakSanitizer cannot work under a tracer.
TRACED = {"ASAN_OPTIONS": "detect_leaks=0"}


def strace(*options):
    if not shutil.which("strace") or subprocess.run(["strace", "true"], capture_output=True).returncode:
        raise Unavailable("strace is not installed, or may not trace")
    return [shutil.which("strace"), *map(str, options)]
