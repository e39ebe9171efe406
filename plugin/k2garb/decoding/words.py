"""The words that a result shows: the path's, with ``GARB`` wherever they do not account for what was heard."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from k2garb.decoding.hypothesis import Hypothesis
from k2garb.graph.arcs import Role
from k2garb.result import GARB, Word

_WORD, _WILDCARD = int(Role.WORD), int(Role.WILDCARD)
_FORCED = 7.0  # Cost over the greedy output. Below it, the language is usually mending the model's spelling.
_SKIPPED_LETTERS = 3  # A shorter stray is usually a noise.


def shown_words(
    turn: Hypothesis, confidences: Sequence[float], dropped: set[int], garbage: bool, rejected: bool
) -> list[Word]:
    """Return the words to show. Boundary garbage in a row, with any ``dropped`` words, is one ``GARB``.

    An n-gram that backs a grammar spells unknown words with its own: "me be" for "maybe". So unless the turn
    is accepted and all in the grammar, its words that match badly are garbage too.

    :param garbage: whether the search had garbage arcs. It still passes over a word as blank where that is cheaper.
    """
    path, shift = turn.words, turn.frame_shift
    skipped = _skipped(turn) if garbage else {}
    hidden = dropped | {index for index, word in enumerate(path) if word.role > _WILDCARD}
    if garbage and turn.has_ngram_backing and (rejected or hidden or skipped or not turn.in_grammar):
        for group in _sharing_heard_words(turn):
            if not hidden.isdisjoint(group) or sum(path[i].cost for i in group if path[i].role == _WORD) > _FORCED:
                hidden.update(group)

    words: list[tuple[str, int, int, float, str | None]] = []
    for is_garbage, run in groupby(range(len(path)), hidden.__contains__):
        indices = list(run)
        for first, last in [(indices[0], indices[-1])] if is_garbage else zip(indices, indices, strict=True):
            spoken = not is_garbage and path[first].role == _WORD
            text, heard = (turn.texts[first], None) if spoken else (GARB, turn.under(first, last))
            words.append((text, path[first].start, path[last].end, confidences[first], heard))
            if not spoken:  # What it heard reaches to its neighbours.
                skipped = {gap: strays for gap, strays in skipped.items() if not first <= gap <= last + 1}
    for strays in skipped.values():
        heard = " ".join(turn.heard_texts[index] for index in strays)
        words.append((GARB, turn.heard[strays[0]].start, turn.heard[strays[-1]].end, 0.5, heard))
    words.sort(key=lambda word: word[1])
    return [
        Word(text, round(start * shift, 3), round(end * shift, 3), round(confidence, 3), heard)
        for text, start, end, confidence, heard in words
    ]


def _skipped(turn: Hypothesis) -> dict[int, list[int]]:
    """Return the heard words that lie wholly between the path's, by the index of the path's next word."""
    gaps: dict[int, list[int]] = {}
    path, gap = turn.words, 0
    for index, word in enumerate(turn.heard):
        if word.owner < 0:
            while gap < len(path) and path[gap].end <= word.start:
                gap += 1
            if gap == len(path) or word.end <= path[gap].start:
                gaps.setdefault(gap, []).append(index)
    texts = turn.heard_texts if gaps else []
    return {gap: strays for gap, strays in gaps.items() if sum(len(texts[i]) for i in strays) >= _SKIPPED_LETTERS}


def _sharing_heard_words(turn: Hypothesis) -> Iterator[list[int]]:
    """Group the path's words, so that no heard word is split between two groups."""
    group: list[int] = []
    heard = iter(turn.heard)
    across = next(heard, None)
    for index, word in enumerate(turn.words):
        while across and across.end <= word.start:
            across = next(heard, None)
        if group and not (across and across.start < turn.words[index - 1].end):
            yield group
            group = []
        group.append(index)
    yield group
