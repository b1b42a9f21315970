"""`run` leaves no mark: generated process trees write the same bytes with it as without it."""

import json
import os
import random
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from program import PLAIN_ENVIRONMENT, SYMDOCTOR

# One process of a tree. Each step is a list: a verb, and what it takes.
ACTOR = r"""
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static int own(const char *name) { return open(name, O_WRONLY | O_CREAT | O_APPEND, 0666); }

int main(int count, char **words) {
  char self[4096] = "", verb[32], word[4096], line[9000];
  FILE *file = fopen(words[1], "r");
  static char script[1 << 16];
  fread(script, 1, sizeof script - 1, file);
  fclose(file);
  strcpy(self, words[0]);
  int number, used;
  for (char *rest = script; sscanf(rest, "%31s %d %4095s%n", verb, &number, word, &used) == 3; rest += used) {
    char *child[] = {self, word, NULL};
    pid_t pid = -1;
#define IS(name) (strcmp(verb, name) == 0)
    if (IS("close")) for (int n = number; n < 1024; ++n) close(n);
    if (IS("fill")) for (int n = 0; n < number; ++n) own(word);
    if (IS("cover")) for (int n = 3, from = own(word); n < number; ++n) dup2(from, n);
    if (IS("move")) dup2(own(word), number);
    if (IS("copy")) dup2(1, number);
    if (IS("write")) dprintf(number, "%s\n", word);
    if (IS("open")) dprintf(1, "%s\n", dlopen(word, RTLD_NOW) ? "opened" : dlerror());
    if (IS("clear")) clearenv();
    if (IS("preload")) setenv("LD_PRELOAD", word, 1);
    if (IS("user")) dprintf(1, "user %d\n", setgid(number) || setuid(number));
    if (IS("root")) dprintf(1, "root %d\n", chroot("."));
    if (IS("show")) {
      for (char **variable = environ; variable && *variable; ++variable)
        if (strncmp(*variable, "SHLVL=", 6) && strncmp(*variable, "_=", 2)) dprintf(1, "variable %s\n", *variable);
      for (int n = 0; n < 1024; ++n) if (fcntl(n, F_GETFD) >= 0) dprintf(1, "%d ", n);
      dprintf(1, "\n");
    }
    if (IS("fork") && (pid = fork()) == 0) _exit(execv(self, child));
    if (IS("vfork") && (pid = vfork()) == 0) _exit(execvp(self, child));
    if (IS("spawn") && posix_spawn(&pid, self, NULL, NULL, child, environ)) pid = -1;
    if (IS("static") && (pid = fork()) == 0) _exit(execl("./static", "./static", word, NULL));
    if (IS("system")) sprintf(line, "exec '%s' %s", self, word), dprintf(1, "status %d\n", system(line));
    if (IS("exec")) execle(self, self, word, NULL, environ);
    if (pid > 0) waitpid(pid, &number, 0), dprintf(1, "status %d\n", number);
  }
  return 0;
}
"""


@pytest.fixture(scope="module")
def actors(tmp_path_factory):
    """A folder that can be a root: the actor, a static one, and the libraries of the first."""
    folder = tmp_path_factory.mktemp("actors")
    for name, flags in (("actor", ["-ldl"]), ("static", ["-static", "-Ddlopen(a,b)=1", "-Ddlerror()=0"])):
        source = ACTOR if name == "actor" else ACTOR.replace("#include <dlfcn.h>", "")
        subprocess.run(["cc", "-w", "-xc", "-", "-o", folder / name, *flags], input=source.encode(), check=True)
    for word in subprocess.check_output(["ldd", folder / "actor"], text=True).split():
        if word.startswith("/"):
            (folder / word[1:]).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(word, folder / word[1:])
    return folder


def grow(chance, scripts, depth=0):
    """Adds the script of one process, and those of its descendants. Returns its name."""
    name = f"script{len(scripts)}"
    steps = scripts[name] = []
    descriptors = [1, 2, 3, 4, 5, 9, 200, 210, 211, 255, 900]
    for _ in range(chance.randint(4, 9)):
        file = f"out{chance.randrange(4)}"
        if depth < 3 and chance.random() < 0.3:
            way = chance.choice(["fork", "vfork", "spawn", "system", "exec", "static"])
            steps.append((way, 0, grow(chance, scripts, depth + 1)))
            continue
        steps.append(
            chance.choice(
                [
                    ("close", chance.choice([2, 3, 3, 4, 210]), "-"),
                    ("fill", chance.choice([1, 300]), file),
                    ("cover", chance.choice([10, 400]), file),
                    ("move", chance.choice(descriptors), file),
                    ("copy", chance.choice(descriptors), "-"),
                    ("clear", 0, "-"),
                    ("preload", 0, "libc.so.6"),
                    chance.choice([("user", 65534, "-"), ("root", 0, "-")]),
                    ("show", 0, "-"),
                ]
            )
        )
        steps.append(("open", 0, chance.choice(["libm.so.6", "libabsent.so.1", "libc.so.6"])))
        steps.append(("write", chance.choice(descriptors), f"{name}:{len(steps)}"))
    return name


def marks(actors, scripts, launcher):
    """All that the tree writes. Its folder is open to the other user, which pytest's own is not."""
    with tempfile.TemporaryDirectory() as place:
        folder = Path(shutil.copytree(actors, f"{place}/root"))
        for path in (place, folder):
            os.chmod(path, 0o777)
        for name, steps in scripts.items():
            (folder / name).write_text("".join(" ".join(map(str, step)) + "\n" for step in steps))
        done = subprocess.run(
            [*launcher, "./actor", "script0"], cwd=folder, env=PLAIN_ENVIRONMENT, capture_output=True, umask=0
        )
        written = {"stdout": done.stdout, "stderr": done.stderr} | {f.name: f.read_bytes() for f in folder.glob("out*")}
        # A shell lists its variables in an order of its own.
        lines = {name: text.replace(place.encode(), b"").splitlines() for name, text in written.items()}
        return done.returncode, {
            name: ([line for line in all if b"variable" not in line], sorted(all)) for name, all in lines.items()
        }


@pytest.mark.parametrize("seed", range(int(os.environ.get("TREES", "60"))))
def test_a_tree_writes_the_same_under_run(actors, tmp_path, seed):
    scripts = {}
    grow(random.Random(seed), scripts)
    report = tmp_path / "report.json"
    alone = marks(actors, scripts, [])
    assert marks(actors, scripts, [SYMDOCTOR, "run", "--json", "-o", report, "--"]) == alone
    assert any(lines for lines, _ in alone[1].values())
    assert json.loads(report.read_text())["run"]["traced_processes"] >= 1
