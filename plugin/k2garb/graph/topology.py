"""The CTC topology: token arcs to arcs that each read one frame.

A token lasts one frame or more, and needs a blank before itself. So each state of the token graph stays, as "after a
blank", and gains a *held* state for each token that enters it. A held state has the arcs of its state, except those
for its own token::

    token graph     (0) --a--> (1) --b--> (2)

    frame graph     (0) --a--> (1, held a) ----------b---------> (2, held b)
                                    `--blank--> (1) --b--------------^

    Each state also loops: a held state on its token, and any other on blank.

Where many tokens enter and leave a state, as at an n-gram's unigram state, the arcs would number their product. There
the leaving tokens are put in groups: a held state has only its own group's arcs, and a token's last frame may instead
go to a *hub* with all the rest.
"""

from typing import NamedTuple

import numpy as np

from k2garb.arrays import Array, equal_ranges, join, spread
from k2garb.fsa.fsa import Fsa
from k2garb.graph.arcs import Arcs, Role, check_size
from k2garb.graph.graphs import Graph, TokenGraph
from k2garb.settings import GraphSettings

_DENSE = 4096  # Past this many pairs of a token in and an arc out, a state's arcs are put in groups.


class _Held(NamedTuple):
    """The held states, sorted: each one's number, the state that it belongs to, its token and the token's role."""

    number: Array
    state: Array
    token: Array
    role: Array


def apply_ctc(graph: TokenGraph, settings: GraphSettings) -> Graph:
    """Return the frame graph, with the settings' costs of a frame of blank and of garbage."""
    fsa, blank = graph.fsa, graph.tokens.blank
    assert fsa.aux is not None
    arcs = Arcs(fsa.src, fsa.dst, fsa.label, fsa.cost, fsa.aux, graph.role)
    held, held_of_arc = _held_states(arcs, fsa.num_states)
    reading, num_states = _token_frames(arcs, held, held_of_arc, fsa.num_states)
    if graph.garbage:
        given = settings.garbage_penalty
        penalty = graph.garbage.penalty(graph.tokens) if given is None else given
        for part in reading:
            part.cost[part.role > Role.WORD] += penalty

    after_blank = np.concatenate([np.arange(fsa.num_states), held.state], dtype=np.int32)
    del held, held_of_arc
    blanks = Arcs.of(np.arange(len(after_blank)), after_blank, blank, settings.blank_penalty)
    final = np.full(num_states, np.inf, np.float32)  # Hubs come last. They read no blank, and end no path.
    final[: len(after_blank)] = fsa.final[after_blank]
    arcs = Arcs.joined_and_sorted([blanks, *reading])
    frames = Fsa(arcs.src, arcs.dst, arcs.label, arcs.cost, final, fsa.symbols, arcs.word)
    return Graph(frames, arcs.role, graph.tokens, graph.garbage)


def _held_states(arcs: Arcs, num_states: int) -> tuple[_Held, Array]:
    """Return the held states, and the number of the one that each arc enters."""
    shape = num_states, int(arcs.label.max(initial=0)) + 1, len(Role)
    keys, of_arc = np.unique(np.ravel_multi_index((arcs.dst, arcs.label, arcs.role), shape), return_inverse=True)
    number = (num_states + np.arange(len(keys))).astype(np.int32)
    return _Held(number, *np.unravel_index(keys, shape)), number[of_arc]


def _token_frames(arcs: Arcs, held: _Held, held_of_arc: Array, num_states: int) -> tuple[list[Arcs], int]:
    """Return the arcs that read a frame of a token, in parts, and the number of states with held states and hubs."""
    width = int(arcs.label.max(initial=0)) + 3  # ``state * width + x`` is the key of a state's token or group.
    from_blank = arcs._replace(dst=held_of_arc, cost=arcs.cost.copy())
    degree = np.bincount(arcs.src, minlength=num_states)
    dense = degree * np.bincount(held.state, minlength=num_states) > _DENSE
    arc_group, held_group = _groups(arcs, held.state * width + held.token, dense, width)
    arc_key, held_key = arcs.src.astype(np.int64) * width + arc_group, held.state * width + held_group

    has_hub, first_hub = dense[held.state], num_states + len(held.number)
    hubs, hub_of_held = np.unique(held_key[has_hub], return_inverse=True)
    hub_state, hub_group = np.divmod(hubs, width)
    other_arcs = first_hub + len(held.number) + len(arcs.src) + int(degree[hub_state].sum())
    from_held = _from_held(from_blank, arc_key, held, held_key, other_arcs)

    bounds = np.concatenate([[0], np.cumsum(degree)])
    hub, arc = spread(bounds[hub_state], bounds[hub_state + 1])
    outside = arc_group[arc] != hub_group[hub]
    from_hub = from_blank.take(arc[outside])._replace(src=(first_hub + hub[outside]).astype(np.int32))

    reading = [from_blank, from_held, from_hub, Arcs.of(held.number, held.number, held.token, role=held.role)]
    hub_of_state = np.full(first_hub, -1, np.int32)
    hub_of_state[held.number[has_hub]] = first_hub + hub_of_held
    may_end = [hub_of_state[part.dst] >= 0 for part in reading]
    check_size(first_hub + sum(len(mask) + int(mask.sum()) for mask in may_end))
    last_frames = [part.take(mask) for part, mask in zip(reading, may_end, strict=True)]
    return reading + [part._replace(dst=hub_of_state[part.dst]) for part in last_frames], first_hub + len(hubs)


def _from_held(from_blank: Arcs, arc_key: Array, held: _Held, held_key: Array, other_arcs: int) -> Arcs:
    """Return each held state's copies of the arcs with its key, but for those of its own token."""
    by_key = np.argsort(arc_key, kind="stable")
    begin, end = equal_ranges(held_key, arc_key[by_key])
    check_size(other_arcs + int((end - begin).sum()))
    source, arc = spread(begin, end)
    arc = by_key[arc]
    differs = from_blank.label[arc] != held.token[source]
    source, arc = held.number[source[differs]], arc[differs]
    return from_blank.take(arc)._replace(src=source)


def _groups(arcs: Arcs, held_key: Array, dense: Array, width: int) -> tuple[Array, Array]:
    """Return the group of each arc and of each held state: 0 at a state that is not dense.

    At a dense one, the tokens that both enter and leave make groups 1, 2..., about as many as the square root of
    their number. The other arcs are in group 0, and the other held states in a last group that has no arcs.
    """
    arc_key = arcs.src.astype(np.int64) * width + arcs.label
    both = np.intersect1d(arc_key[dense[arcs.src]], held_key[dense[held_key // width]])
    owner = both // width
    rank = np.arange(len(both)) - np.searchsorted(owner, owner)
    group = 1 + rank // np.ceil(np.sqrt(np.bincount(owner)))[owner].astype(np.int64)
    arc_group = np.zeros(len(arc_key), np.int64)
    held_group = np.where(dense[held_key // width], width - 1, 0)
    for keys, groups in ((arc_key, arc_group), (held_key, held_group)):
        row, match = join(keys, both)
        groups[row] = group[match]
    return arc_group, held_group
