"""The kernel's arguments. Each field is a tensor on the host's side, and an array in the kernel."""

from typing import Any, NamedTuple

NO_ARC = 2**31 - 1
OVERFLOW = -1


class Graph(NamedTuple):
    """Frame automata end to end, each with its own numbering. Each has a spare state and a spare arc."""

    offsets: Any
    final: Any
    dst: Any
    label: Any
    cost: Any


class Batch(NamedTuple):
    """Block ``i`` reads ``scores[rows[begin[i]:end[i]]]``. ``first_*`` is where its graph starts."""

    scores: Any
    rows: Any
    begin: Any
    end: Any
    first_state: Any
    first_arc: Any


class States(NamedTuple):
    """``(blocks, states)``: the best way into each state in this frame; infinity and ``NO_ARC`` if none."""

    cost: Any
    arc: Any
    token: Any


class Tokens(NamedTuple):
    """``(blocks, room)``: the surviving paths of all frames, in time order from the start, token 0."""

    cost: Any
    state: Any
    arc: Any
    before: Any


class Links(NamedTuple):
    """``(blocks, room)``: the steps between tokens that are within the beam. ``cost`` is from the start."""

    cost: Any
    src: Any
    dst: Any
    arc: Any


class Output(NamedTuple):
    """What a launch finds.

    :param path: the arc that reads each of ``Batch.rows``.
    :param cost: of each block's best path; infinite if it has none.
    :param sizes: ``(blocks, 3)``: where the last frame's tokens begin and end, and how many links were kept.
        It starts as ``OVERFLOW``, and stays so for a block that ran out of room.
    """

    path: Any
    cost: Any
    sizes: Any
