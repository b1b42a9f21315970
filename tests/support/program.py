"""Runs the built symdoctor, and holds every JSON document that it prints to the published schema."""

import difflib
import functools
import json
import os
import subprocess
from pathlib import Path

import jsonschema
from builder import Unavailable

SYMDOCTOR = os.environ["SYMDOCTOR"]
EARLIER = os.environ.get("SYMDOCTOR_EARLIER")  # Another build, whose JSON must be the same: for a refactoring.
PROJECT = Path(__file__).resolve().parents[2]
HAS_LIEF = Path(SYMDOCTOR).with_name("symdoctor-lief").exists()
PLAIN_ENVIRONMENT = {"PATH": "/usr/bin:/bin", "HOME": "/nonexistent"}


@functools.cache
def _validator():
    return jsonschema.Draft7Validator(json.loads((PROJECT / "docs/report.schema.json").read_text()))


def symdoctor(*words, env=None, cwd="/", stdin="", under=(), program=SYMDOCTOR):
    """With nothing of the caller's environment. `under` is a command that starts it."""
    return subprocess.run(
        [*under, program, *map(str, words)],
        env={name: str(value) for name, value in {**PLAIN_ENVIRONMENT, **(env or {})}.items()},
        cwd=cwd,
        input=stdin,
        capture_output=True,
        text=True,
        timeout=120,
    )


def ulimit(*options):
    """For `under`."""
    if b"__asan_init" in Path(SYMDOCTOR).read_bytes():
        raise Unavailable("the sanitizers need address space and descriptors of their own")
    return ["sh", "-c", f'ulimit {" ".join(map(str, options))} && exec "$@"', "sh"]


def validated(document):
    _validator().validate(document)
    return document


def ask(command, *words, **options):
    """The command's JSON document, with its exit status added as "status"."""
    done = symdoctor(command, "--json", *words, **options)
    assert done.stdout, done.stderr
    if EARLIER and command in ("diagnose", "scan", "env", "explain", "why", "tree"):
        earlier = symdoctor(command, "--json", *words, **options, program=EARLIER)
        differences = difflib.unified_diff(earlier.stdout.splitlines(), done.stdout.splitlines(), n=1, lineterm="")
        assert done.stdout == earlier.stdout, "\n".join(differences)
    return {**validated(json.loads(done.stdout)), "status": done.returncode}


def launch_options(scenario):
    """The options that describe a builder.Scenario's launch."""
    words = ["--cwd", scenario.cwd]
    if scenario.root:
        words += ["--root", scenario.root]
    if scenario.host:
        words += ["--host", scenario.host]
    for item in scenario.preopened:
        words += ["--open-global" if item["global"] else "--open", item["path"]]
    for name, value in scenario.env.items():
        words += ["--env", f"{name}={value}"]
    return words


def diagnose(scenario, *words):
    return ask("diagnose", scenario.target, *launch_options(scenario), *words)


def assert_current(page, text):
    """That a file of the docs holds this text, which UPDATE_DOCS=1 writes."""
    if os.environ.get("UPDATE_DOCS"):
        page.write_text(text)
    assert page.read_text() == text, "run this test with UPDATE_DOCS=1"
