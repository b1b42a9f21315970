"""How torch's wheels and their kin load, release by release, with stand-in libraries and the real loader."""

import shutil

import pytest
from venvs import SUFFIX, Venv, diagnose, extension, shared, write

PARTS = {
    "cublasLt": "cublas",
    "cublas": "cublas",
    "cudnn": "cudnn",
    "nvrtc": "cuda_nvrtc",
    "nvrtc-builtins": "cuda_nvrtc",
    "cudart": "cuda_runtime",
    "cupti": "cuda_cupti",
    "cufft": "cufft",
    "curand": "curand",
    "nvJitLink": "nvjitlink",
    "cusparse": "cusparse",
    "cusparseLt": "cusparselt",
    "cusolver": "cusolver",
    "nccl": "nccl",
    "nvshmem_host": "nvshmem",
    "cufile": "cufile",
    "nvToolsExt": "nvtx",
}

# For each release: what it opens after a failure, and what after a success.
LIST_2_5 = "cublas cudnn nvrtc cudart cupti cufft curand nvJitLink cusparse cusolver nccl nvToolsExt"
LIST_2_6 = LIST_2_5.replace("cusparse", "cusparse cusparseLt")
LIST_2_9 = LIST_2_6.replace("nvToolsExt", "nvshmem_host cufile").replace("nvrtc", "nvrtc nvrtc-builtins")
RELEASES = {
    "2.1.2": ("cublas cudnn nvrtc cudart cupti cufft curand cusolver cusparse nccl nvToolsExt", ""),
    "2.5.1": (LIST_2_5, ""),
    "2.6.0": (LIST_2_6, "nvrtc nvJitLink"),
    "2.7.1": (LIST_2_6 + " cufile", "nvrtc nvJitLink"),
    "2.8.0": (LIST_2_6.replace("nvToolsExt", "cufile"), "nvrtc nvJitLink"),
    "2.9.1": (LIST_2_9, "nvrtc nvrtc-builtins nvJitLink"),
    "2.10.0": (LIST_2_9, LIST_2_9),
    "2.12.1": ("cublasLt " + LIST_2_9,) * 2,
    "2.14.1": ("cublasLt " + LIST_2_9,) * 2,
}

INIT = """
import ctypes, os
def open_all(names, skips_absent=False):
    for name in names:
        path = f"{{os.path.dirname(__path__[0])}}/nvidia/{{PARTS[name]}}/lib/lib{{name}}.so.12"
        if os.path.exists(path) or not skips_absent:
            ctypes.CDLL(path)
PARTS, FALLBACK, PRELOAD = {parts}, {fallback}, {preload}
DEPS = __path__[0] + "/lib/libtorch_global_deps.so"
try:
    ctypes.CDLL(DEPS, ctypes.RTLD_GLOBAL)
except OSError as error:
    if not any("lib" + name in str(error) for name in FALLBACK):
        raise
    open_all(FALLBACK)
    ctypes.CDLL(DEPS, ctypes.RTLD_GLOBAL)
else:
    try:
        open_all(PRELOAD, {skips_absent})
    except OSError:
        pass
from torch._C import *
"""


@pytest.fixture(scope="module")
def wheels(tmp_path_factory):
    """The files of torch and of NVIDIA's wheels, with the search paths that the real ones have."""
    site = tmp_path_factory.mktemp("wheels")
    path = {name: site / f"nvidia/{part}/lib/lib{name}.so.12" for name, part in PARTS.items()}
    for name in PARTS.keys() - {"cublas", "cusparse"}:
        shared(path[name], defines=[f"new_{name.replace('-', '_')}"])
    shared(path["cublas"], calls=["new_cublasLt"], needs=[path["cublasLt"]], runpath="$ORIGIN")
    shared(path["cusparse"], calls=["new_nvJitLink"], needs=[path["nvJitLink"]], runpath="$ORIGIN/../../nvjitlink/lib")
    rpath = ":".join(f"$ORIGIN/../../nvidia/{part}/lib" for part in ("cublas", "cuda_runtime", "cusparse"))
    shared(site / "torch/lib/libtorch_global_deps.so", needs=[path["cublas"], path["cudart"]], rpath=rpath)
    cuda = shared(site / "torch/lib/libtorch_cuda.so", defines=["kernel"], needs=[path["cusparse"]], rpath=rpath)
    extension(site / "torch/_C", needs=[cuda], rpath="$ORIGIN/lib")
    return site


def install_torch(tmp_path, wheels, release):
    env = Venv(tmp_path / "env")
    shutil.copytree(wheels, env.site, dirs_exist_ok=True)
    fallback, preload = (names.split() for names in RELEASES[release])
    source = INIT.format(parts=PARTS, fallback=fallback, preload=preload, skips_absent=release == "2.14.1")
    write(env.site / "torch/__init__.py", source)
    write(env.site / "torch/version.py", f"__version__ = '{release}+cu126'\ncuda: 'Optional[str]' = '12.6'\n")
    env.record("torch", release, "torch")
    return env


def older(tmp_path, name):
    return {"LD_LIBRARY_PATH": shared(tmp_path / f"toolkit/lib{name}.so.12").parent}


def assert_outcome(env, variables, loads, *targets):
    assert env.imports("torch", variables) == loads
    for target in ("torch", *targets):
        assert diagnose(target, "--python", env.python, env=variables)["verdict"] == ("loads" if loads else "fails")


@pytest.mark.parametrize("release", RELEASES)
class TestOutcomes:
    def test_nothing_in_the_way(self, tmp_path, wheels, release):
        env = install_torch(tmp_path, wheels, release)
        assert env.imports("torch")
        assert diagnose("torch", "--python", env.python)["findings"] == []

    def test_an_older_nvjitlink(self, tmp_path, wheels, release):
        env = install_torch(tmp_path, wheels, release)
        assert_outcome(env, older(tmp_path, "nvJitLink"), release not in ("2.1.2", "2.5.1"), "libcusparse.so.12")

    def test_an_older_nvjitlink_and_no_cupti_wheel(self, tmp_path, wheels, release):
        env = install_torch(tmp_path, wheels, release)
        shutil.rmtree(env.site / "nvidia/cuda_cupti")
        loads = release not in ("2.1.2", "2.5.1", "2.10.0", "2.12.1")
        assert_outcome(env, older(tmp_path, "nvJitLink"), loads, "libcusparse.so.12")

    def test_an_older_cublaslt(self, tmp_path, wheels, release):
        env = install_torch(tmp_path, wheels, release)
        assert_outcome(env, older(tmp_path, "cublasLt"), release in ("2.12.1", "2.14.1"), "libcublas.so.12")


def test_a_pth_line_that_opens_the_wheels_nvjitlink_cures_it(tmp_path, wheels):
    env = install_torch(tmp_path, wheels, "2.5.1")
    library = str(env.site / "nvidia/nvjitlink/lib/libnvJitLink.so.12")
    write(env.site / "cure.pth", f"import ctypes; ctypes.CDLL({library!r}, mode=ctypes.RTLD_GLOBAL)\n")
    assert_outcome(env, older(tmp_path, "nvJitLink"), True)


def test_the_fallback_finds_wheels_in_another_folder_of_the_path(tmp_path, wheels):
    env = install_torch(tmp_path, wheels, "2.5.1")
    (tmp_path / "more").mkdir()
    (env.site / "nvidia").rename(tmp_path / "more/nvidia")
    init = env.site / "torch/__init__.py"
    write(init, init.read_text().replace("{os.path.dirname(__path__[0])}", str(tmp_path / "more")))
    assert_outcome(env, {"PYTHONPATH": tmp_path / "more"}, True)
    shutil.rmtree(tmp_path / "more/nvidia/nccl")
    assert_outcome(env, {"PYTHONPATH": tmp_path / "more"}, False)


def test_a_nightly_with_no_record_counts_as_its_release(tmp_path, wheels):
    env = install_torch(tmp_path, wheels, "2.6.0")
    shutil.rmtree(env.site / "torch-2.6.0.dist-info")
    write(env.site / "torch/version.py", "__version__ = '2.6.0a0+git1234567'\n")
    assert_outcome(env, older(tmp_path, "nvJitLink"), True)


def test_rtld_global_skips_the_global_dependencies(tmp_path, wheels):
    env = install_torch(tmp_path, wheels, "2.5.1")
    (env.site / "torch/lib/libtorch_global_deps.so").unlink()
    assert_outcome(env, {}, False)
    assert diagnose("torch", "--python", env.python, env={"TORCH_USE_RTLD_GLOBAL": "1"})["verdict"] == "loads"


@pytest.mark.parametrize(
    ("release", "autoload", "verdict"),
    [("2.1.2", "", "loads"), ("2.5.1", "", "fails"), ("2.5.1", "1", "fails"), ("2.5.1", "0", "loads")],
)
def test_a_broken_back_end_breaks_the_import(tmp_path, wheels, release, autoload, verdict):
    env = install_torch(tmp_path, wheels, release)
    extension(env.site / "torch_toy/_C", calls=["lacking"])
    write(env.site / "torch_toy/__init__.py", "import torch\nimport torch_toy._C")
    env.record("torch-toy", "1", "torch_toy", entry_points="[other]\nx = y\n[torch.backends]\ntoy = torch_toy:load\n")
    variables = {"TORCH_DEVICE_BACKEND_AUTOLOAD": autoload}
    assert diagnose("torch", "--python", env.python, env=variables)["verdict"] == verdict


def test_what_needs_torchs_libraries_comes_after_its_import(tmp_path, wheels):
    env = install_torch(tmp_path, wheels, "2.5.1")
    options = {"calls": ["kernel"], "needs": [env.site / "torch/lib/libtorch_cuda.so"]}
    inside, outside = extension(env.site / "ops", **options), shared(tmp_path / "build/libops.so", **options)
    assert env.imports("torch, ops")
    for target in ("ops", inside, outside):
        report = diagnose(target, env={"VIRTUAL_ENV": env.prefix})
        assert report["verdict"] == "loads"
        assert "torch is imported first" in report["assumptions"]
    assert diagnose(inside, "--host", env.python)["verdict"] == "fails"
    assert diagnose(inside, "--host", env.python, "--import", "torch")["verdict"] == "loads"


@pytest.mark.parametrize(
    ("module", "release", "broken", "verdict"),
    [
        ("torchvision", "0.16.1", "torchvision/_C.so", "fails-later"),
        ("torchvision", "0.20.1", "torchvision/_C.so", "fails"),
        ("torchvision", "0.20.1", "torchvision/image.so", "fails-later"),
        ("torchaudio", "2.5.1", "torchaudio/lib/libtorchaudio.so", "fails"),
        ("torchaudio", "2.11.0", "torchaudio/lib/_torchaudio.abi3.so", "fails"),
        ("torch_scatter", "2.1.2", "torch_scatter/_scatter_cuda.so", "fails"),
        ("flash_attn", "2.8.3", f"flash_attn_2_cuda{SUFFIX}", "fails"),
        ("cv2", "4.10.0", "cv2/cv2.abi3.so", "fails"),
        ("osgeo", "3.9.0", f"osgeo/_gdal{SUFFIX}", "fails"),
        ("xgboost", "2.1.0", "xgboost/lib/libxgboost.so", "fails"),
        ("lightgbm", "4.5.0", "lightgbm/lib/lib_lightgbm.so", "fails"),
        ("tensorflow", "2.18.0", "tensorflow-plugins/libdevice.so", "fails"),
    ],
)
def test_what_a_package_opens_by_computed_names(tmp_path, wheels, module, release, broken, verdict):
    env = install_torch(tmp_path, wheels, "2.5.1")
    write(env.site / module / "__init__.py", "from . import flash_attn_interface" if module == "flash_attn" else "")
    write(env.site / module / "flash_attn_interface.py")
    write(env.site / "numpy.py")
    shared(env.site / broken, calls=["lacking"])
    env.record(module, release, module)
    assert diagnose(module, "--python", env.python)["verdict"] == verdict
    shared(env.site / broken)
    assert diagnose(module, "--python", env.python)["findings"] == []


def test_a_file_that_a_build_keeps_elsewhere_is_not_missed(tmp_path):
    env = Venv(tmp_path / "env")
    write(env.site / "lightgbm/__init__.py", "# conda puts lib_lightgbm.so into the prefix's lib.")
    assert diagnose("lightgbm", "--python", env.python)["findings"] == []


def test_jax_fails_later_when_an_old_nvjitlink_hides_cusparse(tmp_path, wheels):
    env = install_torch(tmp_path, wheels, "2.5.1")
    write(env.site / "jax/__init__.py")
    write(env.site / "jax_plugins/xla_cuda12/__init__.py")
    env.record("jax-cuda12-pjrt", "0.6.2", "jax_plugins", entry_points="[jax_plugins]\nx = jax_plugins.xla_cuda12\n")
    assert diagnose("jax", "--python", env.python)["findings"] == []
    assert diagnose("jax", "--python", env.python, env=older(tmp_path, "nvJitLink"))["verdict"] == "fails-later"


class TestCudnnParts:
    @pytest.fixture
    def cudnn(self, tmp_path):
        """As in cuDNN 8, only the shim has a search path."""
        folder = tmp_path / "wheel"
        ops = shared(folder / "libcudnn_ops_infer.so.8", defines=["recent"], versioned=True)
        shared(folder / "libcudnn_cnn_infer.so.8", calls=["recent"], needs=[ops])
        for part in ("ops_train", "cnn_train", "adv_infer", "adv_train"):
            shared(folder / f"libcudnn_{part}.so.8")
        return shared(folder / "libcudnn.so.8", runpath="$ORIGIN")

    def test_a_part_that_only_the_shim_can_find_is_taken_to_be_open(self, cudnn):
        assert diagnose(cudnn)["findings"] == []
        assert diagnose(cudnn.with_name("libcudnn_cnn_infer.so.8"))["verdict"] == "loads"

    def test_a_part_of_another_release_fails_later(self, cudnn, tmp_path):
        old = shared(tmp_path / "old/libcudnn_ops_infer.so.8", defines=["dated"], versioned=True)
        report = diagnose(cudnn, env={"LD_LIBRARY_PATH": old.parent})
        assert (report["verdict"], report["findings"][0]["culprit"]["path"]) == ("fails-later", str(old))
