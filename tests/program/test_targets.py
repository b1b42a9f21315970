"""What a target's name stands for, and who loads it."""

import subprocess

import pytest
from venvs import FOREIGN_SUFFIX, Venv, diagnose, extension, shared, write


@pytest.fixture
def env(tmp_path):
    return Venv(tmp_path / "env")


def program(path, *flags, source="int main(void) { return 0; }"):
    path.parent.mkdir(exist_ok=True)
    subprocess.run(["cc", "-x", "c", "-", "-x", "none", "-o", path, *flags], input=source, text=True, check=True)
    return path


def script(path, text):
    write(path, text).chmod(0o755)
    return path


def paths(report):
    return [target["path"] for target in report["targets"]]


def test_the_kinds_of_target_are_tried_in_order(env, tmp_path):
    here, module = shared(tmp_path / "cwd/thing"), write(env.site / "thing.py")
    of_distribution, on_path = write(env.site / "other/__init__.py"), program(tmp_path / "bin/thing")
    env.record("thing", "1", "other")
    variables = {"VIRTUAL_ENV": env.prefix, "PATH": on_path.parent}
    for expected in (here, module, of_distribution, on_path):
        assert paths(diagnose("thing", "--cwd", here.parent, env=variables)) == [str(expected)]
        expected.unlink()
        if expected == of_distribution:
            expected.parent.rmdir()


def test_a_folder_here_does_not_hide_a_program(env, tmp_path):
    (tmp_path / "tool").mkdir()
    tool = program(tmp_path / "bin/tool")
    assert paths(diagnose("tool", "--python", env.python, "--cwd", tmp_path, env={"PATH": tool.parent})) == [str(tool)]


def test_a_bare_name_is_each_file_of_the_environment_and_else_the_loaders(env, tmp_path):
    elsewhere = shared(tmp_path / "lib/libtwice.so")
    variables = {"VIRTUAL_ENV": env.prefix, "LD_LIBRARY_PATH": elsewhere.parent}
    assert paths(diagnose("libtwice.so", env=variables)) == [str(elsewhere)]
    copies = [shared(env.site / name / "libtwice.so") for name in "ab"]
    (env.site / "c").mkdir()
    (env.site / "c/libtwice.so").symlink_to(copies[0])
    assert paths(diagnose("libtwice.so", env=variables)) == [str(copy) for copy in copies]


def test_a_distribution_of_libraries_stands_for_them(env):
    library = shared(env.site / "vendor/part/lib/libpart.so.1")
    write(env.site / "vendor/__init__.py")
    env.record("vendor-part", "1", "vendor")
    assert paths(diagnose("Vendor_Part", "--python", env.prefix)) == [str(library)]


def test_a_distribution_in_a_namespace_stands_for_its_own_part(env):
    mine = write(env.site / "space/mine/__init__.py", "x = 1")
    write(env.site / "space/theirs/__init__.py")
    env.record("space-mine", "1", "space/mine")
    assert paths(diagnose("space-mine", "--python", env.prefix)) == [str(mine)]


@pytest.mark.parametrize(
    ("typed", "words"),
    [
        ("packge", "the nearest is `package`"),
        ("package.iner", "the nearest is `package.inner`"),
        ("libengin.so", "the nearest is `libengine.so`"),
        ("env/pyvenv.cgf", "the nearest is `env/pyvenv.cfg`"),
        ("env/", "is a folder"),
        ("", "empty"),
    ],
)
def test_no_such_target(env, tmp_path, typed, words):
    write(env.site / "package/inner.py")
    write(env.site / "package/libengine.so")
    assert words in diagnose(typed, "--python", env.python, "--cwd", tmp_path)["error"]["message"]


def test_options_that_name_nothing_are_errors(env, tmp_path):
    library = shared(tmp_path / "libx.so")
    assert "no Python" in diagnose("x", "--python", library)["error"]["message"]
    assert "absent" in diagnose(library, "--python", env.python, "--import", "absent")["error"]["message"]
    assert "absent" in diagnose(library, "--host", "absent")["error"]["message"]


def test_origin_is_the_folder_of_the_link_that_was_named(tmp_path):
    library = shared(tmp_path / "real/liba.so", needs=[shared(tmp_path / "real/libb.so")], runpath="$ORIGIN")
    (tmp_path / "liba.so").symlink_to(library)
    assert diagnose(library)["verdict"] == "loads"
    assert diagnose(tmp_path / "liba.so")["verdict"] == "fails"


class TestScripts:
    @pytest.fixture
    def runner(self, tmp_path):
        """An interpreter that starts only with tmp_path/lib on LD_LIBRARY_PATH."""
        return program(tmp_path / "bin/runner", "-Wl,--no-as-needed", shared(tmp_path / "lib/libneeded.so"))

    @pytest.mark.parametrize(
        ("line", "works"),
        [
            ("#!{bin}/runner -x\n", False),
            ("#! /usr/bin/env runner\n", False),
            ("#!/usr/bin/env -S -u X LD_LIBRARY_PATH={lib} runner -x\n", True),
            ("#!/usr/bin/env absent\n", False),
            ("#!/usr/bin/env sh -e\n", False),
            ("#!/absent\n", False),
            ("#!/bin/sh\r\n", False),
            ("#!/bin/sh", True),
            ("#!{bin}/inner\n", True),
        ],
    )
    def test_the_first_line_is_followed_as_the_kernel_does(self, tmp_path, runner, line, works):
        script(tmp_path / "bin/inner", "#!/usr/bin/env sh\n")
        path = script(tmp_path / "job", line.format(bin=runner.parent, lib=tmp_path / "lib"))
        variables = {"PATH": f"{runner.parent}:/usr/bin:/bin"}
        assert (subprocess.run(["/bin/sh", "-c", path], env=variables, capture_output=True).returncode == 0) == works
        assert diagnose(path, env=variables)["verdict"] == (
            "fails" if not works else "loads" if "runner" in line else "unknown"
        )

    def test_a_python_scripts_imports_are_followed(self, env, tmp_path):
        extension(tmp_path / "beside", calls=["lacking"])
        source = "import sys\ndef main():\n  import beside\nif __name__ == '__main__':\n  sys.exit(main())\n"
        report = diagnose(script(tmp_path / "tool", f"#!{env.python}\n{source}"))
        assert (report["verdict"], report["assumptions"]) == ("fails", [f"tool is run by {env.python}"])
        relaunch = f"#!/bin/sh\n'''exec' '{env.python}' \"$0\" \"$@\"\n' '''\n"
        assert diagnose(script(tmp_path / "tool", relaunch + source))["verdict"] == "fails"
        assert diagnose(write(tmp_path / "train.py", source), "--python", env.python)["verdict"] == "fails"
        assert diagnose(write(tmp_path / "train.py", "import json"), "--python", env.python)["verdict"] == "loads"


class TestHosts:
    @pytest.mark.parametrize(
        ("symbol", "host"),
        [
            ("napi_create_object", "node"),
            ("Rf_protect", "R"),
            ("palloc", "postgres"),
            ("Perl_croak", "perl"),
            ("rb_define_class", "ruby"),
            ("zend_parse_parameters", "php"),
            ("lua_pushnil", "lua"),
            ("enif_make_atom", "beam.smp"),
            ("ap_hook_handler", "apache2"),
            ("ngx_palloc", "nginx"),
            ("PyLong_FromLong", "python3"),
        ],
    )
    def test_a_plug_in_is_unknown_without_its_host(self, tmp_path, symbol, host):
        report = diagnose(shared(tmp_path / "plugin.so", calls=[symbol]), env={"PATH": "/none"})
        assert report["verdict"] == "unknown"
        assert any("--host" in text and host in text for text in map(str, report["findings"] + report["assumptions"]))

    def test_with_its_host_there_is_a_verdict(self, tmp_path):
        node = program(tmp_path / "node", "-rdynamic", source="void napi_old(void) {} int main(void) { return 0; }")
        assert diagnose(shared(tmp_path / "a.node", calls=["napi_old"]), "--host", node)["verdict"] == "loads"
        assert diagnose(shared(tmp_path / "b.node", calls=["napi_new"]), "--host", node)["verdict"] == "fails"

    @pytest.mark.parametrize("library", ["libjvm.so", "libR.so"])
    def test_a_library_that_the_host_has_open_is_not_missing(self, tmp_path, library):
        runtime = shared(tmp_path / "far" / library)
        plugin = shared(tmp_path / "plugin.so", needs=[runtime])
        assert diagnose(plugin)["verdict"] == "unknown"
        assert diagnose(plugin, "--host", "none", "--open-global", runtime)["verdict"] == "loads"

    def test_a_missing_library_fails_whatever_the_host(self, tmp_path):
        plugin = shared(tmp_path / "a.node", calls=["napi_x"], needs=[shared(tmp_path / "far/libfar.so")])
        assert diagnose(plugin)["verdict"] == "fails"

    def test_a_stray_extension_gets_the_active_python_if_it_fits(self, env, tmp_path):
        variables = {"VIRTUAL_ENV": env.prefix, "PATH": "/none"}
        report = diagnose(extension(tmp_path / "build/core"), env=variables)
        assert (report["verdict"], report["targets"][0]["host"]) == ("loads", str(env.python))
        assert (
            diagnose(extension(tmp_path / "build/core", suffix=FOREIGN_SUFFIX), env=variables)["verdict"] == "unknown"
        )


class TestOwnRules:
    def test_each_kind_of_table_is_used(self, env, tmp_path):
        rules = write(
            tmp_path / "mine.toml",
            """format = 1
            import = [{ module = "pkg", step = [{ open = "libengine.so.*", global = true, assumption = "it opens" }] }]
            first = [{ import = "pkg", libraries = ["libengine.so*"] }]
            opens = [{ library = "libengine.so.{n:#}", names = ["libgpu.so.{n}"], on_failure = "swallowed" }]
            host = [{ name = "Editor", programs = ["editor"], symbols = ["editor_*"] }]""",
        )
        write(env.site / "pkg/__init__.py")
        user = extension(env.site / "user", needs=[shared(env.site / "pkg/libengine.so.3", runpath="$ORIGIN")])
        assert diagnose(user)["verdict"] == "fails"
        report = diagnose(user, "--rules", rules)
        assert (report["verdict"], report["assumptions"]) == ("fails-later", ["pkg is imported first", "it opens"])
        shared(env.site / "pkg/libgpu.so.3")
        assert diagnose(user, "--rules", rules)["verdict"] == "loads"
        assert diagnose(shared(tmp_path / "p.so", calls=["editor_open"]), "--rules", rules)["verdict"] == "unknown"

    @pytest.mark.parametrize(
        ("text", "words"),
        [
            ('import = [{ module = "a", step = [{ open = "x", import = "y" }] }]', "exactly one of"),
            ('import = [{ module = "a", step = [{ open = "x", releases = "new" }] }]', "version constraint"),
            ('import = [{ module = "a", step = [{ open = "x", on_failure = "warn" }] }]', "fatal, swallowed"),
            ('import = [{ module = "a", step = [{ open = "x", values = { cuda = "12" } }] }]', "`reads`"),
            ('opens = [{ library = "liba.so", names = ["libb.so.{n}"] }]', "captures no `n`"),
            ('host = [{ name = "A", programs = ["a"] }]', "`symbols` is missing"),
        ],
    )
    def test_a_faulty_one_is_refused_with_its_line(self, tmp_path, text, words):
        message = diagnose("sh", "--rules", write(tmp_path / "mine.toml", f"format = 1\n{text}\n"))["error"]["message"]
        assert "mine.toml:2:" in message
        assert words in message
