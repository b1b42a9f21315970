"""Environments with a small index of their own, which the real pip, uv and micromamba install from."""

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


class Channel(Place):
    """A conda environment with the program `app`, which needs engine 2 and has engine 1."""

    def __init__(self, folder):
        super().__init__(folder, "micromamba")
        self.listed = {}
        self.program = self.prefix / "bin/app"
        self.where = f"-p {self.prefix} -c file://{self.index}"
        for version in ("1", "3", "2"):
            library = shared(self.files("engine", version) / f"lib/libengine.so.{version}", defines=["engine_run"])
            self.publish("engine", version)
        source = write(folder / "app.c", "void engine_run(void); int main(void) { engine_run(); }")
        app = write(self.files("app", "1") / "bin/app")
        subprocess.run(["cc", source, library, "-Wl,-rpath,$ORIGIN/../lib", "-o", app], check=True)
        self.publish("app", "1", ["engine >=2,<3.0a0"])
        self.sh(f"micromamba create {self.where} app && micromamba install {self.where} --no-deps engine=1")

    def publish(self, name, version, depends=()):
        files = self.files(name, version)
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
        write(self.index / f"noarch/{name}-{version}-0.tar.bz2").write_bytes(data.getvalue())
        digest = hashlib.sha256(data.getvalue()).hexdigest()
        self.listed[f"{name}-{version}-0.tar.bz2"] = {**record, "sha256": digest, "size": len(data.getvalue())}
        write(self.index / "noarch/repodata.json", json.dumps({"packages": self.listed}))
