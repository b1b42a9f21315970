"""Each form of package command, run by the real installer against a small local index: the import must then work."""

import hashlib
import io
import json
import os
import shutil
import subprocess
import sys
import tarfile
import zipfile

import pytest
from program import ask
from venvs import extension, shared, write

SITE = f"lib/python3.{sys.version_info.minor}/site-packages"


def needs(tool):
    return pytest.param(tool, marks=pytest.mark.skipif(not shutil.which(tool), reason=f"{tool} is not installed"))


class Place:
    """An environment and an index of its own, with nothing of the caller's settings."""

    def __init__(self, folder, tool):
        self.folder, self.tool = folder, tool
        self.prefix, self.index = folder / "env", folder / "index"
        self.python = self.prefix / "bin/python"
        self.index.mkdir()
        tools = {os.path.dirname(shutil.which(name) or "/bin/") for name in ("uv", "micromamba")}
        self.env = {
            "PATH": ":".join([*tools, "/usr/bin", "/bin"]),
            "HOME": str(folder),
            "PIP_CONFIG_FILE": os.devnull,
            "PIP_NO_INDEX": "1",
            "PIP_FIND_LINKS": str(self.index),
            "PIP_DISABLE_PIP_VERSION_CHECK": "1",
            "UV_CONFIG_FILE": str(write(folder / "uv.toml", f'no-index = true\nfind-links = ["{self.index}"]\n')),
            "MAMBA_ROOT_PREFIX": str(folder / "root"),
            "MAMBA_ALWAYS_YES": "true",
            "MAMBA_NO_RC": "true",
        }

    def sh(self, command, check=True):
        done = subprocess.run(["sh", "-c", command], env=self.env, cwd=self.folder, capture_output=True, text=True)
        assert done.returncode == 0 or not check, command + "\n" + done.stdout + done.stderr
        return done.returncode == 0

    def files(self, name, version):
        return self.folder / "build" / f"{name}-{version}"

    def cure(self, target, check, *options):
        assert not self.sh(check, check=False)
        [finding] = [
            one for one in ask("diagnose", target, *options, env=self.env)["findings"] if one["severity"] == "error"
        ]
        self.sh(finding["fixes"][0]["command"])
        self.sh(check)
        return finding["fixes"][0]["command"]


class Wheels(Place):
    def __init__(self, folder, tool):
        super().__init__(folder, tool)
        self.sh(f"uv venv -q --python {sys.executable} env" if tool == "uv" else f"{sys.executable} -m venv env")
        self.site = self.prefix / SITE

    def publish(self, name, version, requires=(), tag="py3-none-any"):
        files, info = self.files(name, version), f"{name.replace('-', '_')}-{version}.dist-info"
        lines = "".join(f"Requires-Dist: {one}\n" for one in requires)
        write(files / info / "METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{lines}")
        write(files / info / "WHEEL", f"Wheel-Version: 1.0\nRoot-Is-Purelib: false\nTag: {tag}\n")
        paths = [path for path in files.rglob("*") if path.is_file() and path.name != "RECORD"]
        record = "".join(f"{path.relative_to(files)},,{path.stat().st_size}\n" for path in paths) + f"{info}/RECORD,,\n"
        with zipfile.ZipFile(self.index / f"{name.replace('-', '_')}-{version}-{tag}.whl", "w") as wheel:
            for path in [*paths, write(files / info / "RECORD", record)]:
                wheel.write(path, path.relative_to(files))

    def engine(self, version, defines, name="engine"):
        library = shared(self.files(name, version) / "engine/libengine.so", defines=defines)
        self.publish(name, version)
        return library

    def user(self, version, library, calls, requires, name="user", **options):
        folder = self.files(name, version) / name
        extension(folder / "_C", calls=calls, needs=[library], rpath=f"$ORIGIN/../{library.parent.name}")
        write(folder / "__init__.py", "from . import _C\n")
        self.publish(name, version, requires, **options)

    def run(self, words):
        self.sh(f"uv pip {words} --python env" if self.tool == "uv" else f"env/bin/python -m pip {words}")

    def cure_import(self, module="user"):
        return self.cure(module, f"env/bin/python -c 'import {module}'", "--python", self.python)

    def versions(self):
        return {path.name.removesuffix(".dist-info") for path in self.site.glob("*.dist-info")}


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
    place, listed = Place(tmp_path, tool), {}

    def publish(name, version, depends=()):
        files = place.files(name, version)
        record = {
            "name": name,
            "version": version,
            "build": "0",
            "build_number": 0,
            "depends": list(depends),
            "subdir": "noarch",
        }
        paths = [path for path in files.rglob("*") if path.is_file()]
        entries = [
            {"_path": str(path.relative_to(files)), "path_type": "hardlink", "size_in_bytes": path.stat().st_size}
            for path in paths
        ]
        write(files / "info/index.json", json.dumps(record))
        write(files / "info/paths.json", json.dumps({"paths_version": 1, "paths": entries}))
        data = io.BytesIO()
        with tarfile.open(fileobj=data, mode="w:bz2") as archive:
            archive.add(files, ".")
        write(place.index / f"noarch/{name}-{version}-0.tar.bz2").write_bytes(data.getvalue())
        digest = hashlib.sha256(data.getvalue()).hexdigest()
        listed[f"{name}-{version}-0.tar.bz2"] = {**record, "sha256": digest, "size": len(data.getvalue())}
        write(place.index / "noarch/repodata.json", json.dumps({"packages": listed}))

    for version in ("1", "3", "2"):
        library = shared(place.files("engine", version) / f"lib/libengine.so.{version}", defines=["engine_run"])
        publish("engine", version)
    source = write(tmp_path / "app.c", "void engine_run(void); int main(void) { engine_run(); }")
    app = write(place.files("app", "1") / "bin/app")
    subprocess.run(["cc", source, library, "-Wl,-rpath,$ORIGIN/../lib", "-o", app], check=True)
    publish("app", "1", ["engine >=2,<3.0a0"])
    where = f"-p {place.prefix} -c file://{place.index}"
    place.sh(f"micromamba create {where} app && micromamba install {where} --no-deps engine=1")
    program = place.prefix / "bin/app"
    place.cure(program, str(program))
    (place.prefix / "lib/libengine.so.2").unlink()
    place.cure(program, str(program))
    place.sh(f"micromamba remove -p {place.prefix} --force engine")
    place.cure(program, str(program))
