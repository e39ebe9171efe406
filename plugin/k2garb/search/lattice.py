"""The n best word sequences of a lattice."""

import heapq
from typing import NamedTuple

import numpy as np

from k2garb.arrays import Array
from k2garb.jit import jit


class Lattice(NamedTuple):
    """The links that survived one utterance's search. Each reads one frame, by the graph's arc ``arc``.

    Nodes are numbered in time order from 0, the start, and links are sorted by ``src``.

    :param final: each node's cost of ending there.
    """

    src: Array
    dst: Array
    arc: Array
    cost: Array
    final: Array


@jit
def write_nbest(lattice: Lattice, words: Array, rows: Array, arcs: Array, costs: Array) -> None:
    """Write the best path of each of the ``len(costs)`` best word sequences into ``arcs[:, rows]``.

    This is A* with exact costs to go. A node is left at most once for each word history, and for at most as
    many histories as there are paths wanted.

    :param words: the word that each arc of the graph emits, or 0.
    """
    src, dst, arc, cost, final = lattice
    to_go = final.copy()
    for link in range(len(src) - 1, -1, -1):
        to_go[src[link]] = min(to_go[src[link]], cost[link] + to_go[dst[link]])
    first = np.searchsorted(src, np.arange(len(final) + 1))
    visits = np.zeros(len(final), np.int32)
    seen = {(-1, 0)}
    steps = [(-1, -1)]  # The link taken, and the step before it.
    # Total cost, last arc, node (-1 once ended), hash of the words so far, last link, the step before that link.
    # The arc settles ties, because engines number a frame's nodes differently.
    queue = [(to_go[0], -1, 0, 0, -1, -1)]
    seen.clear()
    found = 0
    while queue and found < len(costs):
        total, _, node, history, link, before = heapq.heappop(queue)
        if total == np.inf or (node, history) in seen or (node >= 0 and visits[node] >= len(costs)):
            continue
        seen.add((node, history))
        if node < 0:
            for row in rows[::-1]:
                link, before = steps[before]
                arcs[found, row] = arc[link]
            costs[found] = total
            found += 1
            continue
        visits[node] += 1
        steps.append((link, before))
        so_far = total - to_go[node]
        if final[node] < np.inf:
            heapq.heappush(queue, (so_far + final[node], -1, -1, history, -1, len(steps) - 1))
        for link in range(first[node], first[node + 1]):
            if to_go[dst[link]] < np.inf:
                word = words[arc[link]]
                onward = (history * 1_000_003 + word) % 8_796_093_022_151 if word else history
                ahead = so_far + cost[link] + to_go[dst[link]]
                entry = ahead, np.int64(arc[link]), np.int64(dst[link]), onward, link, len(steps) - 1
                heapq.heappush(queue, entry)  # type: ignore[misc]
