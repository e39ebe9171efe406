"""One weighted automaton type, held in flat arrays."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

EPSILON = "<eps>"


@dataclass(frozen=True, eq=False)
class Fsa:
    """A weighted automaton that starts in state 0. Arcs are sorted by ``src``; costs are negative natural logs.

    In a *word* automaton ``label`` indexes ``symbols``, label 0 is epsilon, and ``aux`` is None.
    In a *frame* automaton every arc reads one frame: ``label`` is a column of log-probs, and ``aux``
    indexes ``symbols`` for the word that the arc emits, 0 for none.

    :param final: each state's cost of ending there; infinite where it may not.
    """

    src: NDArray[np.int32]
    dst: NDArray[np.int32]
    label: NDArray[np.int32]
    cost: NDArray[np.float32]
    final: NDArray[np.float32]
    symbols: Sequence[str] = (EPSILON,)
    aux: NDArray[np.int32] | None = None

    @classmethod
    def from_arrays(
        cls,
        src: ArrayLike,
        dst: ArrayLike,
        label: ArrayLike,
        cost: ArrayLike,
        final: ArrayLike,
        symbols: Sequence[str] = (EPSILON,),
        aux: ArrayLike | None = None,
    ) -> "Fsa":
        """Build from arcs in any order; those of one state keep theirs."""
        order = np.argsort(np.asarray(src, np.int32), kind="stable")
        return cls(
            np.asarray(src, np.int32)[order],
            np.asarray(dst, np.int32)[order],
            np.asarray(label, np.int32)[order],
            np.asarray(cost, np.float32)[order],
            np.asarray(final, np.float32),
            symbols,
            None if aux is None else np.asarray(aux, np.int32)[order],
        )

    @classmethod
    def from_arcs(cls, arcs: Iterable[tuple[int, int, str, float]], final: Mapping[int, float]) -> "Fsa":
        """Build a small word automaton from ``(src, dst, word, cost)`` rows and final costs by state."""
        ids = {EPSILON: 0}
        rows = [(src, dst, ids.setdefault(word, len(ids)), cost) for src, dst, word, cost in arcs]
        src, dst, label, cost = zip(*rows, strict=True) if rows else ((), (), (), ())
        costs = np.full(max((0, *src, *dst, *final)) + 1, np.inf)
        costs[list(final)] = list(final.values())
        return cls.from_arrays(src, dst, label, cost, costs, tuple(ids))

    @property
    def num_states(self) -> int:
        return len(self.final)

    @property
    def num_arcs(self) -> int:
        return len(self.src)

    @cached_property
    def offsets(self) -> NDArray[np.int32]:
        """The arcs that leave state ``s`` are ``offsets[s]:offsets[s + 1]``."""
        return np.searchsorted(self.src, np.arange(self.num_states + 1, dtype=np.int32)).astype(np.int32)
