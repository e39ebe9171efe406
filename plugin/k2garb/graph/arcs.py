"""A graph under construction."""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from k2garb.arrays import Array, equal_ranges, spread
from k2garb.errors import K2garbError

MAX_ARCS = 50_000_000
"""Compiling takes about 55 bytes for each arc of the decoding graph."""

MAX_TOKEN_ARCS = 15_000_000
"""A token arc becomes two to four arcs of the decoding graph, or more where many words meet."""


class Role(IntEnum):
    """What an arc reads."""

    GAP = 0  # A blank, a word separator or punctuation.
    WORD = 1
    WILDCARD = 2  # The language's own GARB.
    INNER = 3  # Garbage inside a command.
    OUTER = 4  # Garbage before, between or after commands.


class Arcs(NamedTuple):
    """Parallel arrays. ``label`` is a column of log-probs, and ``word`` the symbol emitted, or 0."""

    src: Array
    dst: Array
    label: Array
    cost: Array
    word: Array
    role: Array

    @classmethod
    def of(
        cls,
        src: ArrayLike,
        dst: ArrayLike,
        label: ArrayLike = 0,
        cost: ArrayLike = 0.0,
        word: ArrayLike = 0,
        role: ArrayLike = Role.GAP,
    ) -> "Arcs":
        """Build from arrays of shapes that broadcast, such as scalars for the values that all arcs share."""
        columns = np.broadcast_arrays(np.atleast_1d(src), dst, label, cost, word, role)
        types = (np.int32, np.int32, np.int32, np.float32, np.int32, np.uint8)
        return cls(*(column.astype(kind).ravel() for column, kind in zip(columns, types, strict=True)))

    @classmethod
    def joined(cls, parts: "list[Arcs]") -> "Arcs":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    @classmethod
    def joined_and_sorted(cls, parts: "list[Arcs]") -> "Arcs":
        """Return ``joined(parts).sorted()``, with no copy of more than one column beside the result."""
        order = np.argsort(np.concatenate([part.src for part in parts]), kind="stable").astype(np.int32)
        return cls(*(np.concatenate(column)[order] for column in zip(*parts, strict=True)))

    def take(self, index: Array) -> "Arcs":
        return Arcs(*(column[index] for column in self))

    def sorted(self) -> "Arcs":
        return self.take(np.argsort(self.src, kind="stable"))


class Draft(NamedTuple):
    """What each stage of compiling takes and returns. It is done when only ``arcs`` are left.

    :param arcs: those that read a token or a garbage column.
    :param words: those that stand for a word, which is still to be spelt.
    :param garbage: those that stand for a stretch of garbage, whose sub-graph is still to be inserted.
    :param epsilons: those that read nothing.
    :param final: each state's cost of ending there.
    """

    arcs: Arcs
    words: Arcs
    garbage: Arcs
    epsilons: Arcs
    final: Array
    symbols: Sequence[str]

    @property
    def num_states(self) -> int:
        return len(self.final)

    def extended(self, arcs: Arcs, num_states: int) -> "Draft":
        """Return a draft with these ``arcs`` too, and with ``num_states`` states. The new ones are not final."""
        final = np.concatenate([self.final, np.full(num_states - self.num_states, np.inf, np.float32)])
        return self._replace(arcs=Arcs.joined([self.arcs, arcs]), final=final)


NO_ARCS = Arcs.of([], [])


def check_size(num_arcs: int) -> None:
    """Refuse a decoding graph past its size limit, before its arcs are made."""
    if num_arcs > MAX_ARCS:
        raise _too_large(f"{MAX_ARCS:,} arcs")


def check_token_size(num_arcs: int) -> None:
    """Refuse a token graph past its size limit, before its arcs are made."""
    if num_arcs > MAX_TOKEN_ARCS:
        raise _too_large(f"{MAX_TOKEN_ARCS:,} token arcs")


def join_token_arcs(keys: Array, table: Array, beside: int = 0) -> tuple[Array, Array]:
    """Return :func:`~k2garb.arrays.join`'s pairs, unless they and ``beside`` more are too many for a token graph."""
    begin, end = equal_ranges(keys, table)
    check_token_size(beside + int((end - begin).sum()))
    return spread(begin, end)


def _too_large(limit: str) -> K2garbError:
    remedy = "Use shorter lists, use each long list in fewer places, or lower the n-gram order"
    return K2garbError(f"The decoding graph needs over {limit}", remedy=remedy)
