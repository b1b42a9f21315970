"""`symdoctor env`, on real virtual environments and on made-up machines below a root."""

import os
import platform

import pytest
from program import ask, symdoctor
from venvs import Venv, extension, shared, write

OLD_ABI = "_ZN3c106detail14torchCheckFailEPKcS2_jRKSs"
CLOSED_DRIVER = (
    "NVRM version: NVIDIA UNIX x86_64 Kernel Module  {}  Tue Mar  5 22:23:56 UTC 2024\nGCC version:  gcc 12.2\n"
)
OPEN_DRIVER = "NVRM version: NVIDIA UNIX Open Kernel Module for x86_64  {}  Release Build  (builder)\n"


def survey(*arguments, env=None):
    return ask("env", *arguments, env=env)


def rows(report, component, below="/"):
    return [row for row in report["components"] if row["id"] == component and row["path"].startswith(str(below))]


def versions(report, component, below="/"):
    return [row["version"] for row in rows(report, component, below)]


def rules(report):
    return [finding["rule"] for finding in report["findings"]]


def alarms(report):
    return [finding for finding in report["findings"] if finding["severity"] != "note"]


def add_torch(site, version="2.5.1+cu124", cuda="12.4"):
    write(site / "torch/__init__.py")
    write(site / "torch/version.py", f"__version__ = '{version}'\r\ncuda: Optional[str] = {cuda!r}\r\nhip = None\r\n")


@pytest.fixture
def venv(tmp_path):
    return Venv(tmp_path / "venv")


@pytest.fixture
def solver(venv):
    """An environment whose numpy needs cuSPARSE, and through it the nvJitLink of a wheel."""
    jit = shared(venv.site / "nvidia/nvjitlink/lib/libnvJitLink.so.12", defines=["link_12_4"])
    extension(venv.site / "numpy/core", calls=["link_12_4"], needs=[jit], runpath="$ORIGIN/../nvidia/nvjitlink/lib")
    write(venv.site / "numpy/__init__.py", "from . import core\n")
    venv.record("nvidia-nvjitlink-cu12", "12.4.127", "nvidia/nvjitlink")
    venv.record("numpy", "2.0.0", "numpy")
    return venv


def old_toolkit(folder, defines):
    library = shared(folder / "libnvJitLink.so.12", defines=defines)
    library.rename(folder / "libnvJitLink.so.12.1.105")
    library.symlink_to("libnvJitLink.so.12.1.105")
    return folder


@pytest.fixture
def machine(tmp_path):
    """A root with a Python and a CUDA 12.4 torch."""
    root = tmp_path / "root"
    write(root / "opt/py/lib/python3.11/os.py")
    shared(root / "opt/py/bin/python3.11").chmod(0o755)
    (root / "opt/py/bin/python").symlink_to("python3.11")
    add_torch(root / "opt/py/lib/python3.11/site-packages")
    return root


def survey_of(root, *arguments):
    return survey("--root", root, "--python", "/opt/py", *arguments)


def test_a_healthy_environment_has_its_rows_and_no_alarm(solver):
    assert solver.imports("numpy")
    result = symdoctor("env", "--python", solver.prefix)
    assert result.returncode == 0
    assert result.stdout.splitlines()[0].startswith("ok: no errors")
    assert symdoctor("env", "-q", "--python", solver.prefix).stdout == ""

    report = survey("--python", solver.prefix)
    assert alarms(report) == []
    assert platform.python_version().startswith(versions(report, "python")[0])
    assert os.confstr("CS_GNU_LIBC_VERSION").split()[1] in versions(report, "glibc")
    [jit] = rows(report, "nvjitlink", solver.prefix)
    assert (jit["version"], jit["package"]["name"]) == ("12.4.127", "nvidia-nvjitlink-cu12")
    assert jit["details"] == ["loaded by numpy"]
    assert rows(report, "nvidia-wheel") == []


def test_a_toolkit_that_breaks_an_import_is_one_error_whose_fix_works(solver, tmp_path):
    env = {"LD_LIBRARY_PATH": old_toolkit(tmp_path / "cuda/lib64", defines=["link_12_1"])}
    assert not solver.imports("numpy", env)
    assert symdoctor("env", "--python", solver.prefix, env=env).returncode == 1
    report = survey("--python", solver.prefix, env=env)
    [finding] = report["findings"]
    assert (report["verdict"], finding["cause"]) == ("fails", "shadowed")
    assert versions(report, "nvjitlink", tmp_path) == ["12.1.105", "12.4.127"]
    assert rows(report, "numpy")[0]["details"] == ["import fails"]
    fixed = env | finding["fixes"][0]["environment"]
    assert solver.imports("numpy", {name: value for name, value in fixed.items() if value is not None})


def test_a_toolkit_that_breaks_nothing_is_a_note(solver, tmp_path):
    env = {"LD_LIBRARY_PATH": f"{old_toolkit(tmp_path / 'cuda/lib64', defines=['link_12_4'])}:/usr"}
    assert solver.imports("numpy", env)
    report = survey("--python", solver.prefix, env=env)
    assert alarms(report) == []
    [note] = [finding for finding in report["findings"] if finding["cause"] == "shadowed"]
    assert note["fixes"][0]["environment"] == {"LD_LIBRARY_PATH": "/usr"}


def test_torch_is_described_without_importing_it(venv):
    add_torch(venv.site)
    write(venv.site / "torch/__init__.py", "raise SystemExit(9)\n")
    shared(venv.site / "torch/lib/libc10.so", defines=[OLD_ABI])
    venv.record("torch", "2.5.1", "torch")
    venv.record("nvidia-cufile-cu12", "1.11")
    venv.record("nvidia-nvtx-cu12", "12.4.127")
    report = survey("--python", venv.prefix)
    [torch] = rows(report, "torch")
    assert (torch["version"], torch["details"][:2]) == ("2.5.1+cu124", ["CUDA 12.4", "old string ABI"])
    assert [row["name"] for row in rows(report, "nvidia-wheel")] == ["nvidia-cufile-cu12", "nvidia-nvtx-cu12"]


def test_a_torch_on_pythonpath_hides_the_installed_one(venv, tmp_path):
    add_torch(venv.site)
    venv.record("torch", "2.5.1", "torch")
    add_torch(tmp_path / "checkout", "2.6.0a0+git1234567", None)
    first, second = rows(survey("--python", venv.prefix, env={"PYTHONPATH": tmp_path / "checkout"}), "torch")
    assert (first["version"], first["package"], first["details"][0]) == ("2.6.0a0+git1234567", None, "CPU only")
    assert "hidden by the one above" in second["details"]


def test_versions_come_from_headers_and_from_nvcc_itself(machine):
    toolkit = machine / "usr/local/cuda-11.8"
    shared(toolkit / "lib64/libcudnn.so.8")
    shared(toolkit / "lib64/libcudart.so.11.0")
    shared(toolkit / "lib64/libnccl.so.2")
    write(toolkit / "lib64/libcublas.so.11", "")
    write(
        toolkit / "include/cudnn_version.h",
        "#define CUDNN_MAJOR\t8\r\n#define CUDNN_MINOR  9 /* x */\r\n#define CUDNN_PATCHLEVEL 7\r\n",
    )
    write(toolkit / "include/cuda_runtime_api.h", "#define CUDART_VERSION  11080\n")
    write(toolkit / "bin/nvcc", "\0Cuda compilation tools, release 11.8, V11.8.89\0")
    (machine / "usr/local/cuda").symlink_to("cuda-11.8")
    report = survey_of(machine)
    found = [versions(report, component) for component in ("cudnn", "cudart", "nvcc", "nccl")]
    assert found == [["8.9.7"], ["11.8"], ["11.8.89"], [None]]
    assert rows(report, "cublas")[0]["details"] == ["not a loadable library"]
    assert "env/nvcc-for-other-cuda" in rules(report)

    write(machine / "home/cuda/bin/nvcc", "Cuda compilation tools, release 12.1, V12.1.105\n")
    assert "env/nvcc-for-other-cuda" not in rules(survey_of(machine, "--env", "CUDA_HOME=/home/cuda"))


def test_a_toolkit_beside_the_environment_is_folded_unless_asked(machine):
    for name in ("cublas", "cufft", "curand", "cusparse"):
        shared(machine / f"opt/cuda/lib64/lib{name}.so.12.1.0")
    arguments = ["env", "--root", machine, "--python", "/opt/py"]
    assert "/opt/cuda" not in symdoctor(*arguments).stdout
    assert symdoctor(*arguments, "-v").stdout.count("/opt/cuda/lib64") == 4


@pytest.mark.parametrize("form", [CLOSED_DRIVER, OPEN_DRIVER])
@pytest.mark.parametrize(("driver", "too_old"), [("470.256.02", True), ("525.60.13", False), ("550.120", False)])
def test_the_driver_is_held_against_torchs_cuda(machine, form, driver, too_old):
    write(machine / "proc/driver/nvidia/version", form.format(driver))
    report = survey_of(machine)
    assert versions(report, "driver") == [driver]
    assert ("env/driver-too-old" in rules(report)) == too_old


def test_the_stub_of_libcuda_counts_only_on_the_path(machine):
    shared(machine / "usr/local/cuda/lib64/stubs/libcuda.so.1")
    assert rows(survey_of(machine), "libcuda") == []
    report = survey_of(machine, "--env", "LD_LIBRARY_PATH=/usr/local/cuda/lib64/stubs")
    [finding] = [finding for finding in report["findings"] if finding["rule"] == "env/driver-stub-on-path"]
    assert finding["fixes"][0]["command"] == "unset LD_LIBRARY_PATH"


def test_torchvision_for_another_cuda_is_an_error(venv):
    add_torch(venv.site)
    write(venv.site / "torchvision/__init__.py")
    write(venv.site / "torchvision/version.py", "__version__ = '0.20.1+cu118'\n")
    venv.record("torchvision", "0.20.1", "torchvision")
    [finding] = [one for one in survey("--python", venv.prefix)["findings"] if one["severity"] == "error"]
    assert finding["rule"] == "env/companion-for-other-cuda"
    assert finding["fixes"][0]["command"].startswith(f"{venv.python} -m pip install --force-reinstall --no-deps")


def test_a_broken_pin_and_a_damaged_record_are_notes(solver):
    solver.record("numpy", "2.0.0", "numpy", requires=["nvidia-nvjitlink-cu12==12.6.85"])
    write(solver.site / "half-1.0.dist-info/METADATA")
    report = survey("--python", solver.prefix)
    assert alarms(report) == []
    assert rules(report) == ["general/damaged-record", "general/unmet-requirement"]
    assert report["findings"][1]["fixes"][0]["command"].endswith("install 'nvidia-nvjitlink-cu12==12.6.85'")


def test_odd_entries_of_the_loaders_variables_are_named(venv, tmp_path):
    (tmp_path / "other/conda-meta").mkdir(parents=True)
    good = shared(tmp_path / "other/lib/libgood.so")
    env = {"LD_LIBRARY_PATH": f"/absent:{good.parent}:$ORIGIN:", "LD_PRELOAD": f"{good} libgone.so"}
    assert "libgone.so" in venv.run("pass", env).stderr
    findings = survey("--python", venv.prefix, env=env)["findings"]
    assert [finding["severity"] for finding in findings] == ["warning", "note", "note", "note"]
    assert findings[0]["fixes"][0]["environment"] == {"LD_PRELOAD": str(good)}
    for finding, words in zip(findings[1:], ["another conda environment", "empty entry", "`/absent`"], strict=True):
        assert words in finding["title"]


def test_markdown_hides_the_home_directory_and_takes_no_markup_from_names(solver, tmp_path):
    solver.record("nvidia-a|b<i>", "1")
    env = {"HOME": tmp_path, "LD_LIBRARY_PATH": f"{old_toolkit(tmp_path / 'cu`da', defines=[])}:{tmp_path}/lib"}
    table = symdoctor("env", "--python", solver.prefix, "--format", "markdown", "-v", env=env).stdout
    assert "| nvidia-a\\|b\\<i\\> | 1 |" in table
    assert "| `` ~/cu`da `` |" in table
    diagnosis = symdoctor("diagnose", "numpy", "--python", solver.prefix, "--format", "markdown", env=env).stdout
    assert "- `import numpy`: **fails**" in diagnosis
    for text in (table, diagnosis):
        assert "### error: " in text
        assert "```sh\n   export LD_LIBRARY_PATH=~/lib\n" in text
        assert str(tmp_path) not in text


def test_without_python_the_machine_is_still_listed():
    result = symdoctor("env", env={"PATH": "/nonexistent"})
    assert result.returncode == 0
    assert result.stdout.splitlines()[3].split() == ["Python", "none"]
    assert symdoctor("env", "--python", "/nonexistent").returncode == 2


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ('name = "X"', ":2: a component has one of"),
        ('distribution = "x"\ndetails = "{cuda}"', ":5: nothing gives `cuda` a value"),
        ('distribution = "x"\n[[component.probe]]\nlines = "*{v}"\ngives.version = "{v}"', ":6: a line's pattern must"),
    ],
)
def test_a_faulty_component_is_refused_with_its_line(tmp_path, text, complaint):
    result = symdoctor("env", "--rules", write(tmp_path / "bad.toml", f'format = 1\n[[component]]\nid = "x"\n{text}\n'))
    assert result.returncode == 2
    assert f"bad.toml{complaint}" in result.stderr


def test_the_verdict_comes_first_and_is_that_of_a_scan(venv, tmp_path):
    extension(venv.site / "geo/core", needs=[shared(tmp_path / "libgeo.so.1")])
    write(venv.site / "geo/__init__.py", "from . import core\n")
    venv.record("geo", "2.1", "geo")
    venv.record("onnxruntime-gpu", "1.18.1")
    lines = symdoctor("env", "--python", venv.prefix, "--format", "markdown").stdout.splitlines()
    assert lines[0].startswith("## symdoctor env: 1 error")
    assert {"| geo | 2.1 ", "| onnxruntime-gpu | 1.18.1 "} <= {line.partition("| `")[0] for line in lines}
