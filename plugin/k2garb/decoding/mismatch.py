"""How badly words match the speech, for each of their letters."""

import math
from collections.abc import Sequence

from k2garb.decoding.alignment import PathWord
from k2garb.decoding.hypothesis import Hypothesis
from k2garb.graph.arcs import Role
from k2garb.result import Seconds
from k2garb.text.sounds import sound_distance

SPARE_LETTERS = 3
"""Added to a word's own, since models often drop a short word whole."""

_WORD, _WILDCARD = int(Role.WORD), int(Role.WILDCARD)
_MISSING_LETTER = 5.0
_DOUBTFUL = 2.0  # Past this, more is needed to tell a model's odd spelling of a value from another word.
_SOUND_WEIGHT = 5.0
_SQUEEZE_WEIGHT = 6.0
_LETTER_TIME: Seconds = 0.06  # In brisk speech. A space counts as a letter.
_CLARITY_WEIGHT = 1.5
_CLEAR = 0.02  # Haze a letter.
_TOUCHING: Seconds = 0.2


def word_mismatch(word: PathWord) -> float:
    """Return a word's cost, with more for the letters that were not heard, over its length."""
    return (word.cost + _MISSING_LETTER * word.missing) / (word.letters + SPARE_LETTERS)


def joint_mismatch(words: Sequence[PathWord], spare: int = 0) -> float:
    total = sum([word.cost + _MISSING_LETTER * word.missing for word in words])
    return total / max(1, spare + sum([word.letters for word in words]))


def value_mismatch(turn: Hypothesis, slot: Sequence[int], worst: float) -> float:
    """Return the mismatch of a slot's ``worst`` word, raised by each sign that another value was said.

    What was heard sounds unlike the value; there was no time to say its doubtful words; the model is sure of others;
    garbage touches it, so it may be cut out of other words.
    """
    if worst <= _DOUBTFUL:
        return worst
    words = turn.words
    value = " ".join([turn.texts[i] if words[i].role == _WORD else turn.under(i, i) for i in slot])
    doubtful = [i for i in slot if words[i].role == _WORD and word_mismatch(words[i]) > max(1, worst / 3)]
    letters = sum([words[index].letters + 1 for index in doubtful])
    haze = sum([words[index].haze for index in doubtful]) / letters
    return (
        worst
        + _SOUND_WEIGHT * sound_distance(turn.under(slot[0], slot[-1]), value)
        + _SQUEEZE_WEIGHT * _squeeze(turn, doubtful[0], doubtful[-1], letters)
        + _CLARITY_WEIGHT * math.exp(-haze / _CLEAR)
        + _touching_garbage(turn, slot)
    )


def _touching_garbage(turn: Hypothesis, slot: Sequence[int]) -> int:
    """Return on how many sides of a slot there is boundary garbage with no pause."""
    edges = [turn.words[index - 1 : index + 1] for index in (slot[0], slot[-1] + 1) if 0 < index < len(turn.words)]
    return sum(
        max(before.role, after.role) > _WILDCARD and (after.start - before.end) * turn.frame_shift < _TOUCHING
        for before, after in edges
    )


def _squeeze(turn: Hypothesis, first: int, last: int, letters: float) -> float:
    """Return the log of the factor by which these words lack time between their neighbours, or 0."""
    if first == 0 or last + 1 == len(turn.words):
        return 0.0
    room = (turn.words[last + 1].start - turn.words[first - 1].end + 1) * turn.frame_shift
    return max(0.0, math.log(letters * _LETTER_TIME / room))
