"""Compiling functions with Numba, and counting the cores that they may use."""

import os
from collections.abc import Callable
from typing import Any, TypeVar, cast

_Function = TypeVar("_Function", bound=Callable[..., Any])


def jit(function: _Function) -> _Function:
    """Compile a function at its first call. It runs without the GIL.

    The machine code is cached on disk. Where neither the package's folder, ``NUMBA_CACHE_DIR`` nor the user's cache
    can be written, each process compiles it again. The cache is renewed only when the function's own file changes,
    so keep compiled functions that call each other in one file.
    """
    from numba import njit

    try:
        return cast(_Function, njit(cache=True, nogil=True)(function))
    except RuntimeError:  # Numba found no folder for the cache.
        return cast(_Function, njit(nogil=True)(function))


def available_cores() -> int:
    """Return how many cores this process may run on. Under Slurm or ``taskset`` that is not all of the machine's."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
