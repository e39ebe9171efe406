"""Array helpers: vectorised loops over ragged ranges, grouping by keys, and code shared by NumPy and torch."""

import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    import torch

Array = NDArray[Any]

Scores = TypeVar("Scores", Array, "torch.Tensor")
"""A NumPy array, or a torch tensor on any device. A function that takes one kind returns the same kind."""


def spread(begin: Array, end: Array) -> tuple[Array, Array]:
    """Return ``(i, j)`` as two arrays, for every ``i`` and every ``j`` in ``range(begin[i], end[i])``."""
    counts = (end - begin).astype(np.int64)
    rows = np.repeat(np.arange(len(counts)), counts)
    return rows, np.arange(len(rows)) + (begin - (np.cumsum(counts) - counts))[rows]


def join(keys: Array, table: Array) -> tuple[Array, Array]:
    """Return every ``(i, j)`` with ``keys[i] == table[j]``. ``table`` is sorted."""
    return spread(*equal_ranges(keys, table))


def equal_ranges(keys: Array, table: Array) -> tuple[Array, Array]:
    """Return where each key's run begins and ends in ``table``, which is sorted."""
    if len(keys) and len(table) and min(table[0], keys.min()) >= 0:
        size = int(max(table[-1], keys.max())) + 1
        if size <= 4 * (len(keys) + len(table)):  # Small numbers, such as states, are looked up directly.
            counts = np.bincount(table, minlength=size)
            end = np.cumsum(counts)[keys]
            return end - counts[keys], end
    return np.searchsorted(table, keys), np.searchsorted(table, keys, side="right")


def run_starts(*keys: Array) -> Array:
    """Return the mask of rows whose keys differ from those of the row before."""
    first = np.zeros(len(keys[0]), bool)
    first[:1] = True
    for key in keys:
        first[1:] |= key[1:] != key[:-1]
    return first


def sum_equal(cost: Array, *keys: Array) -> tuple[Array, ...]:
    """Sort rows by their keys, and merge equal ones by adding probabilities. Returns ``(*keys, cost)``."""
    order = np.lexsort(keys[::-1])
    keys = tuple(key[order] for key in keys)
    starts = np.flatnonzero(run_starts(*keys))
    return (*(key[starts] for key in keys), -np.logaddexp.reduceat(-cost[order], starts))


def array_library(array: Any) -> Any:
    """Return ``numpy`` for an array and ``torch`` for a tensor, which share most function names."""
    return np if isinstance(array, np.ndarray) else sys.modules["torch"]


def to_numpy(array: Any) -> Array:
    """Return an array as it is, and a tensor as an array in host memory."""
    return np.asarray(array.detach().cpu() if hasattr(array, "detach") else array)


def like(model: Scores, values: "Array | torch.Tensor") -> Scores:
    """Return ``values`` as the kind of array that ``model`` is, with its type and device. Tensors keep gradients."""
    if isinstance(model, np.ndarray):
        return to_numpy(values).astype(model.dtype, copy=False)
    return array_library(model).as_tensor(values).to(model)


def ids_in(known: Sequence[str], words: Sequence[str]) -> Array:
    """Return the position of each of ``words`` in ``known``, or -1."""
    ids = {word: i for i, word in enumerate(known)}
    return np.array([ids.get(word, -1) for word in words], np.int32)


def pair_key(high: Array, low: Array) -> Array:
    """Return one sort key for two columns of 32-bit numbers."""
    return high.astype(np.int64) << 32 | low
