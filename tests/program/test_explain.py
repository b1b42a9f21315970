"""What `explain` says, from the text alone and from the files that it names."""

import os
import pty
import subprocess

import pytest
from late_loads import PYTHON, order_problem, shadowed_program
from program import PLAIN_ENVIRONMENT, SYMDOCTOR, ask, symdoctor

ABSENT = "cannot open shared object file: No such file or directory"
SITE = "/home/user/miniconda3/envs/work/lib/python3.11/site-packages"


def from_text(text, *words):
    return ask("explain", "--text-only", *words, stdin=text)


def all_it_says(finding):
    fixes = [f"{fix['summary']} {fix['command']}" for fix in finding["fixes"]]
    return " ".join([finding["title"], finding["explanation"], *finding["evidence"], *fixes])


def stderr_of(*command, env=None, cwd="/"):
    done = subprocess.run(command, env={**PLAIN_ENVIRONMENT, **(env or {})}, cwd=cwd, capture_output=True, text=True)
    assert done.returncode != 0
    return done.stderr


@pytest.mark.parametrize(
    ("text", "cause", "words"),
    [
        ("/a/b.so: undefined symbol: _ZN3geo4loadERKSs", "unexplained", ["`geo::load`", "_GLIBCXX_USE_CXX11_ABI=0"]),
        ("/a/b.so: undefined symbol: _ZN3geo4nameB5cxx11Ev", "unexplained", ["_GLIBCXX_USE_CXX11_ABI=1"]),
        ("/a/b.so: undefined symbol: _ZN3geo4Mesh4loadERKNS_4Pa", "unexplained", ["`geo::Mesh::load`", "cut short"]),
        ("/a/b.so: undefined symbol: _ZN3geo4v2_14loadEv", "signature-changed", ["`v2_1` shows the version"]),
        ("/a/b.so: undefined symbol: geo_load", "unexplained", ["`geo` functions", "symdoctor why geo_load"]),
        ("/a/b.so: undefined symbol: geo_load, version libgeo.so.2", "provider-lacks-it", ["different `libgeo.so.2`"]),
        (
            "app: symbol lookup error: app: undefined symbol: geo_load",
            "provider-lacks-it",
            ["when the program was built"],
        ),
        ("AttributeError: /l/libgeo.so: undefined symbol: load", "provider-lacks-it", ['extern "C"']),
        ("ld: error: undefined symbol: geo::load(int)", "underlinked", ["build error"]),
        ("/opt/x/libgeo.so.2: version `GEO_2.4' not found (required by app)", "provider-too-old", ["older"]),
        (f"libgeo.so.2: {ABSENT}", "not-installed", ["symdoctor why 'libgeo.so*'"]),
        (f"/a/libgeo.so: {ABSENT}", "not-installed", ["architecture"]),
        ("/a/libgeo.so: cannot open shared object file: Permission denied", "bad-file", ["namei -l /a/libgeo.so"]),
        ("dlopen(/a/b.so, 2): Symbol not found: __Z3foov", "unexplained", ["macOS", "does not support"]),
    ],
)
def test_an_error_that_no_rule_names_is_answered_from_its_structure(text, cause, words):
    report = from_text(text)
    (finding,) = report["findings"]
    assert (report["status"], finding["cause"]) == (1, cause)
    assert finding["confidence"] != "proven"
    assert [word for word in [*words, "the machine was not seen"] if word not in all_it_says(finding)] == []


def test_the_traceback_gives_away_the_environment_and_the_import():
    text = f"""Traceback (most recent call last):
  File "train.py", line 1, in <module>
    import other, geo
  File "{SITE}/geo/__init__.py", line 3, in <module>
    from . import _C
ImportError: libgeo.so.2: {ABSENT}
./app: error while loading shared libraries: libmap.so.1: {ABSENT}
"""
    first, second = from_text(text)["findings"]
    assert "Python 3.11, a conda environment" in all_it_says(first)
    assert (
        first["fixes"][-1]["command"]
        == "symdoctor diagnose geo --import other --python /home/user/miniconda3/envs/work"
    )
    assert second["fixes"][-1]["command"] == "symdoctor diagnose ./app"


def test_errors_are_folded_by_cause_and_warnings_come_last():
    version = "app: /l/libgeo.so.2: version `GEO_{}' not found (required by app)"
    report = from_text(
        "\n".join(
            [
                "sh: /l/libmap.so.1: no version information available (required by sh)",
                "UserWarning: no plug-in: /p/extra.so: undefined symbol: extra_init",
                *map(version.format, ["2.9", "2.10", "2.4", "2.10"]),
                "Error loading shared library libz9.so.1: No such file or directory (needed by /a/b.so)",
                *(f"Error relocating /a/b.so: z9_{name}: symbol not found" for name in ("open", "close")),
            ]
        )
    )
    versions, library, survived, warning = report["findings"]
    assert "GEO_2.10" in versions["explanation"] and len(versions["missing"]["versions"]) == 3
    assert library["missing"]["libraries"] == ["libz9.so.1"] and len(library["missing"]["symbols"]) == 2
    assert survived["objects"] == ["/p/extra.so"]
    assert warning["severity"] == "warning"
    assert [error["count"] for error in report["errors"] if error["version"] == "GEO_2.10"] == [2]


def test_a_warning_alone_is_no_failure():
    text = "sh: /l/libmap.so.1: no version information available (required by sh)"
    assert (from_text(text)["status"], from_text(text, "--fail-on", "warning")["status"]) == (0, 1)


def test_a_rule_can_know_a_message_that_is_not_the_loaders(tmp_path):
    rule = tmp_path / "geo.toml"
    rule.write_text(
        """format = 1
[[rule]]
id = "geo/kernels"
summary = "geo hides the loader's error"
causes = ["mixed-releases"]
title = "geo's kernels are for release {built}"
explanation = "They did not load."
references = ["https://example.org/geo"]
[[rule.match]]
message = "*geo kernels are off*built for {built:#}*"
[[rule.example]]
message = "geo kernels are off: built for 7"
"""
    )
    text = "[w1] geo kernels are off:\n[w1]    built for 12\n"
    assert [finding["title"] for finding in from_text(text, "--rules", rule)["findings"]] == [
        "geo's kernels are for release 12"
    ]
    assert from_text("geo kernels are off today", "--rules", rule)["errors"] == []


def test_underscores_that_markdown_ate_are_tried():
    eaten, whole = (
        from_text(f"/a/b.so: undefined symbol: {name}") for name in ("gxx_personality_v0", "__gxx_personality_v0")
    )
    assert eaten["findings"][0]["rule"] == whole["findings"][0]["rule"] != "general/unexplained"


def test_an_argument_a_file_and_stdin_are_read_alike(tmp_path):
    text = "/a/b.so: undefined symbol: geo_load"
    log = tmp_path / "job.log"
    log.write_text(text)
    ways = [[text], text.split(), ["--file", log], ["-"], []]
    assert len({symdoctor("explain", *words, stdin=text).stdout for words in ways}) == 1
    assert "--file" in symdoctor("explain", log).stderr
    for unreadable in (tmp_path, tmp_path / "absent"):
        assert ask("explain", "--file", unreadable)["status"] == 2


def test_text_without_an_error_says_what_was_looked_for():
    done = symdoctor("explain", stdin="ValueError: bad shape\n")
    assert done.returncode == 0
    assert all(words in " ".join(done.stdout.split()) for words in ("no loader error", "undefined symbol", "UTF-8"))
    assert "2>&1" in symdoctor("explain").stdout
    assert ask("explain", "fine")["verdict"] == "unknown"


def test_at_a_terminal_it_says_that_it_waits():
    ours, theirs = pty.openpty()
    with subprocess.Popen(
        [SYMDOCTOR, "explain"], stdin=theirs, stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as child:
        assert b"waiting for a paste" in child.stderr.readline()
        os.write(ours, b"/a/b.so: undefined symbol: geo_load\n\x04")
        assert b"geo_load" in child.stdout.read()
    os.close(ours)
    os.close(theirs)


@pytest.mark.parametrize("separator", ["\n", " "])
def test_a_long_log_loses_nothing_between_pages(separator):
    noise = f"step 17 of 90, loss 0.25, nothing to see in this part of a log{separator}" * 20
    log = "".join(f"{noise}/a/b.so: undefined symbol:{separator}geo_{number}{separator}" for number in range(1100))
    report = from_text(log)
    assert {error["symbol"] for error in report["errors"]} == {f"geo_{n}" for n in [*range(992), *range(1092, 1100)]}
    assert report["errors_left_out"] == 100


def test_memory_does_not_grow_with_the_log():
    megabyte = b"0123456789abcdef" * 65536
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([SYMDOCTOR, "explain"], env={"ASAN_OPTIONS": "quarantine_size_mb=0"}, **pipes) as child:

        def peak_after(megabytes):
            child.stdin.write(megabyte * megabytes)
            child.stdin.flush()
            with open(f"/proc/{child.pid}/status") as status:
                return next(int(line.split()[1]) for line in status if line.startswith("VmHWM"))

        early = peak_after(3)
        assert peak_after(12) - early < 4096
        assert b"geo_load" in child.communicate(b" /a/b.so: undefined symbol: geo_load")[0]


def test_the_frames_of_a_test_runner_are_not_taken_for_the_import():
    text = f"""{SITE}/_pytest/python.py:493: in importtestmodule
    mod = import_path(
tests/test_geo.py:1: in <module>
    from helpers import mesh
{SITE}/geo/__init__.py:3: in <module>
    from . import _C
E   ImportError: libgeo.so.2: {ABSENT}
"""
    assert "during `import geo`" in all_it_says(from_text(text)["findings"][0])


def test_the_files_here_give_the_full_diagnosis(s):
    env = shadowed_program(s)
    report = ask("explain", stdin=stderr_of(s.target, env=env), env=env)
    (finding,) = report["findings"]
    assert (finding["cause"], finding["confidence"]) == ("shadowed", "proven")
    assert finding["culprit"]["path"] == s.path("old/libx.so.1")
    assert report["errors"][0]["reproduced"]
    assert ask("explain", "--text-only", stdin=stderr_of(s.target, env=env), env=env)["targets"] == []


def test_an_error_from_another_shell_is_said_to_load_here(s):
    env = shadowed_program(s)
    report = ask("explain", stdin=stderr_of(s.target, env=env))
    (finding,) = report["findings"]
    assert report["status"] == 1 and finding["confidence"] != "proven"
    assert all(words in all_it_says(finding) for words in ("`app` loads", "LD_LIBRARY_PATH", "IDE", "symdoctor run"))


def test_another_failure_here_is_not_passed_off_as_the_pasted_one(s):
    env = shadowed_program(s)
    (finding,) = ask("explain", f"{s.target}: undefined symbol: geo_load", env=env)["findings"]
    assert finding["confidence"] != "proven" and "fails in another way" in all_it_says(finding)


def test_the_script_in_a_traceback_shows_the_order_of_imports(s):
    env = order_problem(s)
    s.file("job.py").write_text("import a\nimport b\n")
    report = ask("explain", "--python", PYTHON, stdin=stderr_of(PYTHON, s.path("job.py"), env=env), env=env)
    assert report["findings"][0]["cause"] == "loaded-first"


def test_a_function_that_ctypes_misses_is_found_under_its_mangled_name(s):
    library = s.library("libgeo.so", "_Z4loadv")
    (finding,) = ask("explain", stdin=stderr_of(PYTHON, "-c", f"import ctypes; ctypes.CDLL('{library}').load"))[
        "findings"
    ]
    assert finding["cause"] == "linkage" and "_Z4loadv" in all_it_says(finding)
