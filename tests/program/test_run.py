"""`symdoctor run` on real programs, under the real loader."""

import json
import os
import pty
import select
import signal
import subprocess
import time

import pytest
from late_loads import PYTHON, extension, order_problem, shadowed_program
from program import PLAIN_ENVIRONMENT, SYMDOCTOR, symdoctor, validated


@pytest.fixture
def run(tmp_path):
    """The report on a command, with "status", "stdout" and "stderr" added."""

    def run(*command, **options):
        report = tmp_path / "report.json"
        done = symdoctor("run", "--json", "-o", report, "--", *command, **options)
        return {
            **validated(json.loads(report.read_text())),
            "status": done.returncode,
            "stdout": done.stdout,
            "stderr": done.stderr,
        }

    return run


def python(code):
    return PYTHON, "-S", "-c", code


def test_a_healthy_command_passes_through_and_nothing_is_said(tmp_path):
    script = 'cat; echo "$1" >&2; test -d "$TMPDIR"/symdoctor-*'
    done = symdoctor("run", "sh", "-c", script, "sh", "--json", stdin="in\n", env={"TMPDIR": str(tmp_path)})
    assert (done.returncode, done.stdout, done.stderr) == (0, "in\n", "--json\n")
    assert list(tmp_path.iterdir()) == []


def test_import_order(s, run):
    env = order_problem(s)
    assert run(*python("import b, a"), env=env)["findings"] == []
    report = run(*python("import a, b"), env=env)
    (finding,) = report["findings"]
    assert (report["status"], report["verdict"], finding["cause"]) == (1, "fails", "loaded-first")
    assert finding["culprit"]["path"] == s.path("old/libx.so.1")
    assert "`import a` opened" in finding["explanation"]
    assert any("`import b` before `import a`" in fix["summary"] for fix in finding["fixes"])
    cure = next(fix["environment"] for fix in finding["fixes"] if fix["environment"] and fix["status"] == "verified")
    assert run(*python("import a, b"), env={**env, **cure})["status"] == 0


def test_a_late_dlopen_with_a_missing_dependency(s, run):
    s.library("elsewhere/libdep.so.1", "dep")
    plugin = s.library("plugin.so", needs={"libdep.so.1": "dep"})
    report = run(*python(f"import ctypes; print('early'); ctypes.CDLL('{plugin}')"))
    assert (report["status"], report["stdout"], report["verdict"]) == (1, "early\n", "fails")
    assert report["findings"][0]["missing"]["libraries"] == ["libdep.so.1"]
    assert report["targets"][0]["path"] == str(plugin)


def test_an_absent_library_counts_only_if_the_command_dies_right_after(run):
    (finding,) = run(*python("import ctypes; ctypes.CDLL('libabsent.so.3')"))["findings"]
    assert (finding["missing"]["libraries"], finding["confidence"]) == (["libabsent.so.3"], "possible")


def test_a_call_that_is_bound_lazily(s, run):
    s.library("libx.so.1", "x_old")
    s.library(
        "libstart.so", source="extern int x_new(void); __attribute__((constructor)) void start(void) { x_new(); }"
    )
    s.program("app", needs={"libx.so.1": "x_old", "libstart.so": ""}, runpath="$ORIGIN")
    report = run(s.target)
    assert (report["status"], report["verdict"]) == (127, "fails")
    assert [symbol["name"] for symbol in report["findings"][0]["missing"]["symbols"]] == ["x_new"]


def test_global_and_local_opens_are_replayed_as_they_were(s, run):
    base, user = s.library("libbase.so", "base"), s.library("user.so", uses="base gone")
    code = f"from ctypes import *; CDLL('{base}'); CDLL('{base}', RTLD_GLOBAL); CDLL('{user}')"
    report = run(*python(code))
    assert [symbol["name"] for finding in report["findings"] for symbol in finding["missing"]["symbols"]] == ["gone"]
    assert report["assumptions"] == []


def test_a_child_that_fails_under_variables_of_its_own(s, run):
    folder = shadowed_program(s)["LD_LIBRARY_PATH"]
    report = run("sh", "-c", f"LD_LIBRARY_PATH={folder} {s.target} || exit 5")
    assert (report["status"], report["findings"][0]["cause"]) == (5, "shadowed")
    assert report["launch"]["environment"]["LD_LIBRARY_PATH"] == folder
    assert run("sh", "-c", f"export LD_LIBRARY_PATH={folder}; exec {s.target}")["findings"][0]["cause"] == "shadowed"


def test_forked_workers_inherit_what_was_loaded_and_fold_into_one_finding(s, run):
    code = (
        "import os, a\nfor _ in range(3):\n    if os.fork() == 0:\n        import b\n    os.wait()\nraise SystemExit(2)"
    )
    (finding,) = run(*python(code), env=order_problem(s))["findings"]
    assert finding["cause"] == "loaded-first" and any("forked" in row for row in finding["evidence"])


def test_a_swallowed_error_fails_later_and_keeps_the_status(s, run):
    extension(s, "image", uses="gone")
    code = "try:\n    import image\nexcept ImportError:\n    pass"
    report = run(*python(code), env={"PYTHONPATH": s.path("site")})
    assert (report["status"], report["verdict"]) == (0, "fails-later")
    assert report["findings"][0]["objects"] == [s.path("site/image.so")]


PROBES = """
import ctypes, os, sys
def attempt(name, mode=0):
    try:
        return ctypes.CDLL(name, mode)
    except OSError:
        pass
attempt("libabsent.so.3"), attempt("/absent/libx.so"), attempt("libz.so.1", os.RTLD_NOLOAD)
if not attempt(sys.argv[1]):
    attempt(sys.argv[2])
    assert attempt(sys.argv[1])
hasattr(ctypes.CDLL(None), "no_such_function")
attempt("libabsent.so.4")
sys.exit(int(sys.argv[3]))
"""


@pytest.mark.parametrize("status", [0, 3])
def test_probes_and_a_retry_that_works_stay_quiet(s, status):
    dependency = s.library("elsewhere/libdep.so.1", "dep")
    plugin = s.library("plugin.so", needs={"libdep.so.1": "dep"})
    done = symdoctor("run", "--", *python(PROBES), plugin, dependency, status)
    assert done.returncode == status
    said = "symdoctor: the command exited with status 3; no loader error was seen\n"
    assert done.stderr == (said if status else "")


def test_a_probe_inside_a_constructor_does_not_disturb_the_open_around_it(s, run):
    probe = 'extern void *dlopen(); __attribute__((constructor)) static void start(void) { dlopen("libabsent.so", 2); }'
    s.library("libprobing.so", "probing", source=probe)
    outer = s.library("outer.so", "outer", needs={"libprobing.so": "probing"}, runpath="$ORIGIN")
    user = s.library("user.so", uses="outer gone")
    report = run(*python(f"from ctypes import *; CDLL('{outer}', RTLD_GLOBAL); CDLL('{user}')"))
    assert [symbol["name"] for finding in report["findings"] for symbol in finding["missing"]["symbols"]] == ["gone"]
    assert report["assumptions"] == []


def test_ldd_on_a_broken_file_is_no_failure(s, run):
    s.program("app", needs={"libabsent.so.1": "f"})
    assert run("ldd", s.target)["findings"] == []


def test_the_trace_is_believed_where_the_model_disagrees(s, run):
    plugin, good = s.library("plugin.so", uses="gone"), s.library("good.so")
    code = f"import ctypes, os\ntry:\n    ctypes.CDLL('{plugin}')\nfinally:\n    os.replace('{good}', '{plugin}')"
    report = run(*python(code))
    assert (report["verdict"], report["findings"][0]["missing"]["symbols"][0]["name"]) == ("fails", "gone")
    assert "the trace is believed" in report["assumptions"][0]


def test_a_static_program_has_no_trace(s, run):
    s.program("app", pie=False, flags="-static")
    report = run(s.target)
    assert report["status"] == 0 and "linked statically" in report["run"]["remarks"][0]


def test_a_musl_program_gets_the_static_diagnosis(s, run):
    s.program("app", needs={"libabsent.so.1": "f"}, abi="musl-x86_64")
    report = run(s.target)
    assert report["status"] == 127 and "musl" in report["run"]["remarks"][0]
    assert report["findings"][0]["missing"]["libraries"] == ["libabsent.so.1"]


def test_a_setuid_program_has_no_trace(s, run):
    if os.geteuid() != 0 or os.statvfs(s.directory).f_flag & os.ST_NOSUID:
        pytest.skip("only root can make a program that runs as another user")
    app = s.program("app")
    os.chown(app, 65534, 65534)
    app.chmod(0o4755)
    if os.stat(app).st_uid == 0 or "NoNewPrivs:\t1" in open("/proc/self/status").read():
        pytest.skip("set-user-ID has no effect here")
    assert "set-user-ID" in run(app)["run"]["remarks"][0]


def test_commands_that_cannot_start(s, run):
    absent = run("no-such-command")
    assert (absent["status"], absent["run"]["remarks"]) == (127, ["no-such-command: command not found"])
    s.file("text").write_text("plain")
    assert run(s.path("text"))["status"] == 126
    s.program("app", flags="-Wl,--dynamic-linker=/absent/ld.so")
    report = run(s.target)
    assert report["status"] == 127 and "/absent/ld.so" in json.dumps(report["findings"])
    assert symdoctor("run").returncode == 125
    assert symdoctor("run", "-o", s.path("absent/report"), "touch", s.path("ran")).returncode == 125
    assert not s.file("ran").exists()


def test_a_users_own_loader_trace_is_left_as_it_is(tmp_path):
    done = symdoctor("run", "true", env={"LD_DEBUG": "files"})
    assert "file=libc.so.6" in done.stderr and "recorder" not in done.stderr and "LD_DEBUG" in done.stderr


def test_dlopen_still_searches_from_its_caller_and_dlsym_from_the_next_object(s, run):
    s.library("private/libinner.so", "inner")
    s.library("libsecond.so", source="int which(void) { return 2; }")
    source = """extern void *dlopen(), *dlsym();
    int which(void) { return 1; }
    int test(void) { return dlopen("libinner.so", 2) ? ((int (*)(void))dlsym((void *)-1, "which"))() : 0; }"""
    outer = s.library("outer.so", source=source, needs={"libsecond.so": ""}, runpath="$ORIGIN:$ORIGIN/private")
    assert run(*python(f"import ctypes; print(ctypes.CDLL('{outer}').test())"))["stdout"] == "2\n"


def test_a_program_with_large_static_tls_starts(s, run):
    """It would not under LD_AUDIT."""
    source = '__thread char b[8000] __attribute__((tls_model("initial-exec"))); void big(void) { b[0] = 1; }'
    s.library("libbig.so", source=source)
    s.program("app", needs={"libbig.so": "big"}, runpath="$ORIGIN")
    assert run(s.target)["status"] == 0


def test_a_sanitized_program_runs_unwatched(tmp_path, run):
    app = tmp_path / "app"
    built = subprocess.run(["gcc", "-fsanitize=address", "-xc", "-", "-o", app], input=b"int main(){}")
    if built.returncode or subprocess.run([app]).returncode:
        pytest.skip("GCC's AddressSanitizer does not work here")
    report = run(app)
    assert (report["status"], report["stderr"]) == (0, "") and "AddressSanitizer" in report["run"]["remarks"][0]


@pytest.mark.parametrize(
    "start",
    [
        "os.execve(app, [app], {})",
        "subprocess.run([app], env={})",
        "subprocess.run([app], close_fds=False)",
        "os.waitpid(os.posix_spawnp(app, [app], {}), 0)",
        "os.system(f\"exec '{app}'\")",
        "ctypes.CDLL(None).execl(app.encode(), b'app', None)",
    ],
)
def test_a_child_is_followed_however_it_is_started(s, start):
    s.program("app", needs={"libabsent.so.1": "f"})
    code = f"import ctypes, os, subprocess; app = '{s.target}'; {start}; exit(9)"
    report = s.file("report.json")
    subprocess.run([SYMDOCTOR, "run", "--json", "-o", report, *python(code)], stderr=subprocess.DEVNULL)
    (finding,) = json.loads(report.read_text())["findings"]
    assert (finding["missing"]["libraries"], finding["confidence"]) == (["libabsent.so.1"], "proven")


def behind_a_static_launcher(s):
    source = "int execv(); int main(int count, char **words) { return execv(words[1], words + 1); }"
    subprocess.run(["cc", "-static", "-w", "-xc", "-", "-o", s.path("launch")], input=source.encode(), check=True)
    s.program("app", needs={"libabsent.so.1": "f"})
    return s.path("launch"), s.target


@pytest.mark.parametrize("redirection", ["2>log", "2>&1 | cat >log"])
def test_where_the_trace_is_lost_the_printed_error_is_diagnosed(s, redirection):
    line = f"{SYMDOCTOR} run {' '.join(map(str, behind_a_static_launcher(s)))} {redirection}"
    subprocess.run(["sh", "-c", line], cwd=s.directory)
    log = s.file("log").read_text()
    assert log.index("error while loading") < log.index("`launch` was not watched") < log.index("general/not-installed")


def test_at_a_terminal_a_lost_trace_acquits_nobody(s):
    terminal = Terminal(SYMDOCTOR, "run", *map(str, behind_a_static_launcher(s)))
    terminal.expect("whether the loader was at fault cannot be told")
    assert terminal.status() == 127


def test_a_full_trace_is_said_to_be_cut_and_the_printed_error_counts(s, run):
    plugin = s.library("plugin.so", uses="gone")
    filler = "{f'V{n}': 'x' * 100000 for n in range(10)}"
    code = f"import ctypes, subprocess\nfor _ in range(40): subprocess.run('/bin/true', env={filler})\n"
    report = run(*python(f"{code}ctypes.CDLL('{plugin}')"))
    assert "cut short" in report["run"]["remarks"][0] and report["verdict"] == "fails"
    assert report["findings"][0]["missing"]["symbols"][0]["name"] == "gone"


def test_death_by_a_signal_is_no_acquittal(run):
    report = run("sh", "-c", "kill -BUS $$")
    assert report["verdict"] == "unknown" and "signal 7" in report["run"]["remarks"][0]


@pytest.mark.parametrize("ending", ["pass", "raise ValueError('shapes')"])
def test_a_back_end_whose_library_is_not_installed_is_only_probed(s, run, ending):
    extension(s, "backend", needs={"libsox.so": "sox_init"})
    code = f"try:\n    import backend\nexcept ImportError:\n    pass\n{ending}"
    report = run(*python(code), env={"PYTHONPATH": s.path("site")})
    assert (report["verdict"], [finding["severity"] for finding in report["findings"]]) == ("loads", ["note"])


def test_a_reader_of_stderr_that_leaves_is_noticed_by_the_command():
    line = f"{SYMDOCTOR} run sh -c 'while echo x >&2; do :; done' 2>&1 | head -n 1"
    assert subprocess.run(["sh", "-c", line], capture_output=True, timeout=60).stdout == b"x\n"


def test_an_inherited_descriptor_is_left_alone(tmp_path):
    script = f'{SYMDOCTOR} run sh -c "echo mine >&3; echo lost >&4 || echo closed" 3>{tmp_path}/out'
    done = subprocess.run(["sh", "-c", script], capture_output=True, text=True)
    assert ((tmp_path / "out").read_text(), done.stdout) == ("mine\n", "closed\n")


def wait_until(is_so):
    deadline = time.monotonic() + 60
    while not is_so():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_a_process_that_outlives_the_command_is_left_in_peace(tmp_path):
    (tmp_path / "traces").mkdir()
    os.mkfifo(tmp_path / "go")
    script = "(read word <go; /bin/echo late; : >done) >out 2>&1 &"
    symdoctor("run", "sh", "-c", script, cwd=tmp_path, env={"TMPDIR": str(tmp_path / "traces")})
    (tmp_path / "go").write_text("now\n")
    wait_until((tmp_path / "done").exists)
    assert (tmp_path / "out").read_text() == "late\n"
    wait_until(lambda: not any((tmp_path / "traces").iterdir()))


COUNTER = """
import signal
signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT, signal.SIGTERM})
print("ready", flush=True)
while signal.sigwait({signal.SIGINT, signal.SIGTERM}) == signal.SIGINT:
    print("interrupted", flush=True)
raise SystemExit(9)
"""


@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_a_signal_arrives_once_whether_it_is_sent_to_symdoctor_or_to_the_group(send):
    command = [SYMDOCTOR, "run", *python(COUNTER)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, start_new_session=True, text=True) as child:
        assert child.stdout.readline() == "ready\n"
        send(child.pid, signal.SIGINT)
        assert child.stdout.readline() == "interrupted\n"
        child.terminate()
        assert (child.stdout.read(), child.wait()) == ("", 9)


def test_death_by_a_signal_is_passed_on():
    assert symdoctor("run", "sh", "-c", "kill -TERM $$").returncode == -signal.SIGTERM


class Terminal:
    def __init__(self, *command, env=None):
        self.pid, self.descriptor = pty.fork()
        if self.pid == 0:
            signal.signal(signal.SIGINT, signal.SIG_DFL)
            os.execve(command[0], command, {**PLAIN_ENVIRONMENT, "TERM": "dumb", **(env or {})})
        self.unread = b""

    def expect(self, words):
        while words.encode() not in self.unread:
            assert select.select([self.descriptor], [], [], 60)[0], self.unread
            self.unread += os.read(self.descriptor, 4096)
        self.unread = self.unread.partition(words.encode())[2]

    def type(self, keys):
        os.write(self.descriptor, keys.encode())

    def status(self):
        status = os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])
        os.close(self.descriptor)
        return status


def test_ctrl_c_ends_the_command_and_clears_up(tmp_path):
    terminal = Terminal(SYMDOCTOR, "run", "cat", env={"TMPDIR": str(tmp_path)})
    terminal.type("ping\n")
    terminal.expect("ping\r\nping")
    terminal.type("\x03")
    assert terminal.status() == -signal.SIGINT
    assert list(tmp_path.iterdir()) == []


def test_an_interactive_program_has_the_terminal_and_job_control():
    code = "import os; print('tty', all(map(os.isatty, (0, 1, 2)))); print(input('name? ').upper()); exit(4)"
    shell = Terminal("/bin/sh", "-i", env={"PS1": "prompt> ", "CODE": code})
    shell.expect("prompt> ")
    shell.type(f'{SYMDOCTOR} run {PYTHON} -c "$CODE"\n')
    shell.expect("tty True")
    shell.expect("name? ")
    shell.type("\x1a")
    shell.expect("prompt> ")
    shell.type("fg\nada\n")
    shell.expect("ADA")
    shell.expect("prompt> ")
    shell.type("exit $?\n")
    assert shell.status() == 4
