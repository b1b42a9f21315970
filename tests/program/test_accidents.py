"""A disk that changes, blocks or fills up while symdoctor is at work."""

import os
import shutil
import signal
import subprocess

import pytest
from program import PLAIN_ENVIRONMENT, SYMDOCTOR, ask, symdoctor
from tracing import TRACED, strace

A = {"liba.so.1": "a_new"}


def truncate(library):
    os.truncate(library, 0)


def replace(library):
    os.replace(shutil.copy(library, f"{library}.new"), library)


@pytest.mark.parametrize("command", ["diagnose", "tree", "scan", "why"])
@pytest.mark.parametrize("change", [truncate, replace, os.unlink])
def test_a_library_changes_once_it_is_mapped(s, command, change):
    library = s.library("lib/liba.so.1", "a_new", source="const char ballast[100000] = {1};")
    s.program(needs=A, runpath="$ORIGIN/lib")
    words = {"scan": [s.directory], "why": ["a_new", "--in", s.directory]}.get(command, [s.target])
    stopper = strace("-Df", "-o", "/dev/null", "-P", library, "--inject=mmap:signal=STOP:when=1")
    with subprocess.Popen(
        [*stopper, SYMDOCTOR, command, *words], env=PLAIN_ENVIRONMENT | TRACED, stderr=subprocess.PIPE, text=True
    ) as process:
        assert os.waitid(os.P_PID, process.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT).si_code == os.CLD_STOPPED
        change(library)
        process.send_signal(signal.SIGCONT)
        said = process.communicate(timeout=60)[1]
    assert process.returncode == 2
    assert f"`{library}` changed while it was being read" in said


ODDITIES = {
    "fifo": os.mkfifo,
    "device": lambda path: os.symlink("/dev/zero", path),
    "loop": lambda path: os.symlink(path.name, path),
    "closed": lambda path: os.mkdir(path, 0),
}


@pytest.mark.parametrize("place", ["odd", "odd/liba.so.1"])
@pytest.mark.parametrize("oddity", ODDITIES)
def test_nothing_on_a_search_path_blocks(s, oddity, place):
    ODDITIES[oddity](s.file(place))
    s.program(needs=A)
    env = {"LD_LIBRARY_PATH": s.path("odd")}
    for words in (["diagnose", s.target], ["tree", s.target], ["scan", s.directory]):
        assert ask(*words, env=env)["status"] == 1
    assert ask("why", "a_new", "--in", s.directory, env=env)["status"] != 2
    assert ask("env", env=env)["status"] == 0


@pytest.mark.parametrize("words", [["diagnose", "/bin/sh"], ["scan", "/bin/sh"], ["tree", "/bin/sh"], ["env"]])
def test_a_full_disk_is_status_2(words):
    for done in (symdoctor(*words, "-o", "/dev/full"), symdoctor(*words, under=["sh", "-c", '"$@" >/dev/full', "sh"])):
        assert done.returncode == 2
        assert "No space left on device" in done.stderr
