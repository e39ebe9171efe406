"""Garbage must never change the meaning. Each guard names a stray word that could."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import groupby

import numpy as np

from k2garb.decoding.hypothesis import PHRASE_PAUSE, REMARK, Candidate, Hypothesis, Side, Surroundings
from k2garb.fsa import Fsa
from k2garb.grammar import Grammar, Match
from k2garb.nlu.english import BRIDGES, CORRECTIONS, HARMLESS, RETRACTIONS
from k2garb.nlu.negations import is_negation
from k2garb.result import GARB, Seconds

_HESITATION: Seconds = 2.0  # After a longer pause, not even a lone "don't" belongs to the command.
_NO_PAUSE: Seconds = 0.45
_CLAUSE = 8


def negation(turn: Hypothesis, candidate: Candidate, around: Surroundings) -> str | None:
    """Return the reason to refuse a command that the speaker may have negated or taken back, or None."""
    texts = turn.heard_texts
    found = (
        *(texts[i] for i in (*around.inside, *_governing(turn, around.before)) if is_negation(texts[i])),
        *(texts[i] for i in _remark(turn, around.after) if _retracts(texts[i], len(around.after) <= REMARK)),
        *_bent_negations(turn, candidate),
    )
    return f"negation: {found[0]!r} was heard with the command" if found else None


def objection(turn: Hypothesis, candidate: Candidate, around: Surroundings, grammar: Grammar | None) -> str | None:
    """Return why the command may not be what the speaker meant, or None."""
    assert candidate.match is not None
    reason = negation(turn, candidate, around)
    if reason or grammar is None:
        return reason
    texts = turn.heard_texts
    before = _remark(turn, around.before, any(candidate.indices[0] in slot for slot in candidate.slots))
    after = _remark(turn, around.after, any(candidate.indices[-1] in slot for slot in candidate.slots))
    near = sorted([*around.inside, *before, *after])
    for _, pairs in groupby(enumerate(near), lambda pair: pair[1] - pair[0]):
        run = [texts[index] for _, index in pairs]
        for span in grammar.find_values(run):
            said = run[span.start : span.end]
            values = [own.value for own in candidate.match.spans if own.name == span.name]
            if values and span.value not in values and not HARMLESS.issuperset(said):
                return f"second value: {' '.join(said)!r} was also heard for the slot {span.name!r}"
    for span, indices in zip(candidate.match.spans, candidate.slots, strict=True):
        if indices and (word := _modifier(turn, indices, around.inside, grammar, span.name)):
            return f"unknown value: {word!r} was heard with the value of the slot {span.name!r}"
    for word in dict.fromkeys(texts[index] for index in near):
        if word in grammar.words and word not in HARMLESS and _changes(turn, candidate, word, grammar):
            return f"second meaning: {word!r} was heard too, and would make it another command"
    phrase = [texts[index] for index, pause in around.before[:_CLAUSE] if pause <= PHRASE_PAUSE][::-1]
    for start in range(len(phrase)):
        words = [*phrase[start:], GARB]
        match = grammar.match(words, words)
        if match and any(span.end == len(words) for span in match.spans):
            return f"second meaning: the command may be the text of {' '.join(phrase[start:])!r}"
    return None


def _remark(turn: Hypothesis, side: Side, ends_in_slot: bool = False) -> list[int]:
    """Return the words of one side that may be about the command."""
    words = [index for index, pause in side[:_CLAUSE] if pause <= _HESITATION]
    phrase = [index for index, pause in side[:REMARK] if pause <= PHRASE_PAUSE]
    texts = turn.heard_texts
    is_repair = any(texts[i] in CORRECTIONS for i in words[:2] + phrase) or "no" in [texts[i] for i in words[:2]]
    if len(words) <= REMARK or is_repair:
        return words
    return phrase[:1] if ends_in_slot or (phrase and is_negation(texts[phrase[0]])) else []


def _governing(turn: Hypothesis, before: Side) -> Iterator[int]:
    """Yield the words from which a negation would reach the command, as in "no need to ever erase this"."""
    texts, between = turn.heard_texts, 0
    infinitive = bool(before) and texts[before[0][0]] == "to"
    for index, pause in before[: 2 * _CLAUSE]:
        if pause > (PHRASE_PAUSE if between else _HESITATION) or between > (REMARK if infinitive else 2):
            return
        yield index
        between += texts[index] not in BRIDGES


def _retracts(word: str, is_short: bool) -> bool:
    """A "never" after a command more often starts a new sentence than takes the command back."""
    return word in RETRACTIONS or (is_negation(word) and (is_short or word != "never"))


def _bent_negations(turn: Hypothesis, candidate: Candidate) -> Iterator[str]:
    """Yield negations that the search made into a word: "without" into "with", "can't" into "can"."""
    for text, heard in zip(turn.heard_texts, turn.heard, strict=True):
        if is_negation(text) and heard.owner in candidate.indices:
            word = turn.texts[heard.owner]
            is_part = len(word) >= len(text) + 2 and turn.words[heard.owner].missing < len(word) / 2
            if not is_part and not (is_negation(word) and len(word) >= len(text)):
                yield text


def _modifier(turn: Hypothesis, value: Sequence[int], inside: Sequence[int], grammar: Grammar, slot: str) -> str | None:
    """Return an unknown word within a value, or before it where the slot shows that this makes another value.

    If "soy milk" and "milk" are values, "oat milk" is not "milk". If "iced tea" is, "iced mocha" is not "mocha".
    """
    start, end = turn.span(value)
    for index in inside:
        if turn.overlaps(index, start, end) and _is_content(turn.heard_texts[index]):
            return turn.heard_texts[index]
    *_, earlier, text = "", "", *turn.leading(value[0], _NO_PAUSE).split()
    if len(text) == 1 and text not in HARMLESS:  # A last letter that the model joined to the value.
        text = earlier + text
    if not _is_content(text) or turn.texts[value[0]] == GARB:
        return None
    phrases, words = grammar.slot_phrases(slot), tuple(turn.texts[index] for index in value)
    return text if text[:3] in _stems(phrases) or _ends_another(phrases, words) else None


def _is_content(word: str) -> bool:
    return len(word) >= 3 and word not in HARMLESS


@lru_cache(maxsize=64)
def _stems(phrases: Fsa) -> frozenset[str]:
    """Return how the words that start a longer value begin."""
    continues = np.diff(phrases.offsets)[phrases.dst] > 0
    return frozenset(phrases.symbols[label][:3] for label in phrases.label[(phrases.src == 0) & continues])


@lru_cache(maxsize=1024)
def _ends_another(phrases: Fsa, words: tuple[str, ...]) -> bool:
    states = phrases.dst
    for word in words:
        if word not in phrases.symbols:
            return False
        states = phrases.dst[(phrases.label == phrases.symbols.index(word)) & np.isin(phrases.src, states)]
    return bool(np.isfinite(phrases.final[states]).any())


def _changes(turn: Hypothesis, candidate: Candidate, word: str, grammar: Grammar) -> bool:
    """Whether ``word``, in place of one of the command's, gives a sentence with another meaning."""
    words = [turn.texts[index] for index in candidate.indices]
    heard = [""] * len(words)
    meaning = _meaning(grammar.match(words, heard))
    swapped = (grammar.match([*words[:at], word, *words[at + 1 :]], heard) for at in range(len(words)))
    return meaning is not None and any(match and _meaning(match) != meaning for match in swapped)


def _meaning(match: Match | None) -> tuple[str | None, dict] | None:
    return (match.intent, match.slots) if match else None
