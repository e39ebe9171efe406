"""Grouping rows by equal keys."""

import numpy as np

from k2garb.fsa.ragged import Array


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
