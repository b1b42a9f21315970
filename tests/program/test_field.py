"""The stand-ins of fixtures/field: each really fails in Python, and every way in names the same fault."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import stand_ins
from builder import Unavailable
from program import ask, symdoctor
from venvs import SUFFIX, Venv


def conda_like(prefix):
    """A virtual environment whose interpreter has conda's RPATH."""
    if not shutil.which("patchelf"):
        raise Unavailable("patchelf is not installed")
    venv = Venv(prefix)
    venv.python.unlink()
    shutil.copy(sys.executable, venv.python)
    subprocess.run(
        ["patchelf", "--force-rpath", "--set-rpath", f"$ORIGIN/../lib:{sys.base_prefix}/lib", venv.python], check=True
    )
    return venv


def build(tmp_path, recipe):
    venv = conda_like(tmp_path.resolve() / "env")
    return venv, recipe(stand_ins.Environment(venv.prefix, venv.site, SUFFIX))


@pytest.mark.parametrize("recipe", stand_ins.CASES)
def test_stand_in(tmp_path, recipe):
    venv, case = build(tmp_path, recipe)
    failure = venv.run(case.code, case.env)
    printed = (failure.stdout + failure.stderr).strip().splitlines()[-1]
    assert failure.returncode != 0 and case.missing in printed

    active = {**case.env, "PATH": f"{venv.python.parent}:/usr/bin:/bin"}
    reports = [
        ask("diagnose", case.target, env=case.env),
        ask("diagnose", case.target.name, env=active),
        ask("explain", "--python", venv.python, env=case.env, stdin=printed),
        *([ask("diagnose", case.module, "--python", venv.python, env=case.env)] if case.module else []),
    ]
    for report in reports:
        (finding,) = [finding for finding in report["findings"] if finding["severity"] == "error"]
        assert report["status"] == 1
        assert (finding["cause"], Path(finding["culprit"]["path"])) == (case.cause, case.culprit)
        assert (finding["culprit"]["package"] or {}).get("name") == case.package
        assert case.missing in [symbol["name"] for symbol in finding["missing"]["symbols"]]
        assert any(case.fix in f"{fix['summary']} {fix['command']}" for fix in finding["fixes"][:3])

    for fix in reports[0]["findings"][0]["fixes"]:
        if fix["kind"] == "environment" and fix["status"] == "verified":
            changed = {name: value for name, value in {**case.env, **fix["environment"]}.items() if value is not None}
            assert venv.run(case.code, changed).returncode == 0, fix["summary"]


def test_why_names_the_release_and_each_copy(tmp_path):
    venv, case = build(tmp_path, stand_ins.nvjitlink)
    words = ["__nvJitLinkComplete_12_4", "--python", venv.python]
    answer = ask("why", *words, env=case.env)

    def here(holders):
        return [
            (Path(holder["path"]), holder["chosen"])
            for holder in holders
            if holder["path"].startswith(str(tmp_path.resolve()))
        ]

    assert answer["status"] == 0
    assert here(answer["defined_by"]) == [(venv.site / "nvidia/nvjitlink/lib/libnvJitLink.so.12", False)]
    assert here(answer["lacked_by"]) == [(case.culprit, True)]
    assert here(answer["needed_by"]) == [(case.target, False)]
    assert answer["findings"][0]["cause"] == "shadowed"
    assert "CUDA 12.4" in " ".join(symdoctor("why", *words, env=case.env).stdout.split())

    healthy = ask("why", *words)
    assert [holder["chosen"] for holder in healthy["defined_by"]][0]
    assert [finding["severity"] for finding in healthy["findings"]] == ["note"]


def test_a_too_old_library_with_no_other_copy_is_not_a_changed_signature(tmp_path):
    venv, case = build(tmp_path, stand_ins.nvjitlink)
    shutil.copy(case.culprit, venv.site / "nvidia/nvjitlink/lib")
    (finding,) = ask("diagnose", "torch", "--python", venv.python)["findings"]
    assert (finding["rule"], finding["cause"]) == ("cuda/nvjitlink-too-old", "provider-lacks-it")
    assert "nvidia-nvjitlink-cu12>=12.4" in finding["fixes"][0]["command"]
