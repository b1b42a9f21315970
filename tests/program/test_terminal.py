"""What the text looks like in a narrow terminal, and that what it prints can be pasted."""

import re
import shlex

import pytest
import scenes
import stand_ins
from program import PLAIN_ENVIRONMENT, SYMDOCTOR, ask, symdoctor
from terminal import in_terminal, without_colour
from venvs import SUFFIX, Venv, shared


def seen(*words, env=None, cwd="/", columns=80):
    variables = {**PLAIN_ENVIRONMENT, **(env or {})}
    return without_colour(in_terminal([SYMDOCTOR, *words], env=variables, cwd=cwd, columns=columns))


def built(folder, recipe):
    venv = Venv(folder.resolve() / "an env")
    return venv, recipe(stand_ins.Environment(venv.prefix, venv.site, SUFFIX))


@pytest.fixture(scope="module")
def shadowed(tmp_path_factory):
    return built(tmp_path_factory.mktemp("shadowed"), stand_ins.nvjitlink)


@pytest.mark.parametrize(
    "command", ["diagnose torch", "tree torch", "scan", "env", "fix torch", "why __nvJitLinkComplete_12_4"]
)
def test_only_paths_and_commands_pass_the_edge(shadowed, command):
    venv, case = shadowed
    text = seen(*command.split(), env={**case.env, "VIRTUAL_ENV": str(venv.prefix)}, cwd=venv.prefix)
    assert "libnvJitLink" in text
    assert [line for line in text.splitlines() if len(line) > 80 and not re.search(r"/\S+/", line)] == []


def test_a_pipe_gets_the_headline_whole_and_a_terminal_every_command(shadowed):
    venv, case = shadowed
    words = ["diagnose", "torch", "--python", venv.prefix, "-v"]
    (finding,) = ask(*words, env=case.env)["findings"]
    assert symdoctor(*words, env=case.env).stdout.splitlines()[0].endswith(finding["title"])
    lines = [line.strip() for line in seen(*words, env=case.env, cwd=venv.prefix.parent, columns=50).splitlines()]
    assert all(fix["command"] in lines for fix in finding["fixes"] if fix["command"])


def test_the_best_fix_is_on_the_last_screen(shadowed):
    venv, case = shadowed
    text = seen("diagnose", "torch", env={**case.env, "VIRTUAL_ENV": str(venv.prefix)}, cwd=venv.prefix.parent)
    assert "          unset LD_LIBRARY_PATH" in text.splitlines()[-20:]


def test_the_file_at_fault_is_bold_and_the_others_are_not(shadowed):
    venv, case = shadowed
    text = symdoctor("diagnose", "torch", "--python", venv.prefix, "--color=always", env=case.env).stdout
    assert re.findall(r"^  (\w[\w ]*?) +\x1b\[1m", text, re.M) == ["loaded"]


def test_a_command_moves_left_when_that_keeps_it_on_one_line(shadowed):
    venv, case = shadowed
    words = ["diagnose", "torch", "--python", venv.prefix]
    command = ask(*words, env=case.env)["findings"][0]["fixes"][1]["command"]
    for spare, indent in {1: 10, 2: 2, 9: 9, 11: 10}.items():
        assert " " * indent + command in seen(*words, env=case.env, columns=len(command) + spare).splitlines()


@pytest.mark.parametrize("command", ["diagnose", "explain"])
def test_a_stub_is_offered_as_a_command_that_makes_it(tmp_path, command):
    scenes.needs_lief()
    venv, case = built(tmp_path, stand_ins.ijit)
    if command == "diagnose":
        text = symdoctor("diagnose", "torch", "--python", venv.prefix).stdout
    else:
        text = symdoctor("explain", stdin=venv.run("import torch").stderr).stdout
    assert "cc -shared" not in text
    (line,) = re.findall(r"^ +symdoctor (fix .* --apply)$", text, re.M)
    assert not venv.imports("torch")
    assert symdoctor(*shlex.split(line), "--yes").returncode == 0
    assert venv.imports("torch")


def test_without_a_target_for_fix_a_log_keeps_the_command_by_hand(tmp_path):
    venv, _ = built(tmp_path, stand_ins.ijit)
    assert "cc -shared" in symdoctor("scan", venv.prefix).stdout
    assert "cc -shared" not in seen("scan", venv.prefix)
    assert "cc -shared" in seen("scan", venv.prefix, "-v")


def test_a_long_path_loses_its_middle_only_on_a_terminal(shadowed):
    venv, case = shadowed
    options = {"env": case.env, "cwd": venv.prefix}
    whole = f"needed by  ./{case.target.relative_to(venv.prefix)}\n"
    assert "needed by  ./.../nvidia/cusparse/lib/libcusparse.so.12\n" in seen("diagnose", case.target, **options)
    assert whole in seen("diagnose", case.target, "-v", **options)
    assert whole in symdoctor("diagnose", case.target, **options).stdout


def test_the_tree_marks_the_file_at_fault(shadowed):
    venv, case = shadowed
    lines = symdoctor("tree", "torch", "--python", venv.prefix, env=case.env).stdout.splitlines()
    marked = [re.search(r"lib\S+", line)[0] + line[line.index(" <-") :] for line in lines if " <-" in line]
    assert marked == ["libcusparse.so.12 <- fails here", "libnvJitLink.so.12 <- at fault"]


def test_the_difference_between_two_long_signatures_is_in_view(tmp_path):
    name = "_ZN6solver4stepE" + "PKc" + "Pd" + "Pf" + "Py" + "Px" + "Pm" + "Pt"
    provider = shared(tmp_path / "libsolver.so", defines=[name + "i"])
    user = shared(tmp_path / "user.so", calls=[name + "l"], needs=[provider], runpath="$ORIGIN")
    lines = seen("diagnose", user, "--color", "never").splitlines()
    at = lines.index("  needs      solver::step(..., long)")
    assert lines[at + 1] == " " * lines[at].index("long") + "^^^^"
    assert lines[at + 2] == "  offered    solver::step(..., int)"
