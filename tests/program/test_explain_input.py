"""`explain` loses nothing of its input: not the program's output, not part of a path, not a log that it cannot read."""

import bz2
import gettext
import gzip
import lzma
import os
import pty
import random
import select
import signal
import subprocess
import zlib
from pathlib import Path

import pytest
from builder import Unavailable
from late_loads import PYTHON
from program import PLAIN_ENVIRONMENT, SYMDOCTOR, ask, symdoctor
from terminal import in_terminal

ERROR = "ImportError: /x/libtorch_cpu.so: undefined symbol: iJIT_NotifyEvent\n"
LOG = "".join(f"step {number}\n" for number in range(300)) + ERROR


def read_until(descriptor, wanted):
    shown = b""
    while wanted not in shown:
        assert select.select([descriptor], [], [], 60)[0], shown
        shown += os.read(descriptor, 65536)
    return shown


@pytest.mark.parametrize(
    ("options", "is_shown"), [("", True), ("-o /dev/null", True), ("--json", False), ("| cat", False)]
)
def test_a_piped_program_is_seen_at_a_terminal(options, is_shown):
    command = f"printf 'epoch 1\\nValueError: shapes' | {SYMDOCTOR} explain {options}"
    assert (
        in_terminal(["sh", "-c", command], env=PLAIN_ENVIRONMENT).startswith("epoch 1\nValueError: shapes\n")
        == is_shown
    )


def test_it_is_seen_as_it_comes_and_an_interruption_brings_the_report():
    ours, theirs = os.openpty()
    with subprocess.Popen([SYMDOCTOR, "explain", "--text-only"], stdin=subprocess.PIPE, stdout=theirs) as child:
        os.write(child.stdin.fileno(), ERROR.encode())
        read_until(ours, b"iJIT_NotifyEvent")
        child.send_signal(signal.SIGINT)
        read_until(ours, b"mkl/ijit-removed")
        assert child.wait(60) == 1
    os.close(ours)
    os.close(theirs)


def test_a_program_that_saves_its_work_on_ctrl_c_is_read_to_its_end(tmp_path):
    script = tmp_path / "train.py"
    script.write_text(
        f"import time\ntry:\n    print({ERROR!r}, flush=True)\n    time.sleep(60)\nexcept KeyboardInterrupt:\n"
        "    input_ = open('/dev/tty').readline()\n    print('checkpoint saved', flush=True)\n"
    )
    pid, terminal = pty.fork()
    if pid == 0:
        os.execv("/bin/bash", ["bash", "-c", f"{PYTHON} {script} 2>&1 | {SYMDOCTOR} explain --text-only"])
    read_until(terminal, b"iJIT_NotifyEvent")
    os.write(terminal, b"\x03")
    read_until(terminal, b"mkl/ijit-removed")
    os.write(terminal, b"\n")
    read_until(terminal, b"checkpoint saved")
    os.waitpid(pid, 0)
    os.close(terminal)


FOLDERS = ["My Project", "proj (1)", "o'brien", "users'", 'say "hi"', "2025-01-01T10:30", "part 1: intro", "a [b] {c}"]
FOLDERS += ["R&D, v=2; #1!", "项目（新）", "【备份】、旧。文件", "实验：一", "“final” v2", "a b/c d/e (f)"]


@pytest.mark.parametrize("folder", FOLDERS)
def test_a_path_is_read_whole(s, folder):
    app = s.program(f"{folder}/app", needs={"libgone.so.1": "f"})
    bad = s.library(f"{folder}/bad.so", uses="lost")
    s.library(f"{folder}/libv.so.1", "v@@V_1.0")
    picky = s.library(f"{folder}/picky.so", needs={"libv.so.1": "v@V_2.0"}, runpath="$ORIGIN")
    opening = [PYTHON, "-c", "import ctypes, sys; ctypes.CDLL(sys.argv[1])"]
    for path, command in [(app, [app]), (bad, [*opening, bad]), (picky, [*opening, picky])]:
        (error,) = ask("explain", stdin=subprocess.run(command, capture_output=True, text=True).stderr)["errors"]
        assert (error["object"], error["reproduced"]) == (str(path), True)
    assert error["library"] == str(picky.with_name("libv.so.1"))


@pytest.mark.parametrize(
    ("text", "library"),
    [
        ("/opt/app: lib/libx.so.1: version `V_2.0' not found (required by /opt/app)", "lib/libx.so.1"),
        ("/a/b.py:3: UserWarning: out/libx.so.1: file too short", "out/libx.so.1"),
        ("open('/etc/app/conf') then '/lib/libx.so.1: file too short'", "/lib/libx.so.1"),
        ("/opt/app：/lib/libx.so.1：file too short", "/lib/libx.so.1"),
    ],
)
def test_two_paths_stay_two(text, library):
    assert ask("explain", "--text-only", stdin=text)["errors"][0]["library"] == library


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (gzip.compress(LOG.encode()), "gzip"),
        (lzma.compress(LOG.encode()), "xz"),
        (bz2.compress(LOG.encode()), "bzip2"),
        (LOG.encode("utf-16"), "UTF-16"),
        (LOG.encode("utf-16-le"), "UTF-16"),
        (LOG.encode("utf-16-be"), "UTF-16"),
        (LOG.encode("utf-32"), "UTF-32"),
        (zlib.compress(random.Random(1).randbytes(2000) + LOG.encode() * 9), "not UTF-8 text"),
    ],
    ids=range(8),
)
def test_what_is_no_text_is_refused(tmp_path, data, cause):
    (tmp_path / "log").write_bytes(data)
    done = symdoctor("explain", "--text-only", "-f", tmp_path / "log")
    assert (done.returncode, done.stdout) == (2, "") and cause in done.stderr


@pytest.mark.parametrize(
    "noise", ["训练开始\n".encode("gbk") * 99, bytes(9999), b"\xff\x00\x01 stray\n", b"\x1b[31m\b\r" * 99], ids=range(4)
)
def test_a_log_with_odd_bytes_is_read(tmp_path, noise):
    for text, status in [(ERROR, 1), ("all is well\n", 0)]:
        (tmp_path / "log").write_bytes(noise + b"\n" + text.encode())
        assert symdoctor("explain", "--text-only", "-f", tmp_path / "log").returncode == status


@pytest.mark.parametrize(
    "parts",
    [
        ["cannot open shared object file", "No such file or directory"],
        ["cannot open shared object file", "Permission denied"],
        ["invalid ELF header"],
        ["file too short"],
        ["wrong ELF class: ELFCLASS32"],
        ["cannot allocate memory in static TLS block"],
        ["failed to map segment from shared object"],
        ["cannot enable executable stack as shared object requires", "Invalid argument"],
        ["CPU ISA level is lower than required"],
    ],
    ids=" ".join,
)
def test_each_of_glibcs_translations_gets_the_english_rule(parts):
    def rules(translate):
        answer = ask(
            "explain", "--text-only", stdin=f"ImportError: /x/libfoo.so.1: {': '.join(map(translate, parts))}\n"
        )
        return [finding["rule"] for finding in answer["findings"]]

    catalogues = sorted(Path("/usr/share/locale").glob("*/LC_MESSAGES/libc.mo"))
    if not catalogues:
        raise Unavailable("glibc's translations (libc-l10n) are not installed")
    english = rules(str)
    for path in catalogues:
        with path.open("rb") as file:
            assert rules(gettext.GNUTranslations(file).gettext) == english, path
