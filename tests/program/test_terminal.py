"""What the text looks like in a narrow terminal, and that what it prints can be pasted."""

import re
import shlex

import pytest
import scenes
import stand_ins
from program import PLAIN_ENVIRONMENT, SYMDOCTOR, ask, symdoctor
from terminal import in_terminal, without_colour
from venvs import SUFFIX, Venv, extension, shared, write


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


def test_one_cause_fits_the_screen_and_ends_with_what_to_type(shadowed):
    venv, case = shadowed
    text = seen("diagnose", "torch", env={**case.env, "VIRTUAL_ENV": str(venv.prefix)}, cwd=venv.prefix.parent)
    assert len(text.splitlines()) <= 16
    assert text.splitlines()[-3] == "    unset LD_LIBRARY_PATH"
    assert "nvidia-cusparse-cu12 12.3" in text.splitlines()[0]


def test_several_causes_end_with_what_to_do_first(shadowed, tmp_path):
    venv, case = shadowed
    other = shared(tmp_path / "other.so", calls=["nowhere"])
    lines = symdoctor("diagnose", "torch", other, "--python", venv.prefix, env=case.env).stdout.splitlines()
    assert "broken: 2 errors. Fix the first, then check again:" in lines[-5:]
    assert lines[-1] == "    unset LD_LIBRARY_PATH"


def test_notes_are_counted_and_stay_out_of_annotations(tmp_path):
    venv = Venv(tmp_path / "venv")
    write(venv.site / "pkg/__init__.py")
    for name in ("tbb", "omp"):
        extension(venv.site / "pkg" / name, needs=[shared(tmp_path / f"libpool_{name}.so")])
    env = {"VIRTUAL_ENV": str(venv.prefix)}
    for text in (
        symdoctor("diagnose", "pkg", env=env).stdout,
        symdoctor("scan", env=env).stdout,
        seen(env=env, columns=200),
    ):
        verdict, rest = text.splitlines()
        assert verdict.startswith("ok: the native libraries")
        assert "2 notes: -v" in rest
    assert "libpool_tbb.so" in symdoctor("scan", "-v", env=env).stdout
    assert "::" not in symdoctor("scan", "--format", "github", env=env).stdout


def test_the_file_at_fault_is_bold_and_the_others_are_not(shadowed):
    venv, case = shadowed
    text = symdoctor("diagnose", "torch", "--python", venv.prefix, "--color=always", env=case.env).stdout
    assert re.findall(r"^  (\w[\w ]*?) +\x1b\[1m", text, re.M) == ["loaded"]


def test_a_command_moves_left_when_that_keeps_it_on_one_line(shadowed):
    venv, case = shadowed
    words = ["diagnose", "torch", "--python", venv.prefix, "-v"]
    command = ask(*words, env=case.env)["findings"][0]["fixes"][1]["command"]
    for spare, indent in {1: 4, 2: 2, 3: 3, 11: 4}.items():
        assert " " * indent + command in seen(*words, env=case.env, columns=len(command) + spare).splitlines()


@pytest.mark.parametrize("command", ["diagnose", "explain"])
def test_a_stub_is_offered_as_a_command_that_makes_it(tmp_path, command):
    scenes.needs_lief()
    venv, case = built(tmp_path, stand_ins.ijit)
    if command == "diagnose":
        text = symdoctor("diagnose", "torch", "--python", venv.prefix, "-v").stdout
    else:
        text = symdoctor("explain", "-v", stdin=venv.run("import torch").stderr).stdout
    line = text.rpartition("can be undone:\n")[2].splitlines()[0].split(maxsplit=1)[1] + " --apply"
    assert not venv.imports("torch")
    assert symdoctor(*shlex.split(line), "--yes").returncode == 0
    assert venv.imports("torch")


def test_a_path_is_short_until_the_evidence_is_asked_for(shadowed):
    venv, case = shadowed
    options = {"env": case.env, "cwd": venv.prefix}
    short = "nvidia/cusparse/lib/libcusparse.so.12"
    assert f" {short} " in " ".join(seen("diagnose", case.target, **options).split())
    assert f"needed by  ./{case.target.relative_to(venv.prefix)}\n" in seen("diagnose", case.target, "-v", **options)


def test_the_tree_marks_the_file_at_fault(shadowed):
    venv, case = shadowed
    lines = symdoctor("tree", "torch", "--python", venv.prefix, env=case.env).stdout.splitlines()
    marked = [re.search(r"lib\S+", line)[0] + line[line.index(" <-") :] for line in lines if " <-" in line]
    assert marked == ["libcusparse.so.12 <- fails here", "libnvJitLink.so.12 <- at fault"]


def test_the_difference_between_two_signatures_is_marked(tmp_path):
    name = "_ZN6solver4stepE" + "PKc" + "Pd" + "Pf" + "Py" + "Px" + "Pm" + "Pt"
    provider = shared(tmp_path / "libsolver.so", defines=[name + "i"])
    user = shared(tmp_path / "user.so", calls=[name + "l"], needs=[provider], runpath="$ORIGIN")
    lines = seen("diagnose", user, "--color", "never", "-v", columns=200).splitlines()
    (at,) = [at for at, line in enumerate(lines) if line.startswith("  needs      solver::step(")]
    assert lines[at + 1] == " " * lines[at].rindex("long") + "^^^^"
    assert lines[at + 2] == lines[at].replace("needs  ", "offered").removesuffix("long)") + "int)"
