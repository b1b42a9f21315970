"""`symdoctor rules`, the checks on a user's rule file, and the pages that describe rules."""

import json
import os
import random
import subprocess
from pathlib import Path

import pytest
from program import assert_current

SYMDOCTOR = os.environ["SYMDOCTOR"]
DOCS = Path(__file__).resolve().parents[2] / "docs"

RULE = """\
format = 1

[[rule]]
id = "site/old-solver"
summary = "the cluster's solver is too old"
causes = ["provider-too-old"]
explanation = "It needs release {release}."

[[rule.match]]
symbol = "solver_v{release:#}_*"

[[rule.fix]]
id = "load-module"
summary = "load the newer module"
command = "module load solver/{release}"

[[rule.example]]
symbol = "solver_v7_init"
says = "solver/7"
"""


def symdoctor(*words, cwd=None):
    return subprocess.run([SYMDOCTOR, *words], cwd=cwd, capture_output=True, text=True)


def check(folder, text, *options):
    (folder / "site.toml").write_bytes(text if isinstance(text, bytes) else text.encode())
    return symdoctor("rules", "check", "site.toml", *options, cwd=folder)


def catalog():
    return json.loads(symdoctor("rules", "list", "--json").stdout)["rules"]


def test_list_names_every_rule_once_in_order():
    ids = [line.split()[0] for line in symdoctor("rules", "list").stdout.splitlines()]
    assert ids == sorted(set(ids)) == [rule["id"] for rule in catalog()]
    assert "mkl/ijit-removed" in ids


def test_show_gives_what_a_rule_matches_says_and_cites():
    text = symdoctor("rules", "show", "cuda/nvjitlink-too-old").stdout
    for words in ("__nvJitLink*_{major:#}_{minor:#}", "CUDA 12.4", "nvidia-nvjitlink-cu12>=12.4", "https://"):
        assert words in text


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["show", "mkl/ijit-removd"], "did you mean mkl/ijit-removed?"),
        (["show", "general/shadowed"], "no rule knows"),
        (["show"], "needs one rule's id"),
        (["list", "mkl/ijit-removed"], "takes no argument"),
        (["check"], "needs a rule file"),
        (["check", "absent.toml"], "cannot read the rule file `absent.toml`"),
        (["chekc"], "list, show, check"),
    ],
)
def test_a_wrong_question_is_status_2(words, message):
    done = symdoctor("rules", *words)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr


@pytest.mark.parametrize("saved", [RULE.encode(), b"\xef\xbb\xbf" + RULE.replace("\n", "\r\n").encode()])
def test_a_users_rule_passes_and_answers(tmp_path, saved):
    done = check(tmp_path, saved)
    assert (done.returncode, done.stdout) == (0, "1 rule read; 1 example passed\n")
    error = "app: undefined symbol: solver_v9_step"
    answer = symdoctor("explain", "--text-only", "--json", "--rules", "site.toml", error, cwd=tmp_path)
    finding = json.loads(answer.stdout)["findings"][0]
    assert (finding["rule"], finding["fixes"][0]["command"]) == ("site/old-solver", "module load solver/9")


def test_a_users_rule_replaces_the_built_in_one_of_its_id(tmp_path):
    check(tmp_path, RULE.replace("site/old-solver", "mkl/ijit-removed"))
    error = "app: undefined symbol: iJIT_NotifyEvent"
    answer = symdoctor("explain", "--text-only", "--json", "--rules", "site.toml", error, cwd=tmp_path)
    assert json.loads(answer.stdout)["findings"][0]["rule"].startswith("general/")


@pytest.mark.parametrize(
    ("old", "new", "fault"),
    [
        ('says = "solver/7"', 'says = "solver/8"', 'does not say "solver/8"'),
        ('says = "solver/7"', 'never = "solver/7"', "must never say"),
        ('says = "solver/7"', "matches = false", "must not match"),
        ("solver_v7_init", "other_init", "does not match"),
        ("solver_v7_init", "iJIT_NotifyEvent", "answered by mkl/ijit-removed"),
    ],
)
def test_a_failing_example_is_status_1(tmp_path, old, new, fault):
    done = check(tmp_path, RULE.replace(old, new), "--json")
    (found,) = json.loads(done.stdout)["check"]["faults"]
    assert done.returncode == 1
    assert found.startswith("site.toml:17: site/old-solver: ")
    assert fault in found


@pytest.mark.parametrize(
    ("old", "new", "line", "reason"),
    [
        ("format = 1", "", 1, "must start with `format = 1`"),
        ("format = 1", "format = 2", 1, "needs a newer symdoctor"),
        ("format = 1", "format = 1\nrules = 1", 2, "unknown key `rules`"),
        ("format = 1", "format = 1\n#" + "x" * 300_000, 1, "at most 262144 bytes"),
        ("format = 1", "format = 1\n" + "a." * 50_000 + "a = 1", 2, "too many dots"),
        ("format = 1", "format = 1\nx = " + "[" * 50_000, 2, "nested"),
        ('"site/old-solver"', '"Solver"', 4, "an id is `area/name`"),
        ('"site/old-solver"', "3", 4, "`id` must be a text"),
        ('"site/old-solver"', '"site/old-solver', 4, "error while parsing string"),
        ("explanation =", "explanaton =", 7, "the nearest is `explanation`"),
        ('causes = ["provider-too-old"]\n', "", 3, "`causes` is missing"),
        ('"provider-too-old"', '"too-old"', 6, "unknown cause `too-old`"),
        ("release {release}.", "release {releas}.", 7, "`releas` is not a fact"),
        ("release {release}.", "release {release.", 7, "a brace is not paired"),
        ("release {release}.", "release {release|nowhere}.", 7, "no `[table.nowhere]`"),
        ("release {release}.", "release {library|sonames.pacman}.", 7, "no column `pacman`"),
        ('symbol = "solver_v{', 'symbl = "solver_v{', 10, "the nearest fact is `symbol`"),
        ('_*"', '_[a"', 10, "`[` has no `]`"),
        ('symbol = "solver_v{release:#}_*"', "", 9, "at least one fact"),
        ('id = "load-module"', 'id = "load-module"\npip = "solver"', 12, "has no `set`"),
        ("module load", "module\\nload", 15, "one line"),
        ("module load", "module \\u001b[2Jload", 15, "printable"),
        ('says = "solver/7"', 'package = "solver"', 19, "manager, name and version"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_malformed_file_names_its_line_and_reason(tmp_path, old, new, line, reason):
    assert old in RULE
    done = check(tmp_path, RULE.replace(old, new, 1))
    assert done.returncode == 2
    assert f"site.toml:{line}: " in done.stderr
    assert reason in done.stderr


@pytest.mark.parametrize("letter", "éȱж、あ中")
def test_a_letter_beyond_ascii_is_no_white_space(tmp_path, letter):
    done = check(tmp_path, f"format = [1, {letter}]\n")
    assert done.returncode == 2 and "site.toml:1: " in done.stderr
    folded = RULE.replace('"It needs release {release}."', f'"""a\\\n  {letter}b"""')
    assert check(tmp_path, folded.replace('says = "solver/7"', f'says = "a{letter}b"')).returncode == 0


def test_a_damaged_file_never_crashes(tmp_path):
    chance = random.Random(5)
    for _ in range(60):
        damaged = bytearray(RULE.encode())
        for _ in range(chance.randint(1, 3)):
            damaged[chance.randrange(len(damaged))] = chance.choice(b"\0\xff\n\"'[]{}.=\\|#")
        assert check(tmp_path, bytes(damaged)).returncode in (0, 1, 2), damaged


def reference_page():
    lines = [
        "# Rule reference",
        "",
        "The built-in rules. `symdoctor rules show ID` adds what a rule matches, and [rules.md](rules.md) says how to",
        "write one. Each entry shows the rule's answer to a made-up error.",
        "",
        "<!-- Generated from the rule files: UPDATE_DOCS=1 pytest tests/program/test_rules.py -->",
    ]
    for rule in catalog():
        example = rule["example"]
        error = example["error"]
        missed = error["symbol"] or error["version"] or error["library"]
        lines += ["", f"## {rule['id']}", "", f"**When:** {rule['summary']}.", ""]
        lines += [f"**For `{missed}`:** {example['explanation']}" if missed else example["explanation"], ""]
        for fix in example["fixes"]:
            lines.append(f"- {fix['summary']}" + (f": `{fix['command']}`" if fix["command"] else ""))
        lines += [f"- {sentence}" for sentence in example["avoid"]]
        lines += ["", "Sources: " + ", ".join(f"<{source}>" for source in rule["references"])]
    return "\n".join(lines) + "\n"


def test_the_rule_reference_is_up_to_date():
    assert_current(DOCS / "rule-reference.md", reference_page())


@pytest.mark.parametrize("name", ["sqlite3_open", "SSL_new", "cuptiSubscribe", "__atomic_load_8"])
def test_a_link_error_is_not_taken_for_an_old_library(name):
    answer = symdoctor("explain", "--text-only", "--json", f"main.c:(.text+0x1a): undefined reference to `{name}'")
    assert json.loads(answer.stdout)["findings"][0]["cause"] == "underlinked"
