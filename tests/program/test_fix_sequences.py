"""Repairs over several packages: none breaks another or a neighbour, whatever is done to the environment in between.

SYMDOCTOR_SEQUENCES and SYMDOCTOR_SEED make the run longer or different.
"""

import json
import os
import random
import shutil
import subprocess
import zlib

import pytest
from builder import Scenario, Unavailable
from patients import MODULE, SITE, STUB_RULE, Patient, shadowed, snapshot
from program import HAS_LIEF, SYMDOCTOR, ask

SEQUENCES = int(os.environ.get("SYMDOCTOR_SEQUENCES", "6"))
SEED = os.environ.get("SYMDOCTOR_SEED", "1")

pytestmark = pytest.mark.skipif(not HAS_LIEF, reason="symdoctor-lief was not built")

BY_NAME = ["set-rpath", "open-at-start", "prepend-path-entry", "preload"]
STUBS = ["stub", "stub-needed", "stub-preload"]
# Each broken package, with the fixes that a user may choose for it. None is the default.
CHOICES = {
    "old": [None, *BY_NAME],
    "new": [None, *BY_NAME],
    "clash": [None, "set-rpath"],  # The others would hide the library of `healthy`, and say so.
    "unlinked": [None, "link-soname"],
    "one": [None, *STUBS],
    "two": [None, *STUBS],
    "loose": [None, "add-needed", "open-at-start", "preload"],
}


def package(s, name, library=None, defines="", *, soname=None, **options):
    if library:
        s.library(f"env/{SITE}/{name}/lib/{library}", defines, soname=soname)
        options.setdefault("needs", {soname or library: defines})
    s.library(f"env/{SITE}/{name}/demo.so", source=MODULE, **options)
    s.file(f"env/{SITE}/{name}/__init__.py").write_text("from . import demo\n")


def ward(s):
    package(s, "old", "libsolver.so.11", "solve_11")
    package(s, "new", "libsolver.so.12", "solve_12")
    package(s, "clash", "libdep.so.1", "old_api")
    package(s, "healthy", "libdep.so.1", "new_api", runpath="$ORIGIN/lib")
    package(s, "unlinked", "libjit.so.1.2", "jit", soname="libjit.so.1", runpath="$ORIGIN/lib")
    package(s, "one", uses="probe_fire")
    package(s, "two", uses="probe_fire")
    package(s, "loose", "libloose.so.1", "loose", needs={}, uses="loose")
    s.file("rules.toml").write_text(STUB_RULE)


class Ward(Patient):
    def __init__(self, folder, cache, **options):
        super().__init__(folder, cache, ward, **options)
        self.pristine = shutil.copytree(self.site, folder.with_name("pristine"), symlinks=True)
        self.env["CONDA_PREFIX"] = str(self.prefix)

    def repair(self, name, fix=None):
        return self.fix(name, "--apply", "--yes", *(["--choose", fix] if fix else []))

    def states(self):
        return [one["state"] for one in self.fix("--list")["repairs"]]

    def loads(self, name):
        done = self.run(f"import {name}")
        assert done.returncode != 0 or not done.stderr, done.stderr
        return done.returncode == 0

    def reinstall(self, name):
        """As an installer does: it removes the files that it knows, and writes new ones."""
        for path in (self.pristine / name).rglob("*"):
            if path.is_file():
                installed = self.site / path.relative_to(self.pristine)
                installed.parent.mkdir(parents=True, exist_ok=True)
                installed.unlink(missing_ok=True)
                shutil.copy(path, installed)

    def move(self, folder):
        self.folder = self.folder.rename(folder)
        self.prefix = self.folder / "env"
        self.site = self.prefix / SITE
        self.options = ["--python", self.prefix, "--rules", self.folder / "rules.toml"]
        self.env["CONDA_PREFIX"] = str(self.prefix)


@pytest.fixture
def w(tmp_path, build_cache):
    return Ward(tmp_path.resolve() / "case", build_cache)


@pytest.mark.parametrize("index", range(SEQUENCES))
def test_random_sequence(w, tmp_path, index):
    chance = random.Random(f"{SEED}/{index}")
    cured = {}  # A package, and the repair that it rests on.
    gone = set()
    story = []
    for step in range(14):
        name = chance.choice(list(CHOICES))
        action = chance.choice(["apply"] * 5 + ["undo", "undo", "reinstall", "uninstall", "move"])
        story.append((action, name))
        if action == "apply" and name not in gone and not w.loads(name):
            story.append(fix := chance.choice(CHOICES[name]))
            answer = w.repair(name, fix)
            assert answer["status"] == 0, (story, answer)
            cured[name] = answer["plan"]["applied"][-1] if answer["plan"]["applied"] else None
        elif action == "undo" and (repairs := w.fix("--list")["repairs"]):
            repair = chance.choice(repairs)
            answer = w.fix("--undo", "--id", repair["id"])
            if answer["status"] == 0:
                cured = {name: one for name, one in cured.items() if one and one["id"] != repair["id"]}
            else:
                assert "must be undone first" in answer["error"]["message"], story
        elif action == "reinstall":
            w.reinstall(name)
            gone.discard(name)
            if cured.get(name) and any(file["action"] == "replace" for file in cured[name]["files"]):
                del cured[name]
        elif action == "uninstall" and name not in gone:
            shutil.rmtree(w.site / name)
            gone.add(name)
            cured.pop(name, None)
        elif action == "move":
            w.move(tmp_path.resolve() / f"moved-{step}")
        for name in ["healthy", *cured]:
            assert w.loads(name), (name, story)
        resting = {one["id"] for one in cured.values() if one}
        assert all(one["state"] == "applied" for one in w.fix("--list")["repairs"] if one["id"] in resting), story

    assert w.fix("--undo")["status"] == 0, story
    for name in gone:
        w.reinstall(name)
    assert w.is_as_at_first()


@pytest.mark.parametrize("fix", BY_NAME)
def test_a_repair_is_silent_and_stale_once_its_package_is_gone(w, fix):
    w.repair("old", fix)
    shutil.rmtree(w.site / "old")
    assert w.loads("healthy") and w.states() == ["stale"]
    assert "fix --undo --id 1" in w.say("--list").stdout
    assert w.fix("--undo")["status"] == 0 and not (w.site / "old").exists()


@pytest.mark.parametrize("fix", [*BY_NAME, *STUBS])
def test_a_repair_moves_with_its_environment(w, tmp_path, fix):
    name = "one" if fix in STUBS else "old"
    w.repair(name, fix)
    (tmp_path / "far").mkdir()
    w.move(tmp_path.resolve() / "far/away")
    assert w.loads(name) and w.states() == ["applied"]
    assert w.fix(name)["status"] == 0


def test_a_reinstall_of_one_package_costs_no_other_its_stub(w):
    w.repair("one", "stub-needed")
    w.repair("two", "stub-needed")
    w.reinstall("one")
    assert w.repair("old")["plan"]["rolled_back"] == []
    assert w.states() == ["stale", "applied", "applied"]
    assert w.fix("--undo", "--id", "1")["status"] == 0 and w.loads("two")


def test_what_would_hide_a_neighbours_library_is_not_taken_unasked(w, tmp_path):
    alone = shutil.copy(SYMDOCTOR, tmp_path)  # It cannot edit, so only the wide repairs are left.
    done = subprocess.run(
        [alone, "fix", "clash", "--apply", "--yes", *w.options], capture_output=True, text=True, env={}
    )
    assert done.returncode != 0 and w.is_as_at_first()
    fixes = ask("diagnose", "clash", *w.options)["findings"][0]["fixes"]
    assert fixes[0]["id"] == "set-rpath"
    assert all("healthy/lib/libdep.so.1" in fix["summary"] for fix in fixes if fix["id"] in BY_NAME[1:])


@pytest.mark.parametrize("text", ["", "{", '{"version": 1}', "\0" * 300])
def test_a_damaged_entry_holds_up_no_other(w, text):
    w.repair("old")
    w.repair("new")
    (w.prefix / "symdoctor/journal/1.json").write_text(text)
    assert w.repair("one")["status"] == 0
    assert w.states() == ["damaged", "applied", "applied"]
    assert "1.json is damaged" in w.fix("--undo")["error"]["message"]
    assert w.states() == ["damaged"] and w.loads("old") and not w.loads("new")


def test_repairs_of_release_0_1_0_list_and_undo(w):
    """Its start lines raise, and its second repair used the stub of the first without listing it."""
    stub = Scenario(w.folder, w.folder.with_name("pristine")).library(
        "env/symdoctor/stubs/libsite-probes.so", "probe_fire"
    )
    pth = w.site / "symdoctor-libsite-probes.pth"
    pth.write_text(f"import ctypes; ctypes.CDLL('{stub}', mode=ctypes.RTLD_GLOBAL)\n")
    (w.prefix / "symdoctor/journal").mkdir()
    for number, path in enumerate([stub, pth], 1):
        after = {"size": path.stat().st_size, "crc32": zlib.crc32(path.read_bytes()), "is_link": False}
        change = {"kind": "create", "path": str(path.relative_to(w.prefix)), "before": None, "after": after}
        entry = {"version": 1, "time": "2026-01-02T03:04:05Z", "target": "one", "fix": "stub", "summary": "supply"}
        entry |= {"changes": [change], "folders": ["symdoctor/stubs"] * (number == 1), "activation": []}
        (w.prefix / f"symdoctor/journal/{number}.json").write_text(json.dumps(entry))

    assert w.states() == ["applied", "applied"] and w.fix("two")["status"] == 0
    assert "repair 2 uses" in w.fix("--undo", "--id", "1")["error"]["message"]
    assert w.loads("two")
    assert w.fix("--undo")["status"] == 0 and w.is_as_at_first()


def test_check_makes_the_imports_of_a_script_and_does_not_run_it(w):
    script = w.folder / "serve.py"
    script.write_text("import helper\nopen(__file__ + '.ran', 'w')\n")
    (w.folder / "helper.py").write_text("import old\n")
    assert not w.fix(script, "--check")["plan"]["checks"][0]["loads"]
    assert w.fix(script, "--apply", "--yes", "--check")["status"] == 0
    assert not (w.folder / "serve.py.ran").exists()


def test_a_closed_environment_is_named_as_the_cause(tmp_path, build_cache):
    w = Ward(tmp_path.resolve() / "case", build_cache, conda=False)
    subprocess.run(["chmod", "-R", "a-w", w.prefix], check=True)
    under = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"] if os.geteuid() == 0 else []
    before = snapshot(w.folder)
    answer = ask("fix", "old", "--apply", "--yes", *w.options, under=under)
    assert "Permission denied" in answer["error"]["message"] and snapshot(w.folder) == before
    subprocess.run(["chmod", "-R", "u+w", w.prefix], check=True)


@pytest.mark.parametrize("folder", ["plain", "it's !$x \udce9\t"])
@pytest.mark.parametrize(
    ("shell", "line"),
    [
        ("fish", "$FIX fix demo --shell | source"),
        ("tcsh", 'eval "`$FIX fix demo --shell`"'),
        ("zsh", 'eval "$($FIX fix demo --shell)"'),
    ],
)
def test_shell_speaks_the_shell_that_asks(tmp_path, build_cache, shell, line, folder):
    if not shutil.which(shell):
        raise Unavailable(f"{shell} is not installed")
    p = Patient(tmp_path.resolve() / "case", build_cache, shadowed, conda=False)
    # With the only entry dropped the variable is unset. Else the rest of it is spelled out.
    path = str(p.folder / "toolkit") + (
        "" if folder == "plain" else ":/" + folder.replace("\t", " " if shell == "tcsh" else "\t")
    )
    env = {
        "PATH": "/usr/bin:/bin",
        "HOME": tmp_path,
        "LANG": "C.UTF-8",
        "FIX": SYMDOCTOR,
        "VIRTUAL_ENV": p.prefix,
        "LD_LIBRARY_PATH": path,
    }
    show = f'{p.prefix}/bin/python -c \'import demo, os; os.write(1, os.environb.get(b"LD_LIBRARY_PATH", b""))\''
    done = subprocess.run([shell, "-c", f"{line}\n{show}"], env=env, capture_output=True)
    assert (done.stdout, done.stderr) == (os.fsencode(path.partition(":")[2]), b"")


def test_dropping_the_only_entry_exports_an_empty_list(tmp_path, build_cache):
    """`pixi run` copies the variables that the scripts leave set, and so loses an `unset`."""
    p = Patient(tmp_path.resolve() / "case", build_cache, shadowed)
    p.env["LD_LIBRARY_PATH"] = str(p.folder / "toolkit")
    p.apply("drop-path-entry")
    assert p.run("import demo, os; print(repr(os.environ['LD_LIBRARY_PATH']))").stdout == "''\n"
