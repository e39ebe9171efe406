"""What goes wrong most often. Each function yields a finding, with its utterance's index, each time it occurs."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby, zip_longest

import numpy as np

from k2garb.arrays import Array
from k2garb.result import GARB
from k2garb.scoring.alignment import Alignment
from k2garb.scoring.comparison import Comparison, Utterance
from k2garb.scoring.kernel import CORRECT
from k2garb.scoring.records import words_of
from k2garb.scoring.symbols import GARBAGE
from k2garb.scoring.understanding import Meaning, Slots, is_accepted, lacking, meanings

Finding = tuple[str | None, ...]
Occurrences = Iterator[tuple[Finding, int]]
OFF_TOPIC = "(off topic)"


def commonest(occurrences: Iterable[tuple[Finding, int]]) -> list[tuple[Finding, list[int]]]:
    """Return each finding with its utterances, those with the most first."""
    utterances: dict[Finding, list[int]] = {}
    for finding, index in dict.fromkeys(occurrences):
        utterances.setdefault(finding, []).append(index)
    return sorted(utterances.items(), key=lambda item: -len(item[1]))


def word_pairs(alignment: Alignment) -> Counter[tuple[int, str | None, str | None]]:
    """Count the steps by their edit, reference word and hypothesis word."""
    words = [None, *alignment.words]
    shape = (4, len(words), len(words))
    steps = np.ravel_multi_index((alignment.edits, alignment.ref + 1, alignment.hyp + 1), shape)
    distinct, counts = np.unique(steps, return_counts=True)
    columns = (column.tolist() for column in (*np.unravel_index(distinct, shape), counts))
    return Counter({(edit, words[ref], words[hyp]): n for edit, ref, hyp, n in zip(*columns, strict=True)})


def intent_confusions(comparison: Comparison) -> Occurrences:
    """The labelled and the accepted intents, where they differ."""
    for index, wanted, given in _accepted(comparison):
        if _intents(wanted) != _intents(given) or not wanted:
            yield (" + ".join(_intents(wanted)) or OFF_TOPIC, " + ".join(_intents(given)) or None), index


def slot_confusions(comparison: Comparison) -> Occurrences:
    """The name, labelled value and accepted value of each wrong slot, where the intents are right."""
    for index, wanted, given in _accepted(comparison):
        if _intents(wanted) == _intents(given):
            for want, got in zip(wanted, given, strict=True):
                yield from ((finding, index) for finding in _wrong_slots(want.slots, got.slots))


def reasons_for_rejection(comparison: Comparison) -> Occurrences:
    """Why each labelled command was not accepted."""
    for utterance in comparison:
        result = utterance.result
        if meanings(utterance.labels) and result.get("status") and not is_accepted(result):
            yield (str(result.get("reason") or result["status"]),), utterance.index


def unexplained_words(comparison: Comparison) -> Occurrences:
    """The extra words that stopped a command, in speech that is on topic."""
    for utterance in filter(_is_on_topic, comparison):
        if words := utterance.result.get("unexplained"):
            yield (" ".join(words),), utterance.index


def heard_under_garbage(comparison: Comparison) -> Occurrences:
    """What the model heard under each run of GARBs, in speech that is on topic."""
    for utterance in filter(_is_on_topic, comparison):
        words = words_of(comparison.result(utterance.index), comparison.hyp.place())
        for garbage, run in groupby(words, lambda word: word.get("word") == GARB):
            if garbage and (heard := " ".join(filter(None, (word.get("heard") for word in run)))):
                yield (heard,), utterance.index


def said_under_garbage(comparison: Comparison) -> Occurrences:
    """The reference words that each run of GARBs covers, in speech that is on topic."""
    alignment = comparison.garb
    covered = (alignment.hyp == GARBAGE) & (alignment.ref >= 0)
    places, refs = alignment.hyp_place[covered].tolist(), alignment.ref[covered].tolist()
    steps = zip(_utterances_of(alignment, covered), places, refs, strict=True)
    for (index, _), run in groupby(steps, lambda step: step[:2]):
        if _is_on_topic(Utterance(comparison, index)):
            yield (" ".join(alignment.words[ref] for *_, ref in run),), index


def word_confusions(comparison: Comparison) -> Occurrences:
    """The reference and hypothesis word of each error that is not garbage."""
    alignment = comparison.garb
    wrong = (alignment.edits != CORRECT) & (alignment.hyp != GARBAGE)
    words = [*alignment.words, None]
    refs, hyps = ([words[symbol] for symbol in side[wrong].tolist()] for side in (alignment.ref, alignment.hyp))
    return zip(zip(refs, hyps, strict=True), _utterances_of(alignment, wrong), strict=True)


def _accepted(comparison: Comparison) -> Iterator[tuple[int, list[Meaning], list[Meaning]]]:
    for utterance in comparison:
        if "intent" in utterance.labels and is_accepted(utterance.result):
            yield utterance.index, meanings(utterance.labels), meanings(utterance.result)


def _intents(commands: list[Meaning]) -> list[str]:
    return [command.intent for command in commands]


def _wrong_slots(wanted: Slots, given: Slots) -> Iterator[Finding]:
    sides = lacking(wanted, given), lacking(given, wanted)
    for name in dict.fromkeys(name for side in sides for name, _ in side):
        lost, extra = ([value for slot, value in side if slot == name] for side in sides)
        yield from ((name, *values) for values in zip_longest(lost, extra))


def _is_on_topic(utterance: Utterance) -> bool:
    """Whether an utterance is not labelled as off topic, and so might belong in the grammar."""
    return utterance.labels.get("intent", "") is not None


def _utterances_of(alignment: Alignment, steps: Array) -> list[int]:
    return list(np.repeat(np.arange(len(alignment)), alignment.count(steps)).tolist())
