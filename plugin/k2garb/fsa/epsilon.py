"""Epsilon removal in the log semiring, which keeps every sentence's total probability."""

import numpy as np

from k2garb.arrays import Array, join, spread, sum_equal
from k2garb.errors import K2garbError
from k2garb.fsa.fsa import Fsa
from k2garb.fsa.trim import trim

MAX_ARCS = 10_000_000
_NEGLIGIBLE_COST = 40.0
_COPY_RATIO = 256

Pairs = tuple[Array, ...]
"""Sources, destinations and costs, sorted by source."""


class TooLargeError(K2garbError):
    """An automaton would pass its size budget."""


def remove_epsilons_log(fsa: Fsa, max_arcs: int = MAX_ARCS) -> Fsa:
    """Return a trimmed word automaton with no epsilon arcs. Loops of epsilons are summed.

    :raises TooLargeError: if that takes more than ``max_arcs`` arcs.
    """
    fsa = trim(_skip_corridors(fsa))
    empty = fsa.label == 0
    size = fsa.num_states
    words = Fsa(fsa.src[~empty], fsa.dst[~empty], fsa.label[~empty], fsa.cost[~empty], fsa.final)
    first, last, gap = _closure(sum_equal(fsa.cost[empty].astype(float), fsa.src[empty], fsa.dst[empty]), max_arcs)
    final = fsa.final.astype(float)
    ends = np.isfinite(final[last])
    np.logaddexp.at(scores := -final, first[ends], -(gap + final[last])[ends])

    # A state takes a copy of the arcs that its epsilons lead to. Where those are a long list, its incoming
    # arcs are instead led to a copy of that list's state, so that the list is not copied again and again.
    fan_out = np.diff(words.offsets)
    fan_in = np.bincount(words.dst, minlength=size)
    shared = (fan_out[last] > _COPY_RATIO * fan_in[first]) & (first != 0)
    copies = np.unique(last[shared])
    owner = np.concatenate([np.arange(size), first[~shared], size + np.arange(len(copies))])
    model = np.concatenate([np.arange(size), last[~shared], copies])
    extra = np.concatenate([np.zeros(size), gap[~shared], np.zeros(len(copies))])
    _check(fan_out[model].sum(), max_arcs)
    row, arc = spread(words.offsets[model], words.offsets[model + 1])
    src, dst, label, cost = owner[row], words.dst[arc], words.label[arc], extra[row] + words.cost[arc]
    arc, pair = _bounded_join(dst, first[shared], max_arcs)
    src, label, dst, cost = sum_equal(
        np.concatenate([cost, cost[arc] + gap[shared][pair]]),
        np.concatenate([src, src[arc]]),
        np.concatenate([label, label[arc]]),
        np.concatenate([dst, size + np.searchsorted(copies, last[shared][pair])]),
    )
    final = np.concatenate([-scores, np.full(len(copies), np.inf)])
    return trim(Fsa.from_arrays(src, dst, label, cost, final, fsa.symbols))


def _skip_corridors(fsa: Fsa) -> Fsa:
    """Lead arcs past every state whose only way on is one epsilon arc."""
    corridor = (fsa.label == 0) & (np.diff(fsa.offsets) == 1)[fsa.src] & np.isinf(fsa.final)[fsa.src]
    target, extra = np.arange(fsa.num_states), np.zeros(fsa.num_states)
    target[fsa.src[corridor]], extra[fsa.src[corridor]] = fsa.dst[corridor], fsa.cost[corridor]
    for _ in range(fsa.num_states.bit_length()):
        if np.array_equal(further := target[target], target):
            break
        target, extra = further, extra + extra[target]
    cost = fsa.cost + extra[fsa.dst]
    return Fsa.from_arrays(fsa.src, target[fsa.dst], fsa.label, cost, fsa.final, fsa.symbols)


def _closure(step: Pairs, max_arcs: int) -> Pairs:
    """Sum all non-empty epsilon paths, doubling the longest path's length in each round."""
    total, longest = step, 1
    while len(step[0]) and (longest <= len(total[0]) or step[2].min() < _NEGLIGIBLE_COST):
        if longest > 2**50:
            raise K2garbError("A loop that says nothing has a probability of 1 or more", remedy="Lower it")
        src, dst, cost = map(np.concatenate, zip(total, _chain(total, step, max_arcs), strict=True))
        total, step, longest = sum_equal(cost, src, dst), _chain(step, step, max_arcs), 2 * longest
    return total


def _chain(left: Pairs, right: Pairs, max_arcs: int) -> Pairs:
    i, j = _bounded_join(left[1], right[0], max_arcs)
    return sum_equal(left[2][i] + right[2][j], left[0][i], right[1][j])


def _bounded_join(keys: Array, table: Array, max_arcs: int) -> tuple[Array, Array]:
    _check((np.searchsorted(table, keys, side="right") - np.searchsorted(table, keys)).sum(), max_arcs)
    return join(keys, table)


def _check(arcs: int, max_arcs: int) -> None:
    if arcs > max_arcs:
        raise TooLargeError(f"The automaton needs more than {max_arcs:,} arcs")
