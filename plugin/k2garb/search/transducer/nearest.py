"""The path of a letter graph that is nearest to a text, by edit distance and the graph's own costs."""

from heapq import heappop, heappush
from typing import NamedTuple

import numpy as np

from k2garb.arrays import Array
from k2garb.graph.arcs import Role
from k2garb.graph.letters import JOINT, SEPARATOR, LetterGraph
from k2garb.jit import jit

# Beside the cost of a letter of garbage, these let about two letters in five be wrong.
_CHANGE = 3.0
_OMISSION = 1.5
_BEAM = 12.0
_STATES = 150
_WORD, _OUTER = int(Role.WORD), int(Role.OUTER)


class Nearest(NamedTuple):
    """For each label of a text: the role of the arc that reads it, and whether there is an edit at or just after it."""

    roles: Array
    is_edited: Array


def nearest_path(graph: LetterGraph, labels: Array) -> Nearest:
    """The graph must have boundary garbage, so that some path reads any text."""
    fsa = graph.graph.fsa
    arcs = fsa.offsets, fsa.dst, fsa.label, fsa.cost, graph.graph.role
    return Nearest(*_nearest(arcs, fsa.final, len(graph.letters), labels))


@jit
def _nearest(arcs: tuple[Array, ...], final: Array, garbage: int, labels: Array) -> tuple[Array, Array]:
    """Run Dijkstra's algorithm at each position. A *step* has the step before it, its position, role and edit."""
    offsets, dst, label, cost, role = arcs
    steps = [(-1, 0, 0, 0)]
    heap = [(0.0, 0, 0, 0, 0)]  # Cost, state, the step before, role, and whether it is an edit.
    settled = np.full(len(final), -1, np.int32)
    last, least = 0, np.inf
    for position in range(len(labels) + 1):
        following = heap[:0]
        limit, count = heap[0][0] + _BEAM, 0
        while heap:
            total, state, before, own_role, is_edit = heappop(heap)
            is_in_beam = total <= limit and count < _STATES
            if settled[state] == position or not (is_in_beam or (own_role == _OUTER and not is_edit)):
                continue
            settled[state], count, step = position, count + 1, len(steps)
            steps.append((before, position, own_role, is_edit))
            is_end = position == len(labels)
            symbol = SEPARATOR if is_end or labels[position] == JOINT else labels[position]
            if is_end and total + final[state] < least:
                last, least = step, total + final[state]
            if is_in_beam:
                is_joint = not is_end and labels[position] == JOINT
                heappush(following, (total + _CHANGE * (not is_joint), state, step, own_role, int(not is_joint)))
            for arc in range(offsets[state], offsets[state + 1]):
                after = total + max(0.0, cost[arc])
                target, its_role = dst[arc] + 0, role[arc] + 0  # Numba widens these to the heap's 64 bits.
                if label[arc] == symbol or (label[arc] == garbage and symbol != SEPARATOR):
                    heappush(following, (after, target, step, its_role or own_role, 0))
                elif its_role == _WORD and after + _CHANGE <= limit + _OMISSION:
                    heappush(following, (after + _CHANGE, target, step, _WORD, 1))
                if its_role == _WORD and after + _OMISSION <= limit:
                    heappush(heap, (after + _OMISSION, target, step, _WORD, 1))
                elif label[arc] == SEPARATOR and target != state:
                    heappush(heap, (after, target, step, own_role, 0))
        heap = following

    roles, is_edited = np.full(len(labels), _OUTER, np.uint8), np.zeros(len(labels), np.bool_)
    while last:
        last, position, own_role, is_edit = steps[last]
        at = max(0, position - 1)
        is_edited[at] |= is_edit == 1
        if position:
            roles[at] = own_role
    return roles, is_edited
