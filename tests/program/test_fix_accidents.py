"""Whatever stops an apply or an undo, each file is wholly old or wholly new, and `fix --undo` restores the tree.

strace kills the program, or makes a call fail, at each system call that changes the disk.
"""

import collections
import ctypes
import os
import re
import resource
import subprocess

import pytest
from builder import Unavailable
from patients import Patient, shadowed, snapshot
from program import SYMDOCTOR
from tracing import TRACED, strace

CHANGES = "/^(mkdir|rename|link|symlink|unlink)(at2?)?$|^(rmdir|write|fsync)$"
FIXES = ["drop-path-entry", "stub-needed", "link-soname"]


@pytest.fixture
def folder(tmp_path):
    return tmp_path.resolve() / "it's $HOME"


def applying(fix):
    return ["demo", "--apply", "--yes", "--choose", fix]


def traced(p, words, *injections):
    command = strace("-e", f"trace={CHANGES}", *(f"--inject={one}" for one in injections))
    return subprocess.run(
        [*command, SYMDOCTOR, "fix", *words, *p.options], env={**p.env, **TRACED}, capture_output=True, text=True
    )


def steps(done, leaving_out):
    """Each call of a whole run that changed the disk: its name, and how many of that name had been made with it."""
    assert done.returncode == 0, done.stderr
    counts, found = collections.Counter(), []
    for name, first, result in re.findall(r"^(\w+)\(([^,)]*).*\) += (-?\d+)", done.stderr, re.M):
        counts[name] += 1
        if result != "-1" and first != "1" and not re.match(leaving_out, name):
            found.append((name, counts[name]))
    assert len(found) >= 4
    return found


def check_each_file_is_whole(p, repaired):
    now = snapshot(p.folder)
    for name in {*p.at_first, *now}:
        if not name.startswith("env/symdoctor") and not name.endswith(".new"):
            assert now.get(name) in (p.at_first.get(name), repaired.get(name)), name


def check_undo_restores(p):
    assert p.say("--undo").returncode == 0
    assert p.is_as_at_first()


@pytest.mark.parametrize("fix", FIXES)
def test_a_kill_at_each_step_of_apply(folder, build_cache, fix):
    p = Patient.for_fix(folder, build_cache, fix)
    all_steps = steps(traced(p, applying(fix)), "fsync")
    repaired = snapshot(folder)
    check_undo_restores(p)
    for name, count in all_steps:
        assert traced(p, applying(fix), f"{name}:signal=KILL:when={count}").returncode != 0
        check_each_file_is_whole(p, repaired)
        check_undo_restores(p)


@pytest.mark.parametrize("fix", FIXES)
def test_a_kill_at_each_step_of_undo(folder, build_cache, fix):
    p = Patient.for_fix(folder, build_cache, fix)
    p.say(*applying(fix))
    repaired = snapshot(folder)
    for name, count in steps(traced(p, ["--undo"]), "fsync"):
        assert p.say(*applying(fix)).returncode == 0
        assert traced(p, ["--undo"], f"{name}:signal=KILL:when={count}").returncode != 0
        check_each_file_is_whole(p, repaired)
        check_undo_restores(p)


@pytest.mark.parametrize("fix", FIXES)
def test_a_full_disk_at_each_step_of_apply(folder, build_cache, fix):
    p = Patient.for_fix(folder, build_cache, fix)
    all_steps = steps(traced(p, applying(fix)), "link|unlink|rmdir")
    check_undo_restores(p)
    for name, count in all_steps:
        done = traced(p, applying(fix), f"{name}:error=ENOSPC:when={count}")
        assert done.returncode == 2 and re.search('symdoctor: cannot [^"]*: No space left on device', done.stderr)
        assert p.is_as_at_first()


def test_a_write_that_stops_half_way(folder, build_cache):
    p = Patient.for_fix(folder, build_cache, "stub-needed")
    done = subprocess.run(
        [SYMDOCTOR, "fix", *applying("stub-needed"), *p.options],
        env=p.env,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096)),
    )
    assert done.returncode == 2 and "File too large; nothing was changed" in done.stderr
    assert p.is_as_at_first()


@pytest.mark.parametrize("fix", FIXES)
def test_undo_needs_no_room(folder, build_cache, fix):
    p = Patient.for_fix(folder, build_cache, fix)
    p.say(*applying(fix))
    assert not [name for name, _ in steps(traced(p, ["--undo"]), "fsync") if re.match("write|mkdir|link|symlink", name)]
    assert p.is_as_at_first()


def test_an_apply_that_was_cut_off_is_finished_by_the_next(folder, build_cache):
    p = Patient.for_fix(folder, build_cache, "stub-needed")
    traced(p, applying("stub-needed"), "/^rename:signal=KILL:when=3")
    assert [one["state"] for one in p.fix("--list")["repairs"]] == ["incomplete"]
    plan = p.apply("stub-needed")["plan"]
    assert (len(plan["rolled_back"]), len(plan["applied"])) == (1, 1)
    assert p.imports()
    check_undo_restores(p)


def test_a_backup_on_another_file_system_is_a_copy(folder, build_cache):
    p = Patient.for_fix(folder, build_cache, "set-rpath")
    assert traced(p, applying("set-rpath"), "linkat:error=EXDEV").returncode == 0
    assert traced(p, ["--undo"], "linkat:error=EXDEV", "/^rename:error=EXDEV:when=1").returncode == 0
    assert p.is_as_at_first()


def without_privilege():
    """Makes file modes bind root too, in the program that is started next."""
    pr_capbset_drop, cap_dac_override = 24, 1
    if os.geteuid() == 0 and ctypes.CDLL(None).prctl(pr_capbset_drop, cap_dac_override, 0, 0, 0) != 0:
        raise PermissionError


@pytest.mark.parametrize("closed", ["prefix", "site"])
def test_a_read_only_folder(folder, build_cache, closed):
    def fix(*words):
        try:
            command = [SYMDOCTOR, "fix", *words, *p.options]
            return subprocess.run(command, env=p.env, capture_output=True, text=True, preexec_fn=without_privilege)
        except subprocess.SubprocessError as error:
            raise Unavailable("root cannot give up its privilege") from error

    p = Patient(folder, build_cache, shadowed)
    mode = getattr(p, closed).stat().st_mode
    getattr(p, closed).chmod(0o555)
    refused = fix(*applying("open-at-start"))
    getattr(p, closed).chmod(mode)
    assert refused.returncode == 2 and f"{getattr(p, closed)}: Permission denied" in refused.stderr
    assert p.is_as_at_first()

    assert fix(*applying("open-at-start")).returncode == 0
    p.site.chmod(0o555)
    refused = fix("--undo")
    p.site.chmod(mode)
    assert refused.returncode == 2 and "Permission denied" in refused.stderr
    check_undo_restores(p)


@pytest.mark.parametrize("fix", FIXES)
def test_runs_at_once_do_not_mix(folder, build_cache, fix):
    def at_once(*commands):
        runs = [subprocess.Popen([SYMDOCTOR, "fix", *words, *p.options], env=p.env) for words in commands]
        return [run.wait() for run in runs]

    p = Patient.for_fix(folder, build_cache, fix)
    assert at_once(*[applying(fix)] * 4) == [0] * 4
    assert [one["state"] for one in p.fix("--list")["repairs"]] == ["applied"]
    assert p.imports()
    assert at_once(["--undo"], applying(fix), ["--undo"], applying(fix)) == [0] * 4
    check_undo_restores(p)
