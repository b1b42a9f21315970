"""The help, and the answers to a slip of the fingers."""

import pytest
from program import symdoctor
from usage import COMMANDS


@pytest.mark.parametrize("words", [[], ["--help"], ["-h"], ["help"], *([name, "--help"] for name in COMMANDS)], ids=str)
def test_help_leads_with_examples_and_fits_the_terminal(words):
    done = symdoctor(*words)
    lines = done.stdout.splitlines()
    assert (done.returncode, done.stderr) == (0, "")
    assert lines[1:3] == ["", "Examples:"] and "symdoctor " in lines[3]
    assert [line for line in lines if len(line) > 80] == []


def test_help_for_a_command_has_three_spellings():
    assert symdoctor("help", "fix").stdout == symdoctor("fix", "-h").stdout == symdoctor("fix", "--help").stdout


def test_the_overview_fits_one_screen():
    assert len(symdoctor().stdout.splitlines()) < 24


def test_the_version_has_three_spellings():
    assert symdoctor("version").stdout == symdoctor("-V").stdout == symdoctor("--version").stdout != ""


@pytest.mark.parametrize(
    ("typed", "advice"),
    [
        ("daignose x", "did you mean `symdoctor diagnose`?"),
        ("diag x", "did you mean `symdoctor diagnose`?"),
        ("Scan", "did you mean `symdoctor scan`?"),
        ("help expalin", "did you mean `symdoctor explain`?"),
        ("hlep", "did you mean `symdoctor help`?"),
        ("torch", "did you mean `symdoctor diagnose torch`?"),
        ("torch -v", "did you mean `symdoctor diagnose torch`?"),
        ("check torch", "did you mean `symdoctor diagnose torch`?"),
        ("undefined symbol: f", "run `symdoctor explain`"),
        ("/lib/a.so: undefined symbol: f", "run `symdoctor explain`"),
        ("--verison", "did you mean --version?"),
        ("-v diagnose x", "the command comes first"),
        ("diagnose x --colour=never", "did you mean --color?"),
        ("diagnose x --verb", "did you mean --verbose?"),
        ("diagnose --hlep", "did you mean --help?"),
        ("diagnose x -host y", "did you mean --host?"),
        ("diagnose /bin/sh -output /dev/null", "did you mean --output?"),
        ("scan -json", "did you mean --json?"),
        ("diagnose x --apply", "it goes with `fix`"),
        ("diagnose x --frobnicate", "see `symdoctor diagnose --help`"),
        ("diff -x a b", "see `symdoctor diff --help`"),
        ("generate tcsh", "man, bash, zsh, fish"),
    ],
)
def test_a_slip_gets_advice(typed, advice, tmp_path):
    done = symdoctor(*typed.split(), cwd=tmp_path)
    assert (done.returncode, done.stdout) == (2, "")
    assert advice in done.stderr


def test_one_dash_is_no_slip_in_a_value_or_in_the_command_to_run(tmp_path):
    assert symdoctor("diagnose", "/bin/sh", "-o", "-json", cwd=tmp_path).returncode == 0
    assert (tmp_path / "-json").exists()
    assert symdoctor("run", "echo", "-json").stdout == "-json\n"


@pytest.mark.parametrize("path", ["./lib.so", "lib.so", "odd: name.so"])
def test_a_file_alone_is_diagnosed(s, path):
    s.library(path.removeprefix("./"), needs={"libabsent.so.1": "f"})
    short, long = (symdoctor(*words, path, "--host", "none", cwd=s.directory) for words in ([], ["diagnose"]))
    assert (short.returncode, short.stdout) == (1, long.stdout)
    assert "libabsent.so.1" in short.stdout


@pytest.mark.parametrize(("words", "mark"), [(["--format", "sarif"], '"runs"'), (["--format=junit"], "<testsuite")])
def test_a_usage_error_comes_in_the_format_that_was_asked_for(words, mark):
    done = symdoctor("scan", "--nonsense", *words)
    assert done.returncode == 2
    assert mark in done.stdout and "--nonsense" in done.stdout
