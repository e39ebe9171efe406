"""The probability that a word, a slot or a command is right.

A slot or a command has to pass *tests*, each of which gives a margin that is 0 at its limit. The lowest margin decides
on which side of 0.5 the confidence lies. Above 0.5, it is graded by a logistic regression, as a word's always is.
"""

import math
from collections.abc import Sequence

from k2garb.decoding.alignment import PathWord
from k2garb.decoding.hypothesis import PHRASE_PAUSE, REMARK, Candidate, Hypothesis, Side, Surroundings
from k2garb.decoding.mismatch import SPARE_LETTERS, joint_mismatch, value_mismatch, word_mismatch
from k2garb.graph.arcs import Role
from k2garb.nlu.english import ANSWERS, HARMLESS

_WORD, _WILDCARD = int(Role.WORD), int(Role.WILDCARD)

# Limits of mismatch.
_VALUE_LIMIT = 7.6
_PIECED_LIMIT = 2.4  # For a slot's word, in a command that was pieced together from an n-gram's words.
_CARRIER_LIMIT = 8.0  # For a word that fills no slot.
_COMMAND_LIMIT = 3.0  # Over a whole command.
_MOST_EVIDENCE = 8.5  # Letters: enough for a command in any amount of other speech.
_FAR_WEIGHT = 0.05  # Of a stray word that a pause parts from the command.


def word_confidences(words: Sequence[PathWord]) -> list[float]:
    """For a spoken word, the probability that it is right. For garbage, how clearly anything was heard."""
    base = 4.7 - 0.55 * joint_mismatch([word for word in words if word.role == _WORD], SPARE_LETTERS)
    return [
        _sigmoid(base - 1.5 * word_mismatch(word)) if word.role == _WORD else math.exp(-word.haze / word.letters)
        for word in words
    ]


def confidences(
    turn: Hypothesis, candidate: Candidate, around: Surroundings | None
) -> tuple[float, list[float], str | int]:
    """Return the confidence of a command and of each of its slots, and its weakest point.

    That is a slot's position, ``"words"`` or ``"prominence"``. Garbage's own score plays no part: a wildcard only
    has to have heard something.

    :param around: None if there are no stray words.
    """
    own = {index: word_mismatch(turn.words[index]) for index in candidate.indices if turn.words[index].role == _WORD}
    words = [turn.words[index] for index in own]
    together, crowded = joint_mismatch(words), around is not None and _is_crowded(turn, around)
    pieced = turn.has_ngram_backing and not turn.in_grammar
    worst = [max([own.get(index, 0.0) for index in slot], default=0.0) for slot in candidate.slots]
    values = [value_mismatch(turn, slot, mismatch) for slot, mismatch in zip(candidate.slots, worst, strict=True)]

    margins: dict[str | int, float] = {}
    for n, slot in enumerate(candidate.slots):
        margin = 3 * (_PIECED_LIMIT - worst[n]) if crowded and pieced else 1.5 * (_VALUE_LIMIT - values[n])
        margins[n] = margin if all(turn.under(index, index) for index in slot if index not in own) else -math.inf
    slots = [_graded(margins[n], 6.5 - 0.6 * mismatch - 1.1 * together) for n, mismatch in enumerate(values)]
    margins["words"] = min(4.6 * (_COMMAND_LIMIT - together), 1.8 * (_CARRIER_LIMIT - max(own.values(), default=0.0)))
    if around:
        margins["prominence"] = _prominence(turn, candidate, around)
        if pieced and turn.is_fragment(candidate):
            margins["prominence"] = min(margins["prominence"], _familiarity(turn, words, around))
    weakest = min(margins, key=margins.__getitem__)
    haze = sum([word.haze for word in words]) / (sum([word.letters for word in words]) + SPARE_LETTERS)
    logit = 5.1 - 0.33 * max(values, default=0.0) - 0.25 * together - 4.1 * haze - 3.1 * crowded - 2 * pieced
    return min([_graded(margins[weakest], logit), *slots]), slots, weakest


def _is_crowded(turn: Hypothesis, around: Surroundings) -> bool:
    """Whether there is talk within the command, or a few words right beside it, which may be a lost part of it."""
    remarks = [side for side in (around.before, around.after) if len(side) <= REMARK]
    return bool(_talk_in_phrase(turn, around.inside, remarks))


def _talk_in_phrase(turn: Hypothesis, inside: Sequence[int], sides: Sequence[Side]) -> list[str]:
    """Return the stray words, other than harmless ones, that no pause parts from the command."""
    near = [*inside, *(index for side in sides for index, pause in side if pause <= PHRASE_PAUSE)]
    return [text for index in near if (text := turn.heard_texts[index]) not in HARMLESS]


def _prominence(turn: Hypothesis, candidate: Candidate, around: Surroundings) -> float:
    """The margin by which the command is more than some words of a longer sentence: more talk needs more letters.

    Talk under the command's own wildcards does not count, since the grammar asked for it. Nor does a remark after
    a yes or no that opens the turn, in a dialogue state: "yes, that looks good".
    """
    words = [turn.words[index] for index in candidate.indices]
    evidence = sum(word.letters - word.missing for word in words if word.role == _WORD)
    if not turn.in_grammar:
        evidence /= 2  # An n-gram finds a few fitting words in any talk.
    if evidence > _MOST_EVIDENCE + 3:
        return math.inf
    is_answer = turn.texts[candidate.indices[0]] in ANSWERS and turn.expects(candidate) and len(around.after) <= REMARK
    wildcards = [(word.start, word.end) for word in words if word.role == _WILDCARD]
    talk = sum(
        1.0 if pause <= PHRASE_PAUSE else _FAR_WEIGHT
        for index, pause in (*around.before, *(() if is_answer else around.after), *((i, 0.0) for i in around.inside))
        if turn.heard_texts[index] not in HARMLESS and not any(turn.overlaps(index, *span) for span in wildcards)
    )
    return 4 * (evidence - min(1 + 2 * math.log1p(2 * talk), _MOST_EVIDENCE)) if talk else math.inf


def _familiarity(turn: Hypothesis, words: Sequence[PathWord], around: Surroundings) -> float:
    """The margin by which loose values outweigh the unknown words of their phrase: any talk may hold a number."""
    talk = _talk_in_phrase(turn, around.inside, [around.before, around.after])
    unknown = sum(len(text) for text in talk if not turn.knows(text))
    return sum(word.letters for word in words) - unknown + 0.5


def _graded(margin: float, logit: float) -> float:
    return min(_sigmoid(margin), 0.5 + 0.5 * _sigmoid(logit))


def _sigmoid(logit: float) -> float:
    return 1 / (1 + math.exp(min(-logit, 50)))
