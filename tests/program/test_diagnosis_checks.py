"""Faults that are not the loader's go through the same pipeline: each command sees them, and their fixes are tried."""

import pytest
from program import ask, symdoctor
from venvs import FOREIGN_SUFFIX, Venv, extension, shared, write


@pytest.fixture
def venv(tmp_path):
    return Venv(tmp_path.resolve() / "venv")


def errors(report):
    return [finding for finding in report["findings"] if finding["severity"] == "error"]


def one_finding(venv, module, env=None):
    """The one error that diagnose, scan and env all give."""
    answers = [ask(*words, "--python", venv.python, env=env) for words in (["diagnose", module], ["scan"], ["env"])]
    gists = [[(one["rule"], one["title"], one["culprit"]) for one in errors(answer)] for answer in answers]
    assert len(gists[0]) == 1
    assert gists[1:] == [gists[0], gists[0]]
    return errors(answers[0])[0]


def add_torch(venv, cuda, **options):
    write(venv.site / "torch/__init__.py", "from . import _C\n")
    write(venv.site / "torch/version.py", f"__version__ = '2.5.1+cu{cuda.replace('.', '')}'\ncuda = '{cuda}'\n")
    extension(venv.site / "torch/_C", **options)
    venv.record("torch", "2.5.1+cu" + cuda.replace(".", ""), "torch")


def test_packages_for_two_cudas_are_one_finding_in_every_command(venv):
    add_torch(venv, "11.8")
    write(venv.site / "torchvision/__init__.py", "import torch\n")
    write(venv.site / "torchvision/version.py", "__version__ = '0.20.1+cu124'\ncuda = 12040\n")
    shared(venv.site / "torchvision/_C.so")
    venv.record("torchvision", "0.20.1+cu124", "torchvision")
    assert "CUDA" in one_finding(venv, "torchvision")["title"]


def test_a_toolkits_cudnn_is_one_finding_in_every_command(venv, tmp_path):
    cudnn = shared(venv.site / "nvidia/cudnn/lib/libcudnn.so.9", defines=["cudnnOld", "cudnnNew"])
    venv.record("nvidia-cudnn-cu12", "9.1.0.70", "nvidia/cudnn")
    add_torch(venv, "12.4", calls=["cudnnNew"], needs=[cudnn], runpath="$ORIGIN/../nvidia/cudnn/lib")
    env = {"LD_LIBRARY_PATH": shared(tmp_path / "toolkit/libcudnn.so.9", defines=["cudnnOld"]).parent}
    assert not venv.imports("torch", env)
    assert one_finding(venv, "torch", env)["cause"] == "shadowed"


@pytest.mark.parametrize("has_own_copy", [True, False])
def test_a_fix_is_verified_only_if_it_cures_the_check(venv, tmp_path, has_own_copy):
    write(tmp_path / "stray/fast/__init__.py", "from . import core\n")
    extension(tmp_path / "stray/fast/core", suffix=FOREIGN_SUFFIX)
    write(venv.site / "app.py", "import fast\n")
    if has_own_copy:
        write(venv.site / "fast/__init__.py", "from . import core\n")
        extension(venv.site / "fast/core")
    env = {"PYTHONPATH": tmp_path / "stray"}
    assert not venv.imports("app", env)
    fix = errors(ask("diagnose", "app", "--python", venv.python, env=env))[0]["fixes"][0]
    assert fix["command"] == "unset PYTHONPATH"
    assert (fix["status"] == "verified") == venv.imports("app") == has_own_copy
    shell = symdoctor("fix", "app", "--python", venv.python, "--shell", env=env)
    assert ("unset PYTHONPATH" in shell.stdout) == has_own_copy
