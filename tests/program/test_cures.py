"""Each form of package command, run by the real installer against a small local index: the import must then work."""

import os
import shutil
import sys

import pytest
from indexes import Channel, Wheels, needs
from venvs import extension, shared, write


@pytest.fixture(params=["pip", needs("uv")])
def wheels(request, tmp_path):
    return Wheels(tmp_path, request.param)


def test_a_pin_is_met_within_the_pins_of_the_others_and_an_absent_one_is_brought(wheels):
    wheels.engine("1.0", [])
    wheels.engine("2.9", ["engine_run"])
    wheels.user("1.0", wheels.engine("2.1", ["engine_run"]), ["engine_run"], ["engine>=2"])
    wheels.publish("other", "1.0", ["engine<2.5"])
    wheels.run("install --no-deps user other engine==1.0")
    wheels.cure_import()
    assert "engine-2.1" in wheels.versions()
    wheels.run("uninstall engine" + " -y" * (wheels.tool == "pip"))
    wheels.cure_import()
    assert "engine-2.1" in wheels.versions()


def test_files_are_rewritten_when_lost_damaged_or_overwritten(wheels):
    wheels.user("1.0", wheels.engine("1.0", ["engine_run"]), ["engine_run"], ["engine"])
    shared(wheels.files("engine-old", "0.1") / "engine/libengine.so", source="char padding[9000] = {1};")
    wheels.publish("engine-old", "0.1")
    wheels.run("install user")
    library = wheels.site / "engine/libengine.so"
    library.unlink()
    wheels.cure_import()
    os.truncate(library, 1000)  # In place, so that uv's cache is damaged too.
    wheels.cure_import()
    wheels.run("install engine-old")
    wheels.cure_import()


def test_a_companion_moves_and_the_base_stays(wheels):
    for torch, vision, symbol in (
        ("2.5.1", "0.20.1", "_ZN3c103oldEv"),
        ("2.7.1", "0.22.1", "_ZN3c103nowEv"),
        ("2.9.1", "0.24.1", "_ZN3c103newEv"),
    ):
        library = shared(wheels.files("torch", torch) / "torch/libc10.so", defines=[symbol])
        write(library.with_name("__init__.py"))
        wheels.publish("torch", torch)
        wheels.user(vision, library, [symbol], [f"torch=={torch}"], name="torchvision")
    wheels.run("install --no-deps torch==2.7.1 torchvision==0.20.1")
    wheels.cure_import("torchvision")
    assert {"torch-2.7.1", "torchvision-0.22.1"} <= wheels.versions()


def test_a_target_folder_is_filled_again_for_this_python(wheels):
    folder = wheels.files("user", "1.0") / "user"
    write(folder / "__init__.py", "from . import _C\n")
    foreign = extension(folder / "_C", suffix=".cpython-38-x86_64-linux-gnu.so")
    wheels.publish("user", "1.0", tag="cp38-cp38-linux_x86_64")
    shutil.copytree(folder.parent, wheels.folder / "layer")
    foreign.unlink()
    extension(folder / "_C")
    wheels.publish("user", "1.0")
    wheels.env["PYTHONPATH"] = str(wheels.folder / "layer")
    assert "--target" in wheels.cure_import()
    assert not (wheels.site / "user").exists()


@pytest.mark.parametrize("tool", [needs("uv")])
def test_a_locked_project_is_changed_so_that_a_sync_keeps_the_cure(tmp_path, tool):
    place = Wheels(tmp_path, tool)
    place.engine("1.0", [])
    place.user("1.0", place.engine("2.0", ["engine_run"]), ["engine_run"], ["engine>=2"])
    write(tmp_path / "pyproject.toml", '[project]\nname = "app"\nversion = "1"\ndependencies = ["user"]\n')
    place.sh(f"uv sync --python {sys.executable} && uv pip install --python .venv engine==1.0")
    check = ".venv/bin/python -c 'import user'"
    assert place.cure("user", check, "--python", tmp_path / ".venv").startswith("uv add")
    place.sh(f"uv sync && {check}")


@pytest.mark.parametrize("tool", [needs("micromamba")])
def test_conda_packages_are_restored_from_their_own_channel(tmp_path, tool):
    place = Channel(tmp_path)
    program = place.program
    place.cure(program, str(program))
    (place.prefix / "lib/libengine.so.2").unlink()
    place.cure(program, str(program))
    place.sh(f"micromamba remove -p {place.prefix} --force engine")
    place.cure(program, str(program))
