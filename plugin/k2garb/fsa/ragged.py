"""Vectorised loops over ranges of different lengths."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def spread(begin: Array, end: Array) -> tuple[Array, Array]:
    """Return ``(i, j)`` as two arrays, for every ``i`` and every ``j`` in ``range(begin[i], end[i])``."""
    counts = (end - begin).astype(np.int64)
    rows = np.repeat(np.arange(len(counts)), counts)
    return rows, np.arange(len(rows)) + (begin - (np.cumsum(counts) - counts))[rows]


def join(keys: Array, table: Array) -> tuple[Array, Array]:
    """Return every ``(i, j)`` with ``keys[i] == table[j]``. ``table`` is sorted."""
    if len(keys) and len(table) and min(table[0], keys.min()) >= 0:
        size = int(max(table[-1], keys.max())) + 1
        if size <= 4 * (len(keys) + len(table)):  # Small numbers, such as states, are looked up directly.
            counts = np.bincount(table, minlength=size)
            end = np.cumsum(counts)[keys]
            return spread(end - counts[keys], end)
    return spread(np.searchsorted(table, keys), np.searchsorted(table, keys, side="right"))
