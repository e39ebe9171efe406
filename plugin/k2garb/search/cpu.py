"""The ``cpu`` engine: token passing in Numba, on threads that each take a share of the utterances."""

from concurrent.futures import ThreadPoolExecutor
from functools import cached_property

import numpy as np

from k2garb.arrays import Array
from k2garb.jit import jit
from k2garb.search.engine import Engine, Pass, Paths
from k2garb.search.frames import Frames
from k2garb.search.lattice import Lattice, write_nbest

_ARC = np.dtype([("dst", np.uint32), ("label", np.uint32), ("cost", np.float32)], align=True)
_Graph = tuple[Array, Array, Array, Array]
_TOKEN = np.dtype([("cost", np.float64), ("state", np.uint32), ("arc", np.uint32), ("before", np.uint32)], align=True)
_LINK = np.dtype([("cost", np.float64), ("src", np.int32), ("dst", np.int32), ("arc", np.int32)], align=True)
_BINS = 256
_FULL = -1
_SHARES_A_THREAD = 4


class CpuEngine(Engine):
    """Each frame's surviving paths are *tokens*, appended to one array that is also the trace-back."""

    @cached_property
    def _graph(self) -> tuple[Array, Array, Array, Array]:
        arcs = np.empty(self.fsa.num_arcs, _ARC)
        arcs["dst"], arcs["label"], arcs["cost"] = self.fsa.dst, self.fsa.label, self.fsa.cost
        columns = np.flatnonzero(np.bincount(self.fsa.label)).astype(np.uint32)
        return self.fsa.offsets.astype(np.uint32), arcs, columns, self.fsa.final

    def run(self, frames: Frames, attempt: Pass, paths: Paths) -> None:
        count, graph, scores = len(attempt.utterances), self._graph, frames.array
        work = self._best if paths.costs.shape[1] == 1 else self._nbest
        if self.threads == 1 or count == 1:
            work(graph, scores, attempt, 0, count, paths)
            return
        edges = np.linspace(0, count, min(count, self.threads * _SHARES_A_THREAD) + 1).astype(int).tolist()
        with ThreadPoolExecutor(self.threads) as pool:
            list(pool.map(lambda a, b: work(graph, scores, attempt, a, b, paths), edges, edges[1:]))

    def _best(self, graph: _Graph, scores: Array, attempt: Pass, begin: int, end: int, paths: Paths) -> None:
        size = 1 << 16
        while begin < end:
            begin = _best_paths(
                *graph,
                scores,
                attempt.utterances,
                attempt.rows,
                attempt.bounds,
                begin,
                end,
                attempt.beam,
                attempt.max_active,
                np.empty(size, _TOKEN),
                np.empty(0, _LINK),
                paths.arcs[0],
                paths.costs,
            )
            size *= 8

    def _nbest(self, graph: _Graph, scores: Array, attempt: Pass, begin: int, end: int, paths: Paths) -> None:
        size = 1 << 16
        slots = np.zeros(self.fsa.num_states, np.uint32)
        while begin < end:
            rows = attempt.rows[attempt.bounds[begin] : attempt.bounds[begin + 1]]
            tokens, links = np.empty(size, _TOKEN), np.empty(2 * size, _LINK)
            last, count, num_links = _forward(
                *graph[:3], scores, rows, attempt.beam, attempt.max_active, slots, tokens, links
            )
            if last == _FULL:
                size *= 8
                continue
            final = np.full(count, np.inf)
            final[last:] = self.fsa.final[tokens["state"][last:count]]
            src, dst, arc, cost = (links[name][:num_links].copy() for name in ("src", "dst", "arc", "cost"))
            costs = paths.costs[attempt.utterances[begin]]
            write_nbest(Lattice(src, dst, arc, cost, final), self.words, rows, paths.arcs, costs)
            begin += 1


@jit
def _best_paths(
    offsets: Array,
    arcs: Array,
    columns: Array,
    final: Array,
    scores: Array,
    utterances: Array,
    rows: Array,
    bounds: Array,
    begin: int,
    end: int,
    beam: float,
    max_active: int,
    tokens: Array,
    links: Array,
    path: Array,
    costs: Array,
) -> int:
    """Search utterances ``begin:end``. Return ``end``, or the first for which ``tokens`` is too small."""
    slots = np.empty(len(final), np.uint32)
    for index in range(begin, end):
        own = rows[bounds[index] : bounds[index + 1]]
        last, count, _ = _forward(offsets, arcs, columns, scores, own, beam, max_active, slots, tokens, links)
        if last == _FULL:
            return index
        best, lowest = 0, np.inf
        for token in range(last, count):
            cost = tokens[token].cost + final[tokens[token].state]
            if cost < lowest or (cost == lowest < np.inf and tokens[token].state < tokens[best].state):
                best, lowest = token, cost
        if lowest < np.inf:
            costs[utterances[index], 0] = lowest
            for frame in range(len(own) - 1, -1, -1):
                path[own[frame]] = tokens[best].arc
                best = np.int64(tokens[best].before)  # type: ignore[assignment]
    return end


@jit
def _forward(
    offsets: Array,
    arcs: Array,
    columns: Array,
    scores: Array,
    rows: Array,
    beam: float,
    max_active: int,
    slots: Array,
    tokens: Array,
    links: Array,
) -> tuple[int, int, int]:
    """Return where the last frame's tokens begin (or ``_FULL``) and end, and the number of links.

    The running cut-off lets some steps past the beam through, by the order of tokens. None of them counts, and
    a tie goes to the lowest arc, so that the ``cuda`` engine, which has no such order, finds the same paths.

    :param columns: those that any arc reads.
    :param slots: each state's token in the frame being made. It is never cleared: an entry counts only if it
        points into that frame, at a token of that state.
    :param links: receives every step within the beam, unless it is empty.
    """
    tokens[0].cost, tokens[0].state = 0.0, 0
    one = np.uint64(1)  # Unsigned indices spare Numba's check for negative ones.
    begin, end, best = np.uint64(0), one, np.uint64(0)
    num_links, keep_links = 0, len(links) > 0
    frame = np.empty(scores.shape[1])
    for row in rows:
        for column in columns:  # Reading them in order first spares the loop below its cache misses.
            frame[column] = scores[row, column]
        lowest, state = tokens[best].cost, tokens[best].state
        limit = lowest + (beam if end - begin <= max_active else _narrowed(tokens[begin:end], lowest, beam, max_active))
        # The best token's best step bounds the new frame from the start.
        cutoff = np.inf
        for arc in range(offsets[state], offsets[state + one]):
            cutoff = min(cutoff, lowest + arcs[arc].cost - frame[arcs[arc].label])
        cutoff += beam
        count, lowest, first_link = end, np.inf, num_links
        for token in range(begin, end):
            so_far, state = tokens[token].cost, tokens[token].state
            if so_far >= limit:
                continue
            first, stop = np.uint64(offsets[state]), np.uint64(offsets[state + one])
            if count + (stop - first) > len(tokens) or (keep_links and num_links + (stop - first) > len(links)):
                return _FULL, 0, 0
            for arc in range(first, stop):
                cost = so_far + arcs[arc].cost - frame[arcs[arc].label]
                if not cost < cutoff:
                    continue
                dst = arcs[arc].dst
                slot = np.uint64(slots[dst])
                if not (end <= slot < count and tokens[slot].state == dst):
                    slot = count
                    count += one
                    slots[dst] = slot
                    tokens[slot].state, tokens[slot].cost = dst, np.inf
                if cost < tokens[slot].cost or (cost == tokens[slot].cost and arc < tokens[slot].arc):
                    tokens[slot].cost, tokens[slot].arc, tokens[slot].before = cost, arc, token
                    if cost < lowest:
                        lowest, best, cutoff = cost, slot, min(cutoff, cost + beam)
                if keep_links:
                    link = links[num_links]
                    link.src, link.dst, link.arc, link.cost = token, slot, arc, cost
                    num_links += 1
        if keep_links:
            num_links = _keep_within(links, first_link, num_links, tokens, cutoff)
        begin, end = end, count
        if begin == end:
            break
    for token in range(begin, end):
        if tokens[token].cost >= tokens[best].cost + beam:
            tokens[token].cost = np.inf
    return np.int64(begin), np.int64(end), num_links  # type: ignore[return-value]


@jit
def _keep_within(links: Array, first: int, end: int, tokens: Array, cutoff: float) -> int:
    """Keep one frame's links that reach under ``cutoff``, each with its own cost. Return where they end."""
    for link in links[first:end]:
        if link.cost < cutoff:
            link.cost -= tokens[link.src].cost
            links[first] = link
            first += 1
    return first


@jit
def _narrowed(tokens: Array, lowest: float, beam: float, max_active: int) -> float:
    """Return the beam that leaves about ``max_active`` tokens."""
    widest = 1e-6
    for token in tokens:
        if token.cost < lowest + beam:
            widest = max(widest, token.cost - lowest)
    counts = np.zeros(_BINS + 1, np.int64)
    for token in tokens:
        counts[int(min(token.cost - lowest, widest) / widest * _BINS)] += 1
    for index in range(_BINS):
        max_active -= counts[index]
        if max_active <= 0:
            return (index + 1) * widest / _BINS
    return beam
