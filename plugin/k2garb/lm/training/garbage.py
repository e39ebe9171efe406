"""GARB as a word of the n-gram: the first paper's interleaved copy of the training material."""

from collections.abc import Container

import numpy as np

from k2garb.arrays import Array
from k2garb.errors import K2garbError
from k2garb.fsa import Fsa, remove_epsilons_log
from k2garb.lm.counts import Counts
from k2garb.lm.sentences import BOS_ID, EOS_ID, Sentences, vocabulary
from k2garb.result import GARB

BOUNDARY = "<phrase boundary>"


def without_runs(text: Sentences) -> Sentences:
    """Return the text with one ``GARB`` for each run of them."""
    if GARB not in text.words:
        return text
    garb = text.tokens == text.words.index(GARB)
    return Sentences(text.words, text.tokens[~(garb & np.append(False, garb[:-1]))])


def interleaved_text(text: Sentences, phrases: Container[str] | None = None) -> Sentences:
    """Return ``GARB a GARB b GARB`` for each sentence ``a b``. Two never stand together.

    :param phrases: if given, garbage stands only at the ends of a sentence and around these tokens.
    """
    words = vocabulary(text.words, [GARB])
    edge = np.array([phrases is None or word in phrases for word in words])
    edge[[BOS_ID, EOS_ID]] = True
    garb = words.index(GARB)
    before, after = text.tokens[:-1], text.tokens[1:]
    gaps = (edge[before] | edge[after]) & (after != BOS_ID) & (before != garb) & (after != garb)
    return Sentences(words, np.insert(text.tokens, np.flatnonzero(gaps) + 1, garb))


def interleaved_fsa(fsa: Fsa, phrases: Container[str] | None = None) -> Fsa:
    """Do to every sentence of an epsilon-free automaton what :func:`interleaved_text` does.

    An arc with the symbol ``BOUNDARY`` is no word, but marks one more place for garbage.
    """
    symbols = tuple(dict.fromkeys([*fsa.symbols, GARB]))
    garb, size = symbols.index(GARB), fsa.num_states
    edge = np.array([phrases is None or symbol in phrases for symbol in symbols])[fsa.label]
    wild, mark = fsa.label == garb, np.array([symbol == BOUNDARY for symbol in symbols])[fsa.label]
    # Each state has three copies: after an edge, after another word, and after a GARB. An arc that needs a
    # GARB first goes by way of a state of its own.
    dst = fsa.dst + size * np.where(wild, 2, np.where(edge, 0, 1))
    own = 3 * size + np.arange(fsa.num_arcs)
    last, ends = 3 * size + fsa.num_arcs, np.flatnonzero(np.isfinite(fsa.final))
    parts: list[tuple[Array, ...]] = [(own, dst, fsa.label, np.zeros(fsa.num_arcs))]
    for copy, gap in enumerate((~wild, edge & ~wild, np.zeros_like(wild))):
        target = np.where(mark, fsa.dst + (2 * size if copy == 2 else 0), np.where(gap, own, dst))
        label = np.where(mark, 0, np.where(gap, garb, fsa.label))
        parts.append((fsa.src + copy * size, target, label, fsa.cost))
    for copy in range(2):
        parts.append((ends + copy * size, np.full_like(ends, last), np.full_like(ends, garb), fsa.final[ends]))
    final = np.full(last + 1, np.inf)
    final[2 * size : 3 * size], final[last] = fsa.final, 0
    src, dst, label, cost = map(np.concatenate, zip(*parts, strict=True))
    return remove_epsilons_log(Fsa.from_arrays(src, dst, label, cost, final, symbols))


def garbage_count(counts: Counts) -> float:
    """Return how often ``GARB`` occurs."""
    words = counts.index.words
    return float(counts.values[words.index(GARB) + 1]) if GARB in words else 0.0


def ratio_for(probability: float, plain: Counts, interleaved: Counts) -> float:
    """Return the r for which plain and interleaved material, joined r:1, gives ``GARB`` this share of tokens.

    With garbage between all words that is ``1 / probability - 2``.
    """
    low, high = (garbage_count(counts) / counts.tokens for counts in (plain, interleaved))
    if not low < probability < high:
        raise K2garbError(
            f"No ratio gives GARB a probability of {probability:g}",
            remedy=f"Give one between {low:.3g} and {high:.3g}",
        )
    return (high - probability) * interleaved.tokens / ((probability - low) * plain.tokens)
