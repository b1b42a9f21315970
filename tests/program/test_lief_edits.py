"""LIEF moves a file's contents to make room. Each way of linking must still work afterwards, also when edited twice."""

import subprocess

import pytest
from program import HAS_LIEF, SYMDOCTOR

pytestmark = pytest.mark.skipif(not HAS_LIEF, reason="symdoctor-lief was not built")

# Each line leans on something that an edit must keep in step.
LIBRARY = """
extern const char __ehdr_start[] __attribute__((visibility("hidden")));
static int one = 1, two = 2, *volatile pointers[] = {&one, &two};
__thread int *volatile of_this_thread = &two;
static int constructed;
__attribute__((constructor)) static void construct(void) { constructed = 1; }
static int body(void) { return 1; }
static void *pick(void) { return body; }
static int indirect(void) __attribute__((ifunc("pick")));
int is_sound(void) { return *pointers[1] == *of_this_thread && constructed && indirect() && __ehdr_start[1] == 'E'; }
"""
PROGRAM = "int is_sound(void); __attribute__((constructor)) static void c(void) { if (!is_sound()) __builtin_trap(); }"


def edit(path, *words):
    old = path.read_bytes()
    request = old + b"".join(word.encode() + b"\0" for word in words)
    done = subprocess.run(
        [SYMDOCTOR + "-lief", "--protocol=1", "edit", str(len(old))], input=request, capture_output=True, env={}
    )
    assert done.returncode == 0, done.stderr
    path.write_bytes(done.stdout)


@pytest.mark.parametrize("pie", [True, False])
@pytest.mark.parametrize(
    "flags", ["", "-Wl,-z,pack-relative-relocs", "-Wl,--hash-style=sysv", "-Wl,-z,noseparate-code"]
)
def test_edited_files_still_work(s, flags, pie):
    s.library("lib/libx.so", source=LIBRARY, flags=flags)
    s.program("app", pie=pie, needs={"libx.so": ""}, flags=flags)
    s.library("lib/libcheck.so", source=PROGRAM, needs={"libx.so": ""})
    for path in (s.file("lib/libx.so"), s.file("app")):
        edit(path, "set-runpath", "/x" * 200)
        edit(path, "set-rpath", "/y" * 400 + ":$ORIGIN/lib", "add-needed", "libcheck.so")
    assert subprocess.run([s.target], env={}).returncode == 0


def test_the_executable_stack_is_cleared(s):
    s.library("libx.so", "f", flags="-Wl,-z,execstack")
    edit(s.file("libx.so"), "clear-execstack", "")
    headers = subprocess.run(["readelf", "-lW", s.file("libx.so")], capture_output=True, text=True).stdout
    assert [line.split()[-2] for line in headers.splitlines() if "GNU_STACK" in line] == ["RW"]
