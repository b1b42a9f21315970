"""`fix --install` and `--with`, with the real pip, uv and micromamba against local indexes."""

import base64
import contextlib
import functools
import http.server
import json
import os
import random
import re
import shutil
import signal
import subprocess
import threading
import time

import pytest
from indexes import Channel, Wheels, needs
from patients import snapshot
from program import SYMDOCTOR, ask, symdoctor
from tracing import TRACED, strace
from venvs import extension, shared, write

CHANGES = "/^(mkdir|rename|link|symlink|unlink)(at2?)?$|^(rmdir|syncfs)$"
APPLY = ("--install", "--apply", "--yes")


class Case:
    """A place, and the target that fails in it."""

    def __init__(self, place, target="user"):
        self.place, self.target = place, target
        self.scratch = place.folder / "tmp"
        self.scratch.mkdir()
        place.env.update(TMPDIR=str(self.scratch), PYTHONDONTWRITEBYTECODE="1")
        self.before = self.tree()

    def tree(self):
        return {name: it for name, it in snapshot(self.place.prefix).items() if name != ".lock"}

    def options(self):
        return {"env": {**self.place.env, **TRACED}, "cwd": self.place.folder}

    def ask(self, command, *words):
        return ask(command, *words, "--python", self.place.prefix, **self.options())

    def words(self, *words):
        is_conda = isinstance(self.place, Channel)
        return [
            "fix",
            *map(str, words),
            *([] if is_conda and self.target in words else ["--python", str(self.place.prefix)]),
        ]

    def say(self, *words, under=()):
        return symdoctor(*self.words(*words), under=under, **self.options())

    def fix(self, *words):
        return ask(*self.words(self.target, *words), **self.options())

    def works(self):
        is_program = isinstance(self.place, Channel)
        return self.place.sh(
            str(self.target) if is_program else f"env/bin/python -c 'import {self.target}'", check=False
        )

    def check_undo(self):
        done = self.say("--undo")
        assert done.returncode == 0, done.stderr
        assert self.tree() == self.before

    def check_refused(self, answer, why):
        assert answer["status"] == 1 and not answer["plan"]["applied"]
        reasons = [one["reason"] for one in answer["plan"]["rejected"]] + [
            one["obstacle"] or "" for one in answer["plan"]["others"]
        ]
        assert why in "\n".join(reasons)
        assert self.tree() == self.before


def moves(repair):
    return {one["name"]: (one["from"], one["to"]) for one in repair["packages"]}


def behind(place):
    """user needs engine 2, which brings a helper, and engine 1 is there."""
    write(place.files("engine", "1.0") / "engine/old/__init__.py")
    write(place.files("engine", "1.0") / "engine-1.0.data/scripts/engine-tool", "#!python\n").chmod(0o755)
    place.engine("1.0", [])
    write(place.files("helper", "1.0") / "helper/deep/__init__.py")
    place.publish("helper", "1.0")
    library = shared(place.files("engine", "2.0") / "engine/libengine.so", defines=["engine_run"])
    place.publish("engine", "2.0", ["helper"])
    place.user("1.0", library, ["engine_run"], ["engine>=2"])
    place.run("install --no-deps user engine==1.0")
    return place


@pytest.fixture(params=["pip", needs("uv")])
def wheels(request, tmp_path):
    return Wheels(tmp_path, request.param)


@pytest.fixture(params=[needs("uv")])
def uv(request, tmp_path):
    """For what is the same with any installer: it is the quickest."""
    return Wheels(tmp_path, request.param)


@pytest.fixture(params=["pip", needs("uv"), needs("micromamba")])
def case(request, tmp_path):
    if request.param == "micromamba":
        place = Channel(tmp_path)
        return Case(place, place.program)
    return Case(behind(Wheels(tmp_path, request.param)))


def test_a_plan_changes_nothing_an_apply_cures_and_an_undo_restores_the_very_files(case):
    def inodes():
        return {path: path.lstat().st_ino for path in case.place.prefix.rglob("*engine*") if path.is_file()}

    at_first = inodes()
    [repair] = case.fix("--install")["plan"]["repairs"]
    assert repair["fix"]["status"] == "verified"
    assert moves(repair) in ({"engine": ("1", "2")}, {"engine": ("1.0", "2.0"), "helper": (None, "1.0")})
    assert case.tree() == case.before and not case.works()

    answer = case.fix(*APPLY)
    assert answer["status"] == 0 and [one["loads"] for one in answer["plan"]["checks"]] == [True]
    assert case.works() and not list(case.scratch.glob("symdoctor*"))
    [listed] = case.ask("fix", "--list")["repairs"]
    assert listed["state"] == "applied" and listed["saved_bytes"] > 1000 and moves(listed) == moves(repair)
    assert case.fix(*APPLY)["plan"]["applied"] == []

    shutil.rmtree(case.place.index)
    folder = getattr(case.place, "site", case.place.prefix / "lib")
    for name in ("work.tmp/results.csv", "~notes", ".tmpAbCdEf"):
        write(folder / name, "mine")
        case.before |= {key: it for key, it in case.tree().items() if name.split("/")[0] in key}
    case.check_undo()
    assert inodes() == at_first


def test_without_the_option_no_installer_starts_and_the_diagnosis_offers_it(uv):
    case = Case(behind(uv))
    done = case.say("user", "--apply", "--yes", under=strace("-f", "-e", "trace=execve"))
    assert done.returncode == 1 and done.stderr.count("execve(") == 1
    offer = symdoctor("diagnose", "user", "--python", uv.prefix, **case.options()).stdout.splitlines()[-1]
    uv.env["PATH"] = os.path.dirname(SYMDOCTOR) + ":" + uv.env["PATH"]
    uv.sh(offer + " --yes")
    assert case.works()


def test_with_no_target_the_whole_environment_is_cured(uv):
    uv.user(
        "1.0", shared(uv.files("second", "1.0") / "second/libpart.so", defines=["part"]), ["part"], [], name="second"
    )
    behind(uv).run("install second")
    (uv.site / "second/libpart.so").unlink()
    case = Case(uv)
    assert len(case.ask("fix", *APPLY)["plan"]["applied"]) == 2
    assert uv.sh("env/bin/python -c 'import user, second'")
    assert case.ask("fix", *APPLY)["status"] == 0
    case.check_undo()


def unpinned(place):
    """No pin tells that only user 1.1 fits the engine, and the engine is held where it is."""
    library = place.engine("1.0", ["engine_now"])
    for version, symbol in (("1.0", "engine_old"), ("1.1", "engine_now"), ("1.2", "engine_next")):
        place.user(version, library, [symbol], ["engine"])
    place.run("install user==1.0")
    return place


def test_other_releases_are_tried_until_one_loads(wheels):
    case = Case(unpinned(wheels))
    plan = case.fix(*APPLY)["plan"]
    assert "user-1.1" in wheels.versions() and case.works()
    assert any("engine_next" in one["reason"] for one in plan["rejected"])


def test_a_package_from_a_file_is_never_looked_up_by_name(uv):
    unpinned(uv).run(f"install --reinstall-package user {uv.index}/user-1.0-py3-none-any.whl")
    case = Case(uv)
    done = case.say("user", *APPLY)
    assert done.returncode == 1 and not re.search("trying.*user", done.stderr) and "rebuild" in done.stdout
    assert case.tree() == case.before


def test_a_strangers_package_of_the_same_name_is_not_taken(uv):
    unpinned(uv).publish("user", "1.0", ["engine>0"])
    uv.sh("uv cache clean")
    case = Case(uv)
    case.check_refused(case.fix(*APPLY), "another package under that name")


def test_a_change_that_breaks_a_neighbour_is_not_made(uv):
    uv.user("1.0", uv.engine("1.0", ["engine_old"]), ["engine_old"], [], name="neighbour")
    uv.user("1.0", uv.engine("2.0", ["engine_run"]), ["engine_run"], ["engine>=2"])
    uv.run("install --no-deps user neighbour engine==1.0")
    case = Case(uv)
    case.check_refused(case.fix(*APPLY), "it would break neighbour")


def test_a_base_is_not_moved_in_passing(uv):
    for version in ("2.5.1", "2.7.1"):
        write(uv.files("torch", version) / "torch/__init__.py")
        uv.publish("torch", version)
    behind(uv).publish("helper", "1.0", ["torch==2.7.1"])
    uv.run("install torch==2.5.1")
    case = Case(uv)
    case.check_refused(case.fix(*APPLY), "finds no versions that fit together")


def test_a_failed_real_import_is_rolled_back_and_the_next_candidate_is_taken(uv):
    unpinned(uv)
    write(uv.files("user", "1.3") / "user/__init__.py", "raise RuntimeError('a bad release')")
    uv.publish("user", "1.3")
    case = Case(uv)
    plan = case.fix(*APPLY)["plan"]
    assert any("a bad release" in one["reason"] for one in plan["rejected"])
    assert "user-1.1" in uv.versions() and case.works() and len(plan["applied"]) == 1
    case.check_undo()


def test_it_starts_from_the_real_import_where_the_model_sees_nothing(uv):
    for version, text in (("1.0", ""), ("2.0", "feature = 1")):
        write(uv.files("engine", version) / "engine/__init__.py", text)
        uv.publish("engine", version)
    write(uv.files("user", "1.0") / "user/__init__.py", "from engine import feature")
    uv.publish("user", "1.0", ["engine>=2"])
    uv.run("install --no-deps user engine==1.0")
    case = Case(uv)
    assert case.ask("diagnose", "user")["status"] == 0
    [repair] = case.fix(*APPLY)["plan"]["repairs"]
    assert repair["fix"]["status"] == "likely" and case.works()


def test_a_name_that_another_package_has_lost_is_cured_by_trying_releases(uv):
    write(uv.files("engine", "2.0") / "engine/__init__.py", "new = 1")
    uv.publish("engine", "2.0")
    for version, name in (("1.0", "old"), ("1.1", "new")):
        write(uv.files("user", version) / "user/__init__.py", f"from engine import {name}")
        uv.publish("user", version, ["engine"])
    uv.run("install user==1.0")
    case = Case(uv)
    assert (
        "user 1.0 uses a name that engine 2.0" in case.ask("diagnose", "user", "--check")["findings"][0]["explanation"]
    )
    assert case.fix(*APPLY)["status"] == 0 and "user-1.1" in uv.versions()


def test_a_library_that_is_not_the_recorded_one_is_suspected_when_the_import_fails(uv):
    library = shared(uv.files("user", "1.0") / "user/libcore.so", source="int release = 2;")
    check = "assert ctypes.c_int.in_dll(ctypes.CDLL(__path__[0] + '/libcore.so'), 'release').value == 2"
    write(
        library.with_name("__init__.py"),
        f"import ctypes\ntry:\n  {check}\nexcept Exception:\n  raise ImportError('old')",
    )
    uv.publish("user", "1.0")
    uv.run("install user")
    (uv.site / "user/libcore.so").unlink()
    shared(uv.site / "user/libcore.so", source="int release = 1; char padding[9000] = {1};")
    case = Case(uv)
    assert case.ask("diagnose", "user")["status"] == 0
    assert case.fix(*APPLY)["status"] == 0 and case.works()


def test_the_install_of_a_rule_that_reads_a_message_goes_to_this_environment(uv):
    for version in ("3.20.3", "4.25.3"):
        message = "Descriptors cannot be created directly."
        write(uv.files("protobuf", version) / "protobuf/__init__.py", f"raise TypeError({message!r})" * (version > "4"))
        uv.publish("protobuf", version)
    write(uv.files("user", "1.0") / "user/__init__.py", "import protobuf")
    uv.publish("user", "1.0", ["protobuf"])
    uv.run("install user")
    case = Case(uv)
    assert str(uv.python) in case.ask("diagnose", "user", "--check")["findings"][0]["fixes"][0]["command"]
    assert case.fix(*APPLY)["status"] == 0 and case.works()


def test_an_editable_project_that_lacks_a_built_module_gets_its_rebuild_command(uv):
    project = write(uv.folder / "project/user/__init__.py", "from user._native import answer").parents[1]
    write(uv.files("user", "1.0") / "user.pth", f"{project}\n")
    uv.publish("user", "1.0")
    uv.run("install user")
    origin = {"url": project.as_uri(), "dir_info": {"editable": True}}
    write(uv.site / "user-1.0.dist-info/direct_url.json", json.dumps(origin))
    case = Case(uv)
    answer = case.fix(*APPLY)
    case.check_refused(answer, "builds from source")
    assert answer["plan"]["others"][0]["fix"]["command"].endswith(f"-e {project}")


def test_a_locked_project_gets_the_command_and_the_reason(uv):
    behind(uv)
    write(uv.folder / "uv.lock")
    uv.env["UV_PROJECT_ENVIRONMENT"] = "env"
    case = Case(uv)
    answer = case.fix(*APPLY)
    case.check_refused(answer, "lock file")
    assert answer["plan"]["others"][0]["fix"]["command"].startswith("uv add")


def test_a_release_with_no_wheel_is_not_built(wheels):
    behind(wheels)
    (wheels.index / "engine-2.0-py3-none-any.whl").unlink()
    write(wheels.folder / "src/engine-2.0/setup.py", f"open({str(wheels.folder / 'ran')!r}, 'w')")
    shutil.make_archive(wheels.index / "engine-2.0", "gztar", wheels.folder / "src")
    case = Case(wheels)
    case.check_refused(case.fix(*APPLY), "a trial builds no")
    wheels.publish("wrapper", "1.0", [f"engine @ file://{wheels.index}/engine-2.0.tar.gz"])
    for spec in ("./src/engine-2.0", "index/engine-2.0.tar.gz", "--target=x", "index/wrapper-1.0-py3-none-any.whl"):
        assert case.ask("scan", f"--with={spec}")["status"] == 2
    assert not (wheels.folder / "ran").exists()


def test_a_configuration_that_installs_elsewhere_is_refused(wheels):
    behind(wheels).env["PIP_PREFIX"] = str(wheels.folder / "elsewhere")
    write(wheels.folder / "uv.toml", (wheels.folder / "uv.toml").read_text() + '[pip]\ntarget = "elsewhere"\n')
    case = Case(wheels)
    case.check_refused(case.fix(*APPLY), "would not install into the environment")
    assert not list(wheels.folder.glob("elsewhere/**/engine*"))


def test_no_installer_and_one_that_is_too_old_are_named(uv):
    case = Case(behind(uv))
    uv.env["PATH"] = str(uv.folder / "bin")
    case.check_refused(case.fix(*APPLY), "has no pip, and uv is not on PATH")
    write(uv.folder / "bin/uv", "#!/bin/sh\necho \"error: unexpected argument '--python' found\" >&2; exit 2").chmod(
        0o755
    )
    case.check_refused(case.fix(*APPLY), "too old")


@contextlib.contextmanager
def served(place, cache_control):
    """The place's index over HTTP, behind a password. Yields the wheels that are fetched whole."""
    fetched = []

    class Handler(http.server.SimpleHTTPRequestHandler):
        def do_GET(self):
            if self.headers["Authorization"] != "Basic " + base64.b64encode(b"me:hunter2").decode():
                return self.send_error(401)
            if self.path.endswith(".whl"):
                fetched.append(os.path.basename(self.path))
            return super().do_GET()

        def end_headers(self):
            self.send_header("Cache-Control", cache_control)
            super().end_headers()

        def log_message(self, *_):
            pass

    for wheel in list(place.index.glob("*.whl")):
        name = wheel.name.split("-")[0]
        (place.index / name).mkdir(exist_ok=True)
        wheel.rename(place.index / name / wheel.name)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(Handler, directory=place.index)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://me:hunter2@127.0.0.1:{server.server_port}/"
        place.env.update(PIP_INDEX_URL=url, PIP_NO_INDEX="0", PIP_RETRIES="1", UV_HTTP_RETRIES="0")
        write(place.folder / "uv.toml", f'index-url = "{url}"\n')
        yield fetched
        server.shutdown()


@pytest.mark.parametrize("cache_control", ["no-cache", "no-store", "max-age=600"])
def test_the_real_install_downloads_nothing_and_no_password_is_kept(wheels, cache_control):
    case = Case(behind(wheels))
    with served(wheels, cache_control) as fetched:
        done = case.say("user", *APPLY, "-v")
    assert done.returncode == 0 and case.works(), done.stdout + done.stderr
    # uv reads a wheel's metadata with a request of its own, and obeys an index that forbids it to keep a file.
    most = 1 if wheels.tool == "pip" else 4 if cache_control == "no-store" else 2
    assert 1 <= fetched.count("engine-2.0-py3-none-any.whl") <= most
    assert "hunter2" not in done.stdout + done.stderr + (wheels.prefix / "symdoctor/journal/1.json").read_text()
    case.check_undo()


def test_no_network_is_said_and_shows_no_password(wheels):
    case = Case(behind(wheels))
    with served(wheels, "no-store"):
        pass
    answer = case.fix(*APPLY)
    case.check_refused(answer, "cannot reach its index")
    assert len(answer["plan"]["rejected"]) == 1 and "hunter2" not in json.dumps(answer)


def test_an_undo_spares_what_was_installed_since(uv):
    case = Case(behind(uv))
    uv.publish("later", "1.0", ["helper"])
    write(uv.files("bystander", "1.0") / "helper/deep/__init__.py")
    uv.publish("bystander", "1.0")
    assert case.fix(*APPLY)["status"] == 0

    def check_refused(why):
        now = case.tree()
        done = case.say("--undo")
        assert done.returncode == 2 and why in done.stderr
        assert case.tree() == now

    uv.run("install later")
    check_refused("later 1.0, which has been installed since, needs helper")
    uv.run("uninstall later")
    uv.run("install engine==1.0")
    check_refused("engine 1.0 has been installed since")
    uv.run("install engine==2.0 bystander")
    (uv.site / "engine/libengine.so").unlink()
    write(uv.site / "engine/libengine.so", "mine")
    check_refused("libengine.so has changed since")
    assert case.ask("fix", "--list")["repairs"][0]["state"] == "changed"
    assert case.say("--undo", "--keep-changed").returncode == 0
    assert (uv.site / "engine/libengine.so").read_text() == "mine" and (uv.site / "helper/deep/__init__.py").exists()


def test_the_saved_files_can_be_dropped(uv):
    case = Case(behind(uv))
    case.fix(*APPLY)
    assert json.loads((uv.prefix / "symdoctor/journal/1.json").read_text())["version"] == 2
    assert [one["state"] for one in case.ask("fix", "--drop")["repairs"]] == ["dropped"]
    assert case.works() and not (uv.prefix / "symdoctor").exists()


def own_steps(done):
    """The calls of symdoctor's that changed the environment, each with how many of its name had been made."""
    names = re.findall(r"^(\w+)\((.*)\) += (-?\d+)", done.stderr, re.M)
    return [
        (name, sum(other == name for other, _, _ in names[: at + 1]))
        for at, (name, arguments, result) in enumerate(names)
        if result == "0" and (name == "syncfs" or "/env/" in arguments) and "symdoctor-trial" not in arguments
    ]


def test_a_kill_or_a_full_disk_at_seeded_points_loses_nothing(case):
    def traced(words, *options):
        return case.say(*words, under=strace("-e", f"trace={CHANGES}", *options))

    seeded = random.Random(case.place.tool)
    count = 1 if case.place.tool == "pip" else 5
    apply = [case.target, *APPLY]
    applying = own_steps(traced(apply))
    undoing = own_steps(traced(["--undo"]))
    for fault in ("signal=KILL", "error=ENOSPC"):
        for name, when in seeded.sample(applying, count):
            traced(apply, f"--inject={name}:{fault}:when={when}")
            case.check_undo()
    for name, when in seeded.sample(undoing, count):
        assert case.say(*apply).returncode == 0
        assert traced(["--undo"], f"--inject={name}:signal=KILL:when={when}").returncode != 0
        case.check_undo()
    assert case.say(*apply).returncode == 0 and case.works()
    assert not list(case.scratch.glob("symdoctor*"))


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGINT])
def test_a_signal_in_the_midst_of_the_installers_work_loses_nothing(case, number):
    """Each of the installer's changes is slowed, and the signal comes after a seeded number of them."""
    seeded = random.Random(case.place.tool + number.name)
    assert case.say(case.target, *APPLY).returncode == 0
    touched = [
        case.place.prefix / name
        for name, _ in set(case.tree().items()) ^ set(case.before.items())
        if not name.startswith("symdoctor")
    ]
    case.check_undo()
    watched = [word for path in touched for word in ("-P", str(path))]
    slowed = strace(
        "-Dfqq", "-o", "/dev/null", *watched, "-e", f"trace={CHANGES}", f"--inject={CHANGES}:delay_exit=20000"
    )
    for _ in range(1 if case.place.tool == "pip" else 3):
        words = [*slowed, SYMDOCTOR, *case.words(case.target, *APPLY)]
        with subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, **case.options()) as run:
            states, wanted = set(), seeded.randint(2, 4)
            while len(states) < wanted and run.poll() is None:
                states.add(tuple(map(os.path.lexists, touched)))
                time.sleep(0.002)
            run.send_signal(number)
        assert run.returncode != 0
        if number == signal.SIGINT:
            assert case.tree() == case.before and not list(case.scratch.glob("symdoctor*"))
        else:
            time.sleep(0.1)
            assert [one["state"] for one in case.ask("fix", "--list")["repairs"]] == ["incomplete"]
            case.check_undo()
    assert case.say(case.target, *APPLY).returncode == 0 and case.works()


@pytest.mark.parametrize("tool", [needs("micromamba")])
def test_a_damaged_conda_cache_is_passed_and_link_scripts_wait_for_the_real_install(tmp_path, tool):
    place = Channel(tmp_path)
    write(
        place.files("engine", "2.1") / "bin/.engine-post-link.sh",
        f"echo >>{tmp_path}/ran; mkdir $PREFIX/var; echo >$PREFIX/var/made\n",
    )
    shared(place.files("engine", "2.1") / "lib/libengine.so.2", defines=["engine_run"])
    place.publish("engine", "2.1")
    place.env["MAMBA_ROOT_PREFIX"] += "2"
    case = Case(place, place.program)
    [repair] = case.fix("--install")["plan"]["repairs"]
    assert "link scripts" in repair["cautions"][0] and not (tmp_path / "ran").exists()
    assert case.fix(*APPLY)["status"] == 0 and (tmp_path / "ran").exists()
    os.truncate(place.prefix / "lib/libengine.so.2", 1000)
    assert case.fix(*APPLY)["status"] == 0 and case.works()
    assert case.say("--undo", "--keep-changed").returncode == 0
    assert not (place.prefix / "var").exists()


def test_with_predicts_what_a_scan_finds_after_the_real_install(wheels):
    def gist(answer):
        return [(one["rule"], one["title"]) for one in answer["findings"]], answer["targets"], answer["status"]

    write(wheels.files("engine", "1.0") / "engine/extras/__init__.py")
    extension(wheels.files("engine", "1.0") / "gone/_C")
    wheels.user("1.0", wheels.engine("1.0", ["engine_run"]), ["engine_run"], ["engine"])
    wheels.engine("2.0", [])
    wheels.run("install user engine==1.0")
    case = Case(wheels)
    predicted = case.ask("scan", "--with", "engine==2.0")
    assert predicted["launch"]["with"] == [{"name": "engine", "from": "1.0", "to": "2.0"}]
    assert case.ask("diagnose", "user", "--with", "engine==2.0")["status"] == 1
    assert case.ask("tree", "user", "--with", wheels.index / "engine-2.0-py3-none-any.whl")["status"] == 1
    assert case.ask("diagnose", "user", "--with", "engine<2", "--with", "user")["launch"]["with"] == []
    assert case.tree() == case.before and not list(case.scratch.glob("symdoctor*"))
    wheels.run("install engine==2.0")
    assert gist(predicted) == gist(case.ask("scan")) and predicted["status"] == 1
