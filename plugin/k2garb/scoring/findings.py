"""What goes wrong most often: confusions, and what lies under garbage."""

from collections import Counter
from itertools import groupby, zip_longest

import numpy as np

from k2garb.arrays import Array
from k2garb.result import GARB
from k2garb.scoring.alignment import Alignment
from k2garb.scoring.comparison import Comparison
from k2garb.scoring.records import words_of
from k2garb.scoring.symbols import GARBAGE
from k2garb.scoring.understanding import is_accepted, lacking, meanings


def word_pairs(alignment: Alignment) -> Counter[tuple[int, str | None, str | None]]:
    """Count the steps by their edit, reference word and hypothesis word."""
    words = [None, *alignment.words]
    shape = (4, len(words), len(words))
    steps = np.ravel_multi_index((alignment.edits, alignment.ref + 1, alignment.hyp + 1), shape)
    distinct, counts = np.unique(steps, return_counts=True)
    columns = (column.tolist() for column in (*np.unravel_index(distinct, shape), counts))
    return Counter({(edit, words[ref], words[hyp]): n for edit, ref, hyp, n in zip(*columns, strict=True)})


def _on_topic(comparison: Comparison) -> Array:
    """Return which utterances are not labelled as off topic, and so might belong in the grammar."""
    return np.array(
        [labels.get("intent", "") is not None for labels in comparison.ref.records or [{}] * len(comparison)]
    )


def heard_under_garbage(comparison: Comparison) -> Counter[str]:
    """Count what the model heard under each run of GARBs, in results that say and are on topic."""
    heard: Counter[str] = Counter()
    for index in np.flatnonzero(_on_topic(comparison)).tolist():
        words = words_of(comparison.result(index), comparison.hyp.place())
        for garbage, run in groupby(words, lambda word: word.get("word") == GARB):
            if garbage:
                heard[" ".join(filter(None, (word.get("heard") for word in run)))] += 1
    del heard[""]
    return heard


def said_under_garbage(comparison: Comparison) -> Counter[str]:
    """Count the reference words that each run of GARBs covers, in utterances that are on topic."""
    alignment = comparison.garb
    covered = (alignment.hyp == GARBAGE) & (alignment.ref >= 0)
    covered &= np.repeat(_on_topic(comparison), np.diff(alignment.starts))
    steps = zip(alignment.hyp_place[covered].tolist(), alignment.ref[covered].tolist(), strict=True)
    runs = groupby(steps, lambda step: step[0])
    return Counter(" ".join(alignment.words[ref] for _, ref in run) for _, run in runs)


def slot_confusions(comparison: Comparison) -> Counter[tuple[str, str | None, str | None]]:
    """Count the wrong slots of accepted commands by name, labelled value and given value."""
    confusions: Counter[tuple[str, str | None, str | None]] = Counter()
    for utterance in comparison if comparison.ref.records else ():
        given = meanings(utterance.result) if is_accepted(utterance.result) else []
        for want, got in zip(meanings(utterance.labels), given, strict=False):
            sides = lacking(want.slots, got.slots), lacking(got.slots, want.slots)
            for name in dict.fromkeys(name for side in sides for name, _ in side):
                lost, extra = ([value for slot, value in side if slot == name] for side in sides)
                confusions.update((name, *values) for values in zip_longest(lost, extra))
    return confusions
