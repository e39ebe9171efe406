"""The ``cuda`` engine outside the simulator, on a machine that may have no GPU."""

import os
import subprocess
import sys
from importlib.util import find_spec

import pytest

from k2garb import K2garbError
from k2garb.search.cuda import CudaEngine, runtime
from tests.engines import SIMULATED
from tests.search.cases import tangle

needs_numba_cuda = pytest.mark.skipif(not find_spec("numba_cuda"), reason="needs numba-cuda")


@needs_numba_cuda
@pytest.mark.skipif(not SIMULATED, reason="the other tests launch it on the GPU")
def test_the_kernel_compiles_for_sm_90_and_gets_the_engines_tensors(tmp_path, pytestconfig):
    ptx = subprocess.check_output(
        [sys.executable, "-m", "tests.search.mock_launch"],
        env=os.environ | {"NUMBA_ENABLE_CUDASIM": "0", "NUMBA_CACHE_DIR": str(tmp_path)},
        cwd=pytestconfig.rootpath,
        text=True,
    )
    assert ".target sm_90" in ptx and ".entry" in ptx and "bar.sync" in ptx
    assert "add.f32" not in ptx and "sub.f32" not in ptx, "sums must be float64, as on the CPU"


def test_without_numba_cuda_the_error_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "numba_cuda", None)
    with pytest.raises(K2garbError, match=r'pip install "numba-cuda\[cu\d+\]".*--engine cpu'):
        CudaEngine(tangle(0, 4), 0)


@needs_numba_cuda
@pytest.mark.parametrize(
    ("build", "gpu", "remedy"),
    [
        (None, False, "a CUDA build of torch"),
        ("12.8", False, "the NVIDIA driver"),
        ("12.8", True, r"\[cu12\]"),
    ],
)
def test_without_a_working_gpu_the_error_says_what_to_install(monkeypatch, build, gpu, remedy):
    monkeypatch.setattr(runtime, "simulated", lambda: False)
    monkeypatch.setattr("torch.version.cuda", build)
    monkeypatch.setattr("torch.cuda.is_available", lambda: gpu)
    with runtime.numba_cuda_turn():
        import numba.cuda
    monkeypatch.setattr(numba.cuda, "is_available", lambda: 1 / 0)
    with pytest.raises(K2garbError, match=f"{remedy}.*--engine cpu"):
        CudaEngine(tangle(0, 4), 0)


def test_importing_the_engines_needs_nothing_heavy():
    code = "import sys, k2garb.search.cuda; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"torch", "numba.cuda", "k2", "lhotse", "kaldifst"}.intersection(modules)
