"""Where some words differ from the greedy reading. Words are compared whole."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from k2garb.decoding.hypothesis import GreedyWord, PathWord

_SLACK = 1e-6  # Times are sums of frames, and may touch.


class Difference(NamedTuple):
    """The words ``expected`` stand where the greedy reading has its words ``first:stop``. One side may be empty."""

    expected: tuple[PathWord, ...]
    first: int
    stop: int


def overlapping(word: PathWord, greedy: Sequence[GreedyWord]) -> range:
    """Return the positions of the greedy words that share some time with ``word``."""
    first = bisect_right(greedy, word.start + _SLACK, key=lambda other: other.end)
    return range(first, bisect_left(greedy, word.end - _SLACK, first, key=lambda other: other.start))


def find_matches(words: Sequence[PathWord], greedy: Sequence[GreedyWord]) -> dict[PathWord, int]:
    """Return, for each word that the greedy reading has at the same time, its position there."""
    matches, free = {}, 0
    for word in words:
        equal = [index for index in overlapping(word, greedy) if index >= free and greedy[index].text == word.text]
        if equal:
            matches[word] = max(equal, key=lambda i: min(word.end, greedy[i].end) - max(word.start, greedy[i].start))
            free = matches[word] + 1
    return matches


def positions(word: PathWord, matches: dict[PathWord, int], greedy: Sequence[GreedyWord]) -> range:
    """Return the greedy words that ``word`` stands for. One that matches has no other, however long it is held."""
    return range(matches[word], matches[word] + 1) if word in matches else overlapping(word, greedy)


def find_differences(words: Sequence[PathWord], matches: dict[PathWord, int], region: range) -> list[Difference]:
    """Return all that lies between the matches, where ``words`` are to account for this region of greedy words."""
    differences, first = [], region.start
    expected: list[PathWord] = []
    for word in (*words, None):
        if word is not None and not first <= matches.get(word, -1) < region.stop:
            expected.append(word)
            continue
        stop = region.stop if word is None else matches[word]
        if expected or first < stop:
            differences.append(Difference(tuple(expected), first, stop))
        expected, first = [], stop + 1
    return differences


def cut_at_words(difference: Difference, greedy: Sequence[GreedyWord]) -> Iterator[Difference]:
    """Cut a difference wherever both sides start a new word at once, so that no word hides among its neighbours."""
    expected, first, stop = difference
    begin = 0
    for index, (earlier, later) in enumerate(pairwise(expected), 1):
        cut = overlapping(later, greedy).start
        if first < cut < stop and overlapping(earlier, greedy).stop == cut and overlapping(later, greedy):
            yield Difference(expected[begin:index], first, cut)
            begin, first = index, cut
    yield Difference(expected[begin:], first, stop)
