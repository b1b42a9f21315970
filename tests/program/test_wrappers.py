"""Wrapper scripts, hosts and bundles: what symdoctor says is started is what the real shell starts."""

import random
import shutil
import subprocess

import pytest
from program import ask, symdoctor
from venvs import extension, shared, write

TOOL = """
#include <stdio.h>
#include <stdlib.h>
void vendor_run(void);
int main(int count, char **words) { vendor_run(); puts(getenv("LD_LIBRARY_PATH")); }
"""
PATH = {"PATH": "/usr/bin:/bin"}

# Each leaves the vendor's folder in TOP.
WAYS_HOME = [
    'TOP=$(dirname "$(readlink -f "$0")")/..',
    'SELF=`realpath "$0"`; TOP=`dirname "$SELF"`/..',
    'SELF=$(readlink -e -- "$0"); TOP=${SELF%/*/*}',
    'S="${BASH_SOURCE[0]}"\nwhile [ -h "$S" ]; do\n  D="$(cd -P "$(dirname "$S")" >/dev/null 2>&1 && pwd)"\n'
    '  S="$(readlink "$S")"\n  [[ $S != /* ]] && S="$D/$S"\ndone\nTOP="$(cd "$(dirname "$S")/.." && pwd -P)"',
    'home() {\n  local self\n  self=$(realpath "$1")\n  echo "${self%%/bin/tool}"\n}\nTOP=$(home "$0")',
    'cd "$(dirname "$(readlink -f "$0")")/.." || exit 1\nTOP=$PWD',
]
NOISE = [
    "set -e",
    "# exec /bin/false",
    "cat >/dev/null <<EOF\nexec /bin/false\nLD_LIBRARY_PATH=/no\nEOF",
    'if [ "$(id -u)" = 12345 ]; then echo "no; exec" >&2; exit 1; fi',
    'for word in "$@"; do case $word in --debug|-g) LD_LIBRARY_PATH=/no ;; esac; done',
    'if test -z "$UNSET_ONE"; then OTHER=1; else LD_LIBRARY_PATH=/no; fi',
    "OPTIONS=(a b)\ntrue | cat",
    ': "${MODE:=fast}"; [ "$MODE" = fast ] || LD_LIBRARY_PATH=/no',
    "(LD_LIBRARY_PATH=/no; exit 0)",
    "f() { local LD_LIBRARY_PATH=/no; export LD_LIBRARY_PATH; }; f",
]
WAYS_TO_START = [
    'export LD_LIBRARY_PATH="$TOP/lib"\nexec "$TOP/libexec/tool.bin" "$@"',
    'LD_LIBRARY_PATH="$TOP/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"; export LD_LIBRARY_PATH\n'
    '"$TOP/libexec/tool.bin" "$@"',
    'LD_LIBRARY_PATH="$TOP/lib" exec "$TOP"/libexec/tool.bin',
    'exec env "LD_LIBRARY_PATH=$TOP/lib" \\\n  "$TOP/libexec/$(basename tool).bin" "$@"',
    '. "$TOP/paths.sh"\nPATH="$TOP/libexec:$PATH"\nexec -a tool tool.bin ${1+"$@"}',
    'for one in "$TOP/lib64" "$TOP/lib"; do\n  if [ -d "$one" ]; then export LD_LIBRARY_PATH="$one"; break; fi\ndone\n'
    'main() { exec "$TOP/libexec/tool.bin" "$@"; }\nmain "$@"',
    'export LD_LIBRARY_PATH="$TOP/lib"\nnice -n 5 timeout 9s "$TOP/libexec/tool.bin" "$@" &\n'
    "wait $!\nrc=$?\n/bin/rm -f /none\nexit $rc",
]


def script(path, text):
    write(path, text).chmod(0o755)
    return path


def program(path, source, *flags):
    path.parent.mkdir(parents=True, exist_ok=True)
    subprocess.run(
        ["cc", "-x", "c", "-", "-x", "none", "-o", path, "-Wl,--no-as-needed", *flags],
        input=source,
        text=True,
        check=True,
    )
    return path


def starts(path, *words):
    return subprocess.run([path, *words], env=PATH, capture_output=True, cwd="/").returncode == 0


def errors(answer):
    return [one for one in answer["findings"] if one["severity"] == "error"]


@pytest.fixture
def vendor(tmp_path):
    top = tmp_path.resolve() / "a vendor"
    program(top / "libexec/tool.bin", TOOL, shared(top / "lib/libvendor.so", defines=["vendor_run"]))
    write(
        top / "paths.sh",
        'if [ -z "${LD_LIBRARY_PATH}" ]; then\n  LD_LIBRARY_PATH=$TOP/lib\nfi\nexport LD_LIBRARY_PATH\n',
    )
    script(top / "bin/tool", f"#!/bin/sh\n{WAYS_HOME[0]}\n{WAYS_TO_START[0]}\n")
    return top


def test_generated_wrappers_are_followed_to_what_bash_starts(vendor):
    link = vendor.parent / "tool"
    link.symlink_to("a vendor/bin/tool")
    for seed in range(84):
        lines = [WAYS_HOME[seed % 6], *random.Random(seed).sample(NOISE, 3), WAYS_TO_START[seed // 6 % 7]]
        text = script(vendor / "bin/tool", "#!/bin/bash\n" + "\n".join(lines) + "\n").read_text()
        path = link if seed >= 42 else vendor / "bin/tool"
        real = subprocess.run([path], env=PATH, capture_output=True, text=True, check=True, cwd="/").stdout.strip()
        [target] = ask("diagnose", path)["targets"]
        assert target["verdict"] == "loads", text
        assert real + "/libvendor.so" in [one["path"] for one in target["objects"]], text


@pytest.mark.parametrize(
    "line",
    [
        'eval "$(cat /etc/hostname)"; exec /bin/true',
        "export LD_LIBRARY_PATH=$(hostname); exec /bin/true",
        "if grep -q x /etc/passwd; then export LD_LIBRARY_PATH=/a; fi; exec /bin/true",
        "exec $(head -1 /etc/shells)",
        ". /absent.sh; exec /bin/true",
        "module load gcc; exec /bin/true",
        "echo done",
        "set -eu; export LD_LIBRARY_PATH=/a:$LD_LIBRARY_PATH; exec /bin/true",
        "printf -v LD_LIBRARY_PATH /a; exec /bin/true",
        "./work\nrm -f scratch",
        "exec env $(hostname) tool",
        "f() { f; }; f",
        "while true; do A=$A$A.; done; exec $A",
        "if then fi (((",
        "exec " + "$(" * 5000,
    ],
    ids=lambda line: line[:30],
)
def test_what_cannot_be_followed_is_unknown(tmp_path, line):
    answer = ask("diagnose", script(tmp_path / "job", f"#!/bin/sh\n{line}\n"))
    assert (answer["status"], [one["rule"] for one in answer["findings"]]) == (3, ["general/script-not-followed"])


def test_a_tree_is_judged_with_what_its_script_sets(vendor):
    shared(vendor / "lib/libpart.so", calls=["vendor_run"], needs=[vendor / "lib/libvendor.so"])
    shutil.copy(vendor / "libexec/tool.bin", vendor / "libexec/helper")
    assert starts(vendor / "bin/tool") and ask("scan", vendor, "--fail-on", "warning")["findings"] == []

    (vendor / "lib").rename(vendor / "lib64")
    assert not starts(vendor / "bin/tool") and ask("scan", vendor)["status"] == 1
    [finding] = errors(ask("diagnose", vendor / "bin/tool"))
    assert all(fix["environment"] is None for fix in finding["fixes"])
    assert any(f"in `{vendor}/bin/tool`, which sets LD_LIBRARY_PATH" in fix["summary"] for fix in finding["fixes"])

    script(
        vendor / "bin/tool",
        f"#!/bin/sh\nif [ $# -lt 1 ]; then echo usage; exit; fi\n{WAYS_HOME[0]}\n{WAYS_TO_START[0]}\n",
    )
    assert ask("scan", vendor)["status"] == 1
    (vendor / "libexec/tool.bin").chmod(0o644)
    assert "which is not executable" in errors(ask("diagnose", vendor / "bin/tool"))[0]["title"]
    (vendor / "libexec/tool.bin").unlink()
    assert "which does not exist" in errors(ask("diagnose", vendor / "bin/tool"))[0]["title"]


def test_a_tree_whose_script_cannot_be_followed_gets_a_warning_and_no_error(vendor):
    script(
        vendor / "bin/tool",
        f'#!/bin/sh\nexport LD_LIBRARY_PATH="$(ls -d "{vendor}/lib")"\nexec "{vendor}/libexec/tool.bin"\n',
    )
    answer = ask("scan", vendor)
    assert starts(vendor / "bin/tool") and answer["status"] == 0
    assert [one["rule"] for one in answer["findings"] if one["severity"] == "warning"] == ["scan/unchecked"]


def test_a_host_may_be_a_script_and_java_has_its_machine_open(vendor):
    plugin = shared(vendor.parent / "plugin.so", calls=["vendor_run"], needs=[vendor / "lib/libvendor.so"])
    assert ask("diagnose", plugin, "--host", vendor / "bin/tool")["verdict"] == "loads"
    java = program(vendor / "jdk/bin/java", "int main(void) {}")
    jni = shared(
        vendor.parent / "libjni.so",
        calls=["JVM_Now"],
        needs=[shared(vendor / "jdk/lib/server/libjvm.so", defines=["JVM_Now"])],
    )
    assert ask("diagnose", jni, "--host", java)["verdict"] == "loads"
    assert ask("diagnose", jni, "--host", "/bin/true")["verdict"] == "fails"


def test_a_name_that_is_looked_up_finds_its_mangled_twin(tmp_path):
    jni = shared(tmp_path / "libjni.so", defines=["_Z8Java_J_fv"])
    assert "exports `Java_J_f` only under a C++ name" in errors(ask("diagnose", jni))[0]["title"]
    assert ask("diagnose", shared(jni, defines=["_Z8Java_J_fv", "Java_J_f"]))["findings"] == []
    assert ask("diagnose", shared(jni, defines=["_Z8Java_J_fv", "JNI_OnLoad"]))["findings"] == []
    plugin = shared(tmp_path / "libplugin.so", defines=["_Z11plugin_initv"])
    assert 'extern "C"' in symdoctor("explain", f"{plugin}: undefined symbol: plugin_init").stdout


def test_a_pyinstaller_folder_has_its_own_path_and_python(tmp_path):
    inner = tmp_path / "app/_internal"
    write(inner / "base_library.zip")
    shared(inner / "libpython3.11.so.1.0", defines=["PyModuleDef_Init"])
    base = shared(inner / "libbase.so", defines=["base"])
    extension(inner / "pack/_C", calls=["base"], needs=[base])
    assert ask("scan", inner.parent, "--fail-on", "warning")["findings"] == []
    base.unlink()
    assert ask("scan", inner.parent)["status"] == 1


@pytest.mark.parametrize("folder", ["app", "my-plugin-server", "include", "libexec/deep"])
def test_a_program_of_ones_own_must_start_whatever_its_folder(tmp_path, folder):
    gone = shared(tmp_path / "libgone.so")
    path = program(tmp_path / "tree" / folder / "server.bin", "int main(void) {}", gone)
    gone.unlink()
    assert not starts(path) and ask("scan", tmp_path / "tree")["status"] == 1


def test_a_plug_in_is_an_error_only_with_a_proven_mismatch_or_when_it_is_required(tmp_path):
    top = tmp_path / "tree"
    core = shared(top / "lib/libcore.so", defines=["_ZN4acme3regEi"])
    gone = shared(tmp_path / "libgone.so")
    shared(top / "lib/plugins/libcsv.so", calls=["_ZN4acme3regEi"], needs=[core], rpath="$ORIGIN/..")
    shared(top / "lib/plugins/libsql.so", needs=[gone])
    gone.unlink()
    assert ask("scan", top)["status"] == 0
    assert ask("scan", top, "--require", "libcsv.so")["status"] == 0
    assert ask("scan", top, "--require", "plugins/libsql*")["status"] == 1
    assert [one["rule"] for one in errors(ask("scan", top, "--require", "libtypo.so"))] == ["scan/required"]
    shared(core, defines=["_ZN4acme3regEl"])
    assert [one["cause"] for one in errors(ask("scan", top))] == ["signature-changed"]


def test_a_build_for_another_machine_counts_only_without_the_right_one(tmp_path):
    right = shared(tmp_path / "prebuilds/linux-x64/hash.node")
    other = bytearray(right.read_bytes())
    other[18] = 183 if other[18] != 183 else 62
    write(tmp_path / "prebuilds/linux-other/hash.glibc.node").write_bytes(other)
    write(tmp_path / "prebuilds/darwin/hash.so").write_bytes(b"\xcf\xfa\xed\xfe" + bytes(100))
    assert ask("scan", tmp_path)["findings"] == []
    right.unlink()
    assert ask("scan", tmp_path)["status"] == 1


def test_a_copy_in_a_sibling_folder_is_offered(tmp_path):
    shared(tmp_path / "native/libuser.so", needs=[shared(tmp_path / "dep/libdep.so")])
    assert [one["cause"] for one in errors(ask("scan", tmp_path))] == ["not-on-the-path"]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("3.3.10", "#%Module\nset root {apps}/3.3.10\nprepend-path LD_LIBRARY_PATH $root/lib\n"),
        ("3.3.10.lua", 'local root = "{apps}/3.3.10"\nprepend_path("LD_LIBRARY_PATH", pathJoin(root, "lib"))\n'),
        ("3.3.10.lua", 'prepend_path("LD_LIBRARY_PATH","{apps}/3.3.10/lib",":")\n'),
    ],
)
def test_the_module_that_has_the_library_is_the_first_fix(tmp_path, name, text):
    apps = tmp_path.resolve() / "apps"
    library = shared(apps / "3.3.10/lib/libfourier.so.3", defines=["fourier"])
    shared(apps / "4.0/lib/libfourier.so.3")
    write(tmp_path / "modules/fftw" / name, text.format(apps=apps))
    write(tmp_path / "modules/fftw/4.0", f"#%Module\nprepend-path LD_LIBRARY_PATH {apps}/4.0/lib\n")
    solver = program(tmp_path / "solver/solver", "void fourier(void); int main(void) { fourier(); }", library)
    [finding] = errors(ask("diagnose", solver, env={"MODULEPATH": tmp_path / "modules"}))
    assert finding["fixes"][0]["command"] == "module load fftw/3.3.10"
