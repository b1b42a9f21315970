"""That every symbol binds is not enough for a fix to be offered."""

import json
import subprocess

import pytest
from patients import MODULE, SITE, Patient
from program import ask, diagnose, symdoctor, validated


def tried(answer):
    return [fix for one in answer["findings"] for fix in one["fixes"] if fix["status"] == "verified"]


@pytest.mark.parametrize(
    ("host", "lent", "library", "defines", "is_offered"),
    [
        ("perl", "", "libperl.so.5.36", "Perl_new Perl_other", False),
        ("editor", "a b c", "libeditor.so.2", "Perl_new a b c", False),
        ("editor", "a b c", "libhelper.so.2", "Perl_new d e f", True),
    ],
)
def test_no_second_interpreter(s, host, lent, library, defines, is_offered):
    s.host_program(host, lent, export=True)
    s.library(library, defines)
    s.plugin(uses="Perl_new")
    assert bool(tried(diagnose(s))) == is_offered


@pytest.mark.parametrize(("loaded", "other"), [("libsolver.so.1", "libsolver.so.2"), ("libgomp.so.1", "libiomp5.so")])
def test_no_other_major_release_and_no_second_runtime(s, loaded, other):
    s.library(loaded, "solve")
    s.library(other, "solve_faster")
    s.plugin(needs={loaded: "solve"}, uses="solve_faster", runpath="$ORIGIN")
    answer = diagnose(s)
    assert answer["status"] == 1 and not tried(answer)


@pytest.mark.parametrize(("toolkit", "is_offered"), [("cuda-13.0", False), ("cuda-12.4", True)])
@pytest.mark.parametrize("has_an_old_copy", [True, False])
def test_no_other_cuda_series(s, toolkit, is_offered, has_an_old_copy):
    s.library("app/libcudart.so.12", "cudaFree")
    if has_an_old_copy:
        s.library("app/libring.so.2", "ringSend")
    s.library(f"{toolkit}/lib64/libring.so.2", "ringSend ringCommSplit")
    s.program("app/app", needs={"libcudart.so.12": "cudaFree", "libring.so.2": "ringCommSplit"}, runpath="$ORIGIN")
    s.env["CUDA_HOME"] = s.path(toolkit)
    assert bool(tried(diagnose(s))) == is_offered


def test_no_outside_copy_where_the_environment_has_its_own(tmp_path, build_cache):
    def too_old(s):
        s.library(f"env/{SITE}/demo.libs/libjit.so.1", "jit_old")
        s.library("toolkit/libjit.so.1", "jit_old jit_new")
        s.library(f"env/{SITE}/demo.so", source=MODULE, needs={"libjit.so.1": "jit_new"}, rpath="$ORIGIN/demo.libs")
        s.env["LD_LIBRARY_PATH"] = s.path("toolkit")

    p = Patient(tmp_path.resolve(), build_cache, too_old)
    answer = ask("diagnose", "demo", *p.options, env=p.env)
    assert answer["status"] == 1 and not tried(answer)


@pytest.mark.parametrize("rest", [":", "::"])
def test_no_relative_path(s, rest):
    s.library("old/libx.so.1", "x_old")
    s.library("new/libx.so.1", "x_new")
    s.program(needs={"libx.so.1": "x_new"}, runpath="$ORIGIN/new")
    s.env["LD_LIBRARY_PATH"] = s.path("old") + rest
    assert tried(diagnose(s))[0]["command"] == "unset LD_LIBRARY_PATH"


def test_no_export_that_a_wrapper_overwrites(s):
    s.library("old/libx.so.1", "x_old")
    s.library("new/libx.so.1", "x_new")
    s.program(needs={"libx.so.1": "x_new"}, runpath="$ORIGIN/new", flags="-Wl,-z,now")
    wrapper = s.file("AppRun")
    wrapper.write_text(f'#!/bin/sh\nexport LD_LIBRARY_PATH="{s.path("old")}:$LD_LIBRARY_PATH"\nexec {s.target}\n')
    wrapper.chmod(0o755)
    symdoctor("run", "--json", "-o", s.file("report.json"), "--", wrapper)
    fixes = tried(validated(json.loads(s.file("report.json").read_text())))
    assert fixes and not [fix for fix in fixes if "LD_LIBRARY_PATH" in fix["command"]]
    for fix in fixes:
        if fix["kind"] == "environment":
            assert subprocess.run(["sh", "-c", f"{fix['command']}; {wrapper}"]).returncode == 0


def test_an_overwritten_wheel_is_installed_again(tmp_path, build_cache):
    def overwritten(s):
        size = s.library(f"env/{SITE}/nvidia/nccl/lib/libnccl.so.2", "ncclSend").stat().st_size
        s.library(
            f"env/{SITE}/demo.so",
            source=MODULE,
            needs={"libnccl.so.2": "ncclCommSplit"},
            rpath="$ORIGIN/nvidia/nccl/lib",
        )
        for name, version, recorded in [("nvidia_nccl_cu11", "2.14.3", size), ("nvidia_nccl_cu12", "2.20.5", size + 1)]:
            info = f"env/{SITE}/{name}-{version}.dist-info"
            s.file(f"{info}/METADATA").write_text(f"Name: {name.replace('_', '-')}\nVersion: {version}\n")
            s.file(f"{info}/RECORD").write_text(f"nvidia/nccl/lib/libnccl.so.2,,{recorded}\n")

    p = Patient(tmp_path.resolve(), build_cache, overwritten, conda=False)
    (finding,) = ask("diagnose", "demo", *p.options)["findings"]
    assert finding["fixes"][0]["command"].endswith("--force-reinstall --no-deps 'nvidia-nccl-cu12==2.20.5'")
    assert not [fix for fix in finding["fixes"] if "uninstall" in (fix["command"] or "")]


@pytest.mark.parametrize(
    ("error", "installed", "wanted"),
    [
        (
            "libGL.so.1: cannot open shared object file",
            "opencv-python==4.9.0.80",
            ["uninstall opencv-python", "install --force-reinstall --no-deps opencv-python-headless==4.9.0.80"],
        ),
        ("libGL.so.1: cannot open shared object file", "numpy==2.0", []),
    ],
)
def test_a_command_from_text_alone_asks_pip_what_is_installed(tmp_path, error, installed, wanted):
    name, version = installed.split("==")
    python = tmp_path / "python"
    python.write_text(
        f'#!/bin/sh\nshift 2\ncase "$*" in list*) echo {installed};; "show {name}") echo Version: {version};;'
        ' show*) ;; *) echo "$*";; esac\n'
    )
    python.chmod(0o755)
    fixes = ask("explain", "--text-only", "ImportError: " + error)["findings"][0]["fixes"]
    command = next(fix["command"] for fix in fixes if "-m pip" in (fix["command"] or ""))
    done = subprocess.run(
        ["sh", "-c", command], env={"PATH": f"{tmp_path}:/usr/bin:/bin"}, capture_output=True, text=True
    )
    assert done.stdout.splitlines() == wanted
