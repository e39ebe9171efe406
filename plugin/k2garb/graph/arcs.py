"""The arcs of a graph under construction, and removing epsilons from them."""

from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from k2garb.arrays import Array, join
from k2garb.errors import K2garbError

MAX_ARCS = 100_000_000
_FEW_ARCS = 12


class Role(IntEnum):
    """What an arc reads."""

    GAP = 0  # A blank, a word separator or punctuation.
    WORD = 1
    WILDCARD = 2  # The language's own GARB.
    INNER = 3  # Garbage inside a command.
    OUTER = 4  # Garbage before, between or after commands.


class Arcs(NamedTuple):
    """Parallel arrays. ``label`` is a column of log-probs, and ``word`` the symbol emitted, or 0."""

    src: Array
    dst: Array
    label: Array
    cost: Array
    word: Array
    role: Array

    @classmethod
    def of(cls, src: Any, dst: Any, label: Any = 0, cost: Any = 0.0, word: Any = 0, role: Any = Role.GAP) -> "Arcs":
        """Build from arrays, with scalars for the values that all arcs share."""
        columns = np.broadcast_arrays(np.atleast_1d(src), dst, label, cost, word, role)
        types = (np.int32, np.int32, np.int32, np.float32, np.int32, np.uint8)
        return cls(*(column.astype(kind) for column, kind in zip(columns, types, strict=True)))

    @classmethod
    def joined(cls, parts: "list[Arcs]") -> "Arcs":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def take(self, index: Array) -> "Arcs":
        return Arcs(*(column[index] for column in self))

    def sorted(self) -> "Arcs":
        return self.take(np.argsort(self.src, kind="stable"))


def check_size(num_arcs: int) -> None:
    """Refuse a graph past the size limit, before its arcs are made."""
    if num_arcs > MAX_ARCS:
        raise K2garbError(
            f"The decoding graph needs over {MAX_ARCS:,} arcs",
            remedy="Use shorter lists, use each long list in fewer places, or lower the n-gram order",
        )


def remove_epsilons(arcs: Arcs, epsilons: Arcs, final: Array) -> tuple[Arcs, Array]:
    """Return the arcs and final costs of an automaton with the same best paths and no epsilons.

    The usual way copies the arcs that leave a state to all that reach it by epsilons, which makes a back-off
    n-gram dense. For a state with many arcs, the arcs that *enter* its predecessors are copied to it instead.
    State 0 must have no arcs into it.
    """
    arcs = arcs.sorted()
    src, dst, cost = _closure(epsilons, len(final))
    final = _lowered(final, src, dst, cost)

    degree = np.bincount(arcs.src, minlength=len(final))
    forward = (degree[dst] <= _FEW_ARCS) | (src == 0)
    pair, arc = join(dst[forward], arcs.src)
    leaving = arcs.take(arc)._replace(src=src[forward][pair], cost=arcs.cost[arc] + cost[forward][pair])
    arcs = Arcs.joined([arcs, leaving])

    arc, pair = join(arcs.dst, src[~forward])
    entering = arcs.take(arc)._replace(dst=dst[~forward][pair], cost=arcs.cost[arc] + cost[~forward][pair])
    return Arcs.joined([arcs, entering]), final


def final_through(epsilons: Arcs, final: Array) -> Array:
    """Return each state's cost of ending there, or at a state that it reaches by epsilons."""
    return _lowered(final, *_closure(epsilons, len(final)))


def _lowered(final: Array, src: Array, dst: Array, cost: Array) -> Array:
    lowered = final.copy()
    np.minimum.at(lowered, src, cost + final[dst])
    return lowered


def _closure(epsilons: Arcs, num_states: int) -> tuple[Array, Array, Array]:
    """Return ``(src, dst, cost)`` of the cheapest epsilon path between any two states, sorted by ``src``."""
    epsilons = epsilons.sorted()
    key, cost = np.empty(0, np.int64), np.empty(0, np.float32)
    new_src, new_dst, new_cost = epsilons.src, epsilons.dst, epsilons.cost
    while len(new_src):
        check_size(len(key) + len(new_src))
        known, moves = len(key), new_src != new_dst
        key = np.concatenate([key, new_src[moves].astype(np.int64) * num_states + new_dst[moves]])
        cost = np.concatenate([cost, new_cost[moves]])
        best = _cheapest(key, cost)
        improved = best[best >= known]
        path, step = join(key[improved] % num_states, epsilons.src)
        new_src, new_dst = key[improved][path] // num_states, epsilons.dst[step]
        new_cost = cost[improved][path] + epsilons.cost[step]
        key, cost = key[best], cost[best]
    return (key // num_states).astype(np.int32), (key % num_states).astype(np.int32), cost


def _cheapest(key: Array, cost: Array) -> Array:
    """Return the first of the cheapest rows of each key, in the keys' order."""
    order = np.argsort(key, kind="stable")
    new, cost = np.diff(key[order], prepend=-1) != 0, cost[order]
    group = np.cumsum(new) - 1
    lowest = np.flatnonzero(cost == np.minimum.reduceat(cost, np.flatnonzero(new))[group])
    return order[lowest[np.diff(group[lowest], prepend=-1) != 0]]
