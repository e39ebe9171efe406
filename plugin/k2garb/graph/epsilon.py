"""Epsilon removal in the tropical semiring, which keeps the cost of every best path."""

import numpy as np

from k2garb.arrays import Array
from k2garb.graph.arcs import NO_ARCS, Arcs, Draft, join_token_arcs

_FEW_ARCS = 12


def remove_epsilons_tropical(draft: Draft) -> Draft:
    """Return a draft with the same best paths and no epsilons. State 0 must have no arcs into it.

    The usual way copies the arcs that leave a state to all that reach it by epsilons, which makes a back-off
    n-gram dense. For a state with many arcs, the arcs that *enter* its predecessors are copied to it instead.
    """
    arcs = draft.arcs.sorted()
    src, dst, cost = _closure(draft.epsilons, draft.num_states)

    degree = np.bincount(arcs.src, minlength=draft.num_states)
    forward = (degree[dst] <= _FEW_ARCS) | (src == 0)
    pair, arc = join_token_arcs(dst[forward], arcs.src, len(arcs.src))
    leaving = arcs.take(arc)._replace(src=src[forward][pair], cost=arcs.cost[arc] + cost[forward][pair])
    arcs = Arcs.joined([arcs, leaving])

    arc, pair = join_token_arcs(arcs.dst, src[~forward], len(arcs.src))
    entering = arcs.take(arc)._replace(dst=dst[~forward][pair], cost=arcs.cost[arc] + cost[~forward][pair])
    final = _lowered(draft.final, src, dst, cost)
    return draft._replace(arcs=Arcs.joined([arcs, entering]), epsilons=NO_ARCS, final=final)


def final_through_epsilons(draft: Draft) -> Array:
    """Return each state's cost of ending there, or at a state that it reaches by epsilons."""
    return _lowered(draft.final, *_closure(draft.epsilons, draft.num_states))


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
        known, moves = len(key), new_src != new_dst
        key = np.concatenate([key, new_src[moves].astype(np.int64) * num_states + new_dst[moves]])
        cost = np.concatenate([cost, new_cost[moves]])
        best = _cheapest(key, cost)
        improved = best[best >= known]
        path, step = join_token_arcs(key[improved] % num_states, epsilons.src, len(best))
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
