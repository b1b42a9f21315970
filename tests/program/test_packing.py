"""The package formats, on a stand-in for the staged tree. .ci/packages installs the real ones."""

import base64
import hashlib
import importlib
import json
import re
import shutil
import subprocess
import sys
import tarfile
import zipfile

import pytest
from builder import Unavailable
from program import PROJECT, symdoctor


def script(name, *words):
    command = [sys.executable, "-B", PROJECT / "packaging" / name, *words]
    return subprocess.run(command, capture_output=True, text=True, check=True, env={"SOURCE_DATE_EPOCH": "0"})


def write(path, text=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def pack(folder, *more):
    for path in ("bin/symdoctor", "share/man/man1/symdoctor.1", "share/doc/symdoctor/licences/LICENSE", *more):
        write(folder / "stage" / path, path)
    printed = script("pack.py", folder / "stage", folder / "dist", "tarball", "deb", "wheel").stdout
    return printed, {path.suffix: path for path in (folder / "dist").iterdir()}


@pytest.mark.parametrize("has_lief", [True, False])
def test_each_package_says_when_it_lacks_the_lief_program(tmp_path, has_lief):
    printed, made = pack(tmp_path, *(["bin/symdoctor-lief"] if has_lief else []))
    with zipfile.ZipFile(made[".whl"]) as wheel, tarfile.open(made[".gz"]) as tarball:
        texts = [printed, *(wheel.read(name).decode() for name in wheel.namelist() if name.endswith("METADATA"))]
        assert any(name.endswith("NO-LIEF") for name in tarball.getnames()) != has_lief
    if shutil.which("dpkg-deb"):
        texts.append(subprocess.check_output(["dpkg-deb", "--field", made[".deb"], "Description"], text=True))
    assert {"lacks symdoctor-lief" in " ".join(text.split()) for text in texts} == {not has_lief}
    assert ("musllinux" in made[".whl"].name) != has_lief


def test_the_wheel_records_every_file_and_keeps_the_libraries_beside_the_scripts(tmp_path):
    _, made = pack(tmp_path, "bin/symdoctor-lief", "lib/symdoctor/libLIEF.so")
    with zipfile.ZipFile(made[".whl"]) as wheel:
        *names, record = wheel.namelist()
        recorded = dict(line.split(",", 1) for line in wheel.read(record).decode().splitlines())
        for name in names:
            digest = base64.urlsafe_b64encode(hashlib.sha256(wheel.read(name)).digest()).decode().rstrip("=")
            assert recorded[name] == f"sha256={digest},{len(wheel.read(name))}"
        modes = {entry.filename.partition("/")[2]: entry.external_attr >> 16 for entry in wheel.infolist()}
    assert modes["scripts/symdoctor"] == modes["scripts/symdoctor-lief"] == 0o100755
    assert modes["data/lib/symdoctor/libLIEF.so"] == modes["licenses/LICENSE"] == 0o100644


def test_the_same_tree_gives_the_same_bytes(tmp_path):
    first, second = (pack(tmp_path / name)[1] for name in ("first", "second"))
    assert [first[kind].read_bytes() == second[kind].read_bytes() for kind in first] == [True] * 3


def test_licences_come_from_the_owning_package_and_an_absent_one_is_reported(tmp_path):
    write(tmp_path / "cache/info/licenses/COPYING", "the terms")
    record = {"name": "zed", "version": "1.2", "files": ["lib/libz.a"], "extracted_package_dir": f"{tmp_path}/cache"}
    write(tmp_path / "env/conda-meta/zed.json", json.dumps(record))
    parts = write(tmp_path / "parts.txt", f"zed={write(tmp_path / 'env/lib/libz.a')}\nstray={tmp_path}/stray.a\n")
    done = script("licences.py", tmp_path / "stage", parts)
    folder = tmp_path / "stage/share/doc/symdoctor/licences"
    assert (folder / "zed-1.2/COPYING").read_text() == "the terms"
    assert "stray: NOT FOUND" in (folder / "README").read_text()
    assert "stray" in done.stderr and "zed" not in done.stderr


def test_the_program_the_packages_and_the_recipe_have_one_version(tmp_path):
    version = symdoctor("--version").stdout.split()[1]
    assert all(version in path.name for path in pack(tmp_path)[1].values())
    assert re.findall(r"^  version: (.*)", (PROJECT / "packaging/conda/recipe.yaml").read_text(), re.M) == [version]


def test_the_source_distribution_holds_its_own_backend(tmp_path, monkeypatch):
    if not shutil.which("git") or subprocess.run(["git", "rev-parse"], cwd=PROJECT, capture_output=True).returncode:
        raise Unavailable("this is not a git checkout")
    monkeypatch.syspath_prepend(PROJECT / "packaging")
    with tarfile.open(tmp_path / importlib.import_module("backend").build_sdist(tmp_path)) as archive:
        names = {name.partition("/")[2] for name in archive.getnames()}
    assert {"PKG-INFO", "pyproject.toml", "Makefile", "packaging/backend.py"} <= names
