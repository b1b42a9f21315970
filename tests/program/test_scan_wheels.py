"""`scan` on wheels: their tags, their libraries as if installed, and damaged archives."""

import platform
import random
import struct
import sys
import zipfile

import pytest
from program import ask
from venvs import FOREIGN_SUFFIX, Venv, extension, shared, write

CP = f"cp{sys.version_info.major}{sys.version_info.minor}"
MACHINE = platform.machine()
HERE = f"{CP}-{CP}-manylinux_2_28_{MACHINE}"


@pytest.fixture(scope="module")
def env(tmp_path_factory):
    return Venv(tmp_path_factory.mktemp("wheels").resolve() / "env")


@pytest.fixture
def tree(tmp_path):
    write(tmp_path / "tree/pkg/__init__.py", "from . import _core\n")
    return tmp_path / "tree"


def pack(tree, tags=HERE, requires="", method=zipfile.ZIP_DEFLATED, more=()):
    write(tree / "pkg-1.0.dist-info/METADATA", f"Metadata-Version: 2.1\nName: pkg\nVersion: 1.0\n{requires}")
    path = tree.parent / f"pkg-1.0-{tags}.whl"
    with zipfile.ZipFile(path, "w", method) as archive:
        for file in sorted(tree.rglob("*")):
            archive.write(file, file.relative_to(tree))
        for name in more:
            archive.writestr(name, "text")
    return path


def scan(env, *paths):
    return ask("scan", *paths, "--python", env.python)


def rules(report, severity="error"):
    return [finding["rule"] for finding in report["findings"] if finding["severity"] == severity]


@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
@pytest.mark.parametrize("rpath", ["$ORIGIN/../pkg.libs", None])
def test_a_wheel_is_judged_as_it_imports_once_installed(tree, tmp_path, rpath, method):
    env = Venv(tmp_path / "env")
    extension(tree / "pkg/_core", needs=[shared(tree / "pkg.libs/libdep-1a2b3c4d.so.1")], rpath=rpath)
    wheel = pack(tree, method=method)
    report = scan(env, wheel)
    assert list(env.site.iterdir()) == [env.site / "pip"]
    zipfile.ZipFile(wheel).extractall(env.site)
    expected = [] if env.imports("pkg") else ["not-on-the-path"]
    assert [finding["cause"] for finding in report["findings"]] == expected
    assert not any("patchelf" in (fix["command"] or "") for finding in report["findings"] for fix in finding["fixes"])


def test_an_installed_release_lends_the_wheel_nothing(tree, tmp_path):
    env = Venv(tmp_path / "env")
    extension(tree / "pkg/_core", needs=[shared(env.site / "pkg.libs/libdep.so.1")], rpath="$ORIGIN/../pkg.libs")
    assert scan(env, pack(tree))["status"] == 0
    env.record("pkg", "0.9", "pkg.libs")
    [finding] = scan(env, pack(tree))["findings"]
    assert (finding["missing"]["libraries"], finding["breaks"]) == (["libdep.so.1"], ["pkg"])


def test_a_requirement_that_is_not_installed_is_a_warning(env, tree):
    write(tree / "pkg/__init__.py", "import other\nfrom . import _core\n")
    extension(tree / "pkg/_core")
    report = scan(env, pack(tree, requires="Requires-Dist: other\n"))
    assert (report["status"], rules(report, "warning")) == (0, ["general/not-installed"])


def test_a_submodule_that_cannot_reach_the_wheels_own_library_is_a_warning(env, tree):
    extension(tree / "pkg/_core")
    extension(tree / "pkg/_later", needs=[shared(tree / "pkg.libs/libdep.so.1")])
    assert rules(scan(env, pack(tree)), "warning") == ["general/not-on-the-path"]


def test_a_build_directory_in_a_wheels_rpath(env, tree):
    extension(tree / "pkg/_core", rpath="/home/builder/pkg/build/lib")
    assert rules(scan(env, pack(tree)), "warning") == ["general/fragile-path"]


@pytest.mark.parametrize(
    ("library", "version", "tag", "is_kept"),
    [
        ("libc.so.6", "GLIBC_2.17", "manylinux2014_x86_64", True),
        ("libc.so.6", "GLIBC_2.18", "manylinux2014_x86_64", False),
        ("libc.so.6", "GLIBC_2.28", "manylinux_2_28_x86_64.manylinux_2_17_x86_64", False),
        ("libc.so.6", "GLIBC_2.9", "manylinux2010_x86_64", True),
        ("libc.so.6", "GLIBC_2.34", "linux_x86_64", True),
        ("libstdc++.so.6", "GLIBCXX_3.4.19", "manylinux_2_17_x86_64", True),
        ("libstdc++.so.6", "GLIBCXX_3.4.21", "manylinux_2_17_x86_64", False),
        ("libstdc++.so.6", "CXXABI_1.3.13", "manylinux_2_28_x86_64", False),
    ],
)
def test_symbol_versions_against_the_tag(env, s, library, version, tag, is_kept):
    core = s.library("tree/pkg/libcore.so", needs={library: f"f@{version.replace('.', '_')}"})
    core.write_bytes(core.read_bytes().replace(version.replace(".", "_").encode(), version.encode()))
    report = scan(env, pack(s.directory / "tree", f"py3-none-{tag}"))
    broken = [one for one in report["findings"] if one["rule"].startswith("wheel/")]
    assert [one["missing"]["versions"] for one in broken] == [[{"library": library, "version": version}]] * (
        not is_kept
    )


@pytest.mark.parametrize(
    ("tags", "suffix", "expected"),
    [
        (f"{CP}-{CP}-manylinux_2_28_ppc64le", None, ["wheel/wrong-machine"]),
        (f"{CP}-{CP}-any", None, ["wheel/wrong-machine"]),
        (HERE, FOREIGN_SUFFIX, ["wheel/wrong-python"]),
        (f"cp38-abi3-linux_{MACHINE}", None, ["wheel/wrong-python"]),
        (f"cp38-abi3-linux_{MACHINE}", ".abi3.so", []),
        (HERE, ".abi3.so", []),
    ],
)
def test_machine_and_python_against_the_tag(env, tree, tags, suffix, expected):
    extension(tree / "pkg/_core", **({"suffix": suffix} if suffix else {}))
    assert rules(scan(env, pack(tree, tags))) == expected


def test_glibc_code_under_a_musl_tag(env, s):
    s.library("tree/pkg/libcore.so", libc=True)
    assert rules(scan(env, pack(s.directory / "tree", "py3-none-musllinux_1_2_x86_64"))) == ["wheel/wrong-libc"]


def test_a_wheel_for_another_python_says_what_went_unchecked(env, tree):
    extension(tree / "pkg/_core", suffix=FOREIGN_SUFFIX)
    report = scan(env, pack(tree, f"cp37-cp37m-linux_{MACHINE}"))
    assert (report["status"], report["verdict"], rules(report, "warning")) == (0, "unknown", ["wheel/tags-only"])


def test_a_pure_wheel_passes_and_is_found_in_a_directory(env, tree):
    write(tree / "pkg/__init__.py")
    pack(tree, "py2.py3-none-any")
    report = scan(env, tree.parent)
    assert (report["status"], report["findings"]) == (0, [])


def test_zip64(env, tree, monkeypatch):
    monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 100)
    extension(tree / "pkg/_core", calls=["nowhere"])
    wheel = pack(tree)
    assert b"PK\6\6" in wheel.read_bytes()
    assert scan(env, wheel)["findings"][0]["missing"]["symbols"][0]["name"] == "nowhere"


@pytest.mark.parametrize("name", ["../outside.py", "/outside.py", "pkg/../../outside.py"])
def test_an_entry_that_leads_outside_is_refused(env, tree, name):
    report = scan(env, pack(tree, more=[name]))
    assert (report["status"], "would lie outside" in report["error"]["message"]) == (2, True)


def test_the_unpacked_size_has_a_limit(env, tree):
    wheel = pack(tree, more=[f"pkg/part{i}" for i in range(5)])
    data = bytearray(wheel.read_bytes())
    for i in range(5):
        struct.pack_into("<I", data, data.rindex(f"pkg/part{i}".encode()) - 46 + 24, 0xF0000000)
    wheel.write_bytes(data)
    assert "limit of 16 GiB" in scan(env, wheel)["error"]["message"]


def test_damage_is_reported_and_the_scan_goes_on(env, tree):
    extension(tree / "pkg/_core")
    wheel = pack(tree)
    whole = wheel.read_bytes()
    chance = random.Random(1)
    damaged = tree.parent / "damaged"
    for i in range(40):
        data = bytearray(whole)
        data[chance.randrange(len(data))] ^= 0x55
        write(damaged / f"flip{i}" / wheel.name).write_bytes(data)
        write(damaged / f"cut{i}" / wheel.name).write_bytes(whole[: i * len(whole) // 40])
    report = scan(env, damaged, wheel)
    refused = {one["objects"][0] for one in report["findings"] if one["rule"] == "scan/unreadable"}
    for path in damaged.glob("cut*/*.whl"):
        assert str(path) in refused
    # The other flips fall on names, and on fields that nobody reads.
    assert len(refused) > 60
    assert {"kind": "wheel", "path": str(wheel), "chosen_by": None} in report["scanned"]


@pytest.mark.parametrize("mark", [" (1)", "(2)", "-2", " - Copy"])
def test_a_second_download_is_the_same_wheel(env, tree, mark):
    extension(tree / "pkg/_core")
    wheel = pack(tree)
    report = scan(env, wheel.rename(wheel.with_stem(wheel.stem + mark)))
    assert (report["status"], report["findings"]) == (0, [])


def test_a_wheel_for_a_newer_glibc_is_not_laid_over_this_one(env, tree):
    extension(tree / "pkg/_core", calls=["of_a_later_glibc"])
    report = scan(env, pack(tree, f"{CP}-{CP}-manylinux_2_99_{MACHINE}"))
    assert (report["status"], [finding["rule"] for finding in report["findings"]]) == (0, ["wheel/tags-only"])


def test_a_named_wheel_that_cannot_be_read_fails_the_gate(env, tree):
    extension(tree / "pkg/_core")
    good = pack(tree)
    cut = good.with_name("cut" + good.name)
    cut.write_bytes(good.read_bytes()[:300])
    report = scan(env, good, cut)
    assert (report["status"], report["verdict"]) == (1, "fails")


@pytest.mark.parametrize(
    ("source", "requires", "found"),
    [
        ("import torch\n", "torch==2.7.*", []),
        ("import torch\n", "torch>=2.7,<2.8", []),
        ("import torch\n", "torch>=2.5", ["wheel/base-not-pinned"]),
        ("import torch\n", "numpy", ["wheel/base-not-pinned"]),
        ("", "torch==2.7.1", ["not-on-the-path"]),
    ],
)
def test_ones_own_wheel_must_import_and_pin_torch_itself(tree, tmp_path, source, requires, found):
    env, symbol = Venv(tmp_path / "env"), "_ZNK3c105Error4whatEv"
    library = shared(env.site / "torch/lib/libc10.so", defines=[symbol])
    extension(env.site / "torch/_C", needs=[library], rpath="$ORIGIN/lib")
    write(env.site / "torch/__init__.py", "from . import _C\n")
    env.record("torch", "2.7.1", "torch")
    extension(tree / "pkg/_core", calls=[symbol], needs=[library])
    write(tree / "pkg/__init__.py", source + "from . import _core\n")
    wheel = pack(tree, requires=f"Requires-Dist: {requires}\n")
    findings = [one for one in scan(env, wheel)["findings"] if one["severity"] != "note"]
    assert [one["cause"] if one["severity"] == "error" else one["rule"] for one in findings] == found
    assert source or findings[0]["fixes"][0]["id"] == "import-torch-first"
    zipfile.ZipFile(wheel).extractall(env.site)
    assert env.imports("pkg") == bool(source)
