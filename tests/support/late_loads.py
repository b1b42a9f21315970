"""Small real failures that show only in a running Python: for the tests of `explain`, `run` and `--pid`."""

import sys

PYTHON = sys.executable

# Enough of an extension module for any CPython 3, without its headers.
MODULE = """
extern void *PyModule_Create2(void *, int);
static struct {{ long references; void *type, *init; long index; void *copy; const char *name, *doc; long size;
                void *rest[5]; }} definition = {{1, 0, 0, 0, 0, "{name}", 0, -1}};
void *PyInit_{name}(void) {{ return PyModule_Create2(&definition, 1013); }}
"""


def extension(s, name, **options):
    return s.library(f"site/{name}.so", source=MODULE.format(name=name), **options)


def order_problem(s):
    """`import a, b` fails and `import b, a` works. Returns the variables under which Python finds them."""
    s.library("old/libx.so.1", "x_old")
    s.library("new/libx.so.1", "x_old x_new")
    extension(s, "a", needs={"libx.so.1": "x_old"}, runpath=s.path("old"))
    extension(s, "b", needs={"libx.so.1": "x_new"}, runpath=s.path("new"))
    return {"PYTHONPATH": s.path("site")}


def shadowed_program(s):
    """`app` fails under the variables that this returns, and works without them."""
    s.library("old/libx.so.1", "x_old")
    s.library("new/libx.so.1", "x_old x_new")
    s.program("app", needs={"libx.so.1": "x_new"}, runpath="$ORIGIN/new", flags="-Wl,-z,now")
    return {"LD_LIBRARY_PATH": s.path("old")}
