"""The search kernel. One block searches one utterance, from its first frame to the trace-back.

A frame is four steps with a barrier after each, and no step reads what another thread writes in that step,
except through an atomic. Every branch around a barrier tests a value that the whole block shares. Nothing
depends on the order of threads but the numbering of tokens and links: sums are float64, in the order that the
``cpu`` engine takes them, and a tie goes to the lowest arc.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba import cuda

from k2garb.search.cuda.layout import NO_ARC, Batch, Graph, Links, Output, States, Tokens

_BINS = 256
_ALL_BINS = _BINS + 1  # The worst token has one of its own.
_LANES = 4  # The fewest threads that share one token's arcs.
_LOWEST, _WIDEST = 0, 1
_LINKS, _TOKENS, _END_STATE = 0, 1, 2


def _kernel(function: Callable[..., None]) -> Any:
    try:
        return cuda.jit(cache=True)(function)
    except RuntimeError:  # Numba found no folder that it can write its cache to.
        return cuda.jit(function)


@_kernel
def search(
    graphs: Graph,
    batch: Batch,
    all_states: States,
    all_tokens: Tokens,
    all_links: Links,
    output: Output,
    beam: float,
    max_active: int,
    keep_links: bool,
) -> None:
    """Fill the block's part of ``output``. If its tokens or links overflow, leave ``output`` as it is.

    :param keep_links: keep every frame's links, as a lattice. Otherwise each frame overwrites the last one's.
    """
    costs = cuda.shared.array(2, np.float64)
    counts = cuda.shared.array(3, np.int32)
    bins = cuda.shared.array(_ALL_BINS, np.int32)
    block, leader = cuda.blockIdx.x, cuda.threadIdx.x == 0
    if block >= len(batch.begin):
        return
    state, arc = batch.first_state[block], batch.first_arc[block]
    graph = Graph(graphs.offsets[state:], graphs.final[state:], graphs.dst[arc:], graphs.label[arc:], graphs.cost[arc:])
    states = States(all_states.cost[block], all_states.arc[block], all_states.token[block])
    tokens = Tokens(all_tokens.cost[block], all_tokens.state[block], all_tokens.arc[block], all_tokens.before[block])
    links = Links(all_links.cost[block], all_links.src[block], all_links.dst[block], all_links.arc[block])
    if leader:
        tokens.cost[0], tokens.state[0] = 0.0, 0
        costs[_LOWEST] = np.inf
        counts[_LINKS], counts[_TOKENS], counts[_END_STATE] = 0, 1, NO_ARC
    cuda.syncthreads()

    begin, end, first_link, lowest = 0, 1, 0, 0.0
    for step in range(batch.begin[block], batch.end[block]):
        scores = batch.scores[batch.rows[step]]
        limit = np.inf
        if end - begin > max_active:
            limit = _narrowed(tokens, begin, end, lowest, max_active, costs, bins)

        cuda.atomic.min(costs, _LOWEST, _lowest_step(graph, scores, tokens, begin, end, limit))
        cuda.syncthreads()

        lowest = costs[_LOWEST]
        _link(graph, scores, tokens, begin, end, limit, lowest + beam, states, links, counts)
        cuda.syncthreads()

        last_link = counts[_LINKS]
        if last_link > len(links.arc):
            return
        _break_ties(graph, links, first_link, last_link, states)
        if leader:
            costs[_LOWEST] = np.inf
        cuda.syncthreads()

        _make_tokens(graph, links, first_link, last_link, states, tokens, counts)
        if leader and not keep_links:
            counts[_LINKS] = 0
        cuda.syncthreads()

        begin, end = end, counts[_TOKENS]
        if end > len(tokens.arc):
            return
        # The next frame's first barrier comes before it touches `states` or `links`.
        for token in range(begin + cuda.threadIdx.x, end, cuda.blockDim.x):
            states.cost[tokens.state[token]], states.arc[tokens.state[token]] = np.inf, NO_ARC
        if keep_links:
            for link in range(first_link + cuda.threadIdx.x, last_link, cuda.blockDim.x):
                links.dst[link] = states.token[graph.dst[links.arc[link]]]
            first_link = last_link
        if begin == end:
            break

    path = output.path[batch.begin[block] : batch.end[block]]
    _trace_back(graph, tokens, begin, end, costs, counts, path)
    if leader:
        output.cost[block] = costs[_LOWEST]
        output.sizes[block, 0], output.sizes[block, 1], output.sizes[block, 2] = begin, end, first_link


@cuda.jit(device=True)
def _narrowed(tokens: Tokens, begin: int, end: int, lowest: float, max_active: int, costs: Any, bins: Any) -> float:
    """Return the cost under which about ``max_active`` tokens lie."""
    for index in range(cuda.threadIdx.x, _ALL_BINS, cuda.blockDim.x):
        bins[index] = 0
    if cuda.threadIdx.x == 0:
        costs[_WIDEST] = 1e-6
    cuda.syncthreads()

    widest = 0.0
    for token in range(begin + cuda.threadIdx.x, end, cuda.blockDim.x):
        widest = max(widest, tokens.cost[token] - lowest)
    cuda.atomic.max(costs, _WIDEST, widest)
    cuda.syncthreads()

    widest = costs[_WIDEST]
    for token in range(begin + cuda.threadIdx.x, end, cuda.blockDim.x):
        cuda.atomic.add(bins, int((tokens.cost[token] - lowest) / widest * _BINS), 1)
    cuda.syncthreads()

    for index in range(_BINS):
        max_active -= int(bins[index])
        if max_active <= 0:
            return lowest + (index + 1) * widest / _BINS
    return np.inf


@cuda.jit(device=True)
def _lowest_step(graph: Graph, scores: Any, tokens: Tokens, begin: int, end: int, limit: float) -> float:
    """Return the least cost after this frame, over this thread's share of the arcs."""
    lowest, lanes = np.inf, max(_LANES, cuda.blockDim.x // (end - begin))
    for share in range(cuda.threadIdx.x, (end - begin) * lanes, cuda.blockDim.x):
        token = begin + share // lanes
        so_far, state = tokens.cost[token], tokens.state[token]
        if so_far < limit:
            for arc in range(graph.offsets[state] + share % lanes, graph.offsets[state + 1], lanes):
                cost = so_far + graph.cost[arc] - scores[graph.label[arc]]
                if cost < lowest:
                    lowest = cost
    return lowest


@cuda.jit(device=True)
def _link(
    graph: Graph,
    scores: Any,
    tokens: Tokens,
    begin: int,
    end: int,
    limit: float,
    cutoff: float,
    states: States,
    links: Links,
    counts: Any,
) -> None:
    """Append a link for each step that costs under ``cutoff``, and find each state's least cost."""
    lanes = max(_LANES, cuda.blockDim.x // (end - begin))
    for share in range(cuda.threadIdx.x, (end - begin) * lanes, cuda.blockDim.x):
        token = begin + share // lanes
        so_far, state = tokens.cost[token], tokens.state[token]
        if so_far < limit:
            for arc in range(graph.offsets[state] + share % lanes, graph.offsets[state + 1], lanes):
                cost = so_far + graph.cost[arc] - scores[graph.label[arc]]
                if cost < cutoff:
                    cuda.atomic.min(states.cost, graph.dst[arc], cost)
                    link = cuda.atomic.add(counts, _LINKS, 1)
                    if link < len(links.arc):
                        links.cost[link], links.src[link], links.arc[link] = cost, token, arc


@cuda.jit(device=True)
def _break_ties(graph: Graph, links: Links, first: int, last: int, states: States) -> None:
    """Find the lowest arc that reaches each state at its least cost."""
    for link in range(first + cuda.threadIdx.x, last, cuda.blockDim.x):
        arc = links.arc[link]
        if links.cost[link] == states.cost[graph.dst[arc]]:
            cuda.atomic.min(states.arc, graph.dst[arc], arc)


@cuda.jit(device=True)
def _make_tokens(
    graph: Graph, links: Links, first: int, last: int, states: States, tokens: Tokens, counts: Any
) -> None:
    """Append a token for each state reached. A frame takes an arc at most once, so one link wins."""
    for link in range(first + cuda.threadIdx.x, last, cuda.blockDim.x):
        arc = links.arc[link]
        state = graph.dst[arc]
        if states.arc[state] == arc:
            token = cuda.atomic.add(counts, _TOKENS, 1)
            if token < len(tokens.arc):
                states.token[state] = token
                tokens.cost[token], tokens.state[token] = links.cost[link], state
                tokens.arc[token], tokens.before[token] = arc, links.src[link]


@cuda.jit(device=True)
def _trace_back(graph: Graph, tokens: Tokens, begin: int, end: int, costs: Any, counts: Any, path: Any) -> None:
    """Write the best path that ends, and leave its cost in ``costs``. The lowest state wins a tie."""
    for token in range(begin + cuda.threadIdx.x, end, cuda.blockDim.x):
        cuda.atomic.min(costs, _LOWEST, tokens.cost[token] + graph.final[tokens.state[token]])
    cuda.syncthreads()

    for token in range(begin + cuda.threadIdx.x, end, cuda.blockDim.x):
        cost = tokens.cost[token] + graph.final[tokens.state[token]]
        if cost < np.inf and cost == costs[_LOWEST]:
            cuda.atomic.min(counts, _END_STATE, tokens.state[token])
    cuda.syncthreads()

    for token in range(begin + cuda.threadIdx.x, end, cuda.blockDim.x):
        if tokens.state[token] == counts[_END_STATE]:
            at = token
            for frame in range(len(path) - 1, -1, -1):
                path[frame] = tokens.arc[at]
                at = tokens.before[at]
