"""Where the greedy text may hide a sentence of the grammar. Only those stretches need a beam search."""

from collections.abc import Container, Sequence
from itertools import accumulate, groupby, pairwise
from typing import NamedTuple

import numpy as np

from k2garb.decoding.transducer.timing import WrittenWord
from k2garb.graph.arcs import Role
from k2garb.graph.letters import LetterGraph
from k2garb.result import Seconds
from k2garb.search.transducer.nearest import nearest_path
from k2garb.search.transducer.reader import readings

_SURE = -0.3  # A word's log-prob.
_UNCLEAR = -0.15  # The log-prob for each letter of a text that may be a command, however little it looks like one.
_FEW = 3  # Words. So few may be misheard whole.
_SHORT = 3  # Letters. The model fits so short a word to the next, as in "le vent" for "l'auvent".
_BESIDE: Seconds = 2.0  # Garbage so near a sentence may be a misheard part of it, unless a pause lies between.
_PAUSE: Seconds = 0.5


class Doubts(NamedTuple):
    """:param stretches: runs of written words.

    :param expects_sentence: whether to look harder if the first search finds only garbage.
    """

    stretches: list[range]
    expects_sentence: bool


def find_doubts(written: Sequence[WrittenWord], graph: LetterGraph, vocabulary: Container[str], locale: str) -> Doubts:
    """Set the text beside its nearest sentences. A word is settled if they have it, and the model is sure of it."""
    if len(written) <= _FEW:
        return Doubts([range(len(written))], True)
    previous = ["", *(word.text for word in written)]
    texts = [_spoken(before, word.text, vocabulary, locale) for before, word in zip(previous, written, strict=False)]
    labels = [graph.letters.labels(text and f"{text} ") for text in texts]
    bounds = [0, *accumulate(map(len, labels))]
    if not bounds[-1]:
        return Doubts([], False)
    roles, is_edited = nearest_path(graph, np.array([label for own in labels for label in own], np.int32))
    word_roles = [set(roles[start:stop].tolist()) for start, stop in pairwise(bounds)]
    said = [index for index, own in enumerate(word_roles) if own & {Role.WORD, Role.WILDCARD}]
    if not said:
        is_unclear = sum(word.log_prob for word in written) < _UNCLEAR * bounds[-1]
        return Doubts([range(len(written))] if is_unclear else [], False)

    pauses = [0, *accumulate(after.start - word.end > _PAUSE for word, after in pairwise(written))]

    def is_in_doubt(index: int) -> bool:
        word, own = written[index], word_roles[index]
        if is_edited[max(0, bounds[index] - 1) : bounds[index + 1]].any() or Role.INNER in own:
            return True
        if Role.OUTER in own:
            near = (other for other in said if abs(written[other].start - word.start) < _BESIDE)
            return any(pauses[other] == pauses[index] for other in near)
        return Role.WORD in own and word.log_prob < _SURE

    doubted = list(map(is_in_doubt, range(len(written))))
    for index, word in enumerate(written[:-1]):
        doubted[index] |= len(word.text) <= _SHORT and bool(is_edited[bounds[index + 1] : bounds[index + 2]].any())
    return Doubts(_stretches(doubted), True)


def unsure_words(written: Sequence[WrittenWord]) -> list[range]:
    """Return the stretches to search in a text that is all the grammar's."""
    return _stretches([len(written) <= _FEW or word.log_prob < _SURE for word in written])


def _stretches(doubted: Sequence[bool]) -> list[range]:
    """The word after a doubt is searched too, since its likelihood depends on what came before it."""
    searched = groupby(range(len(doubted)), lambda index: any(doubted[max(0, index - 1) : index + 1]))
    runs = [list(group) for is_searched, group in searched if is_searched]
    return [range(run[0], run[-1] + 1) for run in runs]


def _spoken(previous: str, word: str, vocabulary: Container[str], locale: str) -> str:
    """Return the way to say a written word that the grammar has, or else the usual one."""
    ways = readings(previous, word, locale)
    return " ".join(max(ways, key=lambda words: all(each in vocabulary for each in words), default=()))
