"""No fix that is marked verified fails under the real loader: neither as `fix --apply` makes it, nor as it is printed.

SYMDOCTOR_GRAPHS and SYMDOCTOR_SEED make the run longer or different.
"""

import os
import shlex
import shutil
import subprocess

import pytest
import random_graphs
from builder import Scenario
from oracle import command_line
from patients import snapshot
from program import HAS_LIEF, ask, launch_options

GRAPHS = int(os.environ.get("SYMDOCTOR_GRAPHS", "10"))
BATCH = 10  # Many graphs are healthy, or have no cure.
SEED = os.environ.get("SYMDOCTOR_SEED", "1")


def check_loads(scenario, after):
    """Starts it with the real loader, after a shell command. The shell itself must not get the variables."""
    exports = "".join(f"export {name}={shlex.quote(value)}; " for name, value in scenario.env.items())
    edits = ("", after) if after.startswith(("export ", "unset ", ". ")) else (after + " && ", ":")
    script = f"{edits[0]}{{ {exports}{edits[1]} && LD_BIND_NOW=1 exec {shlex.join(command_line(scenario, 'now'))}; }}"
    done = subprocess.run(
        ["bash", "-c", script], cwd=scenario.cwd, env={"PATH": os.environ["PATH"]}, capture_output=True, text=True
    )
    assert done.returncode == 0, (after, done.stderr)


def check_graph(s, tmp_path, index):
    """Returns how many fixes were verified."""
    scenario, _ = random_graphs.observed(s.directory, s.cache, f"{SEED}/{index}")
    # Inside a conda environment, a change to a variable can be made to last too.
    (tmp_path / "conda-meta").mkdir()
    at_first = snapshot(tmp_path)

    def fix(*words):
        return ask("fix", scenario.target, *launch_options(scenario), *words)

    def check_applied(*words):
        applied = fix("--apply", "--yes", *words)
        assert applied["status"] == 0, applied
        scripts = sorted(tmp_path.glob("etc/conda/activate.d/*.sh"))
        check_loads(scenario, " && ".join(f". {script}" for script in scripts) or ":")
        assert ask("fix", "--undo", "--python", tmp_path)["status"] == 0
        assert snapshot(tmp_path) == at_first

    plan = fix()["plan"]
    chain = len(plan["repairs"]) > 1
    if chain:
        check_applied()
    verified = [one["fix"] for one in plan["repairs"][:1] + plan["others"] if one["fix"]["status"] == "verified"]
    for one in {one["id"]: one for one in reversed(verified)}.values():
        if HAS_LIEF or one["kind"] != "edit":
            check_applied("--choose", one["id"])
    for one in verified:
        if "patchelf" in one["command"] and not shutil.which("patchelf"):
            continue
        saved = shutil.copytree(s.directory, tmp_path / "saved", symlinks=True)
        check_loads(scenario, one["command"])
        shutil.rmtree(s.directory)
        saved.rename(s.directory)
    return len(verified)


@pytest.mark.parametrize("first", range(0, GRAPHS, BATCH))
def test_random_graphs(tmp_path, build_cache, first):
    verified = 0
    for index in range(first, first + BATCH):
        home = tmp_path.resolve() / str(index)
        (home / "case").mkdir(parents=True)
        verified += check_graph(Scenario(home / "case", build_cache), home, index)
    assert verified > 0


@pytest.mark.parametrize(("uses", "is_offered"), [("", True), ("early", False)])
def test_a_preload_must_not_lean_on_what_the_host_opens_later(s, uses, is_offered):
    s.host_program()
    s.library("libearly.so", "early")
    s.preopen("libearly.so", is_global=True)
    s.library("old/libjit.so.1", "jit_old")
    s.library("new/libjit.so.1", "jit_new", uses=uses)
    s.plugin(needs={"libjit.so.1": "jit_new"}, runpath="$ORIGIN/old:$ORIGIN/new")
    fixes = ask("diagnose", s.target, *launch_options(s))["findings"][0]["fixes"]
    assert ("preload" in [fix["id"] for fix in fixes]) == is_offered
    for fix in fixes:
        if fix["kind"] == "environment":
            check_loads(s, fix["command"])
