"""The built-in rule data for packages that open their libraries by computed names."""

import pytest
from venvs import SUFFIX, Venv, diagnose, extension, shared, write


@pytest.fixture
def env(tmp_path):
    return Venv(tmp_path / "env")


def verdict(env, module, **variables):
    return diagnose(module, "--python", env.python, env=variables)["verdict"]


def test_llvmlite_opens_its_library_through_a_helper(env):
    write(env.site / "llvmlite/__init__.py")
    write(env.site / "llvmlite/binding/__init__.py")
    write(env.site / "jit.py", "import llvmlite.binding\n")
    shared(env.site / "llvmlite/binding/libllvmlite.so", calls=["lacking"])
    assert verdict(env, "jit") == "fails"
    shared(env.site / "llvmlite/binding/libllvmlite.so")
    assert verdict(env, "jit") == "loads"


def test_zmq_imports_its_cython_back_end_unless_another_is_chosen(env):
    write(env.site / "zmq/__init__.py", "from zmq import backend\n")
    write(env.site / "zmq/backend/__init__.py")
    write(env.site / "zmq/backend/cython/__init__.py", "from . import _zmq\n")
    extension(env.site / "zmq/backend/cython/_zmq", calls=["lacking"])
    assert verdict(env, "zmq") == "fails"
    assert verdict(env, "zmq", PYZMQ_BACKEND="cffi") == "loads"


@pytest.mark.parametrize(
    ("value", "expected"), [("FALSE", "fails"), ("1", "fails"), ("True", "fails"), ("TRUE", "loads")]
)
def test_only_one_value_turns_flash_attn_from_its_kernels(env, value, expected):
    write(env.site / "torch/__init__.py")
    write(env.site / "flash_attn/__init__.py", "from . import flash_attn_interface\n")
    write(env.site / "flash_attn/flash_attn_interface.py")
    shared(env.site / f"flash_attn_2_cuda{SUFFIX}", calls=["lacking"])
    env.record("flash-attn", "2.8.3", "flash_attn")
    assert verdict(env, "flash_attn", FLASH_ATTENTION_TRITON_AMD_ENABLE=value) == expected


def test_jax_opens_the_wheels_of_cuda_13_by_path(env, tmp_path):
    write(env.site / "jax/__init__.py")
    write(env.site / "jax_plugins/xla_cuda13/__init__.py")
    env.record("jax-cuda13-pjrt", "0.8.0", "jax_plugins", entry_points="[jax_plugins]\nx = jax_plugins.xla_cuda13\n")
    jit = shared(env.site / "nvidia/cu13/lib/libnvJitLink.so.13", defines=["recent"])
    shared(jit.with_name("libcusparse.so.12"), calls=["recent"], needs=[jit], runpath="$ORIGIN")
    older = shared(tmp_path / "toolkit/libnvJitLink.so.13")
    assert diagnose("jax", "--python", env.python)["findings"] == []
    assert verdict(env, "jax", LD_LIBRARY_PATH=older.parent) == "fails-later"


def test_vllm_needs_its_kernels_where_there_is_a_driver(s):
    s.sysroot()
    site = "opt/py/lib/python3.11/site-packages"
    s.program("opt/py/bin/python3.11")
    for name in ("opt/py/lib/python3.11/os.py", f"{site}/torch/__init__.py", f"{site}/vllm/__init__.py"):
        s.file(name).touch()
    s.library(f"{site}/vllm/_C.abi3.so", uses="lacking")
    words = ["vllm", "--root", s.root, "--python", "/opt/py/bin/python3.11"]
    assert diagnose(*words)["verdict"] == "loads"
    s.file("proc/driver/nvidia/version").touch()
    assert diagnose(*words)["verdict"] == "fails-later"
