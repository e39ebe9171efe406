"""Determinising and minimising word automata, within a budget.

OpenFst's determiniser cannot be bounded in work or interrupted, so the subset construction is done here, a
whole layer of states at a time. Equivalent states are then merged by hashing their futures.
"""

import numpy as np

from k2garb.arrays import Array, run_starts, spread
from k2garb.fsa.fsa import Fsa
from k2garb.fsa.trim import trim

_DELTA = 2.0**-10  # Costs that round to the same multiple of this count as equal, as in OpenFst.
_LAYER_WORK = 200  # The fixed cost of one layer, in arcs.
_MAX_RELAXATIONS = 200_000_000


def optimize(fsa: Fsa) -> Fsa:
    """Return the minimal deterministic word automaton with the same best-path costs, pushed to the start.

    If there is none, or it is much larger than ``fsa``, return ``fsa``. Epsilon counts as a word.
    """
    result = determinize(fsa, max_work=500_000 + 10 * fsa.num_arcs)
    if result is None:
        return fsa
    result = _minimize(result)
    return result if result.num_arcs <= 10_000 + 3 * fsa.num_arcs else fsa


def determinize(fsa: Fsa, max_work: int) -> Fsa | None:
    """Return a trimmed deterministic word automaton with the same best-path costs. No arc enters its start.

    :param max_work: how many arcs to look at before giving up and returning None.
    """
    fsa = trim(fsa)
    # A layer's new states are sets of rows: the new state, an old state, and the residual cost there.
    owner, state, residual = np.zeros(1, np.int64), np.zeros(1, np.int64), np.zeros(1)
    numbers: dict[int, int] = {}
    arcs, finals = [], []
    while len(owner):
        finals.append(np.minimum.reduceat(residual + fsa.final[state], np.flatnonzero(run_starts(owner))))
        begin, end = fsa.offsets[state], fsa.offsets[state + 1]
        max_work -= _LAYER_WORK + int((end - begin).sum())
        if max_work < 0:
            return None
        row, arc = spread(begin, end)
        key, dst, cost = owner[row] << 32 | fsa.label[arc], fsa.dst[arc], residual[row] + fsa.cost[arc]
        order = np.lexsort((cost, dst, key))
        order = order[run_starts(key[order], dst[order])]
        key, dst, cost = key[order], dst[order], cost[order]
        first = run_starts(key)
        starts, group = np.flatnonzero(first), np.cumsum(first) - 1
        best = np.minimum.reduceat(cost, starts)
        cost -= best[group]
        known = len(numbers)
        prints, where, which = np.unique(np.add.reduceat(_fingerprint(dst, cost), starts), True, True)
        order = np.argsort(where)
        target = np.empty(len(order), np.int64)
        target[order] = [numbers.setdefault(mark, len(numbers) + 1) for mark in prints[order].tolist()]
        target = target[which]
        arcs.append((key[starts] >> 32, target, key[starts] & 0xFFFFFFFF, best))
        new = (target > np.maximum.accumulate(np.concatenate([[known], target]))[:-1])[group]
        owner, state, residual = target[group[new]], dst[new], cost[new]
    src, dst, label, cost = map(np.concatenate, zip(*arcs, strict=True))
    return Fsa.from_arrays(src, dst, label, cost, np.concatenate(finals), fsa.symbols)


def _fingerprint(number: Array, cost: Array) -> Array:
    """Hash rows to 64 bits, well enough that the sum over a set's rows identifies the set."""
    steps = np.rint(cost / _DELTA).astype(np.int64).view(np.uint64)
    return _mix((number.astype(np.uint64) + np.uint64(1)) << np.uint64(32) ^ steps & np.uint64(0xFFFFFFFF))


def _mix(bits: Array) -> Array:
    for factor in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB, 0xD6E8FEB86659FD93):
        bits = (bits ^ bits >> np.uint64(31)) * np.uint64(factor)
    return bits ^ bits >> np.uint64(31)


def _minimize(fsa: Fsa) -> Fsa:
    ahead = _best_completions(fsa)
    if ahead is None or not fsa.num_arcs:
        return fsa
    ahead[0] = 0
    cost, final = fsa.cost + ahead[fsa.dst] - ahead[fsa.src], fsa.final - ahead
    first = _first_equivalents(fsa, cost, final)
    if first is None:
        return fsa
    stays = first == np.arange(fsa.num_states)
    number, kept = (np.cumsum(stays) - 1)[first], stays[fsa.src]
    src, dst = number[fsa.src[kept]], number[fsa.dst[kept]]
    return Fsa.from_arrays(src, dst, fsa.label[kept], cost[kept], final[stays], fsa.symbols)


def _first_equivalents(fsa: Fsa, cost: Array, final: Array) -> Array | None:
    """Return the first state with the same future as each, by Moore's refinement; None for too much work."""
    starts = np.flatnonzero(run_starts(fsa.src))
    states, arcs, ends = fsa.src[starts], _fingerprint(fsa.label, cost), np.isfinite(final)
    future, count = _fingerprint(ends, np.where(ends, final, 0)), 0
    for _ in range(_MAX_RELAXATIONS // (2 * fsa.num_arcs + 10_000)):
        future[states] += np.add.reduceat(_mix(arcs + future[fsa.dst]), starts)
        future = _mix(future)
        before, count = count, run_starts(np.sort(future)).sum()
        if count in (before, fsa.num_states):
            _, first, which = np.unique(future, return_index=True, return_inverse=True)
            return first[which]
    return None


def _best_completions(fsa: Fsa) -> Array | None:
    """Return each state's least cost to an end, or None for a negative loop or too much work."""
    starts = np.flatnonzero(run_starts(fsa.src))
    states = fsa.src[starts]
    ahead = fsa.final.astype(float)
    for _ in range(min(fsa.num_states + 1, _MAX_RELAXATIONS // (fsa.num_arcs + 5000))):
        best = np.minimum(ahead[states], np.minimum.reduceat(fsa.cost + ahead[fsa.dst], starts))
        if np.array_equal(best, ahead[states]):
            return ahead
        ahead[states] = best
    return None
