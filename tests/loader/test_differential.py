"""symdoctor against the real loader: the verdict, the files and their order, the bindings, the misses and the message.

No outcome is written down here; oracle.py observes it. SYMDOCTOR_GRAPHS (random graphs for this machine's loader; a
fifth as many for each other one) and SYMDOCTOR_SEED make the run longer or different. SYMDOCTOR_SYSROOTS adds glibc
releases: sysroots, separated by colons, each with its release in its path.
"""

import itertools
import os
import re

import cases_binding
import cases_more
import cases_search
import cases_sysroot
import pytest
import random_graphs
from builder import OTHER_GLIBCS, Unavailable, run_tool
from oracle import observe
from program import diagnose

GRAPHS = int(os.environ.get("SYMDOCTOR_GRAPHS", "40"))
SEED = os.environ.get("SYMDOCTOR_SEED", "1")
OTHER_ABIS = ["musl-x86_64", "glibc-i386", "glibc-aarch64", *OTHER_GLIBCS]

# Every public function of these modules is a scenario.
NAMED = {
    name: function
    for module in (cases_search, cases_binding, cases_sysroot, cases_more)
    for name, function in vars(module).items()
    if getattr(function, "__module__", None) == module.__name__ and not name.startswith("_")
}
# The others choose an ABI or a loader of their own.
PORTABLE = [name for name in NAMED if not re.match("i386|aarch64|musl|file_missing_interpreter|file_static", name)]


def expected_verdict(truth):
    if truth["loads"]:
        return "loads"
    return "fails-later" if truth["loads_lazily"] and not truth["host"] else "fails"


def is_loader(path):
    return os.path.basename(path).startswith(("ld-linux", "ld-musl"))


def check_objects(truth, target):
    reported = [item["realpath"] for item in target["objects"]]
    if not any(map(is_loader, truth["objects"])):
        reported = [path for path in reported if not is_loader(path)]
    assert reported == truth["objects"]


def check_bindings(truth, target):
    def key(binding):
        # musl never looks at the version of a reference, so its truth has none to compare.
        version = None if truth["abi"].startswith("musl") else binding["version"]
        return binding["object"], binding["symbol"], version, binding["provider"]

    # Under musl the oracle sees addresses, and in a program those are of its own copies and PLT entries.
    program = target["objects"][0]["realpath"] if truth["abi"].startswith("musl") else None
    observed = [one for one in truth["bindings"] if not one["object"] == one["provider"] == program]
    assert set(map(key, observed)) <= set(map(key, target["bindings"]))


def check_misses(truth, findings):
    missing = [finding["missing"] for finding in findings]
    assert set(truth["missing_libraries"]) <= {name for one in missing for name in one["libraries"]}
    assert set(truth["missing_versions"]) <= {item["version"] for one in missing for item in one["versions"]}
    assert set(truth["undefined_symbols"]) <= {item["name"] for one in missing for item in one["symbols"]}


def check_message(truth, target):
    def is_warning(line):
        return re.search("cannot be preloaded|no version information|weak version|^killed by|^execve|^qemu:", line)

    # A host opens with RTLD_NOW; a program starts as it does for a user, lazily.
    printed = truth["error"] if truth["host"] else truth["lazy_error"] or truth["error"]
    lines = [line for line in (printed or "").splitlines() if not is_warning(line)]
    # An assertion's message has a line number of glibc's source in it, which no file on the disk tells.
    expected = re.sub(r"(\.c:) \d+:", r"\1", lines[0]) if lines else None
    if expected and "Assertion `version->filename" in expected:
        assert "Assertion `version->filename" in target["loader_error"]
    else:
        assert target["loader_error"] == expected


def check(scenario, truth):
    report = diagnose(scenario, "--bindings")
    target = report["targets"][0]
    assert (report["verdict"], report["status"]) == (expected_verdict(truth), 0 if truth["loads"] else 1), truth[
        "error"
    ]
    if truth["objects"] is not None:
        check_objects(truth, target)
    check_bindings(truth, target)
    check_misses(truth, report["findings"])
    check_message(truth, target)
    # Without --bindings, the lookups that cannot fail are skipped. That must change nothing else.
    assert diagnose(scenario)["findings"] == report["findings"]


@pytest.mark.parametrize("name", NAMED)
def test_named_scenario(s, name):
    NAMED[name](s)
    check(s, observe(s))


@pytest.mark.parametrize(("name", "abi"), list(itertools.product(PORTABLE, OTHER_GLIBCS)))
def test_named_scenario_on_another_glibc(s, name, abi):
    s.sysroot(abi)
    NAMED[name](s)
    check(s, observe(s))


@pytest.mark.parametrize("index", range(GRAPHS))
def test_random_graph(s, index):
    check(*random_graphs.observed(s.directory, s.cache, f"{SEED}/{index}"))


@pytest.mark.parametrize("abi", OTHER_ABIS)
@pytest.mark.parametrize("index", range(GRAPHS // 5))
def test_random_graph_on_another_loader(s, index, abi):
    if abi == "glibc-i386" and not os.path.isabs(run_tool("gcc", "-m32", "-print-file-name=Scrt1.o")):
        raise Unavailable("gcc -m32 cannot link programs")
    check(*random_graphs.observed(s.directory, s.cache, f"{SEED}/{abi}/{index}", abi))
