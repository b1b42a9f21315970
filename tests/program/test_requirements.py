"""Requirements are read as pip and conda read them: `packaging` and micromamba are the oracles."""

import json
import random
import shutil
import subprocess

import pytest
from packaging.requirements import Requirement
from program import ask
from venvs import Venv, write


def breached(python):
    """The requirers whose pins `env` calls unmet."""
    findings = ask("env", "--python", python)["findings"]
    return {one["title"].split()[0] for one in findings if one["cause"] == "unmet-requirement"}


def random_version(chance, *, is_local=False):
    release = ".".join(str(chance.choice([0, 1, 2, 10])) for _ in range(chance.choice([1, 2, 2, 3])))
    tail = chance.choice(["", "", "", "a1", "rc2", ".post1", ".dev0", "rc2.dev1", ".post1.dev2"])
    return (
        chance.choice([""] * 9 + ["1!"]) + release + tail + (chance.choice(["", "+cu121", "+cpu"]) if is_local else "")
    )


def random_clause(chance):
    operator = chance.choice(["==", "!=", "<", "<=", ">", ">=", "~=", "==*", "!=*"])
    if operator.endswith("*"):
        return f"{operator[:2]}{chance.choice(['1', '2', '1.0', '2.1', '1.10'])}.*"
    version = random_version(chance, is_local=operator in ("==", "!="))
    return operator + (version if operator != "~=" else chance.choice(["1.0", "2.1", "1.2.1", "2.0.post1", "1.1a1"]))


def random_marker(chance):
    def test():
        return chance.choice(
            [
                f'python_version {chance.choice(["<", ">=", "==", "!="])} "3.{chance.choice([8, 9, 11, 12])}"',
                f'sys_platform {chance.choice(["==", "!="])} "{chance.choice(["linux", "win32"])}"',
                f'platform_machine {chance.choice(["==", "in", "not in"])} "{chance.choice(["x86_64", "aarch64"])}"',
                '"linux" in sys_platform',
                'platform_system=="Linux"',
                "extra == 'gpu'",
                "os_name == 'posix'",
            ]
        )

    return chance.choice(
        [test(), f"{test()} and {test()}", f"{test()} or {test()} and {test()}", f"({test()} or {test()}) and {test()}"]
    )


@pytest.mark.parametrize("seed", [1, 2])
def test_pep_440_and_508(tmp_path, seed):
    chance = random.Random(seed)
    env = Venv(tmp_path / "env")
    cases = {}
    for number in range(400):
        version = random_version(chance, is_local=True)
        line = f"dep{number}" + ",".join(random_clause(chance) for _ in range(chance.choice([1, 1, 2])))
        line += "; " + random_marker(chance) if number % 3 == 0 else ""
        env.record(f"dep{number}", version)
        env.record(f"user{number}", "1", requires=[line])
        cases[f"user{number}"] = (Requirement(line), version)
    expected = {
        name
        for name, (need, version) in cases.items()
        if (not need.marker or need.marker.evaluate({"extra": ""}))
        and not need.specifier.contains(version, prereleases=True)
    }
    assert 100 < len(expected) < 350
    assert [cases[name] for name in breached(env.python) ^ expected] == []


def test_an_extra_brings_its_requirements(tmp_path):
    env = Venv(tmp_path / "env")
    env.record("blas", "1.0")
    env.record("toolkit", "13.0", requires=["blas>=2; extra == 'blas'"])
    assert breached(env.python) == set()
    env.record("app", "1.0", requires=["toolkit[blas]"])
    assert breached(env.python) == {"app"}


@pytest.mark.skipif(not shutil.which("micromamba"), reason="micromamba is not installed")
def test_conda_specs(tmp_path):
    versions = ["1.1.1w", "1.2", "1.2.0", "1.2.13", "1.10", "2.0a1", "2.0", "2024.1.0", "20250512.1"]
    specs = [">=1.2,<2.0a0", "1.2.*", "1.2*", "1.2", "==1.2", "<1.2|>=2", "!=1.2.*", ">1.1.1a", "~=1.2.0"]
    specs += ["* *_mkl", "1.2.* h1_*", ">=1 h0_openblas", "<2"]
    builds = [(version, "h1_mkl" if number % 2 else "h0_openblas") for number, version in enumerate(versions)]

    def record(name, version, build, **more):
        return {"name": name, "version": version, "build": build, "build_number": 0, "depends": [], **more}

    listed = {f"dep-{version}-{build}.tar.bz2": record("dep", version, build) for version, build in builds}
    write(tmp_path / "channel/noarch/repodata.json", json.dumps({"packages": listed}))
    write(tmp_path / "channel/linux-64/repodata.json", "{}")
    env = Venv(tmp_path / "env")
    expected = set()
    for row, spec in enumerate(specs):
        searching = [
            "micromamba",
            "--no-rc",
            "-r",
            tmp_path / "root",
            "search",
            "--json",
            "-c",
            f"file://{tmp_path}/channel",
        ]
        found = json.loads(subprocess.run([*searching, f"dep {spec}"], capture_output=True).stdout)["result"]["pkgs"]
        for column, (version, build) in enumerate(builds):
            dep, user = f"dep{row}x{column}", f"user{row}x{column}"
            key = "constrains" if column % 2 else "depends"
            for one in (record(dep, version, build), record(user, "1", "0", **{key: [f"{dep} {spec}"]})):
                write(env.prefix / f"conda-meta/{one['name']}-{one['version']}-{one['build']}.json", json.dumps(one))
            expected |= set() if any((one["version"], one["build"]) == (version, build) for one in found) else {user}
    assert 30 < len(expected) < 100
    assert breached(env.python) == expected
