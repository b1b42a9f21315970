"""The small broken machines on which the manual's examples run. Each builds into a folder and returns its variables."""

import os
import subprocess

import stand_ins
from builder import Scenario, Unavailable
from program import HAS_LIEF, PROJECT
from venvs import SUFFIX, Venv, extension, shared, write


def activated(prefix):
    venv = Venv(prefix)
    # What a traceback shows besides the error differs between Python's releases.
    write(venv.site / "brief.pth", "import sys; sys.tracebacklimit = 0; sys.dont_write_bytecode = True\n")
    return venv, {"VIRTUAL_ENV": str(prefix), "PATH": f"{prefix}/bin"}


def empty(folder):
    return {}


def ijit(folder):
    """conda's torch beside a newer MKL."""
    venv, variables = activated(folder / "env")
    stand_ins.ijit(stand_ins.Environment(venv.prefix, venv.site, SUFFIX))
    write(folder / "env/bin/conda", "#!/bin/sh\n").chmod(0o755)
    return variables


def needs_lief():
    if not HAS_LIEF:
        raise Unavailable("symdoctor-lief was not built")


def ijit_with_lief(folder):
    needs_lief()
    return ijit(folder)


def demo(folder):
    """app/solve ships its library, and toolkit/ has an older copy."""
    subprocess.run([PROJECT / "fixtures/demo/run.sh", os.environ["SYMDOCTOR"], folder], check=True, capture_output=True)
    return {}


def plugin(folder):
    """A library that ships what it needs, and a toolkit with an older copy of that."""
    shared(folder / "toolkit/libsolver.so.1", defines=["start"])
    solver = shared(folder / "lib/libsolver.so.1", defines=["start", "warm_start"])
    shared(folder / "plugin.so", calls=["warm_start"], needs=[solver], runpath="$ORIGIN/lib")
    return {"LD_LIBRARY_PATH": str(folder / "toolkit")}


def old_runtime(folder):
    """A program that needs a newer libstdc++ than the one that a toolkit puts first."""
    s = Scenario(folder, folder.parent)
    s.library("toolkit/libstdc++.so.6", "dated@@GLIBCXX_3.4.28")
    s.library("app/lib/libstdc++.so.6", "dated@@GLIBCXX_3.4.28 recent@@GLIBCXX_3.4.30")
    s.program("app/solve", needs={"libstdc++.so.6": "recent@GLIBCXX_3.4.30"}, runpath="$ORIGIN/lib")
    return {"LD_LIBRARY_PATH": str(folder / "toolkit")}


def lost_library(folder):
    """A package whose library lies where nothing looks."""
    venv, variables = activated(folder / ".venv")
    pack = shared(venv.site / "squeeze/lib/libpack.so.1", defines=["pack"])
    extension(venv.site / "squeeze/_core", suffix=".so", calls=["pack"], needs=[pack])
    write(venv.site / "squeeze/__init__.py", "from . import _core\n")
    write(venv.site / "archiver.py", "import squeeze\n")
    venv.record("squeeze", "1.2", "squeeze")
    return variables


def import_order(folder):
    """Two modules that each bring their own release of one library."""
    _, variables = activated(folder / ".venv")
    old = shared(folder / "old/libx.so.1", defines=["x_old"])
    new = shared(folder / "new/libx.so.1", defines=["x_old", "x_new"])
    extension(folder / "a", suffix=".so", calls=["x_old"], needs=[old], runpath="$ORIGIN/old")
    extension(folder / "b", suffix=".so", calls=["x_new"], needs=[new], runpath="$ORIGIN/new")
    return variables


def image(folder):
    """A machine of its own in image/, whose driver is too old for its torch."""
    root = folder / "image"
    write(root / "proc/driver/nvidia/version", "NVRM version: NVIDIA UNIX x86_64 Kernel Module  535.104.05  Sat\n")
    write(root / "opt/py/lib/python3.11/os.py")
    shared(root / "opt/py/bin/python3.11").chmod(0o755)
    (root / "opt/py/bin/python").symlink_to("python3.11")
    torch = root / "opt/py/lib/python3.11/site-packages/torch"
    write(torch / "__init__.py")
    write(torch / "version.py", "__version__ = '2.9.1+cu130'\ncuda = '13.0'\n")
    shared(root / "usr/local/cuda/lib64/libcudart.so.12.2.140")
    (root / "usr/local/cuda/lib64/libcudart.so.12").symlink_to("libcudart.so.12.2.140")
    return {}


def image_with_solver(folder):
    header = "#define SOLVER_MAJOR 3\n#define SOLVER_MINOR 1\n#define SOLVER_THREADS OpenMP\n"
    write(folder / "image/opt/solver/include/solver.h", header)
    shared(folder / "image/opt/solver/lib/libsolver.so.3")
    return image(folder)
