"""How sure a word or a command is. Each test gives 0.5 at its limit, and the lowest counts."""

import math
from collections.abc import Sequence

from k2garb.graph.arcs import Role
from k2garb.understanding.english import HARMLESS
from k2garb.understanding.trace import PathWord
from k2garb.understanding.turn import PHRASE_PAUSE, Candidate, Surroundings, Turn

_WORD, _WILDCARD = int(Role.WORD), int(Role.WILDCARD)

# Mismatch is a word's cost, plus this much for each letter that was not heard.
_MISSING_LETTER = 5.0
_WORD_LIMIT = 4.8  # Mismatch a letter, with...
_SPARE_LETTERS = 3  # ...this many letters added, since models often drop a short word whole.
_CARRIER_WEIGHT = 0.6  # Of the mismatch of a word that fills no slot.
_COMMAND_LIMIT = 3.0  # Mismatch a letter, over a whole command.
_MOST_EVIDENCE = 8.5  # Letters: enough for a command in any amount of other speech.
_FAR_WEIGHT = 0.05  # Of a stray word that a pause parts from the command.


def word_confidence(word: PathWord, weight: float = 1.0) -> float:
    """For a spoken word, how well it matches what was heard. For garbage, how clearly anything was heard."""
    if word.role != _WORD:
        return math.exp(-word.cost / word.letters)
    mismatch = (word.cost + _MISSING_LETTER * word.missing) / (word.letters + _SPARE_LETTERS)
    return _sigmoid(1.5 * (_WORD_LIMIT - weight * mismatch))


def slot_confidence(turn: Turn, indices: Sequence[int], confidences: Sequence[float]) -> float:
    """That of the slot's worst word. A wildcard only has to have heard something."""
    return min(
        (
            confidences[index] if turn.words[index].role == _WORD else float(bool(turn.under(index, index)))
            for index in indices
        ),
        default=1.0,
    )


def fit(turn: Turn, candidate: Candidate, confidences: Sequence[float]) -> float:
    """How well the command's own words match, together and at their worst. Garbage plays no part."""
    words = [turn.words[index] for index in candidate.indices if turn.words[index].role == _WORD]
    if not words:
        return 1.0
    mismatch = sum([word.cost + _MISSING_LETTER * word.missing for word in words])
    together = _sigmoid(2.3 * (_COMMAND_LIMIT - mismatch / max(1, sum([word.letters for word in words]))))
    worst = min((i for i in candidate.indices if turn.words[i].role == _WORD), key=confidences.__getitem__)
    return min(together, word_confidence(turn.words[worst], _CARRIER_WEIGHT))


def prominence(turn: Turn, candidate: Candidate, around: Surroundings) -> float:
    """Whether the command is more than some words of a longer sentence: more talk needs more letters.

    Talk under the command's own wildcards does not count, since the grammar asked for it.
    """
    words = [turn.words[index] for index in candidate.indices]
    evidence = sum(word.letters - word.missing for word in words if word.role == _WORD)
    if not turn.in_grammar:
        evidence /= 2  # An n-gram finds a few fitting words in any talk.
    if evidence > _MOST_EVIDENCE + 3:
        return 1.0
    wildcards = [(word.start, word.end) for word in words if word.role == _WILDCARD]
    talk = sum(
        1.0 if pause <= PHRASE_PAUSE else _FAR_WEIGHT
        for index, pause in (*around.before, *around.after, *((index, 0.0) for index in around.inside))
        if turn.heard_texts[index] not in HARMLESS and not any(turn.overlaps(index, *span) for span in wildcards)
    )
    if not talk:
        return 1.0
    return _sigmoid(3 * (evidence - min(1 + 2 * math.log1p(2 * talk), _MOST_EVIDENCE)))


def _sigmoid(logit: float) -> float:
    return 1 / (1 + math.exp(min(-logit, 50)))
