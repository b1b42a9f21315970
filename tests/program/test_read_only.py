"""Apart from `run` and `fix`, no command writes a file, opens a socket or starts a program."""

import re

import pytest
import scenes
from program import symdoctor
from tracing import TRACED, strace
from venvs import shared

HARMLESS = {
    *"access faccessat faccessat2 fstat fstatfs getcwd getdents64 getxattr lstat newfstatat stat statfs statx".split(),
    *"close fcntl ioctl lseek mmap pipe2 pread64 read readlink readlinkat".split(),
    *"exit exit_group tgkill".split(),
}
COMMANDS = [
    ["diagnose", "torch"],
    ["diagnose", "torch", "--format", "sarif"],
    ["tree", "torch"],
    ["scan"],
    ["why", "iJIT_NotifyEvent"],
    ["explain", "ImportError: libtorch_cpu.so: undefined symbol: iJIT_NotifyEvent"],
    ["env"],
    ["rules", "list"],
]


def is_harmless(name, arguments):
    if name in ("open", "openat"):
        return not re.search("O_WRONLY|O_RDWR|O_CREAT|O_TRUNC", arguments)
    if name in ("clone", "clone3"):
        return "CLONE_THREAD" in arguments
    if name == "write":
        return re.match(r"\d+<pipe:", arguments)
    return name in HARMLESS and "MAP_SHARED" not in arguments


def harmful_calls(tmp_path, words, scene=scenes.ijit):
    variables = scene(tmp_path.resolve() / "case")
    log = tmp_path / "calls"
    tracer = strace("-fy", "-o", log, "-e", "trace=%file,%desc,%network,%process,%ipc")
    done = symdoctor(*words, env=variables | TRACED, cwd=tmp_path, under=tracer)
    assert done.returncode in (0, 1), done.stderr
    own_start, *calls = re.findall(r"^\d+ +(\w+)\((.*)", log.read_text(errors="replace"), re.MULTILINE)
    assert own_start[0] == "execve"
    return [call for call in calls if not is_harmless(*call)]


@pytest.mark.parametrize("words", COMMANDS, ids=" ".join)
def test_it_only_reads(tmp_path, words):
    assert harmful_calls(tmp_path, words) == []


def hidden_symbol(folder):
    library = shared(folder / "liba.so", source='__attribute__((visibility("hidden"))) void f(void) {}')
    shared(folder / "plugin.so", calls=["f"], needs=[library], runpath="$ORIGIN")
    assert "does not export" in symdoctor("diagnose", folder / "plugin.so").stdout
    return {}


def test_it_only_reads_sections_too(tmp_path):
    assert harmful_calls(tmp_path, ["diagnose", "case/plugin.so"], hidden_symbol) == []


@pytest.mark.parametrize(
    ("words", "call"), [(["run", "--", "/bin/true"], "execve"), (["env", "-o", "report"], "write")]
)
def test_the_watch_sees_what_does_more(tmp_path, words, call):
    assert call in dict(harmful_calls(tmp_path, words))
