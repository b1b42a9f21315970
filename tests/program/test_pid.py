"""`--pid`: would this load inside that running process?"""

import contextlib
import os
import subprocess

import pytest
from late_loads import PYTHON, order_problem
from program import PLAIN_ENVIRONMENT, SYMDOCTOR, ask, symdoctor

KERNEL = """
import sys
for line in sys.stdin:
    try:
        exec(line)
        print("ok", flush=True)
    except (ImportError, OSError) as error:
        print(error, flush=True)
"""


@contextlib.contextmanager
def kernel(env, cwd="/"):
    """A Python that runs each line it is given. Yields its id, and a function that returns what a line came to."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([PYTHON, "-c", KERNEL], env={**PLAIN_ENVIRONMENT, **env}, cwd=cwd, **pipes) as child:

        def tell(line):
            print(line, file=child.stdin, flush=True)
            return child.stdout.readline().strip()

        assert tell("pass") == "ok"
        yield child.pid, tell


def test_what_the_process_has_loaded_decides(s):
    with kernel(order_problem(s)) as (pid, tell):
        assert ask("diagnose", "b", "--pid", pid)["verdict"] == "loads"
        assert tell("import a") == "ok"
        report = ask("diagnose", "b", "--pid", pid)
        assert report["targets"][0]["loader_error"] == tell("import b")
        assert report["findings"][0]["cause"] == "loaded-first"
        assert report["findings"][0]["culprit"]["path"] == s.path("old/libx.so.1")
        assert report["launch"]["python"] == PYTHON
        assert ask("explain", "--pid", pid, tell("import b"))["errors"][0]["reproduced"]


def test_the_variables_and_the_folder_are_the_processs_and_not_ours(s):
    s.library("lib/libdep.so.1", "dep")
    s.library("plugin.so", needs={"libdep.so.1": "dep"})
    with kernel({"LD_LIBRARY_PATH": "lib"}, cwd=s.directory) as (pid, tell):
        assert ask("diagnose", "./plugin.so", "--pid", pid)["verdict"] == "loads"
        assert ask("diagnose", "./plugin.so", "--pid", pid, "--env", "LD_LIBRARY_PATH=")["verdict"] == "fails"
        assert tell("import ctypes; ctypes.CDLL('./plugin.so')") == "ok"


def test_a_library_that_was_replaced_needs_a_restart(s):
    with kernel(order_problem(s)) as (pid, tell):
        assert tell("import a") == "ok"
        os.replace(s.library("upgrade.so", "x_old x_new", soname="libx.so.1"), s.path("old/libx.so.1"))
        (finding,) = ask("diagnose", "b", "--pid", pid)["findings"]
        assert (finding["cause"], finding["culprit"]["path"]) == ("replaced-on-disk", s.path("old/libx.so.1"))
        assert "restart" in finding["title"] and "x_new" in tell("import b")


def test_a_host_in_another_root(s):
    if os.geteuid() != 0:
        pytest.skip("only root can chroot")
    s.sysroot()
    waits = 'extern long read(), write(); __attribute__((constructor)) void wait_for_input(void) { char c; write(1, "\\n", 1); read(0, &c, 1); }'  # noqa: E501
    s.library("usr/lib/libwait.so", "from_host", source=waits, libc=True)
    s.program("app", needs={"libwait.so": "from_host"})
    s.library("plugin.so", uses="from_host gone")
    with subprocess.Popen(["/usr/sbin/chroot", s.root, "/app"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:
        if not child.stdout.readline():
            pytest.skip("chroot is not permitted here")
        report = ask("diagnose", "/plugin.so", "--pid", child.pid)
    assert report["targets"][0]["host"] == "/app"
    assert [symbol["name"] for symbol in report["findings"][0]["missing"]["symbols"]] == ["gone"]


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        (["4194305"], "no such process"),
        (["kernel"], "process id"),
        (["0"], "process id"),
        (["1", "--root", "/"], "exclude"),
    ],
)
def test_a_bad_pid_is_status_2_with_the_reason(words, reason):
    done = symdoctor("diagnose", "ls", "--pid", *words)
    assert done.returncode == 2 and reason in done.stderr


def test_another_users_process_is_refused():
    is_root = os.geteuid() == 0
    if not is_root and os.stat("/proc/1").st_uid == os.geteuid():
        pytest.skip("no process of another user is at hand")
    # By its descriptor, since the other user may not be able to reach the program's folder.
    with open(SYMDOCTOR, "rb") as program:
        done = subprocess.run(
            [f"/proc/self/fd/{program.fileno()}", "diagnose", "ls", "--pid", str(os.getpid() if is_root else 1)],
            user=65534 if is_root else None,
            pass_fds=[program.fileno()],
            capture_output=True,
            text=True,
        )
    assert done.returncode == 2 and "permission denied" in done.stderr


def test_the_processs_own_program_is_no_library(s):
    s.library("lib/libx.so.1", "x")
    source = "__attribute__((constructor)) void hold(void) { char c; write(1, &c, 1); read(0, &c, 1); }"
    source = "#include <unistd.h>\n" + source
    s.library("lib/libwait.so", source=source, libc=True)
    app = s.program(needs={"libx.so.1": "x", "libwait.so": ""})
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([app], env={**PLAIN_ENVIRONMENT, "LD_LIBRARY_PATH": s.path("lib")}, **pipes) as child:
        child.stdout.read(1)
        for words in (["diagnose"], ["diagnose", app], ["scan"]):
            report = ask(*words, "--pid", child.pid)
            assert (report["status"], [target["path"] for target in report["targets"]]) == (0, [str(app)])
        assert ask("diagnose", "/bin/true", "--pid", child.pid)["status"] == 0
        s.file("lib/libx.so.1").unlink()
        assert ask("diagnose", "--pid", child.pid)["status"] == 1


def test_an_overwritten_environment_is_noticed():
    wipe = "import ctypes; a, b = map(int, open('/proc/self/stat').read().split()[49:51]); ctypes.memset(a, 0, b - a)"
    with kernel({}) as (pid, tell):
        assert ask("diagnose", "--pid", pid)["findings"] == []
        assert tell(wipe) == "ok"
        assert [one["rule"] for one in ask("diagnose", "--pid", pid)["findings"]] == ["general/environment-lost"]
