"""`symdoctor fix`: each repair cures under the real loader, and is taken back without a trace."""

import functools
import json
import os
import pty
import shutil
import subprocess

import pytest
from builder import Unavailable
from patients import MODULE, REPAIRS, SITE, Patient, dangling, flattened, probes, shadowed, snapshot, unlinked
from program import HAS_LIEF, PLAIN_ENVIRONMENT, SYMDOCTOR, ask, symdoctor

needs_lief = pytest.mark.skipif(not HAS_LIEF, reason="symdoctor-lief was not built")


@pytest.fixture
def patient(tmp_path, build_cache):
    return functools.partial(Patient, tmp_path.resolve() / "case", build_cache)


def ids(repairs):
    return [repair["fix"]["id"] for repair in repairs]


@pytest.mark.parametrize("fix", REPAIRS)
def test_a_repair_cures_and_is_taken_back(tmp_path, build_cache, fix):
    p = Patient.for_fix(tmp_path.resolve(), build_cache, fix)
    planned = p.fix("demo", "--choose", fix)
    assert (planned["status"], planned["plan"]["verdict_after"]) == (1, "loads")
    assert p.is_as_at_first() and not p.imports()

    applied = p.apply(fix, "--check")
    assert applied["status"] == 0
    assert [check["loads"] for check in applied["plan"]["checks"]] == [True]
    (repair,) = planned["plan"]["repairs"]
    assert p.imports(activated=repair["needs_activation"])
    repaired = snapshot(p.folder)
    written = {str(p.folder / name) for name, state in repaired.items() if state[1] and state != p.at_first.get(name)}
    assert {path for path in written if "/symdoctor/" not in path or "/stubs/" in path} == {
        file["path"] for file in repair["files"]
    }

    for again in (p.apply(fix), p.apply()):
        assert (again["status"], again["plan"]["applied"]) == (0, [])
    assert snapshot(p.folder) == repaired
    assert [(one["id"], one["fix"], one["state"]) for one in p.fix("--list")["repairs"]] == [("1", fix, "applied")]

    assert p.fix("--undo")["status"] == 0
    assert p.is_as_at_first() and not p.imports()
    assert p.fix("--undo")["repairs"] == []


@pytest.mark.parametrize("fix", ["drop-path-entry", "open-at-start", "set-rpath", "link-soname", "stub", "stub-needed"])
def test_awkward_paths(tmp_path, build_cache, fix):
    p = Patient.for_fix(tmp_path.resolve() / 'it\'s "my" $HOME `id` \\ é [*]', build_cache, fix)
    assert p.apply(fix)["status"] == 0
    assert p.imports()
    command = p.fix("--list")["repairs"][0]["undo_command"]
    subprocess.run(["bash", "-c", command], env={"PATH": os.path.dirname(SYMDOCTOR) + ":/bin:/usr/bin"}, check=True)
    assert p.is_as_at_first()


@pytest.mark.parametrize("fix", ["open-at-start", "set-rpath", "link-soname", "stub", "stub-needed"])
def test_the_printed_command_does_the_same_by_hand(tmp_path, build_cache, fix):
    if not shutil.which("patchelf"):
        raise Unavailable("patchelf is not installed")
    p = Patient(tmp_path.resolve() / "it's $HOME é", build_cache, REPAIRS[fix][0])
    plan = p.fix("demo")["plan"]
    (command,) = [one["fix"]["command"] for one in plan["repairs"] + plan["others"] if one["fix"]["id"] == fix]
    subprocess.run(["bash", "-c", command], check=True)
    assert p.imports(activated=False)


@pytest.mark.parametrize("ailment", [dangling, flattened])
def test_a_link_replaces_what_is_no_library(patient, ailment):
    p = patient(ailment)
    assert p.apply()["status"] == 0
    assert os.readlink(p.site / "demo.libs/libjit.so.1") == "libjit.so.1.2.3"
    assert p.imports()
    assert p.fix("--undo")["status"] == 0 and p.is_as_at_first()


def test_the_default_removes_the_cause(patient):
    p = patient(shadowed)
    assert "every program" in p.say("demo").stdout
    assert ids(p.apply()["plan"]["repairs"]) == ["drop-path-entry"]
    assert p.imports()


@needs_lief
def test_where_the_cause_cannot_be_removed_the_default_is_an_edit(patient):
    p = patient(shadowed, conda=False)
    assert ids(p.apply()["plan"]["repairs"]) == ["set-rpath"]
    assert p.imports(activated=False)


@needs_lief
def test_a_stub_has_the_whole_family_with_its_values(patient):
    p = patient(probes)
    assert ids(p.apply()["plan"]["repairs"]) == ["stub-needed"]
    assert p.run("import ctypes, demo; print(ctypes.CDLL(demo.__file__).probe_level())").stdout == "-7\n"


def test_no_other_symbol_is_stubbed(patient):
    p = patient(functools.partial(probes, uses="probe_fire probe_compute_result"))
    assert p.apply()["status"] == 1
    assert p.is_as_at_first()


def test_another_soname_is_never_linked(patient):
    def other_major(s):
        s.library(f"env/{SITE}/demo.libs/libjit.so.2", "jit_new")
        s.library(f"env/{SITE}/demo.so", source=MODULE, needs={"libjit.so.1": "jit_new"}, runpath="$ORIGIN/demo.libs")

    p = patient(other_major)
    assert p.apply()["status"] == 1
    assert p.is_as_at_first()


def test_two_faults_take_two_repairs_which_are_undone_one_by_one(patient):
    def two_links(s):
        for name in ("one", "two"):
            s.library(f"env/{SITE}/demo.libs/lib{name}.so.1.0", name, soname=f"lib{name}.so.1")
        needs = {"libone.so.1": "one", "libtwo.so.1": "two"}
        s.library(f"env/{SITE}/demo.so", source=MODULE, needs=needs, runpath="$ORIGIN/demo.libs")

    p = patient(two_links)
    assert [one["id"] for one in p.apply()["plan"]["applied"]] == ["1", "2"]
    assert p.imports()
    assert p.fix("--undo", "--id", "3")["status"] == 2
    assert p.fix("--undo", "--id", "1")["status"] == 0
    assert [one["id"] for one in p.fix("--list")["repairs"]] == ["2"]
    assert p.fix("--undo", "--id", "2")["status"] == 0 and p.is_as_at_first()


@pytest.mark.parametrize("conda", [True, pytest.param(False, marks=needs_lief)])
def test_a_plan_for_a_mixed_family_loads_one_release(patient, conda):
    def two_parts_in_two_releases(s):
        """Each part needs the other in its own release. Python would read the .pth file for libadv first."""
        for folder, release in ((f"env/{SITE}/demo.libs", "new"), ("toolkit", "old")):
            s.library(f"{folder}/libops.so.1", f"ops_{release}@@OPS")
            s.library(f"{folder}/libadv.so.1", f"adv_{release}", needs={"libops.so.1": f"ops_{release}@OPS"})
        needs = {"libops.so.1": "ops_new@OPS", "libadv.so.1": "adv_new"}
        s.library(f"env/{SITE}/demo.so", source=MODULE, needs=needs, runpath="$ORIGIN/demo.libs")
        s.env["LD_LIBRARY_PATH"] = s.path("toolkit")

    p = patient(two_parts_in_two_releases, conda=conda)
    assert p.apply()["status"] == 0
    done = p.run("import demo; print(open('/proc/self/maps').read())")
    assert (done.returncode, done.stderr) == (0, "") and "/toolkit/" not in done.stdout


@needs_lief
def test_two_edits_of_one_file_are_undone_in_order(patient):
    def two_folders(s):
        for name in ("one", "two"):
            s.library(f"env/{SITE}/{name}/lib{name}.so.1", name)
        s.library(f"env/{SITE}/demo.so", source=MODULE, needs={"libone.so.1": "one", "libtwo.so.1": "two"})

    p = patient(two_folders)
    assert len(p.apply("set-rpath")["plan"]["applied"]) == 2
    assert p.imports()
    assert [one["state"] for one in p.fix("--list")["repairs"]] == ["applied", "applied"]
    assert "must be undone first" in p.fix("--undo", "--id", "1")["error"]["message"]
    assert p.fix("--undo")["status"] == 0 and p.is_as_at_first()


@needs_lief
def test_an_added_need_is_the_soname(patient):
    def underlinked(s):
        s.library(f"env/{SITE}/demo.libs/libjit.so.1.2.3", "jit_new", soname="libjit.so.1")
        s.symlink(f"env/{SITE}/demo.libs/libjit.so.1", "libjit.so.1.2.3")
        s.library(f"env/{SITE}/demo.so", source=MODULE, uses="jit_new", runpath="$ORIGIN/demo.libs")

    p = patient(underlinked)
    assert p.apply("add-needed")["plan"]["repairs"][0]["files"][0]["detail"].startswith("adds libjit.so.1 to")
    assert p.imports()


@needs_lief
def test_an_edit_keeps_the_mode_and_the_twin_and_is_not_called_clobbered(patient, tmp_path):
    p = patient(shadowed)
    p.module.chmod(0o551)
    twin = tmp_path / "twin"
    os.link(p.module, twin)
    original = twin.read_bytes()
    info = p.site / "demo-1.0.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Name: demo\nVersion: 1.0\n")
    (info / "RECORD").write_text(f"demo.so,,{len(original)}\n")

    assert p.apply("set-rpath")["status"] == 0
    assert twin.read_bytes() == original != p.module.read_bytes()
    assert p.module.stat().st_mode & 0o7777 == 0o551

    shutil.copy(p.folder / "toolkit/libjit.so.1", p.site / "demo.libs")
    causes = [finding["cause"] for finding in ask("diagnose", "demo", *p.options)["findings"]]
    assert causes and "clobbered" not in causes
    assert not [one for one in ask("diagnose", "demo", *p.options)["findings"] if "/symdoctor/" in json.dumps(one)]
    assert p.fix("--undo")["status"] == 0
    assert p.module.samefile(twin)


@needs_lief
def test_a_scan_does_not_report_the_backup(s):
    s.file("conda-meta/history").touch()
    s.library("lib/libjit.so.1", "jit")
    s.program("bin/app", needs={"libjit.so.1": "jit"})
    assert ask("scan", s.directory)["status"] == 1
    assert ask("fix", s.target, "--apply", "--yes")["plan"]["journal"] == str(s.directory / "symdoctor")
    assert ask("scan", s.directory)["findings"] == []


@pytest.mark.parametrize("fix", ["open-at-start", "set-rpath"])
def test_undo_refuses_a_file_that_has_changed_since(tmp_path, build_cache, fix):
    p = Patient.for_fix(tmp_path.resolve(), build_cache, fix)
    path = p.apply(fix)["plan"]["applied"][0]["files"][0]["path"]
    with open(path, "ab") as file:
        file.write(b"\n")
    changed = snapshot(p.folder)

    assert p.fix("--list")["repairs"][0]["state"] == "changed"
    refused = p.fix("--undo")
    assert refused["status"] == 2 and f"{path} has changed since" in refused["error"]["message"]
    assert snapshot(p.folder) == changed

    assert p.fix("--undo", "--keep-changed")["kept"] == [path]
    name = os.path.relpath(path, p.folder)
    assert snapshot(p.folder) == {**p.at_first, name: changed[name]}


def test_the_journal_of_a_copy_speaks_of_the_copy(patient, tmp_path):
    p = patient(unlinked)
    p.apply()
    shutil.copytree(p.folder, tmp_path / "copy", symlinks=True)
    assert ask("fix", "--undo", "--python", tmp_path / "copy/env")["status"] == 0
    assert snapshot(tmp_path / "copy") == p.at_first
    assert p.imports()


def test_undo_needs_no_python_and_finds_the_active_environment(patient):
    p = patient(unlinked)
    p.apply()
    (p.prefix / "bin/python").unlink()
    assert len(ask("fix", "--undo", env={"CONDA_PREFIX": str(p.prefix)})["repairs"]) == 1


def test_a_journal_of_a_later_format_stops_everything(patient):
    p = patient(unlinked)
    p.apply()
    entry = p.prefix / "symdoctor/journal/1.json"
    entry.write_text(entry.read_text().replace('"version": 1', '"version": 99'))
    for answer in (p.fix("--undo"), p.fix("--list"), p.apply()):
        assert answer["status"] == 2 and "version 99" in answer["error"]["message"]
    assert p.imports()


def test_shell_prints_only_what_eval_needs(patient):
    p = patient(shadowed, conda=False)
    done = p.say("demo", "--shell")
    assert (done.returncode, done.stdout) == (0, "export LD_LIBRARY_PATH=/before:/after\n")
    refused = p.apply("drop-path-entry")
    assert refused["status"] == 2 and "--shell" in refused["error"]["message"]
    assert p.is_as_at_first()


def test_shell_says_when_a_variable_is_not_enough(patient):
    done = patient(unlinked).say("demo", "--shell")
    assert (done.returncode, done.stdout) == (1, "")


def test_check_finds_what_no_model_can(patient):
    def fails_in_its_initializer(s):
        s.library(f"env/{SITE}/demo.so", source="void *PyInit_demo(void) { return 0; }")

    p = patient(fails_in_its_initializer)
    assert p.fix("demo")["status"] == 0
    checked = p.fix("demo", "--check")
    assert checked["status"] == 1 and "SystemError" in checked["plan"]["checks"][0]["error"]


@pytest.mark.parametrize(("answer", "status"), [(b"y\n", 0), (b"\n", 1), (b"\x04", 1)])
def test_apply_asks_at_a_terminal(patient, answer, status):
    p = patient(unlinked)
    keyboard, terminal = pty.openpty()
    os.write(keyboard, answer)
    done = subprocess.run(
        [SYMDOCTOR, "fix", "demo", "--apply", *p.options], stdin=terminal, env=p.env, capture_output=True, text=True
    )
    os.close(keyboard)
    os.close(terminal)
    assert "libjit.so.1" in done.stderr and done.stderr.endswith("[y/N] ")
    assert (done.returncode, p.imports()) == (status, status == 0)


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        ("demo --apply", "add --yes"),
        ("demo --choose nothing", "choose from link-soname"),
        ("", "needs a TARGET"),
        ("demo --undo", "does not go with a target"),
        ("demo --id 1", "goes with --undo"),
        ("demo --shell --apply --yes", "does not go with --apply"),
        ("demo --root / --apply --yes", "inside that tree"),
    ],
)
def test_misuse_changes_nothing(patient, words, complaint):
    p = patient(unlinked)
    done = p.say(*words.split())
    assert done.returncode == 2 and complaint in done.stderr
    assert p.is_as_at_first()


@pytest.mark.parametrize("helper", [None, "#!/bin/sh\nexit 127\n", "#!/no/loader\n"])
def test_without_lief_the_plan_shows_the_command(patient, tmp_path, helper):
    p = patient(probes)
    alone = shutil.copy(SYMDOCTOR, tmp_path)
    if helper:
        (tmp_path / "symdoctor-lief").write_text(helper)
        (tmp_path / "symdoctor-lief").chmod(0o755)
    done = subprocess.run(
        [alone, "fix", "demo", "--apply", "--yes", *p.options], capture_output=True, text=True, env={}
    )
    assert done.returncode == 2 and "symdoctor-lief" in done.stderr
    assert "cc -shared" in done.stdout and "patchelf" in done.stdout
    assert p.is_as_at_first()


def test_a_file_in_a_package_cache_is_not_edited(patient):
    def linked_into_the_cache(s):
        shadowed(s)
        s.file("pkgs/demo/info/repodata_record.json").write_text("{}")
        os.rename(s.file(f"env/{SITE}/demo.so"), s.file("pkgs/demo/demo.so"))
        s.symlink(f"env/{SITE}/demo.so", s.path("pkgs/demo/demo.so"))

    p = patient(linked_into_the_cache)
    assert "package cache" in p.apply("set-rpath")["error"]["message"]
    assert p.is_as_at_first()


def test_a_file_of_the_system_is_not_edited(s):
    s.sysroot()
    s.library("opt/app/lib/libjit.so.1", "jit")
    s.program("usr/bin/app", needs={"libjit.so.1": "jit"})
    plan = ask("fix", s.target, "--root", s.root)["plan"]
    edits = [one for one in plan["repairs"] + plan["others"] if one["fix"]["kind"] == "edit"]
    assert plan["others"] and all("package manager" in one["obstacle"] for one in edits)


@needs_lief
def test_a_program_outside_any_environment_is_recorded_for_the_user(s, tmp_path):
    s.library("lib/libjit.so.1", "jit")
    s.program("bin/app", needs={"libjit.so.1": "jit"})
    at_first, home = snapshot(s.directory), {"HOME": str(tmp_path)}
    assert "really fails" in symdoctor("fix", s.target, "--check", env=home).stdout

    applied = ask("fix", s.target, "--apply", "--yes", "--check", env=home)
    assert (applied["status"], applied["plan"]["journal"]) == (0, str(tmp_path.resolve() / ".local/state/symdoctor"))
    moved = shutil.copytree(s.directory, tmp_path / "moved")
    assert ask("fix", "--undo", env=home)["status"] == 0
    assert snapshot(s.directory) == at_first
    shutil.rmtree(s.directory)
    assert subprocess.run([moved / "bin/app"]).returncode == 0


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
def test_activation_by_the_real_micromamba(patient, tmp_path, shell):
    if not (shutil.which("micromamba") and shutil.which(shell)):
        raise Unavailable(f"micromamba or {shell} is not installed")
    p = patient(shadowed)
    p.apply("drop-path-entry")
    hook = f"micromamba shell hook -s {shell}"
    show = "printenv LD_LIBRARY_PATH"
    script = [hook + " | source" if shell == "fish" else f'eval "$({hook})"', f"micromamba activate {p.prefix}"]
    script += [show, "python -B -c 'import demo; print(1)'", "micromamba deactivate", show]
    # A module that was loaded after the repair must survive it.
    before = "/loaded/later:" + p.env["LD_LIBRARY_PATH"]
    env = {"PATH": os.environ["PATH"], "HOME": str(tmp_path), "MAMBA_ROOT_PREFIX": str(tmp_path / "root")}
    done = subprocess.run(
        [shell, "-c", "\n".join(script)], env={**env, "LD_LIBRARY_PATH": before}, capture_output=True, text=True
    )
    assert done.stdout.splitlines() == ["/loaded/later:/before:/after", "1", before], done.stderr


def test_undo_in_an_active_shell_says_how_to_restore_it(patient):
    p = patient(shadowed)
    p.apply("drop-path-entry")
    active = json.loads(p.run("import json, os; print(json.dumps(dict(os.environ)))").stdout)
    assert ask("fix", "demo", *p.options, env=active)["plan"]["pending"] == {}
    undone = ask("fix", "--undo", *p.options, env={**PLAIN_ENVIRONMENT, **active})
    assert undone["for_this_shell"]["LD_LIBRARY_PATH"] == p.env["LD_LIBRARY_PATH"]
