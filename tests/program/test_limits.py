"""What docs/limits.md promises: large inputs work, cycles end, and what is past a limit is refused."""

import os
import platform
import re
import shutil
import struct
import subprocess

import crowd
import forge
import pytest
from program import ask, symdoctor, ulimit
from venvs import Venv, write

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="the forged files are for x86-64")
ALONE = ["--host", "none"]


def missed_symbols(report):
    return {miss["name"] for finding in report["findings"] for miss in finding["missing"]["symbols"]}


def crowded(tmp_path, *words, **sizes):
    root, path = crowd.write(crowd.Crowd(**sizes), tmp_path.resolve())
    return root, path, ask("diagnose", root, *ALONE, *words, env={"LD_LIBRARY_PATH": path})


def test_a_library_of_five_gigabytes(tmp_path):
    forge.plain(tmp_path / "libbig.so", defines=[b"here"], gap=5 << 30)
    user = forge.plain(tmp_path / "libuser.so", needs=[b"libbig.so"], uses=[b"here", b"gone"], rpath=b"$ORIGIN")
    assert missed_symbols(ask("diagnose", user, *ALONE)) == {"gone"}


def test_ten_thousand_objects(tmp_path):
    *_, report = crowded(tmp_path, files=10_000, symbols=20_000, folders=100, misses=0)
    assert report["status"] == 0
    assert sum("libcrowd" in one["path"] for one in report["targets"][0]["objects"]) == 10_000


def test_a_hundred_thousand_misses(tmp_path):
    root, path = crowd.write(crowd.Crowd(files=2, symbols=1, folders=1, misses=100_000), tmp_path)
    done = symdoctor("diagnose", root, *ALONE, "--json", env={"LD_LIBRARY_PATH": path})
    assert done.returncode == 1
    assert len(set(re.findall(r'"name": "(absent_\d+)"', done.stdout))) == 100_000


def test_the_indexes_of_a_long_path_and_a_large_scope_agree_with_the_loader(tmp_path):
    root, path = crowd.write(crowd.Crowd(files=300, symbols=3000, folders=40, misses=1500), tmp_path.resolve())
    folders = path.split(":")
    # Earlier copies: one in a plain folder, one in a hardware folder, and a link to nothing.
    shutil.copy(f"{folders[290 % 40]}/libcrowd290.so", folders[3])
    os.makedirs(f"{folders[5]}/glibc-hwcaps/x86-64-v2")
    shutil.copy(f"{folders[291 % 40]}/libcrowd291.so", f"{folders[5]}/glibc-hwcaps/x86-64-v2")
    os.symlink("nowhere", f"{folders[1]}/libcrowd292.so")
    # The root uses what only a distant file with the old kind of hash table defines.
    forge.plain(tmp_path / "39/libcrowd279.so", defines=[b"absent_1499"])
    env = {"LD_LIBRARY_PATH": f"{tmp_path}/gone:{path}"}

    real = subprocess.run([shutil.which("ldd"), "-r", root], env=env, capture_output=True, text=True)
    report = ask("diagnose", root, *ALONE, env=env)
    loaded = [one["path"] for one in report["targets"][0]["objects"] if "libcrowd" in one["path"]]
    assert loaded[1:] == re.findall(r"=> (\S*libcrowd\S*)", real.stdout)
    assert missed_symbols(report) == set(re.findall(r"undefined symbol: (\w+)", real.stdout + real.stderr))
    assert "absent_1498" in missed_symbols(report) and "absent_1499" not in missed_symbols(report)


def test_past_so_many_complaints_the_rest_are_listed_and_said_to_be_unexamined(tmp_path):
    *_, report = crowded(tmp_path, files=230, symbols=0, folders=1, misses=230, victims=230)
    assert len(missed_symbols(report)) == 230
    assert "30 more faults were not examined" in [finding["title"] for finding in report["findings"]]


def test_libraries_that_need_each_other_and_themselves(tmp_path):
    for name in (b"liba.so", b"libb.so"):
        forge.plain(tmp_path / name.decode(), needs=[b"liba.so", b"libb.so"], rpath=b"$ORIGIN", soname=name)
    for words in (["diagnose", *ALONE], ["tree", *ALONE], ["scan"]):
        assert ask(*words, tmp_path / "liba.so")["status"] == 0


@pytest.mark.parametrize(
    ("tag", "entry"),
    [
        (
            forge.DT_VERNEED,
            struct.pack("<HHIII", 1, 0xFFFF, 1, 16, 2**32 - 16) + struct.pack("<IHHII", 1, 0, 2, 1, 2**32 - 16),
        ),
        (forge.DT_VERDEF, struct.pack("<HHHHIII", 1, 0, 2, 1, 1, 20, 2**32 - 20) + forge.words(1, 0)),
    ],
    ids=["needed", "defined"],
)
def test_a_version_chain_that_leads_backwards(tmp_path, tag, entry):
    library = forge.library(tmp_path / "liba.so", b"\0V\0", tables={tag: entry})
    assert [finding["cause"] for finding in ask("diagnose", library, *ALONE)["findings"]] == ["bad-file"]


PAST_A_LIMIT = {
    "16384 symbols": lambda path: forge.plain(path, uses=[b"gone"], defines=[b"s%d" % n for n in range(20_000)]),
    "65536 bytes": lambda path: forge.plain(path, uses=[b"x" * 65537]),
    "4095 bytes": lambda path: forge.plain(path, needs=[b"x" * 4096]),
    "65536 entries": lambda path: forge.plain(path, needs=[b"libc.so.6"] * 65537),
}


@pytest.mark.parametrize("limit", PAST_A_LIMIT)
def test_past_a_limit_the_file_and_the_limit_are_named(tmp_path, limit):
    library = PAST_A_LIMIT[limit](tmp_path / "libodd.so")
    done = symdoctor("diagnose", library, *ALONE, under=[*ulimit("-v", 500_000), "timeout", "60"])
    assert done.returncode == 2
    assert limit in done.stderr and str(library) in done.stderr


@pytest.mark.parametrize("limit", PAST_A_LIMIT)
def test_one_odd_file_costs_no_other_its_answer(tmp_path, limit):
    odd = PAST_A_LIMIT[limit](tmp_path / "libodd.so")
    user = forge.plain(tmp_path / "libuser.so", needs=[b"libodd.so"], rpath=b"$ORIGIN")
    broken = forge.plain(tmp_path / "libbroken.so", uses=[b"lost"], defines=[b"here"])
    report = ask("diagnose", odd, user, broken, *ALONE)
    assert [target["verdict"] for target in report["targets"]] == ["unknown", "unknown", "fails"]
    assert missed_symbols(ask("scan", tmp_path, *ALONE)) == {"lost"}
    assert symdoctor("why", "here", "--in", tmp_path).returncode == 0


@pytest.mark.parametrize(
    "tables",
    [
        {forge.DT_HASH: forge.words(1, 3, 2, 0, 0, 2)},
        {forge.DT_GNU_HASH: forge.words(1, 2, 1, 6, 2**32 - 1, 2**32 - 1, 2) + bytes(80_000)},
    ],
    ids=["circular", "endless"],
)
def test_a_damaged_hash_chain_is_a_bad_file(tmp_path, tables):
    library = forge.plain(tmp_path / "libodd.so", uses=[b"gone"], defines=[b"a"], tables=tables)
    report = ask("diagnose", library, *ALONE)
    assert (report["status"], [finding["cause"] for finding in report["findings"]]) == (1, ["bad-file"])


def test_a_package_that_imports_links_to_itself(tmp_path):
    env = Venv(tmp_path / "env")
    write(env.site / "a/__init__.py", "from . import s1, s2, s3\n")
    for name in ("s1", "s2", "s3"):
        (env.site / "a" / name).symlink_to(".")
    assert symdoctor("diagnose", "a", "--python", env.prefix, under=ulimit("-t", 20)).returncode in (0, 1, 3)


def test_a_file_that_does_not_fit_the_address_space(tmp_path):
    library = forge.plain(tmp_path / "libbig.so", gap=1 << 30)
    report = ask("diagnose", library, *ALONE, under=ulimit("-v", 500_000))
    assert report["status"] == 2
    assert "ulimit -v" in report["error"]["message"] and str(library) in report["error"]["message"]


@pytest.mark.parametrize("megabytes", range(16, 80, 8))
def test_memory_may_run_out_at_any_point(tmp_path, megabytes):
    root, path = crowd.write(crowd.Crowd(files=20, symbols=100, folders=2, misses=20_000), tmp_path)
    done = symdoctor("diagnose", root, *ALONE, env={"LD_LIBRARY_PATH": path}, under=ulimit("-v", megabytes << 10))
    assert (done.returncode, "absent_0" in done.stdout, "out of memory" in done.stderr) in [
        (1, True, False),
        (2, False, True),
    ]


def test_more_files_than_descriptors(tmp_path):
    _, path = crowd.write(crowd.Crowd(files=300, symbols=300, folders=100, misses=0), tmp_path)
    done = symdoctor("scan", tmp_path, "--threads", 16, env={"LD_LIBRARY_PATH": path}, under=ulimit("-n", 8))
    assert done.returncode == 0
    assert "in 300 files" in done.stdout
