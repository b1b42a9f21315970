"""A fix for one part of a library must cure the parts that are opened later too."""

import subprocess

import pytest
from program import ask
from venvs import Venv, diagnose, extension, shared, write


@pytest.fixture
def mixed(tmp_path):
    """Each of two parts needs another one, and an older release of those two comes first."""
    env = Venv(tmp_path / "env")
    wheel = env.site / "nvidia/cudnn/lib"
    shared(wheel / "libcudnn.so.8", runpath="$ORIGIN")
    for use in ("infer", "train"):
        ops = shared(wheel / f"libcudnn_ops_{use}.so.8", defines=[use], versioned=True)
        shared(wheel / f"libcudnn_cnn_{use}.so.8", calls=[use], needs=[ops], runpath="$ORIGIN")
        shared(tmp_path / "old" / ops.name, defines=["dated"], versioned=True)
    return env, wheel, {"LD_LIBRARY_PATH": str(tmp_path / "old")}


def fixes_for(part, variables):
    [finding] = [one for one in diagnose(part, env=variables)["findings"] if one["severity"] == "error"]
    return {fix["id"]: fix for fix in finding["fixes"]}


@pytest.mark.parametrize("way", ["preload", "open-at-start"])
def test_a_verified_way_to_load_one_part_first_cures_the_others(mixed, way):
    env, wheel, variables = mixed
    target = wheel / "libcudnn_cnn_infer.so.8"
    both = f"import ctypes; ctypes.CDLL('{target}'); ctypes.CDLL('{wheel}/libcudnn_cnn_train.so.8')"
    assert "undefined symbol" in env.run(both, variables).stderr

    fix = fixes_for(target, variables)[way]
    assert fix["status"] == "verified"
    script = fix["command"] + ' && "$0" -c "$1"'
    done = subprocess.run(["sh", "-c", script, env.python, both], env=variables, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


def test_an_edit_of_one_part_says_that_it_is_not_the_whole_cure(mixed):
    _, wheel, variables = mixed
    target = wheel / "libcudnn_cnn_infer.so.8"
    assert "the other parts" in fixes_for(target, variables)["set-rpath"]["summary"]
    (wheel / "libcudnn_cnn_train.so.8").unlink()
    fixes = fixes_for(target, variables)
    assert "the other parts" not in fixes["set-rpath"]["summary"]
    assert fixes["preload"]["environment"] == {"LD_PRELOAD": str(wheel / "libcudnn_ops_infer.so.8")}


def test_a_whole_other_copy_of_the_parts_is_one_warning_by_every_way_in(tmp_path):
    env = Venv(tmp_path / "env")
    wheel, toolkit = env.site / "nvidia/cudnn/lib", tmp_path / "toolkit"
    front = shared(wheel / "libcudnn.so.9", runpath="$ORIGIN")
    for folder, private in ((wheel, "old"), (toolkit, "new")):
        graph = shared(folder / "libcudnn_graph.so.9", defines=[private], versioned=True)
        for part in ("ops", "cnn", "adv", "engines_precompiled", "engines_runtime_compiled", "heuristic"):
            shared(folder / f"libcudnn_{part}.so.9", calls=[private], needs=[graph], runpath="$ORIGIN")
    env.record("nvidia-cudnn-cu12", "9.1.0.70", "nvidia")
    extension(env.site / "torch/_C", needs=[front], runpath="$ORIGIN/../nvidia/cudnn/lib")
    write(env.site / "torch/__init__.py", "from . import _C\n")
    for words in (["diagnose", "torch"], ["scan"], ["env"]):
        findings = ask(*words, "--python", env.python, env={"LD_LIBRARY_PATH": toolkit})["findings"]
        [finding] = [one for one in findings if one["severity"] != "note"]
        assert (finding["severity"], finding["cause"]) == ("warning", "mixed-releases")
        assert finding["fixes"][0]["command"] == "unset LD_LIBRARY_PATH"
