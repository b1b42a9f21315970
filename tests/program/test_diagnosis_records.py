"""Failed imports that the loader has no part in: what the records and the binaries show."""

import platform
import shutil
import subprocess

import pytest
from program import SYMDOCTOR, ask, symdoctor
from venvs import Venv, extension, shared, write

NUMPY_1 = 'const char *texts[] = {"_ARRAY_API", "module compiled against API version 0x%x"};'
NUMPY_2 = 'const char *texts[] = {"_ARRAY_API", "C-API version 0x%x (NumPy 1.23)", "numpy._core._multiarray_umath"};'
ONLY_NUMPY_2 = NUMPY_2.replace("1.23", "2.0")


@pytest.fixture
def env(tmp_path):
    return Venv(tmp_path / "env")


def errors(env, /, *words, **options):
    report = ask(*words, "--python", env.python, **options)
    return [finding for finding in report["findings"] if finding["severity"] == "error"]


def only_error(env, module, **options):
    """Which `diagnose`, `scan` and `env` must all give."""
    [finding] = errors(env, "diagnose", module, **options)
    for command in ("scan", "env"):
        assert [other["title"] for other in errors(env, command, **options)] == [finding["title"]], command
    return finding


def package(env, name, version="1.0", code="", module=None, **options):
    write(env.site / (module or name) / "__init__.py", code)
    env.record(name, version, module or name, **options)


def test_a_lost_library_is_an_error_only_if_the_code_opens_it(env):
    library = shared(env.site / "sound/data/libdecode-1a2b3c4d.so")
    spare = shared(env.site / "sound/data/libspare.so")
    write(env.site / "sound/names.py", "NAME = 'libdecode'\n")
    code = "import ctypes, glob\nfrom .names import NAME\nctypes.CDLL(glob.glob(__path__[0] + f'/data/{NAME}*')[0])\n"
    package(env, "sound", code=code)
    spare.unlink()
    assert env.imports("sound") and errors(env, "diagnose", "sound") == []
    library.unlink()
    assert not env.imports("sound")
    assert "--force-reinstall --no-deps 'sound==1.0'" in only_error(env, "sound")["fixes"][0]["command"]


@pytest.mark.parametrize(
    ("code", "has_source"),
    [
        ("from . import tree\n", False),
        ("from . import tree\n", True),
        ("try:\n from . import tree\nexcept ImportError:\n pass\n", False),
    ],
)
def test_a_lost_extension_is_an_error_if_another_module_cannot_do_without_it(env, code, has_source):
    lost = extension(env.site / "markup/tree")
    write(env.site / "markup/html.py", code)
    write(env.site / "markup/tree/__init__.pyi")
    if has_source:
        write(env.site / "markup/tree.py")
    package(env, "markup")
    lost.unlink()
    assert bool(errors(env, "scan")) == (not has_source and "try" not in code)


def test_a_package_whose_whole_folder_went_with_a_twin(env):
    extension(env.site / "cv2/cv2")
    package(env, "opencv-python-headless", module="cv2")
    shutil.rmtree(env.site / "cv2")
    finding = only_error(env, "cv2")
    assert "'opencv-python-headless==1.0'" in finding["fixes"][0]["command"]
    assert errors(env, "explain", stdin=env.run("import cv2").stderr)[0]["title"] == finding["title"]


def test_a_soname_tells_the_version_of_a_package_that_is_numbered_alike(env):
    old = shared(env.site / "urdf/liburdf.so.4.0")
    extension(env.site / "robot/_C", needs=[old], rpath="$ORIGIN/../urdf")
    package(env, "robot", code="from . import _C\n", requires=["urdf"])
    old.unlink()
    shared(env.site / "urdf/liburdf.so.6.0")
    env.record("urdf", "6.0.1", "urdf")
    assert only_error(env, "robot")["fixes"][0]["command"].endswith("'urdf==4.0.*'")


def test_a_module_that_was_compiled_from_python_makes_the_imports_of_its_source(env):
    write(env.site / "fmt/core.py", "import lexer\n")
    extension(env.site / "fmt/core")
    package(env, "fmt", code="from . import core\n", requires=["lexer"])
    assert "`lexer`, which is not installed" in only_error(env, "fmt")["title"]


@pytest.mark.parametrize(
    ("first", "second", "is_error"),
    [(("rt-gpu", "1.2"), ("rt", "1.2"), True), (("cv", "4.9"), ("cv-headless", "4.9"), False)],
)
def test_two_wheels_that_own_one_file(env, first, second, is_error):
    for size, (name, version) in enumerate([first, second]):
        extension(env.site / "lib/_core", source=f"char padding[{1 + size * 9000}] = {{1}};")
        package(env, name, version, "from . import _core\n", module="lib", sizes=True)
    if is_error:
        assert "'rt-gpu==1.2'" in only_error(env, "lib")["fixes"][0]["command"]
    else:
        assert errors(env, "scan") == []


def test_a_breached_pin_is_an_error_only_where_the_package_enforces_it(env):
    package(env, "numpy", "2.3.0")
    package(env, "plots", code="import numpy\n", requires=["numpy<2"])
    assert errors(env, "scan") == []
    package(env, "numba", "0.61.2", "import numpy\n", requires=["numpy<2.3,>=1.24"])
    assert only_error(env, "numba")["fixes"][0]["command"].endswith("'numpy>=1.24,<2'")


@pytest.mark.parametrize(
    ("texts", "numpy", "wanted"),
    [
        (NUMPY_1, "2.1.0", "numpy<2"),
        (NUMPY_1, "1.26.4", None),
        (NUMPY_2, "2.1.0", None),
        (NUMPY_2, "1.21.0", "numpy>=1.23,<2"),
    ],
)
def test_an_extension_for_another_numpy(env, texts, numpy, wanted):
    package(env, "numpy", numpy)
    extension(env.site / "table/_core", source=texts, calls=["PyCapsule_GetPointer"])
    package(env, "table", code="from . import _core\n")
    if wanted:
        assert only_error(env, "table")["fixes"][0]["command"].endswith(f"'{wanted}'")
    else:
        assert errors(env, "scan") == []


@pytest.mark.parametrize(
    ("core", "requires", "is_error"),
    [(NUMPY_2, "numpy>=1.21", False), (NUMPY_2, "numpy>=2", True), (ONLY_NUMPY_2, "numpy>=1.21", True)],
)
def test_one_module_may_be_meant_for_a_newer_numpy_than_the_rest(env, core, requires, is_error):
    package(env, "numpy", "1.26.4")
    extension(env.site / "table/_core", source=core, calls=["PyCapsule_GetPointer"])
    extension(env.site / "table/_strings", source=ONLY_NUMPY_2, calls=["PyCapsule_GetPointer"])
    package(env, "table", requires=[requires])
    assert bool(errors(env, "scan")) == bool(errors(env, "diagnose", "table")) == is_error
    assert errors(env, "diagnose", "table._strings")


@pytest.mark.parametrize(
    ("numpy", "broken", "summary", "specs"),
    [
        ("1.26.4", "young", "downgrade young", "'young<1.0' 'numpy==1.26.4'"),
        ("2.1.0", "aged", "upgrade aged", "'aged>1.0,<2' 'numpy==2.1.0'"),
    ],
)
def test_numpy_is_not_moved_from_under_a_package_that_works(env, numpy, broken, summary, specs):
    """Neither declares what its compiled code needs."""
    package(env, "numpy", numpy)
    for name, texts in (("aged", NUMPY_1), ("young", ONLY_NUMPY_2)):
        extension(env.site / name / "_core", source=texts, calls=["PyCapsule_GetPointer"])
        package(env, name, code="from . import _core\n")
    first = only_error(env, broken)["fixes"][0]
    assert first["summary"].startswith(summary) and first["command"].endswith(specs)


def test_an_optional_speed_up_for_another_numpy_is_no_error_of_its_user(env):
    package(env, "numpy", "2.1.0")
    extension(env.site / "_fast", source=NUMPY_1, calls=["PyCapsule_GetPointer"])
    package(env, "table", code="try:\n    import _fast\nexcept ImportError:\n    pass\n")
    assert errors(env, "diagnose", "table") == []


def test_a_wheel_for_musl(env):
    extension(env.site / "procs/_linux", needs=[shared(env.prefix / "away/libc.musl.so.1")])
    package(
        env,
        "procs",
        code="import importlib\nimportlib.import_module('procs._lin' + 'ux')\n",
        tag=f"cp36-abi3-musllinux_1_2_{platform.machine()}",
    )
    shutil.rmtree(env.prefix / "away")
    assert not env.imports("procs") and "musllinux" in only_error(env, "procs")["title"]


def test_a_wheel_from_another_system(env):
    write(env.site / "crypto/_rust.abi3.so", "\xcf\xfa\xed\xfe" + "x" * 200)
    package(env, "crypto", code="from . import _rust\n", tag="cp39-abi3-macosx_10_9_universal2")
    assert not env.imports("crypto")
    assert "built for another Python or system" in only_error(env, "crypto")["title"]


@pytest.mark.parametrize("variable", ["PYTHONPATH", "PYTHONUSERBASE"])
def test_a_stray_copy_hides_the_environments_own(tmp_path, variable):
    env = Venv(tmp_path / "env", system_site_packages=variable == "PYTHONUSERBASE")
    stray = tmp_path / "stray"
    folder = stray if variable == "PYTHONPATH" else stray / env.site.relative_to(env.prefix)
    for site, calls in ((env.site, []), (folder, ["lacking"])):
        extension(site / "solver/_core", calls=calls)
        write(site / "solver/__init__.py", "from . import _core\n")
    env.record("solver", "2.0", "solver")
    found = errors(env, "diagnose", "solver", env={variable: stray})
    assert bool(found) != env.imports("solver", {variable: stray})
    if variable == "PYTHONPATH":
        assert "hides the environment's own solver 2.0" in found[0]["title"]
        assert (found[0]["fixes"][0]["command"], found[0]["fixes"][0]["status"]) == ("unset PYTHONPATH", "verified")


def test_a_stale_python_home(env, tmp_path):
    home = {"PYTHONHOME": tmp_path / "gone"}
    assert env.run("pass", home).returncode != 0
    [finding] = errors(env, "env", env=home)
    assert finding["fixes"][0]["command"] == "unset PYTHONHOME"


def test_all_that_one_package_breaks_is_one_finding_and_a_baseline_accepts_its_parts(env, tmp_path):
    for name in ("one", "two"):
        library = shared(env.site / f"engine/lib{name}.so", defines=[f"{name}_new"])
        extension(env.site / f"{name}/_core", calls=[f"{name}_new"], needs=[library], rpath="$ORIGIN/../engine")
        package(env, name, code="from . import _core\n", requires=["engine>=2,<3"])
        shared(library)
    env.record("engine", "1.0", "engine")
    [finding] = errors(env, "scan")
    assert finding["breaks"] == ["one", "two"]
    baseline = tmp_path / "baseline.json"
    symdoctor("diagnose", "one", "--python", env.python, "--write-baseline", baseline)
    assert symdoctor("scan", "--python", env.python, "--baseline", baseline).returncode == 1
    symdoctor("scan", "--python", env.python, "--write-baseline", baseline)
    accepted = symdoctor("diagnose", "two", "--python", env.python, "--baseline", baseline)
    assert accepted.returncode == 0 and accepted.stdout.startswith("broken: ")
    scanned = symdoctor("scan", "--python", env.python, "--baseline", baseline)
    assert scanned.returncode == 0 and scanned.stdout.startswith("ok: only errors that you have accepted")


def test_errors_that_each_need_a_folder_share_one_export(env):
    for name in ("one", "two"):
        library = shared(env.site / f"vendor/{name}/lib{name}.so", defines=[name])
        extension(env.site / f"{name}/_core", calls=[name], needs=[library])
        package(env, name, code="from . import _core\n")
    exports = {finding["fixes"][0]["command"] for finding in errors(env, "scan")}
    [export] = exports
    path = export.removeprefix("export LD_LIBRARY_PATH=")
    assert env.imports("one, two", {"LD_LIBRARY_PATH": path})


@pytest.mark.parametrize(
    "source",
    [
        'x = f"{"a" + f"{1}"}"\nfrom . import _core\n',
        "class A:\n    from . import _core\n",
        "match 1:\n    case 2:\n        pass\nfrom . import _core\n",
    ],
)
def test_all_valid_python_is_read(env, source):
    extension(env.site / "pkg/_core", calls=["lacking"])
    package(env, "pkg", code=source)
    assert ask("diagnose", "pkg", "--python", env.python)["verdict"] == "fails"


def test_an_import_hook_is_named_as_unchecked(env):
    write(
        env.site / "hook.pth", "import sys; sys.meta_path.insert(0, type('F', (), {'find_spec': lambda *a: None})())\n"
    )
    package(env, "pkg")
    assert "hook.pth" in ask("diagnose", "pkg", "--python", env.python)["unchecked"][0]


def test_the_program_in_a_venv_means_that_venv(env):
    extension(env.site / "pkg/_core", calls=["lacking"])
    package(env, "pkg", code="from . import _core\n")
    program = shutil.copy(SYMDOCTOR, env.prefix / "bin")
    assert symdoctor("scan", program=program).returncode == 1


class TestWhatTheFilesDoNotShow:
    @pytest.mark.parametrize("code", ["raise ImportError('no such licence')", "import os; os.abort()"])
    @pytest.mark.parametrize("words", [("diagnose", "pkg", "--check"), ("env", "--check", "pkg")])
    def test_check_fails_with_the_real_import(self, env, code, words):
        extension(env.site / "pkg/_core")
        package(env, "pkg", code=f"from . import _core\n{code}\n")
        assert errors(env, "diagnose", "pkg") == []
        assert ask(*words, "--python", env.python)["verdict"] == "fails"
        extension(env.site / "pkg/_unused", needs=[shared(env.prefix / "away/libback-end.so")])
        package(env, "pkg", code="from . import _core\n")
        shutil.rmtree(env.prefix / "away")
        assert ask(*words, "--python", env.python)["status"] == 0

    def test_explain_looks_at_each_package_of_a_chained_traceback(self, env):
        package(env, "numpy", "2.1.0")
        extension(env.site / "table/_core", source=NUMPY_1, calls=["PyCapsule_GetPointer"])
        package(env, "table", code="from . import _core\nraise ValueError('sizes differ')\n")
        lazy = "import importlib\ntry:\n    importlib.import_module('ta' + 'ble')\n"
        lazy += "except Exception as e:\n    raise RuntimeError('no') from e\n"
        package(env, "models", code=lazy)
        report = ask("explain", stdin=env.run("import models").stderr)
        assert report["findings"][0]["title"].startswith("table 1.0 was built for an older numpy")

    def test_beside_a_real_failure_a_breached_pin_is_the_first_suspect(self, env):
        package(env, "arrays", "3.0")
        package(env, "colours", "3.0")
        package(env, "pkg", code="from arrays import old_name\n", requires=["colours<2", "arrays>=1,<2"])
        assert errors(env, "diagnose", "pkg") == []
        for [finding] in (
            errors(env, "explain", stdin=env.run("import pkg").stderr),
            errors(env, "diagnose", "pkg", "--check"),
        ):
            assert finding["confidence"] == "likely" and finding["fixes"][0]["command"].endswith("'arrays>=1,<2'")

    def test_the_repair_that_is_offered_makes_the_import_that_failed(self, env):
        package(env, "arrays", "3.0")
        write(env.site / "pkg/stats.py", "import arrays.old_part\n")
        package(env, "pkg", code="def later():\n    from arrays import old_name\n", requires=["arrays<2"])

        def answer(code):
            return symdoctor("explain", "--python", env.python, stdin=env.run(code).stderr).stdout

        assert "`import pkg.stats` fails" in answer("import pkg.stats")
        assert "symdoctor fix pkg.stats --install" in answer("import pkg.stats")
        # No import fails, so `fix` would find nothing to do.
        in_a_call = answer("import pkg; pkg.later()")
        assert "`import pkg` works" in in_a_call and "'arrays<2'" in in_a_call and "symdoctor fix" not in in_a_call

    def test_explain_looks_at_an_optional_package_that_the_error_names(self, env):
        package(env, "numpy", "2.1.0")
        extension(env.site / "table/_core", source=NUMPY_1, calls=["PyCapsule_GetPointer"])
        package(env, "table", code="from . import _core\n")
        package(env, "frames", code="def save():\n    raise ImportError(\"no engine; tried: 'absent', 'table'.\")\n")
        [finding] = errors(env, "explain", stdin=env.run("import frames; frames.save()").stderr)
        assert finding["title"].startswith("table 1.0 was built for an older numpy")
        assert errors(env, "explain", stdin=env.run("from frames import table").stderr) == []

    def test_a_command_from_the_text_is_for_the_python_that_was_named(self, env):
        package(env, "xmlsec")
        text = "xmlsec.InternalError: (-1, 'lxml & xmlsec libxml2 library version mismatch')"
        [finding] = errors(env, "explain", stdin=text)
        assert finding["fixes"][0]["command"].startswith(f"{env.python} -m pip install")

    def test_an_error_that_is_not_the_loaders_is_not_doubted_because_the_libraries_load(self, env, tmp_path):
        package(env, "pkg", code="raise AttributeError(\"module 'lib' has no attribute 'X509_V_FLAG_GONE'\")\n")
        package(env, "numpy", "2.1.0")
        extension(tmp_path / "lib/_other", source=NUMPY_1, calls=["PyCapsule_GetPointer"])
        said = symdoctor("explain", stdin=env.run("import pkg").stderr, cwd=tmp_path).stdout
        assert "pyopenssl/too-old" in said and "`import pkg` loads" not in said and "diagnose pkg" not in said

    def test_explain_follows_a_part_that_its_package_does_not_import(self, env):
        write(env.site / "pkg/reader.py", "import ctypes\nctypes.CDLL('libzzqxgone.so.1')\n")
        package(env, "pkg")
        assert errors(env, "diagnose", "pkg") == []
        traceback = env.run("import pkg.reader").stderr.rpartition("OSError")[0]
        [finding] = errors(env, "explain", stdin=traceback + "ImportError: Unable to find the reader\n")
        assert finding["missing"]["libraries"] == ["libzzqxgone.so.1"]

    @pytest.mark.parametrize("code", ["import absent_module", "undefined_name"])
    def test_a_slip_is_no_proof_against_a_native_package(self, env, code):
        extension(env.site / "pkg/_extra", calls=["lacking"], needs=[shared(env.site / "libx.so")], rpath="$ORIGIN/..")
        package(env, "pkg", code=code)
        assert errors(env, "explain", stdin=env.run("import pkg").stderr) == []

    def test_an_error_that_names_no_package_is_looked_for_in_the_active_environment(self, env):
        library = shared(env.site / "vendor/lib/libpart.so.9", defines=["part"])
        extension(env.site / "pkg/_late", calls=["part"], needs=[library])
        package(env, "pkg")
        text = env.run("import pkg._late").stderr
        [finding] = errors(env, "explain", stdin=text)
        assert finding["fixes"][0]["status"] == "verified"


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the atlas is of x86-64 wheels")
class TestAtlas:
    OLD = "_ZN3c104cuda9SetDeviceEi"
    NEW = "torch_get_mutable_data_ptr"

    def stack(self, env, torch, symbol, also_needs=(), **options):
        core = shared(env.site / "torch/lib/libtorch_cpu.so")
        package(env, "torch", torch, "import ctypes\nctypes.CDLL(__path__[0] + '/lib/libtorch_cpu.so')\n")
        extension(env.site / "ops/_C", calls=[symbol], needs=[core, *also_needs], rpath="$ORIGIN/../torch/lib")
        package(env, "ops", code="import torch\nfrom . import _C\n", **options)

    def test_why_names_the_releases(self):
        assert ask("why", "--text-only", self.OLD)["releases"] == "torch 2.1 to 2.2"
        assert ask("why", "--text-only", "ncclCommRegister")["releases"] == "nccl 2.19 and later"
        assert "releases" not in ask("why", "--text-only", "torch_of_nobody")

    def test_an_unknown_extension_is_dated_by_its_symbols_and_the_base_stays(self, env):
        self.stack(env, "2.5.1", self.OLD, tag="cp311-abi3-manylinux2014_x86_64")
        finding = only_error(env, "ops")
        assert finding["title"] == "ops 1.0 was built for torch 2.1 to 2.2, but torch 2.5.1 is installed"
        assert finding["fixes"][0]["command"].endswith("'ops>1.0' 'torch==2.5.1'")

    def test_that_shows_while_another_library_is_missing(self, env, tmp_path):
        self.stack(env, "2.5.1", self.OLD, [shared(tmp_path / "away/libvendor.so")])
        shutil.rmtree(tmp_path / "away")
        assert sum("built for torch 2.1 to 2.2" in one["title"] for one in errors(env, "diagnose", "ops")) == 1

    def test_a_torch_past_the_atlas_is_no_reason_to_go_back(self, env):
        self.stack(env, "9.0.0", self.NEW)
        finding = only_error(env, "ops")
        assert "built for torch 2" not in finding["title"]
        assert not any("torch==2" in (fix["command"] or "") for fix in finding["fixes"])

    @pytest.mark.parametrize(
        ("pinning", "wanted"), [((), "'torchvision==0.22.1' 'torch==2.7.1'"), (("a", "b"), "install 'torch==2.5.1'")]
    )
    def test_the_companion_moves_unless_three_packages_pin_the_base(self, env, pinning, wanted):
        core = shared(env.site / "torch/lib/libtorch_cpu.so")
        package(env, "torch", "2.7.1")
        extension(env.site / "torchvision/_C", calls=[self.OLD], needs=[core], rpath="$ORIGIN/../torch/lib")
        for name in ("torchvision", *pinning):
            package(env, name, "0.20.1", requires=["torch==2.5.1"])
        assert only_error(env, "torchvision")["fixes"][0]["command"].endswith(wanted)


class TestDriver:
    def torch(self, env, cuda):
        write(env.site / "torch/version.py", f"__version__ = '2.11.0'\ncuda = '{cuda}'\n")
        extension(env.site / "torch/_C")
        package(env, "torch", "2.11.0", "from . import _C\n")

    @pytest.mark.parametrize(("driver", "rules"), [("535.104", ["env/driver-too-old"]), ("580.65.06", []), ("580", [])])
    def test_it_is_held_against_the_cuda_of_torch(self, env, driver, rules):
        self.torch(env, "13.0")
        assert errors(env, "diagnose", "torch") == []
        for words in (["diagnose", "torch"], ["scan"], ["env"]):
            assert [one["rule"] for one in errors(env, *words, "--driver", driver)] == rules

    def test_its_libraries_are_taken_as_given_and_a_provider_must_load(self, env, tmp_path):
        needs = [shared(tmp_path / "away" / name) for name in ("libnvidia-absent.so.1", "libcublasLt.so.9")]
        shared(env.site / "onnxruntime/capi/libonnxruntime_providers_cuda.so", needs=needs)
        package(env, "onnxruntime")
        shutil.rmtree(tmp_path / "away")
        assert errors(env, "diagnose", "onnxruntime") == []
        [finding] = errors(env, "diagnose", "onnxruntime", "--driver", "550.54")
        assert "libcublasLt.so.9" in finding["title"]

    @pytest.mark.parametrize("value", ["", "12.4", "latest", "535;x"])
    def test_anything_but_a_version_is_refused(self, value):
        done = symdoctor("diagnose", "/bin/sh", "--driver", value)
        assert done.returncode == 2 and "--driver" in done.stderr


def test_a_faulthandler_dump_names_the_package(env):
    package(env, "numpy", "2.1.0")
    extension(env.site / "table/_core", source=NUMPY_1, calls=["PyCapsule_GetPointer"])
    package(env, "table", code="from . import _core\nimport os\nos.abort()\n")
    dump = env.run("import table", {"PYTHONFAULTHANDLER": "1"}).stderr
    assert "Fatal Python error" in dump
    assert ask("explain", stdin=dump)["findings"][0]["cause"] == "c-interface"


@pytest.mark.parametrize(
    ("manifests", "place"),
    [
        ({"pixi.toml": "", "member/readme": ""}, ".pixi/envs/default"),
        (
            {
                "pyproject.toml": "[tool.uv.workspace]\nmembers = ['member']\n",
                "uv.lock": "",
                "member/pyproject.toml": "",
            },
            ".venv",
        ),
    ],
)
def test_a_projects_environment_is_found_from_below(tmp_path, manifests, place):
    for name, text in manifests.items():
        write(tmp_path / name, text)
    env = Venv(tmp_path / place)
    package(env, "pkg")
    assert ask("diagnose", "pkg", cwd=tmp_path / "member")["launch"]["python"].startswith(str(env.prefix))


def test_a_venv_whose_python_is_gone_is_not_replaced_by_another(env):
    for link in env.prefix.glob("bin/python*"):
        link.unlink()
        link.symlink_to("/gone/python3")
    done = symdoctor("scan", env={"VIRTUAL_ENV": env.prefix})
    assert done.returncode == 2 and str(env.prefix) in done.stderr


@pytest.mark.parametrize("flag", ["", "-E", "-I"])
def test_the_flags_of_a_scripts_first_line_count(env, tmp_path, flag):
    for site, calls in ((env.site, []), (tmp_path / "stray", ["lacking"])):
        extension(site / "solver", calls=calls)
    script = write(tmp_path / "tool", f"#!{env.python} {flag}\nimport solver\n")
    script.chmod(0o755)
    variables = {"PYTHONPATH": str(tmp_path / "stray")}
    real = subprocess.run([script], env=variables, capture_output=True).returncode
    assert ask("diagnose", script, env=variables)["status"] == real == (0 if flag else 1)
