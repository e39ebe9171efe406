"""Passing a set of a letter graph's states over text, in Numba."""

from typing import NamedTuple

import numpy as np

from k2garb.arrays import Array
from k2garb.graph.arcs import Role
from k2garb.graph.letters import JOINT, SEPARATOR
from k2garb.jit import jit

_OUTER = int(Role.OUTER)


class Walk(NamedTuple):
    """A graph's arrays, with one search's limits and scratch space.

    :param garbage: the label that reads any letter.
    :param last_role: arcs with a later role are not taken.
    :param slack: the most that one token may gain in the graph, where words have a bonus.
    :param slots: -1 for each state, between steps.
    """

    offsets: Array
    dst: Array
    label: Array
    cost: Array
    role: Array
    garbage: int
    last_role: int
    split_penalty: float
    slack: float
    beam: float
    capacity: int
    slots: Array


@jit
def _step(walk: Walk, states: Array, costs: Array, symbol: int, limit: float, out: Array, out_costs: Array) -> int:
    """Read one label. ``out`` gets a row of state, origin and arc for each state reached; their number is returned.

    The arc is -1 where a separator is passed over. Boundary garbage is spared the beam, so that a path can always end.
    """
    is_gap, slots, count, best = symbol in (SEPARATOR, JOINT), walk.slots, 0, np.inf
    wanted, other = (SEPARATOR, SEPARATOR) if is_gap else (symbol, walk.garbage)
    offsets, label, dst, cost, role = walk.offsets, walk.label, walk.dst, walk.cost, walk.role
    for origin in range(len(states)):
        state = states[origin]
        if costs[origin] > limit:
            continue
        for position in range(offsets[state] - (1 if is_gap else 0), offsets[state + 1]):
            if position < offsets[state]:
                arc, target, total = -1, state, costs[origin] + (walk.split_penalty if symbol == SEPARATOR else 0.0)
            elif label[position] == wanted or (label[position] == other and role[position] <= walk.last_role):
                arc, target, total = position, dst[position], costs[origin] + cost[position]
            else:
                continue
            slot = slots[target]
            if total > limit or (slot < 0 and count == len(out)) or (slot >= 0 and total >= out_costs[slot]):
                continue
            if slot < 0:
                slot = slots[target] = count
                count += 1
            out[slot, 0], out[slot, 1], out[slot, 2], out_costs[slot] = target, origin, arc, total
            best = min(best, total)
    kept = 0
    for slot in range(count):
        slots[out[slot, 0]] = -1
        if out_costs[slot] <= best + walk.beam or (out[slot, 2] >= 0 and role[out[slot, 2]] == _OUTER):
            out[kept, 0], out[kept, 1], out[kept, 2] = out[slot, 0], out[slot, 1], out[slot, 2]
            out_costs[kept] = out_costs[slot]
            kept += 1
    return kept


@jit
def read_labels(walk: Walk, states: Array, costs: Array, symbols: Array) -> tuple[Array, Array, Array]:
    """Return the states after ``symbols``, cheapest first, their costs, and for each a row of its origin and arcs."""
    rows, row_costs = np.empty((len(symbols), walk.capacity, 3), np.int32), np.empty((len(symbols), walk.capacity))
    for index in range(len(symbols)):
        count = _step(walk, states, costs, symbols[index], np.inf, rows[index], row_costs[index])
        states, costs = rows[index, :count, 0].copy(), row_costs[index, :count]
    order = np.argsort(costs)
    trails = np.empty((len(order), 1 + len(symbols)), np.int32)
    for rank, slot in enumerate(order):
        for index in range(len(symbols) - 1, -1, -1):
            trails[rank, 1 + index], slot = rows[index, slot, 2], rows[index, slot, 1]
        trails[rank, 0] = slot
    return states[order], costs[order], trails


@jit
def best_tokens(
    walk: Walk,
    within: tuple[Array, Array],
    after: tuple[Array, Array],
    spelt: tuple[Array, Array],
    starts_word: Array,
    is_deferred: Array,
    scores: Array,
    floor: float,
    most: int,
) -> tuple[Array, Array]:
    """Return the tokens whose score, less their best cost in the graph, is highest and above ``floor``; and that.

    :param within: the states and costs for a token that goes on with a word, and ``after`` for one that starts one.
    :param spelt: all tokens' labels, and where each one's begin.
    :param is_deferred: the tokens that the graph can only read once their word is whole. They cost nothing more yet.
    """
    labels, bounds = spelt
    least = min(within[1].min() if len(within[1]) else np.inf, after[1].min() if len(after[1]) else np.inf)
    hopeful = np.flatnonzero(scores >= floor + least - walk.slack)
    tokens, totals = np.zeros(most, np.int64), np.full(most, -np.inf)
    rows, row_costs = np.empty((2, walk.capacity, 3), np.int32), np.empty((2, walk.capacity))
    for token in hopeful[np.argsort(-scores[hopeful])]:
        limit = scores[token] - max(floor, totals.min()) + walk.slack
        if least > limit:
            break
        states, costs = after if starts_word[token] else within
        for index in range(0 if is_deferred[token] else bounds[token + 1] - bounds[token]):
            out, out_costs = rows[index % 2], row_costs[index % 2]
            count = _step(walk, states, costs, labels[bounds[token] + index], limit, out, out_costs)
            states, costs = out[:count, 0].copy(), out_costs[:count]
            if not count:
                break
        if len(costs) and scores[token] - costs.min() > max(floor, totals.min()):
            worst = totals.argmin()
            tokens[worst], totals[worst] = token, scores[token] - costs.min()
    return tokens[totals > -np.inf], totals[totals > -np.inf]
