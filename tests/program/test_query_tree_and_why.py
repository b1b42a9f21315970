import re
import subprocess

import pytest
from program import ask, launch_options, symdoctor


def needs_of(node):
    return {need["name"]: need for need in node["needs"]}


def tree(s):
    return ask("tree", s.target, *launch_options(s))["trees"][0][0]


def test_tree_says_whose_path_found_each_file_and_which_copies_lost(s):
    s.library("lib/liba.so", "a", needs={"libb.so": "b"})
    s.library("lib/libb.so", "b")
    s.library("env/libb.so", "b")
    s.program(needs={"liba.so": "a"}, rpath="$ORIGIN/lib")
    s.env["LD_LIBRARY_PATH"] = s.path("env")
    b = needs_of(needs_of(tree(s))["liba.so"])["libb.so"]
    assert (b["path"], b["found_through"]) == (s.path("lib/libb.so"), "the RPATH of app")
    assert [(copy["path"], copy["source"]) for copy in b["lost"]] == [(s.path("env/libb.so"), "LD_LIBRARY_PATH")]
    assert s.path("env/libb.so") not in symdoctor("tree", s.target, *launch_options(s)).stdout
    assert s.path("env/libb.so") in symdoctor("tree", "-v", s.target, *launch_options(s)).stdout


def test_tree_lists_each_place_that_the_loader_tries(s):
    s.library("narrow/liba.so", "a", abi="glibc-i386")
    s.file("empty/other").touch()
    s.program(needs={"liba.so": "a"}, runpath=s.path("absent", "empty", "narrow"))
    tried = needs_of(tree(s))["liba.so"]["tried"]
    assert [look["outcome"] for look in tried[:3]] == [
        "no such directory",
        "no such file",
        "passed over: wrong ELF class: ELFCLASS32",
    ]
    log = subprocess.run([s.target], env={"LD_DEBUG": "libs"}, capture_output=True, text=True).stderr
    really_tried = re.findall(r"trying file=(\S+/liba.so)", log)
    ours = [look["path"] for look in tried if look["source"] != "ld.so.cache"]
    assert ours == list(dict.fromkeys(path for path in really_tried if path in ours))
    assert ours[-1] == really_tried[-1]
    assert symdoctor("tree", s.target).returncode == 1


def test_unused_is_what_ldd_calls_unused(s):
    for name in "abc":
        s.library(f"lib/lib{name}.so", f"{name} shared")
    s.program(needs={"liba.so": "", "libb.so": "shared", "libc.so": "c"}, runpath="$ORIGIN/lib")
    by_ldd = re.findall(
        r"/(lib\w+\.so)$", subprocess.run(["ldd", "-u", s.target], capture_output=True, text=True).stdout, re.M
    )
    assert [name for name, need in needs_of(tree(s)).items() if need["unused"]] == by_ldd == ["libb.so"]


@pytest.fixture
def shelf(s):
    source = "int _ZN4zzqx5Model3fitEi(void) { return 0; }\n"
    s.library("new/libzzqx.so.1", "zzqx_old@@ZZQX_1.0 zzqx_new@@ZZQX_1.2", source=source)
    s.library("old/libzzqx.so.1", "zzqx_old@@ZZQX_1.0", source=source.replace("Ei", "El"))
    s.library("libuser.so", needs={"libzzqx.so.1": "zzqx_new@ZZQX_1.2 _ZN4zzqx5Model3fitEi"})
    s.env["LD_LIBRARY_PATH"] = s.path("old")
    return s


def why(s, query):
    answer = ask("why", query, "--in", s.directory, *launch_options(s))
    for key in ("defined_by", "lacked_by", "needed_by", "similar"):
        answer[key] = [holder["path"].removeprefix(f"{s.directory}/") for holder in answer[key]]
    return answer


@pytest.mark.parametrize(
    "query",
    [
        "zzqx_new",
        "zzqx_new@ZZQX_1.2",
        "x.so: undefined symbol: zzqx_new, version ZZQX_1.2",
        "ZZQX_1.2",
        "zzqx_n*",
        "_ZN4zzqx5Model3fitEi",
        "zzqx::Model::fit(int)",
    ],
)
def test_why_takes_each_form(shelf, query):
    answer = why(shelf, query)
    assert (answer["defined_by"], answer["lacked_by"], answer["needed_by"]) == (
        ["new/libzzqx.so.1"],
        ["old/libzzqx.so.1"],
        ["libuser.so"],
    )
    assert answer["status"] == 0


@pytest.mark.parametrize("query", ["libzzqx.so.1", "libzz*.so*", "zzqx::Model::fit", "zzqx::*"])
def test_why_finds_every_copy(shelf, query):
    answer = why(shelf, query)
    assert (answer["defined_by"], answer["needed_by"]) == (["new/libzzqx.so.1", "old/libzzqx.so.1"], ["libuser.so"])


def test_why_does_not_blame_a_part_for_what_its_opener_brings(s):
    s.library("libcore.so", "zzqx_new")
    s.library("libpart.so", uses="zzqx_new zzqx_other")
    assert ask("why", "zzqx_new", "--in", s.directory)["findings"] == []
    assert [one["severity"] for one in ask("why", "zzqx_other", "--in", s.directory)["findings"]] == ["error"]


def test_why_reports_a_missing_library_only_when_the_symbol_is_lost_with_it(s):
    s.library("libcore.so", "zzqx_here")
    s.library("libuser.so", needs={"libcore.so": "zzqx_here", "libzzqxgone.so": "zzqx_gone"}, runpath="$ORIGIN")
    assert ask("why", "zzqx_here", "--in", s.directory)["findings"] == []
    (finding,) = ask("why", "zzqx_gone", "--in", s.directory)["findings"]
    assert finding["missing"]["libraries"] == ["libzzqxgone.so"]


def test_why_shows_what_is_similar(shelf):
    assert why(shelf, "_ZN4zzqx5Model3fitEi")["similar"] == ["old/libzzqx.so.1"]


def test_why_exits_1_when_it_knows_nothing(shelf):
    assert why(shelf, "zzqx_never")["status"] == 1
    assert ask("why", "--text-only", "zzqx_new")["status"] == 1


@pytest.mark.parametrize(
    ("query", "says"),
    [("GLIBCXX_3.4.32", "13.2"), ("__nvJitLinkComplete_12_4", "CUDA 12.4"), ("iJIT_NotifyEvent", "2024.1")],
)
def test_why_text_only_uses_the_rules(query, says):
    done = symdoctor("why", "--text-only", query)
    assert done.returncode == 0
    assert says in " ".join(done.stdout.split())
