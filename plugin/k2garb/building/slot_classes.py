"""Classes for the n-gram from the values of labelled slots."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from k2garb.fsa.operations import Phrase, phrase_fsa
from k2garb.lm.classes import RESERVED_NAMES, Classes, WordClass
from k2garb.lm.sentences import Sentences
from k2garb.nlu.parser import LabelledTurn
from k2garb.nlu.slot_kinds import slot_kinds

_SERVED = 0.8  # A list with this share of a slot's different values serves it; the rest are slips, or rare.
_BORROWED = 0.3  # What a value counts for in a slot where it was not seen.


def slot_classes(turns: Sequence[LabelledTurn], lists: Classes, taken: Collection[str]) -> list[WordClass]:
    """Return a class for each slot that no list serves. Roles such as origin and destination share their values.

    :param taken: the names of classes and rules.
    """
    counts: defaultdict[str, Counter[Phrase]] = defaultdict(Counter)
    values: defaultdict[str, dict[Phrase, Any]] = defaultdict(dict)
    for turn in turns:
        for name, value, start, end in turn.spans:
            if end > start and name.split() == [name] and name not in RESERVED_NAMES:
                counts[name][turn.words[start:end]] += 1
                values[name].setdefault(turn.words[start:end], value)
    slots = [name for name in counts if name not in taken and not _is_served(list(counts[name]), lists)]
    kinds, classes = slot_kinds({name: each.keys() for name, each in counts.items()}), []
    for name in slots:
        alike = [other for other in slots if kinds[other] == kinds[name]]
        members = {phrase: value for slot in (*alike, name) for phrase, value in values[slot].items()}
        weights = {phrase: counts[name][phrase] or _BORROWED for phrase in members}
        total = sum(weights.values())
        fsa = phrase_fsa({phrase: weight / total for phrase, weight in weights.items()})
        classes.append(WordClass(name, fsa, {" ".join(phrase): value for phrase, value in members.items()}))
    return classes


def _is_served(phrases: list[Phrase], lists: Classes) -> bool:
    text = Sentences.of(phrases)
    spans = lists.spans(text)
    sentence = text.sentence_of[spans.start]
    is_whole = spans.end - spans.start == np.diff(text.bounds)[sentence] - 2
    return bool(np.bincount(spans.label[is_whole], minlength=1).max() >= _SERVED * len(phrases))
