"""Whether a sentence of a grammar could go on."""

from collections.abc import Sequence

import numpy as np

from k2garb.arrays import Array, spread
from k2garb.fsa import Fsa
from k2garb.language.language import Language
from k2garb.result import GARB, Result


def is_complete(result: Result, language: Language) -> bool:
    """Whether the result ends with an accepted command that is the start of no longer sentence.

    An n-gram allows any word next, and a wildcard can always take more.
    """
    if language.model or not result.commands or result.words[-1].word == GARB:
        return False
    said = [word.word for word in result.words if word.start >= result.commands[-1].start]
    states = _reached(language.fsa, said)
    return bool(len(states)) and not language.fsa.label[_leaving(language.fsa, states)].any()


def _reached(fsa: Fsa, words: Sequence[str]) -> Array:
    """Return the states after the words. A ``GARB`` may be the grammar's own, or garbage to pass over."""
    states = _with_epsilons(fsa, np.zeros(1, int))
    for word in words:
        onward = _step(fsa, states, fsa.symbols.index(word)) if word in fsa.symbols else states[:0]
        states = _with_epsilons(fsa, np.union1d(onward, states) if word == GARB else onward)
    return states


def _with_epsilons(fsa: Fsa, states: Array) -> Array:
    while len(more := np.union1d(states, _step(fsa, states, 0))) > len(states):
        states = more
    return states


def _step(fsa: Fsa, states: Array, label: int) -> Array:
    arcs = _leaving(fsa, states)
    return np.unique(fsa.dst[arcs[fsa.label[arcs] == label]])


def _leaving(fsa: Fsa, states: Array) -> Array:
    return spread(fsa.offsets[states], fsa.offsets[states + 1])[1]
