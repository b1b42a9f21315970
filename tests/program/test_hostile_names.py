"""Names from files stay text: on a terminal, in each format, and in the commands that a user pastes into a shell."""

import json
import os
import re
import shutil
import subprocess
from xml.etree import ElementTree

import forge
import pytest
from builder import Unavailable
from program import PLAIN_ENVIRONMENT, diagnose, symdoctor

NAMES = [
    b'it\'s "here"',
    b"`touch pwned`",
    b"$(touch pwned)",
    b"a\\'\\",
    b"a\x1b[31m\nb",
    b"caf\xe9",
    b"##[error]",
    b"* !x & {a,b} ~",
    "\u009b31m\u202e".encode(),
]
PARSERS = {"json": json.loads, "sarif": json.loads, "junit": ElementTree.fromstring}


@pytest.mark.parametrize("shell", ["bash", "zsh"])
@pytest.mark.parametrize("name", NAMES, ids=ascii)
def test_the_printed_command_works_in_a_real_shell(s, name, shell):
    if not shutil.which(shell):
        raise Unavailable(f"{shell} is not installed")
    s.library(f"{os.fsdecode(name)}/liba.so.1", "a_new")
    s.program(needs={"liba.so.1": "a_new"})
    command = diagnose(s)["findings"][0]["fixes"][0]["command"]
    assert command in symdoctor("diagnose", s.target).stdout
    done = subprocess.run([shutil.which(shell), "-c", f"{command} && ./app"], cwd=s.directory, env=PLAIN_ENVIRONMENT)
    assert done.returncode == 0
    assert not s.file("pwned").exists()


@pytest.mark.parametrize("name", NAMES, ids=ascii)
def test_every_command_and_format(tmp_path, name):
    """The name is a folder's, a file's, a soname, a need, a search path and a symbol."""
    folder = tmp_path / os.fsdecode(name)
    forge.plain(folder / "libused.so", soname=name, uses=[name], defines=[b"marker"])
    needs = [b"libused.so", b"lib" + name + b".so"]
    library = forge.plain(folder / f"lib{folder.name}1.so", needs=needs, uses=[name], rpath=b"$ORIGIN:/" + name)
    lines = [[command, library, "-v"] for command in ("diagnose", "scan", "tree")]
    lines += [["why", "marker", "--in", tmp_path], ["env"], ["explain", f"{library}: undefined symbol: marker"]]
    lines += [[*line, "--json"] for line in lines]
    lines += [["scan", library, "--format", form] for form in ("sarif", "junit", "github", "markdown")]
    for line in lines:
        done = symdoctor(*line, env={"LD_LIBRARY_PATH": folder})  # Decoding fails on what is not UTF-8.
        assert done.returncode in (0, 1) and done.stdout, done.stderr
        assert not re.search("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]|##\\[|31m\nb", done.stdout + done.stderr), line
        PARSERS.get(str(line[-1]).removeprefix("--"), str)(done.stdout)
