"""Real virtual environments with small stand-in packages, so that Python itself can say what an import does."""

import importlib.machinery
import subprocess
import sysconfig
import venv
from pathlib import Path

from program import ask

SUFFIX = importlib.machinery.EXTENSION_SUFFIXES[0]
FOREIGN_SUFFIX = ".cpython-37m-x86_64-linux-gnu.so"

# A PyModuleDef spelled out, so that the tests need no Python headers.
EXTENSION = """
void *PyModuleDef_Init(void *);
static struct { long head[%d]; void *base[3]; const char *name, *doc; void *rest[6]; } definition = {{1}, {0}, "%s"};
void *PyInit_%s(void) { return PyModuleDef_Init(&definition); }
"""


def shared(path, *, defines=(), calls=(), needs=(), rpath=None, runpath=None, versioned=False, source=""):
    """A library that defines and calls these functions, and needs these files by their sonames."""
    path.parent.mkdir(parents=True, exist_ok=True)
    source += "".join(f"void {name}(void) {{}}\n" for name in defines)
    source += "".join(
        f"void {name}(void); __attribute__((used)) static void use_{name}(void) {{ {name}(); }}\n" for name in calls
    )
    flags = [f"-Wl,-soname,{path.name}", "-Wl,--no-as-needed", *map(str, needs)]
    flags += [f"-Wl,--disable-new-dtags,-rpath,{rpath}"] if rpath else []
    flags += [f"-Wl,--enable-new-dtags,-rpath,{runpath}"] if runpath else []
    flags += ["-Wl,--default-symver"] if versioned else []
    command = ["cc", "-shared", "-fPIC", "-nostdlib", "-o", path, "-x", "c", "-", "-x", "none", *flags]
    subprocess.run(command, input=source, text=True, check=True)
    return path


def extension(stem, *, suffix=SUFFIX, source="", **options):
    head = 4 if sysconfig.get_config_var("Py_GIL_DISABLED") else 2
    return shared(
        stem.with_name(stem.name + suffix), source=EXTENSION % (head, stem.name, stem.name) + source, **options
    )


def diagnose(*words, env=None):
    return ask("diagnose", *words, env=env)


def write(path, text=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())
    return path


class Venv:
    def __init__(self, prefix, **options):
        venv.create(prefix, symlinks=True, **options)
        self.prefix = Path(prefix)
        self.python = self.prefix / "bin/python"
        self.site = next(self.prefix.glob("lib/python*/site-packages"))
        (self.site / "pip").mkdir(exist_ok=True)  # Without it, each command starts with ensurepip.

    def record(self, name, version, *tops, requires=(), entry_points="", tag=None, sizes=False):
        """Records the files below these top-level names as pip does."""
        info = self.site / f"{name.replace('-', '_')}-{version}.dist-info"
        requirements = "".join(f"Requires-Dist: {requirement}\n" for requirement in requires)
        write(info / "METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{requirements}")
        write(info / "INSTALLER", "pip\n")
        write(info / "entry_points.txt", entry_points)
        if tag:
            write(info / "WHEEL", f"Wheel-Version: 1.0\nTag: {tag}\n")
        paths = [path for top in tops for path in [self.site / top, *(self.site / top).rglob("*")] if path.is_file()]
        write(
            info / "RECORD",
            "".join(f"{path.relative_to(self.site)},,{path.stat().st_size if sizes else ''}\n" for path in paths),
        )

    def run(self, code, env=None, cwd="/"):
        environment = {"HOME": "/nonexistent", **{name: str(value) for name, value in (env or {}).items()}}
        return subprocess.run([self.python, "-B", "-c", code], env=environment, cwd=cwd, capture_output=True, text=True)

    def imports(self, module, env=None):
        return self.run(f"import {module}", env).returncode == 0
