"""The CTC topology: token arcs to arcs that each read one frame."""

import numpy as np

from k2garb.arrays import Array, join, spread
from k2garb.graph.arcs import Arcs, Role, check_size

_DENSE = 4096  # Past this many pairs of a token in and an arc out, a state's arcs are put in groups.


def apply_ctc(arcs: Arcs, final: Array, blank: int, frame_cost: Array) -> tuple[Arcs, Array]:
    """Return the frame arcs and final costs. A token lasts one frame or more, and needs a blank before itself.

    Each state stays, as "after a blank", and gains a *held* state for each token that enters it. A held state
    has the arcs of its state, except those for its own token. Where many tokens enter and leave, as at an
    n-gram's unigram state, that would be their product. There the leaving tokens are put in groups: a held
    state has only its own group's arcs, and a token's last frame may instead go to a *hub* with all the rest.

    :param frame_cost: the cost of reading one frame, by :class:`Role`; blank's is that of ``GAP``.
    """
    arcs = arcs.sorted()
    num_states, width = len(final), int(arcs.label.max(initial=0)) + 3
    keys, held_of_arc = np.unique(
        (arcs.dst.astype(np.int64) * width + arcs.label) * len(Role) + arcs.role, return_inverse=True
    )
    role, token, state = keys % len(Role), keys // len(Role) % width, keys // len(Role) // width
    held = num_states + np.arange(len(keys))
    entering = arcs._replace(dst=held[held_of_arc].astype(np.int32))

    degree = np.bincount(arcs.src, minlength=num_states)
    dense = degree * np.bincount(state, minlength=num_states) > _DENSE
    arc_group, held_group = _groups(arcs, state * width + token, dense, width)

    group_key = arcs.src.astype(np.int64) * width + arc_group
    by_group = np.argsort(group_key, kind="stable")
    source, arc = join(state * width + held_group, group_key[by_group])
    arc = by_group[arc]
    differs = arcs.label[arc] != token[source]
    direct = entering.take(arc[differs])._replace(src=held[source[differs]].astype(np.int32))

    hubs, hub_of_held = np.unique((state * width + held_group)[dense[state]], return_inverse=True)
    bounds = np.concatenate([[0], np.cumsum(degree)])
    check_size(len(direct.src) + int(degree[hubs // width].sum()) + 4 * len(arcs.src))
    hub, arc = spread(bounds[hubs // width], bounds[hubs // width + 1])
    outside = arc_group[arc] != hubs[hub] % width
    first_hub = num_states + len(keys)
    onward = entering.take(arc[outside])._replace(src=(first_hub + hub[outside]).astype(np.int32))

    reading = Arcs.joined([entering, direct, onward, Arcs.of(held, held, token, role=role)])
    hub_of_state = np.full(first_hub, -1, np.int32)
    hub_of_state[held[dense[state]]] = first_hub + hub_of_held
    ending = reading.take(np.flatnonzero(hub_of_state[reading.dst] >= 0))
    reading = Arcs.joined([reading, ending._replace(dst=hub_of_state[ending.dst])])
    reading.cost[:] += np.where(reading.role == Role.GAP, 0, frame_cost[reading.role])

    resting = np.concatenate([np.arange(num_states), state])
    blanks = Arcs.of(np.arange(first_hub), resting, blank, frame_cost[Role.GAP])
    return Arcs.joined([blanks, reading]), np.concatenate([final[resting], np.full(len(hubs), np.inf)])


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
