"""Following words through a word automaton."""

from collections.abc import Collection, Sequence

import numpy as np

from k2garb.arrays import Array, spread
from k2garb.fsa.fsa import Fsa


def states_after(fsa: Fsa, words: Sequence[str], start: Array | None = None, optional: Collection[str] = ()) -> Array:
    """Return the sorted states that reading ``words`` can lead to, following epsilon arcs too.

    :param start: the states to start from; by default, state 0.
    :param optional: words that may also be passed over, such as ``GARB``.
    """
    states = _with_epsilons(fsa, np.zeros(1, np.int32) if start is None else np.unique(start))
    for word in words:
        onward = _step(fsa, states, fsa.symbols.index(word)) if word in fsa.symbols else states[:0]
        states = _with_epsilons(fsa, np.union1d(onward, states) if word in optional else onward)
    return states


def arcs_leaving(fsa: Fsa, states: Array) -> Array:
    """Return the indices of the arcs that leave these states."""
    return spread(fsa.offsets[states], fsa.offsets[states + 1])[1]


def _with_epsilons(fsa: Fsa, states: Array) -> Array:
    while len(more := np.union1d(states, _step(fsa, states, 0))) > len(states):
        states = more
    return states


def _step(fsa: Fsa, states: Array, label: int) -> Array:
    arcs = arcs_leaving(fsa, states)
    return np.unique(fsa.dst[arcs[fsa.label[arcs] == label]])
