"""The manual page under the real formatters, and the completions in the real shells."""

import contextlib
import os
import pty
import select
import shutil
import subprocess

import pytest
from builder import Unavailable
from program import PLAIN_ENVIRONMENT, symdoctor
from usage import COMMANDS, options_of


def tool(name):
    if not (path := shutil.which(name)):
        raise Unavailable(f"{name} is not installed")
    return path


def format_page(*command):
    page = symdoctor("generate", "man").stdout
    return subprocess.run([tool(command[0]), *command[1:]], input=page, capture_output=True, text=True)


def test_mandoc_finds_no_fault():
    # The page has no date, so that the same source gives the same bytes.
    assert [
        line for line in format_page("mandoc", "-Tlint", "-Wwarning").stdout.splitlines() if "missing date" not in line
    ] == []


def test_the_page_has_every_option_and_examples_that_can_be_pasted():
    done = format_page("groff", "-man", "-ww", "-Tutf8", "-P-cbou")
    assert done.stderr == ""
    terms = {word for line in done.stdout.splitlines() for word in line.split()[:2]}
    for command in COMMANDS:
        assert set(options_of(command)) <= terms
        for example in symdoctor(command, "--help").stdout.split("\n\n")[1].splitlines()[1:]:
            assert example.strip() in done.stdout


# Each shell reads its completions as it would from an installed tree, and Ctrl-T prints the line as it stands.
SHELLS = {
    "bash": (
        ["--norc", "--noprofile"],
        "symdoctor",
        r"""source ~/symdoctor; bind -x '"\C-t": printf "<%s>\n" "$READLINE_LINE"'""",
    ),
    "zsh": (
        ["-f"],
        "_symdoctor",
        "fpath=(~ $fpath); autoload compinit; compinit -u -D; bindkey -e; "
        r"""show() { printf '<%s>\n' "$BUFFER" }; zle -N show; bindkey '^T' show""",
    ),
    "fish": (
        ["--no-config"],
        "symdoctor.fish",
        r"""source ~/symdoctor.fish; bind \ct 'printf "<%s>\n" (commandline)'""",
    ),
}


class Terminal:
    """An interactive shell, in a folder that holds `plugin.so` and `image/`."""

    def __init__(self, shell, home):
        options, name, setup = SHELLS[shell]
        command = [tool(shell), *options]
        assert symdoctor("generate", shell, "-o", home / name).returncode == 0
        (home / "work/image").mkdir(parents=True)
        (home / "work/plugin.so").touch()
        (home / "bin").mkdir()
        for program in ("symdoctor", "zzprogram"):
            (home / "bin" / program).symlink_to("/bin/true")
        (home / "setup").write_text(setup + "\n")
        env = {**PLAIN_ENVIRONMENT, "HOME": str(home), "TERM": "dumb", "PATH": f"{home}/bin:/usr/bin:/bin"}
        self.keys, screen = pty.openpty()
        self.process = subprocess.Popen(
            [tool("setsid"), "--ctty", *command], stdin=screen, stdout=screen, stderr=screen, env=env, cwd=home / "work"
        )
        os.close(screen)
        self.answer("source ~/setup; printf '\\074ready\\076\\n'\n")

    def answer(self, keys):
        os.write(self.keys, keys.encode())
        shown = b""
        while b">\r\n" not in shown.partition(b"<")[2]:
            assert select.select([self.keys], [], [], 60)[0], shown
            shown += os.read(self.keys, 4096)
        return shown.rpartition(b">\r\n")[0].rpartition(b"<")[2].decode()

    def completed(self, typed):
        # Ctrl-U clears the line before, and Ctrl-T shows this one.
        return self.answer(f"\x15symdoctor {typed}\t\x14").removeprefix("symdoctor ").rstrip(" =")

    def close(self):
        self.process.kill()
        self.process.wait()
        os.close(self.keys)


@pytest.fixture(scope="module", params=SHELLS)
def terminal(request, tmp_path_factory):
    with contextlib.closing(Terminal(request.param, tmp_path_factory.mktemp("home"))) as opened:
        yield opened


def test_tab_completes(terminal):
    wanted = {
        "diag": "diagnose",
        "--vers": "--version",
        "help expl": "help explain",
        "./plu": "./plugin.so",
        "./plugin.so --hos": "./plugin.so --host",
        "diagnose plu": "diagnose plugin.so",
        "diagnose a.so --json plu": "diagnose a.so --json plugin.so",
        "diagnose --format sar": "diagnose --format sarif",
        "diagnose --format=sar": "diagnose --format=sarif",
        "diagnose --root ima": "diagnose --root image/",
        "diagnose -o plu": "diagnose -o plugin.so",
        "tree --env A=b plu": "tree --env A=b plugin.so",
        "diff a.json plu": "diff a.json plugin.so",
        "rules --color never sh": "rules --color never show",
        "rules check plu": "rules check plugin.so",
        "generate zs": "generate zsh",
        "run zzpro": "run zzprogram",
        "run -- zzpro": "run -- zzprogram",
        "run -- zzprogram plu": "run -- zzprogram plugin.so",
    }
    assert {typed: terminal.completed(typed) for typed in wanted} == wanted


def test_tab_offers_nothing_that_does_not_fit(terminal):
    for typed in ("diagnose --cwd plu", "diagnose --pid plu", "why --format sari", "why --keep-ch", "env plu"):
        assert terminal.completed(typed) == typed


def test_every_option_is_completed(terminal):
    for command in COMMANDS:
        options = options_of(command)
        for option in options:
            if sum(other.startswith(option[:-1]) for other in [*options, "--help"]) == 1 and len(option) > 4:
                assert terminal.completed(f"{command} {option[:-1]}") == f"{command} {option}"
