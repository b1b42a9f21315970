"""What an import loads. Each verdict is held against what Python really does."""

import os
import shutil
import sys
import textwrap

import pytest
from venvs import FOREIGN_SUFFIX, SUFFIX, Venv, diagnose, extension, shared, write


@pytest.fixture(scope="module")
def parts(tmp_path_factory):
    """`good` loads; `bad` and libbad.so need a library that is gone."""
    folder = tmp_path_factory.mktemp("parts")
    gone = shared(folder / "libgone.so")
    extension(folder / "good")
    extension(folder / "bad", needs=[gone])
    shared(folder / "libbad.so", needs=[gone])
    gone.unlink()
    return folder


@pytest.fixture
def env(tmp_path):
    return Venv(tmp_path / "env")


def package(env, parts, source, name="pkg"):
    shutil.copytree(parts, env.site / name)
    write(env.site / name / "__init__.py", textwrap.dedent(source))
    return env.site / name


FAILING = [
    "from . import bad",
    "import pkg.bad as b",
    "from .bad import *",
    "from .sub import *",
    "import pkg.space.inner",
    "import importlib\nimportlib.import_module('.bad', __name__)",
    "try:\n  from . import bad\nexcept ImportError as e:\n  raise RuntimeError('no') from e",
    "try:\n  from . import bad\nexcept ImportError as e:\n  if id(e):\n    raise\n  else:\n    raise OSError",
    "try:\n  from . import bad\nexcept ModuleNotFoundError:\n  pass",
    "try:\n  from . import bad\nfinally:\n  pass",
    "try:\n  import absent\nexcept ImportError:\n  from . import bad",
    "try:\n  from . import middle\nexcept ImportError:\n  pass\nfrom . import middle",
    "import sys\nif sys.platform == 'win32':\n  pass\nelif sys.version_info >= (3, 6):\n  from . import bad",
    "import os, platform\nLINUX = os.name == 'posix' and platform.system() == 'Linux'\nif LINUX: from . import bad",
    "import os\nif os.environ.get('PURE', '0') != '1':\n  from . import bad",
    "if __package__ or '.' in __name__:\n  from . import bad\nelse:\n  import bad",
    "try:\n  SETUP\nexcept NameError:\n  SETUP = False\nif SETUP:\n  pass\nelse:\n  from . import bad",
    "if not id(0):\n  raise SystemError\nelse:\n  from . import bad",
    "def start():\n  from . import bad\nstart()",
    "import ctypes, os\npath = os.path.join(__path__[0], 'libbad.so')\nctypes.CDLL(path)",
    "import ctypes\ntry:\n  ctypes.CDLL(f'{__path__[0]}/libbad.so')\nexcept ImportError:\n  pass",
    "import ctypes\nctypes.cdll.LoadLibrary('libgone.so')",
]

WORKING = [
    "from . import good",
    "from . import sub",
    "try:\n  from . import bad\nexcept ImportError:\n  from . import good",
    "try:\n  from . import middle\nexcept Exception:\n  pass",
    "try:\n  from . import good\nexcept ImportError:\n  from . import bad",
    "try:\n  import absent\nexcept ImportError:\n  pass\nelse:\n  from . import bad",
    "try:\n  import absent\n  from . import bad\nexcept ModuleNotFoundError:\n  pass",
    "try:\n  import sys, time\nexcept ImportError:\n  from . import bad",
    "try:\n  from . import bad\nexcept ImportError as e:\n  if not id(e):\n    raise",
    "import contextlib\nwith contextlib.suppress(ImportError):\n  from . import bad",
    "import typing as t\nif t.TYPE_CHECKING:\n  from . import bad",
    "if __name__ == '__main__':\n  from . import bad",
    "import sys\nif sys.version_info[0] < 3 or sys.platform in ('win32', 'darwin'):\n  from . import bad",
    "import sys\nif sys.platform != 'linux' and id(0):\n  from . import bad",
    "if not id(0):\n  from . import bad",
    "import sys\nON = sys.platform == 'linux'\nif id(0):\n  ON = False\nif ON:\n  from . import bad",
    "ON = True\ndef off():\n  global ON\n  ON = False\noff()\nif ON:\n  from . import bad",
    "def later():\n  from . import bad",
    "def start():\n  if id(0):\n    return\n  from . import bad\nstart()",
    "def start():\n  from . import bad\nid(0) or start()\nlater = lambda: start()",
    "'''\nfrom . import bad\n'''",
    "import ctypes\ntry:\n  ctypes.CDLL('libgone.so')\nexcept OSError:\n  pass",
]


@pytest.mark.parametrize("source", FAILING + WORKING)
def test_the_verdict_is_what_python_does(env, parts, source):
    folder = package(env, parts, source)
    write(folder / "middle.py", "from . import bad")
    write(folder / "sub/__init__.py", "__all__ = ['deep']")
    write(folder / "sub/deep.py", "from .. import bad")
    write(folder / "space/inner.py", "from ..bad import *")
    assert env.imports("pkg") == (source in WORKING)
    assert diagnose("pkg", "--python", env.python)["verdict"] == ("loads" if source in WORKING else "fails")


def test_a_file_that_the_import_never_reaches_is_a_note_until_it_is_asked_about(env, parts):
    folder = package(env, parts, "")
    report = diagnose("pkg", "--python", env.python)
    assert {finding["severity"] for finding in report["findings"]} == {"note"}
    assert diagnose(folder / f"bad{SUFFIX}")["verdict"] == "fails"
    assert diagnose("pkg.bad", "--python", env.python)["verdict"] == "fails"
    assert diagnose(write(folder / "user.py", "from . import bad"))["verdict"] == "fails"
    assert diagnose(folder / f"good{SUFFIX}")["verdict"] == "loads"


def test_a_file_that_is_cut_off_fails_later_even_if_the_import_never_reaches_it(env):
    write(env.site / "pkg/__init__.py")
    os.truncate(extension(env.site / "pkg/core"), 5000)
    assert diagnose("pkg", "--python", env.python)["verdict"] == "fails-later"


def test_builds_among_which_a_package_picks_one_are_left_out(env, parts):
    write(env.site / "pkg/__init__.py")
    for release in (118, 121, 124):
        shutil.copy(parts / "libbad.so", env.site / f"pkg/libbitsandbytes_cuda{release}.so")
    assert diagnose("pkg", "--python", env.python)["findings"] == []


def test_a_failure_in_another_package_comes_first(env, parts):
    package(env, parts, "from . import bad", name="below")
    folder = package(env, parts, "import below\nfrom . import good")
    for target in ("pkg", folder / f"good{SUFFIX}"):
        assert diagnose(target, "--python", env.python)["findings"][0]["objects"][0].endswith(f"below/bad{SUFFIX}")


def test_dlopen_flags_make_symbols_global(env):
    extension(env.site / "pkg/core", defines=["core_function"])
    extension(env.site / "pkg/user", calls=["core_function"])
    for flags, works in (("os.RTLD_NOW | os.RTLD_GLOBAL", True), ("os.RTLD_NOW", False)):
        write(env.site / "pkg/__init__.py", f"import os, sys\nsys.setdlopenflags({flags})\nfrom . import core, user")
        assert env.imports("pkg") == works
        assert (diagnose("pkg", "--python", env.python)["verdict"] == "loads") == works


def test_an_inner_library_inherits_the_rpath_of_its_extension(env):
    libs = env.site / "pkg.libs"
    inner = shared(libs / "libinner.so", needs=[shared(libs / "libdeep.so")])
    extension(env.site / "pkg/lazy", needs=[inner], rpath="$ORIGIN/../pkg.libs")
    write(env.site / "pkg/__init__.py")
    env.record("pkg", "1", "pkg", "pkg.libs")
    assert env.imports("pkg.lazy")
    assert diagnose(inner)["assumptions"] == ["libinner.so is loaded by `import pkg.lazy`"]
    assert diagnose(inner)["verdict"] == diagnose("libinner.so", "--python", env.python)["verdict"] == "loads"
    assert diagnose(inner, "--host", env.python)["verdict"] == "fails"


@pytest.mark.parametrize("opens_it", [True, False])
def test_a_library_is_taken_to_be_open_only_when_the_source_opens_it(env, opens_it):
    extension(env.site / "pkg/core", needs=[shared(env.site / "libs/lib64/libbase.so.1")])
    loader = (
        "import ctypes\ndef load():\n  for name in ['libbase.so.1']:\n    ctypes.CDLL(f'{__path__[0]}/lib64/{name}')"
    )
    write(env.site / "libs/__init__.py", loader if opens_it else "def load(): pass")
    write(env.site / "pkg/__init__.py", "import libs\nlibs.load()\nfrom . import core")
    assert env.imports("pkg") == opens_it
    report = diagnose("pkg", "--python", env.python)
    assert (report["verdict"] == "loads") == opens_it
    assert ("libs/__init__.py has opened libbase.so.1" in report["assumptions"]) == opens_it


def test_an_extension_is_reached_through_the_module_that_wraps_it(env):
    base = shared(env.site / "other/libbase.so")
    extension(env.site / "other/core", needs=[base], runpath="$ORIGIN")
    write(env.site / "other/__init__.py", "from . import core")
    user = extension(env.site / "pkg/_user", needs=[base])
    write(env.site / "pkg/__init__.py")
    assert diagnose(user)["verdict"] == "fails"
    write(env.site / "pkg/user.py", "import other\nfrom . import _user")
    assert env.imports("pkg.user")
    assert diagnose(user)["verdict"] == "loads"


def test_imports_are_made_in_the_order_given(env):
    for name, defines in (("old", []), ("new", ["recent"])):
        library = shared(env.site / name / "libsame.so", defines=defines)
        extension(env.site / name / "core", calls=defines, needs=[library], runpath="$ORIGIN")
        write(env.site / name / "__init__.py", "from . import core")
    assert env.imports("new, old")
    assert not env.imports("old, new")
    assert diagnose("old", "--import", "new", "--python", env.python)["verdict"] == "loads"
    assert diagnose("new", "--import", "old", "--python", env.python)["verdict"] == "fails"


class TestBuiltForAnotherPython:
    def install(self, env, source):
        path = extension(env.site / "pkg/core", suffix=FOREIGN_SUFFIX)
        write(env.site / "pkg/core/stubs.pyi")
        write(env.site / "pkg/__init__.py", source)
        env.record("my-pkg", "1.2", "pkg")
        return path

    def test_it_is_a_finding_by_every_name(self, env):
        path = self.install(env, "from .core import function")
        assert not env.imports("pkg")
        for target in ("pkg", "pkg.core", "my-pkg", path):
            report = diagnose(target, "--python", env.python)
            (finding,) = report["findings"]
            assert (report["verdict"], finding["cause"]) == ("fails", "wrong-interpreter")
            assert finding["culprit"]["path"] == str(path)
            assert "Python 3.7" in finding["title"]
            assert finding["fixes"][0]["command"].startswith(f"{env.python} -m pip install")
            assert "my-pkg==1.2" in finding["fixes"][0]["command"]

    def test_it_is_a_warning_where_the_package_does_without(self, env):
        self.install(env, "try:\n  from .core import function\nexcept ImportError:\n  pass")
        assert env.imports("pkg")
        report = diagnose("pkg", "--python", env.python)
        assert (report["verdict"], report["findings"][0]["severity"]) == ("loads", "warning")

    def test_it_is_nothing_beside_a_build_for_this_one(self, env):
        self.install(env, "from . import core")
        extension(env.site / "pkg/core")
        assert diagnose("pkg", "--python", env.python)["findings"] == []

    def test_the_entry_of_pythonpath_that_brings_it_is_dropped(self, env, tmp_path):
        for root, suffix in ((tmp_path / "elsewhere", FOREIGN_SUFFIX), (env.site, SUFFIX)):
            extension(root / "pkg/core", suffix=suffix)
            write(root / "pkg/__init__.py", "from . import core")
        variables = {"PYTHONPATH": f"{tmp_path}/elsewhere:/kept"}
        assert not env.imports("pkg", variables)
        fix = diagnose("pkg", "--python", env.python, env=variables)["findings"][0]["fixes"][0]
        assert fix["environment"] == {"PYTHONPATH": "/kept"}
        assert env.imports("pkg", fix["environment"])


def test_a_recorded_file_that_is_gone_is_a_finding(env, parts):
    folder = package(env, parts, "import pkg.good")
    env.record("pkg", "1", "pkg")
    (folder / f"good{SUFFIX}").unlink()
    finding = diagnose("pkg", "--python", env.python)["findings"][0]
    assert (finding["cause"], finding["culprit"]["path"]) == ("clobbered", str(folder / f"good{SUFFIX}"))


def test_a_missing_module_is_a_finding_only_when_a_requirement_is_missing_too(env):
    write(env.site / "pkg/__init__.py", "import toyaml")
    env.record("pkg", "1", "pkg")
    report = diagnose("pkg", "--python", env.python)
    assert report["findings"] == []
    assert "toyaml" in report["assumptions"][0]
    env.record("pkg", "1", "pkg", requires=["PyToyaml>=5"])
    finding = diagnose("pkg", "--python", env.python)["findings"][0]
    assert finding["cause"] == "not-installed"
    assert "PyToyaml>=5" in finding["fixes"][0]["command"]
    module = write(env.site / "toyaml.py")
    env.record("PyToyaml", "6", "toyaml.py")
    module.unlink()
    finding = diagnose("pkg", "--python", env.python)["findings"][0]
    assert (finding["cause"], finding["culprit"]["package"]["name"]) == ("clobbered", "PyToyaml")


def test_a_pth_line_opens_a_library_at_the_start(env):
    library = shared(env.prefix / "it's here/libstub.so", defines=["lacking"])
    extension(env.site / "core", calls=["lacking"])
    assert diagnose("core", "--python", env.python)["verdict"] == "fails"
    write(env.site / "fix.pth", f"import ctypes; ctypes.CDLL({str(library)!r}, mode=ctypes.RTLD_GLOBAL)\n")
    assert env.imports("core")
    report = diagnose("core", "--python", env.python)
    assert (report["verdict"], report["assumptions"]) == ("loads", ["fix.pth opens libstub.so as Python starts"])


@pytest.mark.parametrize("shares_system", [True, False])
def test_the_search_path_has_the_real_order(tmp_path, shares_system):
    env = Venv(tmp_path / "env", system_site_packages=shares_system)
    user_site = tmp_path / "home/.local/lib" / env.site.parent.name / "site-packages"
    folders = [tmp_path / name for name in ("cwd", "path1", "path2", "pth", "added", "added/nested")]
    folders += [env.site, user_site]
    for folder in folders:
        write(folder / "which.py")
    write(env.site / "b.pth", f"# comment\n/absent\n{os.path.relpath(tmp_path / 'pth', env.site)}\r\n")
    write(env.site / "a.pth", f'import site; site.addsitedir("{tmp_path}/added")\n')
    write(tmp_path / "added/more.pth", "nested\n")
    variables = {"HOME": tmp_path / "home", "PYTHONPATH": f"{tmp_path}/path1:../path2/"}
    seen = 0
    while real := env.run("import which; print(which.__file__)", variables, cwd=tmp_path / "cwd").stdout.strip():
        report = diagnose("which", "--python", env.python, "--cwd", tmp_path / "cwd", env=variables)
        assert report["targets"][0]["path"] == os.path.normpath(tmp_path / "cwd" / real)
        os.unlink(tmp_path / "cwd" / real)
        seen += 1
    assert seen == len(folders) - (0 if shares_system else 1)
    assert "error" in diagnose("which", "--python", env.python, env={**variables, "PATH": "/none"})


def test_an_editable_install_is_found_through_its_hook(env, parts, tmp_path):
    shutil.copytree(parts, tmp_path / "src/pkg")
    write(tmp_path / "src/pkg/__init__.py", "from . import bad")
    write(env.site / "__editable__.pkg-1.pth", "import __editable___pkg_1_finder; __editable___pkg_1_finder.install()")
    write(env.site / "__editable___pkg_1_finder.py", f"MAPPING: dict[str, str] = {{'pkg': '{tmp_path}/src/pkg'}}\n")
    report = diagnose("pkg", "--python", env.python)
    assert (report["verdict"], report["targets"][0]["path"]) == ("fails", f"{tmp_path}/src/pkg/__init__.py")


@pytest.mark.parametrize("module", ["sqlite3", "ssl", "ctypes", "asyncio", "multiprocessing", "sys", "decimal"])
def test_the_standard_library_is_healthy(module):
    pytest.importorskip(module)
    report = diagnose(module, "--python", sys.executable)
    assert (report["verdict"], report["assumptions"]) == ("loads", [])
