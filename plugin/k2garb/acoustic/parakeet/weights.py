"""Parakeet's weights in their working precision. For a CPU they are converted once, and mapped from the cache."""

import ctypes
import hashlib
import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor

from k2garb.acoustic.parakeet import int8
from k2garb.acoustic.precision import Precision
from k2garb.errors import K2garbError
from k2garb.files import atomic_path
from k2garb.hub import Checkpoint, cache_folder

_FORMAT_VERSION = 1
_CACHE_BYTES = 4_000_000_000

Weights = tuple[dict[str, Tensor], dict[str, int8.Int8Linear]]
"""Tensors by name, and the layers that are in int8 instead."""


def load_weights(checkpoint: Checkpoint, precision: Precision, device: torch.device) -> Weights:
    """Load the encoder in ``precision``, and what follows it in float32. One tensor is converted at a time."""
    if device.type != "cpu" or precision == "float32":
        return dict(_converted(checkpoint.weights(), precision, device)), {}
    digest = hashlib.sha256(" ".join(checkpoint.weight_digests()).encode()).hexdigest()[:32]
    copy = cache_folder() / "weights" / f"{digest}-{precision}-v{_FORMAT_VERSION}.safetensors"
    with suppress(OSError, SafetensorError):  # There is none yet, or it is damaged.
        return _read_copy(copy)
    tensors = dict(_converted(checkpoint.weights(), precision, device))
    try:
        _write_copy(copy, tensors)
    except (OSError, SafetensorError, K2garbError):  # The cache is read-only, or full.
        return _with_layers(tensors, None)
    del tensors
    return _read_copy(copy)


def _converted(files: Sequence[Path], precision: Precision, device: torch.device) -> Iterator[tuple[str, Tensor]]:
    # Mapped pages count as the process's memory, so the file is mapped only where they are used as they are.
    backend = "mmap" if precision == "float32" or device.type != "cpu" else "pread"
    for file in files:
        with safe_open(file, "pt", backend=backend) as stored:
            for name in stored.keys():  # noqa: SIM118
                tensor, layer = stored.get_tensor(name).to(device), name.removesuffix(".weight")
                if precision == "int8" and name.startswith("encoder.layers.") and layer != name and tensor.ndim == 2:
                    yield from ((f"{layer}.{part}", value) for part, value in int8.quantise(tensor.float()).items())
                elif precision == "bfloat16" and name.startswith("encoder."):
                    yield name, tensor.bfloat16()
                else:
                    yield name, tensor.float()


def _write_copy(copy: Path, tensors: dict[str, Tensor]) -> None:
    """Write atomically. If the cache is then too large, remove the copies that have gone unused for longest."""
    with atomic_path(copy) as scratch:
        save_file(tensors, scratch)
    with suppress(OSError):
        size = copy.stat().st_size
        for old in sorted(set(copy.parent.iterdir()) - {copy}, key=os.path.getmtime, reverse=True):
            size += old.stat().st_size
            if size > _CACHE_BYTES:
                old.unlink()


def _read_copy(copy: Path) -> Weights:
    with safe_open(copy, "pt") as stored:
        tensors = {name: stored.get_tensor(name) for name in stored.keys()}  # noqa: SIM118
    with suppress(OSError):
        os.utime(copy)
    return _with_layers(tensors, copy)


def _with_layers(tensors: Mapping[str, Tensor], copy: Path | None) -> Weights:
    """Pack the int8 matrices, on all of torch's threads.

    :param copy: the file that the tensors are mapped from. Packing copies a matrix, so it is read past the map.
    """
    names = [name.removesuffix(".int8") for name in tensors if name.endswith(".int8")]
    stored = safe_open(copy, "pt", backend="pread") if copy else None

    def layer(name: str) -> int8.Int8Linear:
        matrix = stored.get_tensor(f"{name}.int8") if stored else tensors[f"{name}.int8"]
        scales, channels, bias = tensors[f"{name}.scales"], tensors[f"{name}.channels"], tensors.get(f"{name}.bias")
        return int8.Int8Linear(matrix, scales, channels, bias)

    with int8.packing(), ThreadPoolExecutor(torch.get_num_threads()) as pool:
        layers = dict(zip(names, pool.map(layer, names), strict=True))
    _release_free_memory()
    return {name: tensor for name, tensor in tensors.items() if not name.endswith(".int8")}, layers


def _release_free_memory() -> None:
    """Packing leaves the heap with holes of a sixth of the weights' size, which glibc would keep."""
    if sys.platform == "linux" and hasattr(libc := ctypes.CDLL(None), "malloc_trim"):
        libc.malloc_trim(0)
