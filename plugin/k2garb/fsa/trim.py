"""Removing the states that lie on no path."""

import numpy as np

from k2garb.arrays import Array, spread
from k2garb.fsa.fsa import Fsa


def trim(fsa: Fsa) -> Fsa:
    """Keep the start, and the states between it and an end, in their order. Works on frame automata too."""
    open_arcs = np.isfinite(fsa.cost)
    src, dst = fsa.src[open_arcs], fsa.dst[open_arcs]
    live = reachable(src, dst, np.arange(fsa.num_states) == 0) & reachable(dst, src, np.isfinite(fsa.final))
    kept = open_arcs & live[fsa.src] & live[fsa.dst]
    live[0] = True
    number = (np.cumsum(live) - 1).astype(np.int32)
    aux = None if fsa.aux is None else fsa.aux[kept]
    src, dst = number[fsa.src[kept]], number[fsa.dst[kept]]
    return Fsa(src, dst, fsa.label[kept], fsa.cost[kept], fsa.final[live], fsa.symbols, aux)


def reachable(src: Array, dst: Array, seeds: Array) -> Array:
    """Return the mask of states that these arcs lead to from the mask ``seeds``, seeds included."""
    targets = dst[np.argsort(src, kind="stable")]
    offsets = np.concatenate([[0], np.cumsum(np.bincount(src, minlength=len(seeds)))])
    seen = seeds.copy()
    frontier = np.flatnonzero(seen)
    while len(frontier):
        found = np.sort(targets[spread(offsets[frontier], offsets[frontier + 1])[1]])
        frontier = found[~seen[found] & (np.diff(found, prepend=-1) != 0)]
        seen[frontier] = True
    return seen
