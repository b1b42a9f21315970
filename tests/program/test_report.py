"""The formats that CI systems read, baselines, and `diff`."""

import json
import os
import shutil
from urllib.parse import unquote_to_bytes
from xml.etree import ElementTree

import jsonschema
import pytest
from patients import snapshot
from program import PROJECT, ask, symdoctor
from venvs import shared

HOSTILE = b"lib<&\"'>]]>{0}[a](b),%0A:\n::error::x ##[error]\x1b[31m\xff\xef\xbf\xbe.so"
COMMANDS = ["scan", "diagnose"]


@pytest.fixture
def hostile(s):
    """A library with that name, which needs another with such a name."""
    needed = shared(s.directory.parent / "libneeded.so.xxxxxxxxxxxxxxxxx")
    data = shared(s.directory.parent / "libplain.so", needs=[needed]).read_bytes()
    path = s.directory / os.fsdecode(HOSTILE)
    path.write_bytes(data.replace(b"x" * 17, b"\n::error::<&\x01\xfe{}["))
    return path


@pytest.fixture
def broken(s):
    s.library("libgood.so", "f")
    return s.program("app", needs={"libgone.so.1": "f"})


def rendered(command, path, form, *words):
    done = symdoctor(command, path, "--format", form, *words, cwd=path.parent)
    return done.returncode, done.stdout


@pytest.mark.parametrize("command", COMMANDS)
def test_sarif(command, hostile):
    status, text = rendered(command, hostile, "sarif")
    [run] = json.loads(text)["runs"]
    [result] = run["results"]
    [finding] = ask(command, hostile)["findings"]
    assert (status, result["level"], result["ruleId"]) == (1, "error", finding["rule"])
    assert [rule["id"] for rule in run["tool"]["driver"]["rules"]] == [finding["rule"]]
    assert result["partialFingerprints"] == {"primaryLocationLineHash": finding["fingerprint"] + ":1"}
    assert unquote_to_bytes(result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"]) == HOSTILE
    assert "{{0}}\\[a\\](b)" in result["message"]["text"]


def test_sarif_fits_the_standards_schema(hostile, broken):
    """OASIS's schema may not be copied into this project. Put it beside the checkout, or name it."""
    path = os.environ.get("SARIF_SCHEMA", PROJECT.parent / "sarif-schema-2.1.0.json")
    if not os.path.exists(path):
        pytest.skip("SARIF is not validated: set SARIF_SCHEMA to a copy of sarif-schema-2.1.0.json")
    with open(path) as file:
        validator = jsonschema.Draft4Validator(json.load(file), format_checker=jsonschema.FormatChecker())
    for command in COMMANDS:
        for target in (hostile, broken, broken.with_name("libgood.so"), broken.with_name("absent")):
            validator.validate(json.loads(rendered(command, target, "sarif")[1]))


@pytest.mark.parametrize("command", COMMANDS)
def test_junit(command, hostile, broken):
    status, text = rendered(command, hostile, "junit", broken.with_name("libgood.so"))
    suite = ElementTree.fromstring(text).find("testsuite")
    [failure] = suite.iter("failure")
    assert (status, suite.get("tests"), suite.get("failures"), len(suite)) == (1, "2", "1", 2)
    assert failure.text.startswith(failure.get("message"))
    assert "lib<&\"'>]]>" in failure.text


@pytest.mark.parametrize("command", COMMANDS)
def test_github(command, hostile):
    status, text = rendered(command, hostile, "github")
    annotation, summary = text.splitlines()
    assert (status, summary, "##[" in text) == (1, "symdoctor: 1 error", False)
    properties = annotation.removeprefix("::error ").partition("::")[0].split(",")
    assert [one.partition("=")[0] for one in properties] == ["file", "line", "title"]
    assert "%2C%250A%3A" in properties[0]


def test_github_keeps_to_the_runners_limit(s):
    for i in range(12):
        s.program(f"app{i}", needs={f"libgone{i}.so": "f"})
    lines = rendered("scan", s.directory, "github")[1].splitlines()
    assert (sum(line.startswith("::error") for line in lines), len(lines)) == (10, 13)


def test_annotate(broken):
    assert rendered("scan", broken, "github", "--annotate", "./ci/env.yml")[1].startswith("::error file=ci/env.yml,")
    assert '"uri": "ci/env.yml"' in rendered("scan", broken, "sarif", "--annotate", broken.parent / "ci/env.yml")[1]


@pytest.mark.parametrize("form", ["text", "json", "sarif", "junit", "github", "markdown"])
def test_the_status_is_the_same_in_every_format(broken, form):
    paths = (broken.with_name("libgood.so"), broken, broken.with_name("absent"))
    assert [rendered("scan", path, form)[0] for path in paths] == [0, 1, 2]
    assert rendered("scan", broken, form, "--fail-on", "never")[0] == 0


def test_a_check_that_could_not_be_made_says_so(tmp_path):
    [run] = json.loads(rendered("scan", tmp_path / "absent", "sarif")[1])["runs"]
    assert run["invocations"][0]["executionSuccessful"] is False
    assert ElementTree.fromstring(rendered("scan", tmp_path / "absent", "junit")[1]).get("errors") == "1"


@pytest.mark.parametrize("command", COMMANDS)
def test_a_baseline_outlives_a_move_and_hides_nothing_new(command, s, broken, tmp_path):
    baseline = tmp_path / "baseline.json"
    assert ask(command, broken, "--write-baseline", baseline)["status"] == 0
    assert str(tmp_path) not in baseline.read_text()
    assert json.loads(baseline.read_text())["findings"][0]["missing"] == ["libgone.so.1"]
    moved = shutil.copytree(s.directory, tmp_path / "moved") / "app"
    baseline.write_bytes(b"\xef\xbb\xbf" + baseline.read_bytes().replace(b"\n", b"\r\n"))
    report = ask(command, moved, "--baseline", baseline)
    assert (report["status"], report["findings"]) == (0, [])
    assert f"the baseline {baseline} accepts 1 finding" in report["assumptions"]
    s.program("app", needs={"libgone.so.1": "f", "libnew.so.1": "g"})
    [finding] = ask(command, broken, "--baseline", baseline)["findings"]
    assert finding["missing"]["libraries"] == ["libnew.so.1"]


def test_a_baseline_does_not_accept_what_has_got_worse(broken, tmp_path):
    baseline = tmp_path / "baseline.json"
    ask("scan", broken, "--write-baseline", baseline)
    baseline.write_text(baseline.read_text().replace('"error"', '"warning"'))
    assert ask("scan", broken, "--baseline", baseline)["status"] == 1


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("", "it is empty"),
        ('{"baseline_version": 1, "findings": [', "not valid JSON"),
        ('{"baseline_version": 2, "findings": []}', "it has version 2"),
        ('{"baseline_version": 1}', "no list of `findings`"),
        ('{"baseline_version": 1, "findings": [{"severity": "error"}]}', "no `fingerprint`"),
        ('{"schema_version": 1, "findings": []}', "no baseline"),
        pytest.param("[" * 100_000 + "]" * 100_000, "no baseline", id="deep"),
    ],
)
def test_a_bad_baseline(broken, text, says):
    report = ask("scan", broken, "--baseline", "-", stdin=text)
    assert (report["status"], says in report["error"]["message"]) == (2, True)


@pytest.mark.parametrize("command", COMMANDS)
def test_ignore(command, broken):
    [finding] = ask(command, broken)["findings"]
    for word, status in ((finding["rule"], 0), (finding["cause"], 0), ("*/*", 0), ("cuda/*", 1)):
        assert ask(command, broken, "--ignore", word)["status"] == status


def saved(path, *words, **options):
    symdoctor(*words, "--json", "-o", path, **options)
    return path


def test_diff_names_the_variable_the_library_and_the_finding(s, tmp_path):
    good, old = s.library("lib/libdep.so.1", "f g"), s.library("old/libdep.so.1", "f")
    app = s.program("app", needs={"libdep.so.1": "f g"}, runpath="$ORIGIN/lib")
    here = saved(tmp_path / "here.json", "diagnose", app)
    there = saved(tmp_path / "there.json", "diagnose", app, env={"LD_LIBRARY_PATH": s.path("old")})
    report = ask("diff", here, there)
    difference = report["difference"]
    [library] = difference["libraries"]
    assert (report["status"], library["a"][0]["path"], library["b"][0]["path"]) == (1, str(good), str(old))
    assert difference["variables"] == [{"name": "LD_LIBRARY_PATH", "a": None, "b": s.path("old")}]
    assert ([one["severity"] for one in difference["new_findings"]], difference["gone_findings"]) == (["error"], [])
    assert ask("diff", there, here)["difference"]["gone_findings"] == difference["new_findings"]
    assert f"  B {old} (by LD_LIBRARY_PATH)\n" in symdoctor("diff", here, there).stdout
    same = symdoctor("diff", here, "-", stdin=here.read_text())
    assert (same.returncode, same.stdout) == (0, "no difference\n")


def test_diff_sees_an_upgrade_and_not_a_move(tmp_path):
    def report(prefix, version):
        path = f"{prefix}/lib/libmkl_core.so.2"
        objects = [{"path": path, "package": {"name": "mkl", "version": version}}]
        launch = {"python": f"{prefix}/bin/python"}
        file = tmp_path / f"{len(prefix)}-{version}.json"
        file.write_text(
            json.dumps({"schema_version": 1, "launch": launch, "targets": [{"objects": objects}], "findings": []})
        )
        return file

    assert ask("diff", report("/a", "2024.0"), report("/bb", "2024.0"))["difference"]["libraries"] == []
    [library] = ask("diff", report("/a", "2024.0"), report("/a", "2024.1"))["difference"]["libraries"]
    assert library["b"][0]["package"] == "mkl 2024.1"


def test_diff_of_scans_compares_the_findings_alone(s, broken, tmp_path):
    before = saved(tmp_path / "before.json", "scan", s.directory)
    s.library("libmore.so", "g")
    after = saved(tmp_path / "after.json", "scan", s.directory, env={"LD_LIBRARY_PATH": "/opt"})
    assert ask("diff", before, after)["status"] == 0
    broken.unlink()
    assert len(ask("diff", before, saved(after, "scan", s.directory))["difference"]["gone_findings"]) == 1


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("ok: it loads", "not valid JSON"),
        ("[]", "no JSON report"),
        ('{"schema_version": 9}', "version 9"),
        ('{"schema_version": 1, "error": {"message": "no such target"}}', "no such target"),
        ('{"schema_version": 1, "findings": [{"fingerprint": 3}]}', "is no string"),
    ],
)
def test_diff_of_what_is_no_report(text, says):
    done = symdoctor("diff", "-", "-", stdin=text)
    assert (done.returncode, says in done.stderr) == (2, True)


@pytest.mark.parametrize("has_cause", [True, False], ids=["today's", "0.1.0's"])
def test_a_baseline_does_not_accept_a_cause_that_has_become_worse(s, has_cause):
    library = s.library("lib/libv.so.1", "v")
    app = s.program("bin/tool", needs={"libv.so.1": "v"})
    baseline = s.directory.parent / "baseline.json"
    symdoctor("diagnose", app, "--write-baseline", baseline)
    if not has_cause:
        baseline.write_text(baseline.read_text().replace('"cause": "not-on-the-path",', ""))
    assert symdoctor("diagnose", app, "--baseline", baseline).returncode == 0
    library.unlink()
    assert symdoctor("diagnose", app, "--baseline", baseline).returncode == 1


@pytest.mark.parametrize("marker", [".git", "GITHUB_WORKSPACE"])
def test_paths_are_from_the_root_of_the_repository(s, marker):
    app = s.program("backend/app", needs={"libgone.so.1": "f"})
    env = {marker: s.directory}
    s.file(f"{marker}/HEAD").touch()
    for words, place in [
        ([], "backend/app"),
        (["--annotate", "../x.txt"], "x.txt"),
        (["--annotate", "a"], "backend/a"),
    ]:
        github, sarif = (
            symdoctor("diagnose", "./app", "--format", form, *words, cwd=app.parent, env=env).stdout
            for form in ("github", "sarif")
        )
        assert f"file={place}," in github and f'"uri": "{place}"' in sarif


def test_what_would_be_passed_over_in_silence_gets_a_warning(broken):
    assert "did you mean `not-installed`" in symdoctor("diagnose", broken, "--ignore", "not-instaled").stderr
    assert "last one given: junit" in symdoctor("diagnose", broken, "--json", "--format", "junit").stderr
    known = [
        "--ignore",
        "mkl/*",
        "--ignore",
        "fragile-path",
        "--ignore",
        "wheel/tags-only",
        "--json",
        "--format",
        "json",
    ]
    assert symdoctor("diagnose", broken, *known).stderr == ""
    assert symdoctor("diagnose", broken, "--platform", "rhel8").returncode == 2


@pytest.mark.parametrize(
    "words",
    [
        "diagnose app -o app",
        "diagnose app --json -o libgood.so",
        "diagnose nothing --json -o app",
        "diagnose app --write-baseline app",
        "diagnose app --baseline log -o log",
        "explain -f log -o ./log",
        "run -o log -- cat log",
    ],
)
def test_a_report_replaces_no_input(broken, words):
    (broken.parent / "log").write_text("text")
    before = snapshot(broken.parent)
    done = symdoctor(*words.split(), cwd=broken.parent)
    assert done.returncode in (2, 125) and "would overwrite" in done.stderr
    assert snapshot(broken.parent) == before


@pytest.mark.parametrize("words", [["diagnose", "app"], ["scan", "."], ["env"], ["diagnose", "/app", "--root", "."]])
def test_markdown_hides_the_home_folder_by_any_name(broken, tmp_path, words):
    (tmp_path / "link").symlink_to(broken.parent)
    env = {"HOME": tmp_path / "link", "LD_LIBRARY_PATH": f"{tmp_path}/link/lib:{broken.parent}"}
    done = symdoctor(*words, "--format", "markdown", "-v", cwd=broken.parent, env=env)
    assert done.stdout.startswith("##") and str(tmp_path) not in done.stdout
