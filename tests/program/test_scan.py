"""`scan` on environments, directories and images, beside what Python and the loader really do."""

import os
import subprocess

import pytest
from program import ask, symdoctor
from venvs import Venv, extension, shared, write


@pytest.fixture
def env(tmp_path):
    return Venv(tmp_path.resolve() / "env")


def package(env, name, *, imports="", **options):
    write(env.site / name / "__init__.py", f"{imports}\nfrom . import _core\n")
    return extension(env.site / name / "_core", **options)


def absent(folder, name, *functions):
    """A library to link against, which no search will find."""
    return shared(folder / "elsewhere" / name, defines=functions)


def findings(report, severity):
    return [finding for finding in report["findings"] if finding["severity"] == severity]


def loud(report):
    return findings(report, "error") + findings(report, "warning")


def runs(path, **options):
    return subprocess.run([path], capture_output=True, **{"env": {}, **options}).returncode == 0


def test_a_library_that_leans_on_its_extension_is_no_false_alarm(env):
    inner = shared(env.site / "pkg.libs/libinner-1a2b3c4d.so.1", defines=["inner"])
    outer = shared(env.site / "pkg.libs/libouter-5e6f7a8b.so.1", calls=["inner", "PyErr_Clear"], needs=[inner])
    package(env, "pkg", needs=[outer], rpath="$ORIGIN/../pkg.libs")
    assert env.imports("pkg")
    report = ask("scan", env.prefix)
    assert (report["status"], report["verdict"], loud(report)) == (0, "loads", [])
    assert {str(inner), str(outer)} <= {target["path"] for target in report["targets"]}


def test_one_cause_is_one_finding_with_the_modules_that_it_breaks(env, tmp_path):
    package(env, "base", needs=[absent(tmp_path, "libgone.so.1")])
    package(env, "middle", imports="import base")
    write(env.site / "top.py", "import middle\n")
    package(env, "bystander")
    report = ask("scan", "--python", env.python)
    [finding] = loud(report)
    assert (report["status"], finding["missing"]["libraries"]) == (1, ["libgone.so.1"])
    assert finding["breaks"] == [name for name in ("base", "bystander", "middle", "top") if not env.imports(name)]


def test_the_active_environment_is_the_default_and_the_working_directory_does_not_hide_it(env, tmp_path):
    package(env, "pkg", needs=[absent(tmp_path, "libgone.so.1")])
    write(tmp_path / "checkout/pkg/__init__.py")
    report = ask("scan", env={"VIRTUAL_ENV": str(env.prefix)}, cwd=tmp_path / "checkout")
    assert report["status"] == 1
    assert report["scanned"] == [{"kind": "environment", "path": str(env.prefix), "chosen_by": "VIRTUAL_ENV"}]


def test_what_may_never_be_used_is_a_note_at_most(env, tmp_path):
    needs = [absent(tmp_path, "libbackend.so.1")]
    package(env, "pkg")
    extension(env.site / "pkg/_optional", needs=needs)
    shared(env.site / "pkg/plugins/formats/libplug.so", needs=needs)
    shared(env.prefix / "lib/libsibling.so", calls=["from_whoever_links_me"])
    shared(env.prefix / "lib/stubs/libstub.so", needs=[absent(tmp_path, "libnever.so.1")])
    write(env.prefix / "lib/libscript.so", "GROUP ( libc.so.6 )\n")
    write(env.prefix / "lib/libsibling.so.1-gdb.py", "import gdb\n")
    assert env.imports("pkg")
    report = ask("scan", env.prefix)
    assert (report["status"], loud(report)) == (0, [])
    own = [note for note in findings(report, "note") if str(env.prefix) in "".join(note["objects"])]
    assert [note["missing"]["libraries"] for note in own] == [["libbackend.so.1"]]


def test_a_part_that_is_opened_late_is_an_error_when_it_is_mismatched(env, tmp_path):
    lib = env.site / "nvidia/cudnn/lib"
    shared(lib / "libcudnn.so.8", runpath="$ORIGIN")
    ops = shared(lib / "libcudnn_ops_infer.so.8", defines=["helper"], versioned=True)
    part = shared(lib / "libcudnn_cnn_infer.so.8", calls=["helper"], needs=[ops], runpath="$ORIGIN")
    assert loud(ask("scan", env.prefix)) == []
    old = shared(tmp_path / "old/libcudnn_ops_infer.so.8", defines=["other"], versioned=True)
    variables = {"LD_LIBRARY_PATH": str(old.parent)}
    assert "undefined symbol: helper" in env.run(f"import ctypes; ctypes.CDLL('{part}')", variables).stderr
    [finding] = loud(ask("scan", env.prefix, env=variables))
    assert (finding["severity"], finding["culprit"]["path"]) == ("error", str(old))


def test_the_parts_of_one_stray_release_are_one_finding(env, tmp_path):
    for part in ("ops", "cnn"):
        own = shared(tmp_path / f"libcudnn_{part}_infer.so.8", defines=[part], versioned=True)
        old = shared(tmp_path / "old" / own.name, defines=["other"], versioned=True)
        shared(env.site / f"nvidia/cudnn/lib/libcudnn_{part}_train.so.8", calls=[part], needs=[own])
    [finding] = loud(ask("scan", env.prefix, env={"LD_LIBRARY_PATH": str(old.parent)}))
    assert (finding["cause"], len(finding["objects"])) == ("mixed-releases", 2)


def test_a_missing_gpu_driver_is_a_note(env, tmp_path):
    package(env, "pkg", needs=[absent(tmp_path, "libnvidia-madeup.so.1")])
    report = ask("scan", env.prefix)
    assert (report["status"], report["verdict"], loud(report)) == (0, "unknown", [])
    assert any("NVIDIA's driver" in note["title"] for note in findings(report, "note"))


def test_a_program_in_bin_is_an_error_and_a_helper_elsewhere_is_not(s):
    env = Venv(s.directory / "env")
    tool = s.program("env/bin/tool", needs={"libgone.so.1": "f"})
    s.program("env/libexec/helper", needs={"libother.so.1": "g"})
    assert not runs(tool)
    [finding] = loud(ask("scan", env.prefix))
    assert finding["breaks"] == ["tool"]


def test_an_import_is_not_made_in_the_programs(s):
    env = Venv(s.directory / "env")
    package(env, "pkg")
    assert runs(s.program("env/bin/tool"))
    assert loud(ask("scan", env.prefix, "--import", "pkg")) == []


def test_separate_debug_information_is_passed_over(s):
    for path in (s.program("app"), s.library("libgood.so", "f")):
        subprocess.run(["objcopy", "--only-keep-debug", path, f"{path}.debug"], check=True)
    assert ask("scan", s.directory)["findings"] == []


def test_a_directory_is_judged_through_its_programs(s):
    s.library("lib/libinner.so", "inner")
    s.library("lib/libouter.so", "outer", needs={"libinner.so": "inner"})
    s.library("mods/mod.so", uses="host_function")
    app = s.program("app", "host_function", export=True, needs={"libouter.so": "outer"}, rpath="$ORIGIN/lib")
    assert runs(app)
    report = ask("scan", s.directory)
    assert (report["findings"], report["file_count"]) == ([], 4)
    s.library("lib/libbroken.so", uses="nowhere")
    [finding] = ask("scan", s.directory)["findings"]
    assert (finding["severity"], finding["objects"]) == ("error", [s.path("lib/libbroken.so")])


@pytest.mark.parametrize("glob", ["libbroken.so", "old", "old/", "old/*.so", "*/old/*", "./case/old", "lib*ken.so"])
def test_exclude(s, glob):
    s.library("libgood.so", "f")
    s.library("old/libbroken.so", uses="nowhere")
    assert ask("scan", s.directory, "--exclude", "libother.so")["status"] == 1
    assert ask("scan", "case", "--exclude", glob, cwd=s.directory.parent)["status"] == 0


def test_an_image(s):
    s.sysroot()
    s.library("usr/lib/x86_64-linux-gnu/libthere.so.1", "f")
    s.library("usr/lib/x86_64-linux-gnu/libunused.so.1", needs={"libbackend.so.1": "g"})
    s.program("usr/bin/good", needs={"libthere.so.1": "f"})
    s.program("usr/bin/bad", needs={"libm.so.6": ""})  # This machine has it, and the image does not.
    report = ask("scan", "--root", s.root)
    [finding] = loud(report)
    assert (finding["objects"], finding["missing"]["libraries"]) == (["/usr/bin/bad"], ["libm.so.6"])
    assert len(findings(report, "note")) == 1


def test_bad_input_is_reported_and_the_scan_goes_on(s):
    os.mkfifo(s.file("libfifo.so"))
    s.symlink("libloop.so", "libloop.so")
    s.symlink("up", ".")
    s.file("cut-1.0-py3-none-any.whl").write_bytes(b"PK\3\4")
    nothing = ask("scan", s.directory)
    assert nothing["status"] == 2
    assert "cannot be read" in nothing["error"]["message"]
    s.library("libgood.so", "f")
    report = ask("scan", s.directory)
    assert (report["status"], [finding["rule"] for finding in loud(report)]) == (0, ["scan/unreadable"] * 3)
    assert ask("scan", s.directory, "--fail-on", "warning")["status"] == 1
    s.file("libcut.so").write_bytes(s.file("libgood.so").read_bytes()[:200])
    assert [finding["cause"] for finding in findings(ask("scan", s.directory), "error")] == ["bad-file"]


@pytest.mark.skipif(os.geteuid() == 0, reason="root may read everything")
def test_a_file_without_permission(s):
    s.library("libgood.so", "f")
    s.library("libshut.so", "g").chmod(0)
    [finding] = ask("scan", s.directory)["findings"]
    assert (finding["severity"], finding["title"]) == ("warning", "`libshut.so` cannot be read: Permission denied")


@pytest.mark.parametrize(
    ("words", "says"),
    [
        (["."], "there is no program, library or wheel"),
        (["absent"], "No such file"),
        ([".", "--threads", "none"], "--threads takes a number"),
        ([".", "--exclude", "[a"], "--exclude"),
    ],
)
def test_a_scan_that_cannot_be_made_does_not_pass(tmp_path, words, says):
    done = symdoctor("scan", *words, cwd=tmp_path)
    assert (done.returncode, says in done.stderr) == (2, True)


def test_the_thread_count_does_not_show(s):
    for i in range(12):
        s.program(f"bin/app{i}", needs={f"libgone{i % 3}.so": "f"})
    outputs = {symdoctor("scan", s.directory, "--json", "-j", count).stdout for count in (1, 2, 7, 16)}
    assert len(outputs) == 1
    assert len(ask("scan", s.directory)["findings"]) == 3


def loaded_by(program):
    return subprocess.run([program], env={"LD_TRACE_LOADED_OBJECTS": "1"}, capture_output=True, text=True).stdout


@pytest.mark.parametrize(
    ("first", "second", "is_duplicate"),
    [
        ("libgomp.so.1", "libiomp5.so", True),
        ("libcudart.so.11.0", "libcudart.so.12", True),
        ("libgomp.so.1", "libgomp-a34b3233.so.1", False),
        ("libcudart.so.12", "libcudart.7ec1eba6.so.12", False),
        ("libcublas.so.12", "libcublasLt.so.12", False),
    ],
)
def test_duplicate_runtimes(s, first, second, is_duplicate):
    s.library(f"lib/{first}", "f")
    s.library(f"lib/{second}", "g")
    app = s.program("app", needs={first: "f", second: "g"}, runpath="$ORIGIN/lib")
    assert all(s.path(f"lib/{name}") in loaded_by(app) for name in (first, second))
    for report in (ask("scan", s.directory), ask("diagnose", app)):
        found = [(finding["cause"], finding["severity"]) for finding in report["findings"]]
        assert (report["status"], found) == (0, [("duplicate-runtime", "warning")] * is_duplicate)


def test_two_names_for_one_runtime_are_one_copy(s):
    s.library("lib/libomp.so", "f g")
    s.symlink("lib/libgomp.so.1", "libomp.so")
    app = s.program("app", needs={"libomp.so": "f", "libgomp.so.1": "g"}, runpath="$ORIGIN/lib")
    assert loaded_by(app).count(s.path("lib")) == 1
    assert ask("scan", s.directory)["findings"] == []


def fragile(s, **options):
    scanned, diagnosed = ask("scan", s.path("bin"), **options), ask("diagnose", s.target, **options)
    assert {(one["cause"], one["severity"]) for one in scanned["findings"]} <= {("fragile-path", "warning")}
    assert [one["severity"] for one in diagnosed["findings"]] == ["note"] * len(scanned["findings"])
    return [finding["title"] for finding in scanned["findings"]]


@pytest.mark.parametrize("runpath", [None, "$ORIGIN/../lib"])
def test_a_library_that_only_ld_library_path_finds(s, runpath):
    s.library("lib/libdep.so", "f")
    app = s.program("bin/app", needs={"libdep.so": "f"}, runpath=runpath)
    variables = {"LD_LIBRARY_PATH": s.path("lib")}
    assert runs(app, env=variables)
    assert len(fragile(s, env=variables)) == (0 if runs(app) else 1)


def test_the_driver_may_be_on_ld_library_path(s):
    s.library("driver/libcuda.so.1", "f")
    s.program("bin/app", needs={"libcuda.so.1": "f"})
    assert fragile(s, env={"LD_LIBRARY_PATH": s.path("driver")}) == []


def test_an_rpath_from_the_working_directory(s):
    s.library("lib/libdep.so", "f")
    app = s.program("bin/app", needs={"libdep.so": "f"}, rpath="lib")
    assert runs(app, cwd=s.directory)
    assert not runs(app, cwd="/")
    assert fragile(s, cwd=s.directory) == ["the RPATH entry `lib` is relative to the working directory"]


@pytest.mark.parametrize(("folder", "count"), [("src/build/lib", 1), ("opt/lib", 0)])
def test_an_rpath_into_a_build_directory(s, folder, count):
    s.library(f"{folder}/libdep.so", "f")
    assert runs(s.program("bin/app", needs={"libdep.so": "f"}, runpath=s.path(folder)))
    assert len(fragile(s)) == count


def test_an_installed_package_with_an_idle_rpath_gives_no_warning(env):
    package(env, "pkg", rpath="/project/build/lib:pkg.libs")
    env.record("pkg", "1.0", "pkg")
    assert env.imports("pkg")
    assert loud(ask("scan", env.prefix)) == []


def test_the_root_folder_on_the_path_is_not_walked(tmp_path):
    env = Venv(tmp_path / "env")
    write(env.site / "root.pth", "/\n")
    assert "usr" not in [one["module"] for one in ask("scan", env.prefix)["targets"]]
