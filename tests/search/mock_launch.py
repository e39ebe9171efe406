"""Launch the kernel as on an H100, with a mock for the driver. Print its PTX.

All else is real: the engine's arguments, Numba's dispatch, and the compiler down to machine code.
"""

from contextlib import nullcontext
from unittest.mock import MagicMock, patch

import pytest
import torch

from k2garb import K2garbError
from k2garb.search import Frames
from k2garb.search.cuda import CudaEngine, runtime
from k2garb.settings import Settings
from tests.search.cases import scores_of, tangle


def array_interface(tensor):
    return tensor.numpy().__array_interface__ | {"version": 2}


def load(library):
    assert library.get_cubin().code
    return MagicMock()


def main():
    with runtime.numba_cuda_turn():
        from k2garb.search.cuda.kernel import search

    context, driver_launch = MagicMock(), MagicMock()
    context.device.compute_capability = (9, 0)
    replacements = {
        "numba.cuda.cudadrv.devices._runtime.get_or_create_context": lambda device: context,
        "numba.cuda.cudadrv.devices._runtime.ensure_context": nullcontext,
        "numba.cuda.codegen.CUDACodeLibrary.get_cufunc": load,
        "numba.cuda.dispatcher.launch": driver_launch,
        "numba.cuda.dispatcher.LaunchConfig": dict,
        "numba.cuda.gpus": MagicMock(),
        "torch.cuda": MagicMock(OutOfMemoryError=MemoryError),
        "torch.Tensor.__cuda_array_interface__": property(array_interface),
        "k2garb.search.cuda.runtime.import_cuda": lambda: None,
        "k2garb.search.cuda.runtime.device_for": lambda frames: torch.device("cpu"),
    }
    for name, replacement in replacements.items():
        patch(name, replacement).start()
    torch.cuda.current_stream().cuda_stream = 0
    torch.cuda.get_device_properties().total_memory = 1 << 32

    def launch(device, blocks, threads, groups, *scalars, real=runtime.launch):
        real(device, blocks, threads, groups, *scalars)
        assert driver_launch.call_args.args[1]["grid"] == (max(blocks, 128), 1, 1)
        passed = {int(value) for value in driver_launch.call_args.args[3:-3]}
        assert {tensor.data_ptr() for group in groups for tensor in group} <= passed, "a tensor was copied"
        groups[-1].sizes[:] = 0

    runtime.launch = launch
    for lengths, nbest in (([3, 4], 1), ([1], 2)):
        CudaEngine(tangle(0, 9), 0).search(Frames.of(scores_of(0, lengths)), Settings(nbest=nbest))
    (compiled,) = search.overloads.values()
    print(compiled.inspect_asm((9, 0)))

    driver_launch.side_effect = RuntimeError("ERROR_OUTDATED_LIBRARY")
    with pytest.raises(K2garbError, match=r"OUTDATED.*pip install"):
        CudaEngine(tangle(0, 9), 0).search(Frames.of(scores_of(0, [2])), Settings())


if __name__ == "__main__":
    main()
