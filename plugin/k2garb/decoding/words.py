"""The words of a result: the path's, with ``GARB`` wherever they do not account for what the model heard."""

from collections.abc import Container, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from k2garb.decoding.differences import Difference, find_matches, overlapping
from k2garb.decoding.hypothesis import PathWord
from k2garb.decoding.turn import TurnContext
from k2garb.graph.arcs import Role
from k2garb.result import GARB, Word

_MORE_LIKELY_THAN_NOT = 0.5


class Transcript(NamedTuple):
    """What was most likely said.

    :param words: the path's words where the verifier bears them out, and the greedy words elsewhere, as garbage.
    :param confidences: of each of the path's spoken words, and of each greedy word in ``words``.
    """

    words: list[PathWord]
    confidences: dict[PathWord, float]


def transcribe(turn: TurnContext, slot_words: Container[PathWord]) -> Transcript:
    """Weigh each of the path's words against the greedy reading. No setting of the decision plays a part."""
    greedy, evidence, path = turn.greedy, turn.evidence, turn.hypothesis.words
    matches = find_matches([word for word in path if word.role == Role.WORD], greedy)
    confidences = {word: evidence.probability(evidence.word(at, word in slot_words)) for word, at in matches.items()}
    words = [PathWord(word.text, greedy[at].start, greedy[at].end) for word, at in matches.items()]
    confidences.update(zip(words, list(confidences.values()), strict=True))
    taken = set(matches.values())
    for difference in evidence.pieces(_substitutions(path, matches, turn)):
        in_slot = any(word in slot_words for word in difference.expected)
        is_same = evidence.sounds_the_same(difference)
        features = evidence.word(difference.first, in_slot) if is_same else evidence.difference(difference, in_slot)
        probability = evidence.probability(features)
        confidences.update(dict.fromkeys(difference.expected, probability))
        if is_same or probability >= _MORE_LIKELY_THAN_NOT:
            words += difference.expected
            taken.update(range(difference.first, difference.stop))
    if len(taken) < len(greedy):
        failed = (word for word in path if confidences.get(word, 0.0) < _MORE_LIKELY_THAN_NOT)
        under = {position for word in failed for position in overlapping(word, greedy)}

        for position, word in enumerate(greedy):
            if position not in taken and (position in under or _was_said(position, turn)):
                words.append(PathWord(word.text, word.start, word.end, Role.OUTER))
                confidences[words[-1]] = evidence.probability(evidence.word(position, False))
    return Transcript(sorted(words, key=lambda word: word.start), confidences)


def shown_words(turn: TurnContext, transcript: Transcript) -> list[Word]:
    """Return ``Result.words``. Garbage in a row is one ``GARB``. A search with no garbage arcs keeps its own words."""
    path = turn.hypothesis.words
    if not turn.settings.garbage and not turn.is_typed:
        return [_own(word, transcript, turn) for word in path]
    words = []
    for is_garbage, group in groupby(transcript.words, lambda word: word.role != Role.WORD):
        run = list(group)
        if is_garbage:
            confidence = sum(transcript.confidences[word] for word in run) / len(run)
            words.append(_word(GARB, run[0].start, run[-1].end, confidence, " ".join([word.text for word in run])))
        else:
            words += [_word(word.text, word.start, word.end, transcript.confidences[word]) for word in run]
    return words


def _own(word: PathWord, transcript: Transcript, turn: TurnContext) -> Word:
    if word.role == Role.WORD:
        return _word(word.text, word.start, word.end, transcript.confidences[word])
    garbage = (other for other in transcript.words if other.role != Role.WORD)
    under = [other for other in garbage if other.start < word.end and word.start < other.end]
    confidence = sum(transcript.confidences[other] for other in under) / max(1, len(under))
    return _word(GARB, word.start, word.end, confidence, " ".join([other.text for other in under]))


def _word(text: str, start: float, end: float, confidence: float, heard: str | None = None) -> Word:
    return Word(text, round(start, 3), round(end, 3), round(confidence, 3), heard)


def _substitutions(path: Sequence[PathWord], matches: dict[PathWord, int], turn: TurnContext) -> Iterator[Difference]:
    """Yield each run of the path's words that the greedy reading lacks, with the whole greedy words that they touch."""
    matched = set(matches.values())
    for is_unmatched, group in groupby(path, lambda word: word.role == Role.WORD and word not in matches):
        if is_unmatched:
            run = tuple(group)
            touched = overlapping(run[0]._replace(end=run[-1].end), turn.greedy)
            free = [position for position in touched if position not in matched]
            middle = touched.start + sum(turn.greedy[position].start < run[0].start for position in touched)
            yield Difference(run, free[0], free[-1] + 1) if free else Difference(run, middle, middle)


def _was_said(position: int, turn: TurnContext) -> bool:
    """Whether a greedy word that the path passed over as blank is more than a noise."""
    features = turn.evidence.difference(Difference((), position, position + 1), in_slot=False)
    return turn.evidence.probability(features) < _MORE_LIKELY_THAN_NOT
