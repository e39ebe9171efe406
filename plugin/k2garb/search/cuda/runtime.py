"""Finding a GPU and launching the kernel on torch's tensors. In Numba's simulator the "GPU" is the CPU."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any

import numpy as np

from k2garb.acoustic.devices import torch_device
from k2garb.errors import K2garbError
from k2garb.search.frames import Frames

_TURN = threading.Lock()  # Threads take turns to queue a kernel, or in the simulator to run it.
_FEWEST_BLOCKS = 128  # numba-cuda warns of a smaller grid, though a small batch is no mistake. Spare blocks return.


@contextmanager
def numba_cuda_turn() -> Iterator[None]:
    """Use numba-cuda alone. While version 0.30 loads its parts, it needs an alias that NumPy 2.5 has removed."""
    with _TURN:
        lent = "row_stack" not in vars(np)
        vars(np).setdefault("row_stack", np.vstack)
        try:
            yield
        finally:
            if lent:
                del vars(np)["row_stack"]


def import_cuda() -> Any:
    """Return ``numba.cuda`` once it is known to work, or say what to install."""
    import torch

    try:
        with numba_cuda_turn():
            import_module("numba_cuda")  # Without it, numba.cuda is Numba's old, built-in target.
            cuda = import_module("numba.cuda")
    except ImportError as error:
        raise K2garbError(
            "The cuda engine needs numba-cuda and an NVIDIA GPU",
            remedy=f"{_install()} beside a CUDA build of torch, or use --engine cpu",
        ) from error
    if simulated():
        return cuda
    if not torch.cuda.is_available():
        missing = "the NVIDIA driver" if torch.version.cuda else "a CUDA build of torch"
        raise K2garbError(
            f"The cuda engine needs an NVIDIA GPU, and torch {torch.__version__} finds none",
            remedy=f"Install {missing} on a machine that has one, or use --engine cpu",
        )
    try:
        has_compiler = cuda.is_available()
    except Exception:  # Without libNVVM it raises, in a way that depends on its version.
        has_compiler = False
    if not has_compiler:
        raise K2garbError("numba-cuda cannot find CUDA's compiler", remedy=f"{_install()}, or use --engine cpu")
    return cuda


def simulated() -> bool:
    """Whether ``NUMBA_ENABLE_CUDASIM`` is set."""
    return bool(import_module("numba").config.ENABLE_CUDASIM)


def device_for(frames: Frames) -> Any:
    """Return the GPU that holds the scores, or else the one that this process has chosen, uses or is given."""
    import torch

    if simulated():
        return torch.device("cpu")
    if frames.on_gpu:
        return frames.scores.device
    if torch.cuda.is_initialized():
        index = torch.cuda.current_device() or max(range(torch.cuda.device_count()), key=torch.cuda.memory_reserved)
        if index or torch.cuda.memory_reserved(index):
            return torch.device("cuda", index)
    return torch_device("auto")


def memory_budget(device: Any) -> int:
    """Return the most bytes that one launch should take: a quarter of the GPU, which the model shares."""
    import torch

    return 1 << 28 if simulated() else int(torch.cuda.get_device_properties(device).total_memory) // 4


def launch(device: Any, blocks: int, threads: int, groups: tuple[Any, ...], *scalars: Any) -> None:
    """Queue the kernel on torch's current stream, with ``groups``: named tuples of tensors, not copied."""
    import torch
    from numba import cuda

    with numba_cuda_turn():
        from k2garb.search.cuda.kernel import search
    if simulated():
        arrays = [group._make(tensor.numpy() for tensor in group) for group in groups]
        with numba_cuda_turn():
            search[blocks, threads](*arrays, *scalars)
        return
    with numba_cuda_turn(), torch.cuda.device(device), cuda.gpus[device.index]:
        handle = torch.cuda.current_stream(device).cuda_stream
        arrays = [group._make(cuda.as_cuda_array(tensor, sync=False) for tensor in group) for group in groups]
        stream = cuda.external_stream(handle) if handle else 0
        try:
            search[max(blocks, _FEWEST_BLOCKS), threads, stream](*arrays, *scalars)
        except Exception as error:  # The compiler, the linker and the driver each have their own.
            raise K2garbError(
                f"numba-cuda cannot build or launch the kernel: {' '.join(str(error).split())[:300]}",
                remedy=f"{_install()} so that CUDA's libraries match torch's, or use --engine cpu",
            ) from error


def _install() -> str:
    import torch

    return f'Run pip install "numba-cuda[cu{(torch.version.cuda or "13").split(".")[0]}]"'
