"""Small broken Python environments, one for each kind of repair, in which `import demo` fails."""

import hashlib
import os
import shutil
import stat
import subprocess
import sys
from pathlib import Path

from builder import Scenario, Unavailable
from program import HAS_LIEF, PLAIN_ENVIRONMENT, ask, symdoctor

SITE = f"lib/python{sys.version_info.major}.{sys.version_info.minor}/site-packages"

# An extension module, spelled without Python's headers.
MODULE = """
void *PyModule_Create2(void *, int);
static struct { long references; void *head[4]; const char *name, *doc; long size; void *rest[5]; }
    definition = {1, {0}, "demo", 0, -1};
void *PyInit_demo(void) { return PyModule_Create2(&definition, 1013); }
"""

STUB_RULE = """
format = 1

[[rule]]
id = "site/probes"
summary = "the probes were dropped"
causes = ["provider-lacks-it", "unexplained"]
explanation = "They only serve a profiler."
stubs = { probe_fire = 0, probe_is_on = 0, probe_level = -7 }

[[rule.match]]
symbol = "probe_*"

[[rule.fix]]
id = "ask"
summary = "ask for a build with probes"

[[rule.example]]
symbol = "probe_fire"
"""


def snapshot(folder):
    """Every name below the folder, with its mode and its bytes or its destination."""
    found = {}
    for path in Path(folder).rglob("*"):
        mode = path.lstat().st_mode
        content = hashlib.sha256(path.read_bytes()).hexdigest() if stat.S_ISREG(mode) else None
        found[str(path.relative_to(folder))] = (oct(mode), os.readlink(path) if stat.S_ISLNK(mode) else content)
    return found


def shadowed(s):
    s.library(f"env/{SITE}/demo.libs/libjit.so.1", "jit_old jit_new")
    s.library("toolkit/libjit.so.1", "jit_old")
    s.library(f"env/{SITE}/demo.so", source=MODULE, needs={"libjit.so.1": "jit_new"}, runpath="$ORIGIN/demo.libs")
    s.env["LD_LIBRARY_PATH"] = "/before:" + s.path("toolkit") + ":/after"


def unlinked(s):
    s.library(f"env/{SITE}/demo.libs/libjit.so.1.2.3", "jit_new", soname="libjit.so.1")
    s.library(f"env/{SITE}/demo.so", source=MODULE, needs={"libjit.so.1": "jit_new"}, runpath="$ORIGIN/demo.libs")


def flattened(s):
    """As an archive that cannot hold symlinks leaves it."""
    unlinked(s)
    s.file(f"env/{SITE}/demo.libs/libjit.so.1").write_text("libjit.so.1.2.3")


def dangling(s):
    unlinked(s)
    s.symlink(f"env/{SITE}/demo.libs/libjit.so.1", "libjit.so.1.0.0")


def probes(s, uses="probe_fire probe_is_on"):
    s.library(f"env/{SITE}/demo.so", source=MODULE, uses=uses)
    s.file("rules.toml").write_text(STUB_RULE)


# The fix's id, with what it cures and whether it needs symdoctor-lief.
REPAIRS = {
    "drop-path-entry": (shadowed, False),
    "prepend-path-entry": (shadowed, False),
    "open-at-start": (shadowed, False),
    "set-rpath": (shadowed, True),
    "link-soname": (unlinked, False),
    "stub": (probes, True),
    "stub-preload": (probes, True),
    "stub-needed": (probes, True),
}


class Patient:
    def __init__(self, folder, cache, ailment, *, conda=True):
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder
        self.prefix = folder / "env"
        self.site = self.prefix / SITE
        self.module = self.site / "demo.so"
        s = Scenario(folder, cache)
        ailment(s)
        python = os.path.realpath(sys.executable)
        s.symlink("env/bin/python", python)
        s.file("env/pyvenv.cfg").write_text(f"home = {os.path.dirname(python)}\n")
        if conda:
            s.file("env/conda-meta/history").touch()
        self.env = {**s.env, "PATH": "/nonexistent"}  # No compiler, and no patchelf.
        self.options = ["--python", self.prefix]
        if (folder / "rules.toml").exists():
            self.options += ["--rules", folder / "rules.toml"]
        self.at_first = snapshot(folder)

    @classmethod
    def for_fix(cls, folder, cache, fix):
        ailment, needs_lief = REPAIRS[fix]
        if needs_lief and not HAS_LIEF:
            raise Unavailable("symdoctor-lief was not built")
        return cls(folder, cache, ailment)

    def fix(self, *words):
        return ask("fix", *words, *self.options, env=self.env)

    def say(self, *words):
        return symdoctor("fix", *words, *self.options, env=self.env)

    def apply(self, fix=None, *words):
        return self.fix("demo", "--apply", "--yes", *(["--choose", fix] if fix else []), *words)

    def run(self, code="import demo", *, activated=True):
        """The real Python, in a shell that has sourced what conda would source."""
        scripts = 'for script in "$1"/etc/conda/activate.d/*.sh; do [ ! -e "$script" ] || . "$script"; done; '
        command = (scripts if activated else "") + '"$1/bin/python" -B -c "$2"'
        return subprocess.run(
            [shutil.which("bash"), "-c", command, "bash", self.prefix, code],
            env={**PLAIN_ENVIRONMENT, **self.env},
            capture_output=True,
            text=True,
            errors="replace",
        )

    def imports(self, **options):
        done = self.run(**options)
        assert done.returncode != 0 or not done.stderr, done.stderr
        return done.returncode == 0

    def is_as_at_first(self):
        assert snapshot(self.folder) == self.at_first
        return True
