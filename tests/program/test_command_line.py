"""What every command shares: targets, bad input, exit statuses, streams, colour and hostile names."""

import json
import os
import shutil
import subprocess

import pytest
from builder import Unavailable
from program import PLAIN_ENVIRONMENT, PROJECT, SYMDOCTOR, ask, diagnose, symdoctor

A = {"liba.so.1": "a_new"}


@pytest.fixture
def broken(s):
    s.library("lib/liba.so.1", "a_new")
    s.library("old/liba.so.1", "a_old")
    s.program(needs=A, runpath="$ORIGIN/lib")
    return [s.target, "--env", f"LD_LIBRARY_PATH={s.path('old')}"]


def test_it_starts_with_a_corrupt_libc_on_the_path(s):
    for name in ("libc.so.6", "libstdc++.so.6", "libm.so.6", "libgcc_s.so.1"):
        s.file(f"bad/{name}").write_bytes(bytes(range(256)))
    s.program()
    env = {"LD_LIBRARY_PATH": s.path("bad"), "LD_PRELOAD": s.path("bad/libstdc++.so.6")}
    if ask("diagnose", SYMDOCTOR)["targets"][0]["objects"][1:]:
        raise Unavailable("this build is not static")
    assert subprocess.run([s.target], env=env, capture_output=True).returncode != 0
    report = ask("diagnose", s.target, env=env)
    assert (report["status"], report["findings"][0]["culprit"]["path"]) == (1, s.path("bad/libc.so.6"))


def test_no_such_target_names_the_nearest(s):
    s.library("libsolver.so")
    done = symdoctor("diagnose", s.path("libsovler.so"))
    assert (done.returncode, done.stdout) == (2, "")
    assert "libsolver.so" in done.stderr
    assert set(ask("diagnose", s.path("libsovler.so"))) == {"schema_version", "error", "status"}


@pytest.mark.parametrize(
    ("words", "hint"),
    [
        (["diagnos", "x"], "symdoctor diagnose"),
        (["diagnose"], "needs a TARGET"),
        (["diagnose", "x", "--hots", "y"], "--host"),
        (["diagnose", "x", "--host"], "--host"),
        (["diagnose", "/bin/sh", "--cpu", "fast"], "x86-64-v3"),
        (["diagnose", "/bin/sh", "--env", "NAME"], "NAME=VALUE"),
        (["diagnose", "/bin/sh", "--root", "/nonexistent"], "--root"),
        (["diagnose", "/bin/sh", "--cwd", "/nonexistent"], "--cwd"),
        (["diagnose", "/bin/sh", "-o", "/dev/full"], "No space left"),
        (["tree", "/bin/sh", "/bin/ls"], "too many"),
    ],
)
def test_usage_errors(words, hint):
    done = symdoctor(*words)
    assert done.returncode == 2
    assert hint in done.stderr


def test_a_usage_error_is_json_when_json_was_asked_for():
    assert ask("diagnose", "--nonsense")["error"]["message"]


def test_a_healthy_program_gets_one_line(s):
    s.program()
    assert symdoctor(s.target).stdout == "ok: the libraries and symbols of `app` resolve (3 files); nothing was run\n"
    assert symdoctor("diagnose", "-q", s.target).stdout == ""


def test_fail_on(broken):
    assert symdoctor("diagnose", *broken).returncode == 1
    assert symdoctor("diagnose", *broken, "--fail-on", "never").returncode == 0
    warned = ["diagnose", broken[0], "--env", "LD_PRELOAD=libabsent.so"]
    assert (symdoctor(*warned).returncode, symdoctor(*warned, "--fail-on", "warning").returncode) == (0, 1)


@pytest.mark.parametrize(
    ("words", "env", "is_coloured"),
    [
        ([], {}, False),
        ([], {"FORCE_COLOR": "1"}, True),
        ([], {"FORCE_COLOR": "0"}, False),
        ([], {"FORCE_COLOR": "1", "NO_COLOR": "0"}, False),
        (["--color", "always"], {"NO_COLOR": "1"}, True),
        (["--color", "always", "--json"], {}, False),
    ],
)
def test_colour(broken, words, env, is_coloured):
    assert ("\033[" in symdoctor("diagnose", *broken, *words, env=env).stdout) == is_coloured


def test_a_closed_pipe_is_quiet_and_keeps_the_status(broken):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run(
        [SYMDOCTOR, "diagnose", *broken], stdout=writer, stderr=subprocess.PIPE, env=PLAIN_ENVIRONMENT
    )
    os.close(writer)
    assert (done.returncode, done.stderr) == (1, b"")


def test_the_fingerprint_survives_another_prefix(s, broken, tmp_path):
    moved = shutil.copytree(s.directory, tmp_path / "moved")
    there = ask("diagnose", moved / "app", "--env", f"LD_LIBRARY_PATH={moved}/old")
    assert there["findings"][0]["fingerprint"] == ask("diagnose", *broken)["findings"][0]["fingerprint"]


def test_a_fifo_on_the_path_does_not_block(s):
    os.mkfifo(s.file("lib/liba.so.1"))
    s.program(needs=A, runpath="$ORIGIN/lib")
    assert "pipe" in diagnose(s)["findings"][0]["title"]


def test_cpu_and_platform_choose_the_files(s):
    for folder in ("lib", "lib/glibc-hwcaps/x86-64-v3", "haswell"):
        s.library(f"{folder}/liba.so.1", "a_new")
    s.program(needs=A, runpath="$ORIGIN/$PLATFORM:$ORIGIN/lib")

    def chosen(*words):
        return os.path.relpath(diagnose(s, *words)["targets"][0]["objects"][1]["realpath"], s.directory)

    assert chosen("--cpu", "x86-64-v2", "--platform", "x86_64") == "lib/liba.so.1"
    assert chosen("--cpu", "x86-64-v4", "--platform", "x86_64") == "lib/glibc-hwcaps/x86-64-v3/liba.so.1"
    assert chosen("--platform", "haswell") == "haswell/liba.so.1"


@pytest.mark.parametrize("where", ["LD_LIBRARY_PATH", "$ORIGIN", "absolute"])
def test_a_setgid_program_is_judged_as_the_loader_does(s, where):
    s.library("lib/liba.so.1", "a_new")
    program = s.program(needs=A, runpath={"$ORIGIN": "$ORIGIN/lib", "absolute": s.path("lib")}.get(where))
    s.env = {where: s.path("lib")} if where == "LD_LIBRARY_PATH" else {}
    others = [group for group in ([1] if os.getuid() == 0 else os.getgroups()) if group != os.getgid()]
    if not others or os.statvfs(program).f_flag & os.ST_NOSUID:
        raise Unavailable("no other group to set, or a nosuid mount")
    assert diagnose(s)["verdict"] == "loads"
    os.chown(program, -1, others[0])
    program.chmod(0o2755)
    really_starts = subprocess.run([program], env=s.env, capture_output=True).returncode == 0
    assert (diagnose(s)["verdict"] == "loads") == really_starts


def test_the_demo_breaks_a_program_and_cures_it(tmp_path):
    done = subprocess.run(
        [PROJECT / "fixtures/demo/run.sh", SYMDOCTOR, tmp_path], env=PLAIN_ENVIRONMENT, capture_output=True, text=True
    )
    assert done.returncode == 0
    assert "error[general/shadowed]" in done.stdout and done.stdout.endswith("solved\n")


def test_the_schema_turns_down_a_wrong_document(broken):
    jsonschema = pytest.importorskip("jsonschema")
    report = ask("diagnose", *broken)
    del report["findings"][0]["missing"]["versions"]
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(report, json.loads((PROJECT / "docs/report.schema.json").read_text()))
