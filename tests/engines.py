"""The ``engine`` fixture. ``cuda`` runs in Numba's simulator, or on a GPU with ``NUMBA_ENABLE_CUDASIM=0``."""

import os
import sys
import threading
from importlib.util import find_spec

import numpy as np
import pytest

SIMULATED = os.environ.setdefault("NUMBA_ENABLE_CUDASIM", "1") != "0"  # Numba reads this as it is imported.


@pytest.fixture(params=["cpu", pytest.param("cuda", marks=pytest.mark.cuda), pytest.param("k2", marks=pytest.mark.k2)])
def engine(request):
    """The name of each search engine."""
    return request.param


def pytest_configure(config):
    config.addinivalue_line("markers", "cuda: runs the kernel, in the simulator unless NUMBA_ENABLE_CUDASIM=0")


@pytest.fixture(autouse=True)
def _simulator(request):
    if request.node.get_closest_marker("cuda") and SIMULATED:
        if not find_spec("numba_cuda"):
            pytest.skip("needs numba-cuda")
        request.getfixturevalue("_quick_simulator")


@pytest.fixture
def _quick_simulator(monkeypatch):
    """Give the simulator a barrier that sleeps instead of spinning, and shared arrays made without a race."""
    from k2garb.search.cuda.runtime import import_cuda

    import_cuda()
    from numba.cuda.simulator import kernel, kernelapi

    def run_block(manager, block, *arguments):
        manager.barrier = threading.Barrier(int(np.prod(manager._block_dim)), timeout=60)

        def work():
            try:
                manager._f(*arguments)
            except Exception as error:
                failures.append(error)
                manager.barrier.abort()

        places, failures = np.ndindex(*manager._block_dim), []
        threads = [kernel.BlockThread(work, manager, block, place, False) for place in places]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
        if failures:
            raise failures[0]

    def shared_array(shared, shape, dtype):
        return shared._allocations.setdefault(sys._getframe(1).f_lineno, np.full(shape, -7, dtype))

    monkeypatch.setattr(kernel.BlockManager, "run", run_block)
    monkeypatch.setattr(kernel.BlockThread, "syncthreads", lambda thread: thread._manager.barrier.wait())
    monkeypatch.setattr(kernelapi.FakeCUDAShared, "array", shared_array)
