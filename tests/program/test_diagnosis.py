"""Each cause: build the failure, see the real loader fail, carry out the fix, see the real loader succeed."""

import os
import shutil
import subprocess
import sys

import pytest
from builder import ABIS, Unavailable, poke
from oracle import command_line
from program import ask, diagnose
from venvs import Venv, extension, shared, write

A = {"liba.so.1": "a_new"}
LIB = "$ORIGIN/lib"


def starts(s, after="true"):
    """Whether the real loader binds everything, after a shell command."""
    script = f'{after} && LD_BIND_NOW=1 exec "$@"'
    environment = {"PATH": os.environ["PATH"], "HOME": str(s.directory), **s.env}
    done = subprocess.run(
        ["bash", "-c", script, "-", *command_line(s, "now")], env=environment, cwd=s.cwd, capture_output=True
    )
    return done.returncode == 0


def only_error(report, cause):
    (finding,) = [finding for finding in report["findings"] if finding["severity"] == "error"]
    assert (finding["cause"], report["status"]) == (cause, 1)
    return finding


def fault(s, cause, culprit=None):
    assert not starts(s)
    finding = only_error(diagnose(s), cause)
    if culprit:
        assert finding["culprit"]["path"] == s.path(culprit)
    return finding


def check_cures(s, finding, first):
    """The first fix is this one, and each that is verified works by itself."""
    assert (finding["fixes"][0]["id"], finding["fixes"][0]["status"]) == (first, "verified")
    pristine = shutil.copytree(s.directory, s.directory.parent / "pristine", symlinks=True)
    for fix in finding["fixes"]:
        if fix["status"] == "verified" and (shutil.which("patchelf") or "patchelf" not in fix["command"]):
            assert starts(s, fix["command"]), fix["command"]
            shutil.rmtree(s.directory)
            shutil.copytree(pristine, s.directory, symlinks=True)


def check_rebuilt(s):
    assert starts(s)
    assert diagnose(s)["findings"] == []


def cxx(s, relative, source, *flags):
    command = [
        "c++",
        "-shared",
        "-fPIC",
        f"-Wl,-soname,{os.path.basename(relative)}",
        "-o",
        s.file(relative),
        "-x",
        "c++",
        "-",
    ]
    subprocess.run([*command, "-x", "none", "-Wl,--no-as-needed", *flags], input=source, text=True, check=True)


def cxx_plugin(s, source, *flags):
    s.host_program()
    s.target = s.path("plugin.so")
    cxx(s, "plugin.so", source, s.path("lib/liba.so.1"), f"-Wl,-rpath,{LIB}", *flags)


def advice(finding):
    return " ".join(f"{fix['summary']} {fix['command']}" for fix in finding["fixes"])


def test_shadowed(s):
    s.library("lib/liba.so.1", "a_new")
    s.library("old/liba.so.1", "a_old")
    s.program(needs=A, runpath=LIB)
    s.env["LD_LIBRARY_PATH"] = s.path("keep", "old")
    finding = fault(s, "shadowed", "old/liba.so.1")
    assert finding["fixes"][0]["environment"] == {"LD_LIBRARY_PATH": s.path("keep")}
    check_cures(s, finding, "drop-path-entry")


def test_an_older_copy_that_is_good_enough_is_no_fault(s):
    s.library("lib/liba.so.1", "a_new a_newer")
    s.library("old/liba.so.1", "a_new")
    s.program(needs=A, runpath=LIB)
    s.env["LD_LIBRARY_PATH"] = s.path("old")
    assert [finding for finding in diagnose(s)["findings"] if finding["severity"] != "note"] == []


@pytest.mark.parametrize("reason", ["needed", "driver", "module"])
def test_an_entry_that_is_of_use_is_not_dropped(s, reason):
    s.library("lib/liba.so.1", "a_new")
    s.library("old/liba.so.1", "a_old")
    s.library("old/libcuda.so.1" if reason == "driver" else "old/libb.so.1", "b")
    s.program(needs=A | ({"libb.so.1": "b"} if reason == "needed" else {}), runpath=LIB)
    s.env["LD_LIBRARY_PATH"] = s.path("old")
    if reason == "module":
        s.env["LOADEDMODULES"] = "cuda/12.1"
    if reason == "driver" and ask("why", "libcuda.so.1")["defined_by"]:
        raise Unavailable("this machine has a driver of its own")
    finding = fault(s, "shadowed")
    assert "drop-path-entry" not in [fix["id"] for fix in finding["fixes"]]
    check_cures(s, finding, "prepend-path-entry")


def test_a_fix_is_not_verified_while_another_fault_remains(s):
    s.library("lib/liba.so.1", "a_new")
    s.library("old/liba.so.1", "a_old")
    s.library("lib/libb.so.1", uses="nowhere")
    s.program(needs=A | {"libb.so.1": ""}, runpath=LIB, flags="-Wl,--allow-shlib-undefined")
    s.env["LD_LIBRARY_PATH"] = s.path("old")
    first, second = diagnose(s)["findings"]
    assert (first["cause"], second["cause"]) == ("shadowed", "unexplained")
    assert {fix["status"] for fix in first["fixes"] if fix["command"]} == {"likely"}


def test_loaded_first(s):
    s.library("old/liba.so.1", "a_old@@V1")
    s.library("lib/liba.so.1", "a_old@@V1 a_new@@V2")
    s.library("first.so", needs={"liba.so.1": "a_old@V1"}, runpath="$ORIGIN/old")
    s.host_program()
    s.preopen("first.so", is_global=False)
    s.plugin(needs={"liba.so.1": "a_new@V2"}, runpath=LIB)
    finding = fault(s, "loaded-first", "old/liba.so.1")
    assert "first.so" in finding["explanation"]
    assert "reorder" in [fix["id"] for fix in finding["fixes"]]
    check_cures(s, finding, "prepend-path-entry")


def test_loaded_first_as_a_preload(s):
    s.library("old/liba.so.1", "a_old")
    s.library("lib/liba.so.1", "a_new")
    s.program(needs=A, runpath=LIB)
    s.env["LD_PRELOAD"] = s.path("old/liba.so.1")
    check_cures(s, fault(s, "loaded-first", "old/liba.so.1"), "drop-preload")


def test_to_drop_a_preload_hides_nothing_from_other_programs(s):
    """A library's own copy has the name of one of the system's, but no other program will get it."""
    s.library("old/libm.so.6", "a_old")
    s.library("lib/libm.so.6", "a_new")
    s.library("top/libuser.so", "use", needs={"libm.so.6": "a_new"}, runpath="$ORIGIN/../lib")
    s.program(needs={"libuser.so": "use"}, runpath="$ORIGIN/top")
    s.env["LD_PRELOAD"] = s.path("old/libm.so.6")
    first = only_error(diagnose(s), "loaded-first")["fixes"][0]
    assert (first["id"], first["status"]) == ("drop-preload", "verified") and "hides" not in first["summary"]


def test_not_on_the_path(s):
    s.library("lib/liba.so.1", "a_new")
    s.library("lib/libb.so.1", "b")
    s.program("bin/app", needs=A | {"libb.so.1": "b"})
    finding = fault(s, "not-on-the-path", "lib/liba.so.1")
    assert finding["missing"]["libraries"] == ["liba.so.1", "libb.so.1"]
    check_cures(s, finding, "prepend-path-entry")


def test_a_runpath_that_is_not_inherited_is_named(s):
    s.library("lib/liba.so.1", "a_new", needs={"libb.so.1": "b"})
    s.library("lib/libb.so.1", "b")
    s.program(needs=A, runpath=LIB)
    finding = fault(s, "not-on-the-path")
    assert "RUNPATH" in finding["explanation"]
    check_cures(s, finding, "prepend-path-entry")


def test_a_link_time_stub_is_never_offered(s):
    s.library("lib/stubs/liba.so.1", "a_new")
    s.program(needs=A)
    assert "stubs" not in advice(fault(s, "not-installed"))


def test_missing_soname_link(s):
    s.library("lib/liba.so.1.4.2", "a_new", soname="liba.so.1")
    s.program(needs=A, runpath=LIB)
    check_cures(s, fault(s, "not-on-the-path", "lib/liba.so.1.4.2"), "link-soname")


def test_other_soname(s):
    s.library("lib/liba.so.2", "a_new")
    s.program(needs=A, runpath=LIB)
    finding = fault(s, "other-soname", "lib/liba.so.2")
    assert finding["avoid"] and "link" not in [fix["kind"] for fix in finding["fixes"]]
    s.program(needs={"liba.so.2": "a_new"}, runpath=LIB)
    check_rebuilt(s)


def test_not_installed(s):
    s.program(needs=A, runpath=LIB)
    assert fault(s, "not-installed")["missing"]["libraries"] == ["liba.so.1"]
    s.library("lib/liba.so.1", "a_new")
    check_rebuilt(s)


@pytest.mark.parametrize(
    ("contents", "what"),
    [
        (b"", "empty"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:0123456789abcdef\nsize 1\n", "Git LFS pointer"),
        (b"/* GNU ld script */\nGROUP ( liba.so.1.0 )\n" + b" " * 64, "linker script"),
        (b"\xcf\xfa\xed\xfe" + bytes(100), "macOS"),
        (b"MZ" + bytes(100), "Windows"),
        (b"liba.so.1.4.2", "symlink"),
        (b"<!DOCTYPE html><html>" + b" " * 64, "HTML"),
        (None, "truncated"),
    ],
)
def test_bad_file(s, contents, what):
    good = s.library("lib/liba.so.1", "a_new")
    s.file("bad/liba.so.1").write_bytes(good.read_bytes()[:2000] if contents is None else contents)
    s.program(needs=A, runpath=LIB)
    s.env["LD_LIBRARY_PATH"] = s.path("bad")
    finding = fault(s, "bad-file", "bad/liba.so.1")
    assert what in finding["title"]
    assert starts(s, finding["fixes"][0]["command"])
    assert what in only_error(ask("diagnose", s.path("bad/liba.so.1")), "bad-file")["title"]


def test_dangling_link(s):
    s.library("lib/liba.so.1.5", "a_new", soname="liba.so.1")
    s.symlink("lib/liba.so.1", "liba.so.1.4")
    s.program(needs=A, runpath=LIB)
    check_cures(s, fault(s, "bad-file", "lib/liba.so.1"), "link-soname")


@pytest.mark.parametrize(("machine", "name"), [(21, "ppc64le"), (243, "riscv64")])
def test_another_machine_is_named(s, machine, name):
    poke(s.library("lib/liba.so.1", "a_new"), 18, "<H", machine)
    s.program(needs=A, runpath=LIB)
    assert name in fault(s, "bad-file", "lib/liba.so.1")["title"]
    assert name in only_error(ask("diagnose", s.path("lib/liba.so.1")), "bad-file")["title"]
    in_its_own_root = ask("diagnose", "/liba.so.1", "--root", s.path("lib"))
    assert (in_its_own_root["verdict"], in_its_own_root["status"]) == ("unknown", 3)
    assert name in in_its_own_root["findings"][0]["title"]


def test_mixed_releases(s):
    s.library("system/libcublasLt.so.11", "cublasLtOld@@LT")
    s.library("wheel/libcublasLt.so.11", "cublasLtOld@@LT cublasLtNew@@LT")
    s.host_program(rpath="$ORIGIN/system")
    s.plugin("wheel/libcublas.so.11", needs={"libcublasLt.so.11": "cublasLtNew@LT"})
    check_cures(s, fault(s, "mixed-releases", "system/libcublasLt.so.11"), "preload")


@pytest.mark.parametrize("theirs", [0, 1])
@pytest.mark.parametrize("function", ["void f(const std::string &)", "std::string f()"])
def test_string_abi(s, theirs, function):
    def build(abi):
        cxx_plugin(s, f"#include <string>\n{function}; auto *p = &f;", f"-D_GLIBCXX_USE_CXX11_ABI={abi}")

    cxx(s, "lib/liba.so.1", f"#include <string>\n{function} {{ throw 0; }}", f"-D_GLIBCXX_USE_CXX11_ABI={theirs}")
    build(1 - theirs)
    finding = fault(s, "string-abi", "plugin.so")
    assert f"-D_GLIBCXX_USE_CXX11_ABI={theirs}" in finding["fixes"][0]["summary"]
    assert any("built by GCC" in line for line in finding["evidence"])
    build(theirs)
    check_rebuilt(s)


@pytest.mark.parametrize(
    ("theirs", "ours"),
    [
        ("struct C { int f(long); };", "struct C { int f(int); };"),
        ("struct C { int f(int) const; };", "struct C { int f(int); };"),
        (
            "inline namespace lts_20240116 { struct C { int f(int); }; }",
            "inline namespace lts_20230125 { struct C { int f(int); }; }",
        ),
    ],
)
def test_signature_changed(s, theirs, ours):
    def build(header):
        cxx_plugin(s, f"namespace n {{ {header} }} int use() {{ return n::C().f(1); }}")

    defined = theirs.replace("; };", " { return 0; } };").replace("int f", "__attribute__((used)) int f")
    cxx(s, "lib/liba.so.1", f"namespace n {{ {defined} }}")
    build(ours)
    finding = fault(s, "signature-changed", "lib/liba.so.1")
    assert finding["fixes"][0]["kind"] == "rebuild"
    assert [line.split(":")[0] for line in finding["evidence"][:2]] == ["needs", "offered"]
    build(theirs)
    check_rebuilt(s)


def test_provider_too_old(s):
    s.library("lib/liba.so.1", "a_old@@A_1.2 a_mid@@A_1.9")
    s.program(needs={"liba.so.1": "a_new@A_1.10 a_newer@A_1.11"}, runpath=LIB)
    finding = fault(s, "provider-too-old", "lib/liba.so.1")
    assert "it has `A_1.9`, and `A_1.11` is needed" in finding["title"]
    s.program(needs={"liba.so.1": "a_mid@A_1.9"}, runpath=LIB)
    check_rebuilt(s)


def test_a_newer_copy_off_the_path_is_offered(s):
    s.library("lib/liba.so.1", "a_old@@A_1")
    s.library("vendor/liba.so.1", "a_old@@A_1 a_new@@A_2")
    s.program(needs={"liba.so.1": "a_new@A_2"}, runpath=LIB)
    check_cures(s, fault(s, "provider-too-old", "lib/liba.so.1"), "prepend-path-entry")


@pytest.mark.parametrize(("version", "confidence"), [("@V1", "proven"), ("", "likely")])
def test_provider_lacks_it(s, version, confidence):
    s.library("lib/liba.so.1", f"alpha_old{version and '@' + version}")
    s.library("lib/libb.so.1", "beta_old")
    s.program(needs={"libb.so.1": "beta_old", "liba.so.1": f"alpha_new{version}"}, runpath=LIB)
    assert fault(s, "provider-lacks-it", "lib/liba.so.1")["confidence"] == confidence
    s.program(needs={"liba.so.1": f"alpha_old{version}"}, runpath=LIB)
    check_rebuilt(s)


@pytest.mark.parametrize(
    ("library", "plugin", "culprit"), [('extern "C"', "", "plugin.so"), ("", 'extern "C"', "lib/liba.so.1")]
)
def test_missing_extern_c(s, library, plugin, culprit):
    cxx(s, "lib/liba.so.1", f"{library} int solve(int) {{ return 0; }}")
    cxx_plugin(s, f"{plugin} int solve(int); auto *p = &solve;")
    assert 'extern "C"' in advice(fault(s, "linkage", culprit))
    cxx(s, "lib/liba.so.1", 'extern "C" int solve(int) { return 0; }')
    cxx_plugin(s, 'extern "C" int solve(int); auto *p = &solve;')
    check_rebuilt(s)


def test_hidden_symbol(s):
    s.library("lib/liba.so.1", "hidden:a_new")
    s.program(needs=A, runpath=LIB)
    finding = fault(s, "linkage", "lib/liba.so.1")
    assert finding["confidence"] == "proven"
    s.library("lib/liba.so.1", "a_new")
    check_rebuilt(s)


def test_host_that_does_not_export(s):
    s.host_program(defines="api_call")
    s.plugin(uses="api_call")
    assert "-rdynamic" in advice(fault(s, "linkage", "host"))
    s.host_program(defines="api_call", export=True)
    check_rebuilt(s)


def test_no_rtti(s):
    base = "struct Base { virtual ~Base(); };"
    plugin = base + "struct Mine : Base { ~Mine(); }; Mine::~Mine() {}"
    cxx(s, "lib/liba.so.1", base + "Base::~Base() {}", "-fno-rtti")
    cxx_plugin(s, plugin)
    assert "-fno-rtti" in advice(fault(s, "linkage"))
    cxx_plugin(s, plugin, "-fno-rtti")
    check_rebuilt(s)


def test_missing_key_function(s):
    shape = "struct Shape { Shape(); virtual int area(); }; Shape::Shape() {}"
    cxx(s, "lib/liba.so.1", shape)
    cxx_plugin(s, "")
    assert "virtual function" in advice(fault(s, "linkage", "lib/liba.so.1"))
    cxx(s, "lib/liba.so.1", shape + "int Shape::area() { return 0; }")
    check_rebuilt(s)


def test_underlinked(s):
    s.library("lib/libhelper.so.1", "helper_call")
    s.host_program()
    s.plugin(uses="helper_call")
    finding = fault(s, "underlinked", "plugin.so")
    assert "-lhelper" in advice(finding)
    check_cures(s, finding, "preload")


def test_unexplained_says_what_would_tell(s):
    s.plugin(uses="zzqx")
    finding = only_error(diagnose(s), "unexplained")
    assert finding["confidence"] == "possible"
    assert "--host" in advice(finding)


def test_refused_static_tls(s):
    s.host_program()
    s.plugin(
        source='static __thread char b[8192] __attribute__((tls_model("initial-exec"))); char *f(void) { return b; }'
    )
    check_cures(s, fault(s, "refused", "plugin.so"), "preload")


def test_refused_executable_stack_from_glibc_2_41(s):
    """No such loader is at hand, so a copy of this one is made to call itself that."""
    s.sysroot()
    s.host_program()
    s.plugin(flags="-Wl,-z,execstack")
    loader = s.file(f"{ABIS[s.abi].system_dir}/ld-linux-x86-64.so.2")
    data = loader.read_bytes()
    at = data.index(b"release version 2.") + len("release version 2.")
    for release, verdict in ((b"40", "loads"), (b"41", "fails")):
        loader.write_bytes(data[:at] + release + data[at + 2 :])
        assert diagnose(s)["verdict"] == verdict
    fix = only_error(diagnose(s), "refused")["fixes"][0]
    assert (fix["id"], fix["status"]) == ("clear-execstack", "verified")


def test_wrong_libc(s):
    if not os.path.exists(ABIS["musl-x86_64"].interpreter):
        raise Unavailable("musl is not installed")
    s.host_program()
    s.plugin(abi="musl-x86_64", libc=True)
    fault(s, "wrong-libc", "plugin.so")
    s.abi = "musl-x86_64"
    s.host_program()
    check_rebuilt(s)
    s.plugin(abi="glibc-x86_64", libc=True, source="int __fprintf_chk(); int f(void) { return __fprintf_chk(); }")
    fault(s, "wrong-libc", "plugin.so")


def test_wrong_interpreter(tmp_path):
    venv = Venv(tmp_path / "env")
    extension(venv.site / "fast", calls=["PyString_FromString"])
    assert not venv.imports("fast")
    finding = only_error(ask("diagnose", "fast", "--python", venv.python), "wrong-interpreter")
    assert f"3.{sys.version_info.minor}" in finding["title"]
    extension(venv.site / "fast", calls=["PyUnicode_FromString"])
    assert venv.imports("fast")


def two_packages(tmp_path, requires=()):
    """`user` needs a function that the library of `engine` lacks."""
    venv = Venv(tmp_path / "env")
    library = shared(venv.site / "engine/libengine.so.1", defines=["start"])
    extension(venv.site / "user/_core", calls=["zzqx"], needs=[library], rpath="$ORIGIN/../engine")
    write(venv.site / "user/__init__.py", "from . import _core\n")
    venv.record("engine", "1.0", "engine")
    venv.record("user", "3.0", "user", requires=requires)
    assert not venv.imports("user")
    return venv, library


def test_unmet_requirement(tmp_path):
    venv, library = two_packages(tmp_path, requires=["engine>=2"])
    finding = only_error(ask("diagnose", "user", "--python", venv.python), "unmet-requirement")
    assert "'engine>=2,<3'" in finding["fixes"][0]["command"]
    shared(library, defines=["zzqx"])
    assert venv.imports("user")


def test_clobbered(tmp_path):
    venv, library = two_packages(tmp_path)
    write(
        venv.site / "engine-1.0.dist-info/RECORD", f"engine/libengine.so.1,sha256=x,{library.stat().st_size + 4096}\n"
    )
    finding = only_error(ask("diagnose", "user", "--python", venv.python), "clobbered")
    assert "reinstall" in finding["fixes"][0]["command"] and "engine==1.0" in finding["fixes"][0]["command"]
    shared(library, defines=["zzqx"])
    assert venv.imports("user")
