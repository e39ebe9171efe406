"""The graph that aligns a transcript: any part may be skipped, and garbage may come between words."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from k2garb.arrays import Array
from k2garb.fsa import EPSILON, Fsa
from k2garb.garbage import BestToken
from k2garb.graph.compile import FIRST_WORD_STATE, compile_graph
from k2garb.result import GARB
from k2garb.settings import Settings
from k2garb.tokens.lexicon import Lexicon
from k2garb.tokens.tokens import Tokens
from k2garb.training.transcripts import Readings

GARBAGE = BestToken()

_HOP = 64


class AlignmentGraph(NamedTuple):
    """A frame graph whose output ``k`` is ``fsa.symbols[k]``, a word of the transcript's part ``parts[k]``."""

    fsa: Fsa
    parts: list[int]


def alignment_graph(
    parts: Sequence[Readings], garbage_entry: Array, skip_penalty: float, tokens: Tokens, lexicon: Lexicon
) -> AlignmentGraph:
    """Compile the graph.

    Epsilon arcs past each part would join every state to all later ones. Instead a part may start at any of the
    ``_HOP`` states before it, and longer runs are skipped in hops of 1, 2, 4... times that, each on a blank.

    :param garbage_entry: the cost of garbage before each part, and after the last.
    """
    words, owners = _word_automaton(parts, garbage_entry, skip_penalty)
    fsa = compile_graph(words, tokens, GARBAGE, Settings(garbage=False, blank_penalty=0), lexicon).fsa
    assert fsa.aux is not None

    sizes = _HOP * 2 ** np.arange((len(parts) // _HOP).bit_length())
    size, src = np.nonzero(np.arange(len(parts) + 1) + sizes[:, None] <= len(parts))
    hop = sizes[size]
    src, dst = np.where(src > 0, src + FIRST_WORD_STATE, 0), src + hop + FIRST_WORD_STATE
    with_hops = Fsa.from_arrays(
        np.append(fsa.src, src),
        np.append(fsa.dst, dst),
        np.append(fsa.label, np.full(len(hop), tokens.blank)),
        np.append(fsa.cost, hop * skip_penalty),
        fsa.final,
        fsa.symbols,
        np.append(fsa.aux, np.zeros(len(hop))),
    )
    return AlignmentGraph(with_hops, owners)


def _word_automaton(parts: Sequence[Readings], garbage_entry: Array, skip_penalty: float) -> tuple[Fsa, list[int]]:
    """Give each word of each reading its own symbol, and return each symbol's part. State ``k`` precedes part ``k``."""
    symbols, owners = [EPSILON, GARB], [-1, -1]
    arcs = [(state, state, 1, cost) for state, cost in enumerate(garbage_entry.tolist())]
    num_states = len(parts) + 1
    for position, readings in enumerate(parts):
        for phrase in readings:
            inner = range(num_states, num_states + len(phrase) - 1)
            num_states += len(inner)
            for (src, dst), word in zip(pairwise([position, *inner, position + 1]), phrase, strict=True):
                skips = range(min(_HOP, position + 1) if src == position else 1)
                arcs += [(src - skipped, dst, len(symbols), skipped * skip_penalty) for skipped in skips]
                symbols.append(word)
                owners.append(position)
            arcs += [(state, state, 1, float(garbage_entry.max())) for state in inner]
    final = np.full(num_states, np.inf)
    final[: len(parts) + 1] = np.arange(len(parts), -1, -1) * skip_penalty
    src, dst, label, cost = zip(*arcs, strict=True)
    return Fsa.from_arrays(src, dst, label, cost, final, tuple(symbols)), owners
