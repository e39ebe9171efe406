"""Places where a long transcript and its audio surely agree, so that the pieces between can be aligned apart."""

from bisect import bisect_left
from collections.abc import Sequence

import numpy as np

from k2garb.arrays import Array, join

_MAX_MATCHES = 2_000_000


def find_anchors(transcript: Sequence[int], greedy: Sequence[int], order: int) -> dict[int, int]:
    """Map positions in a transcript's tokens to those in the greedy output that have the same tokens on both sides.

    The anchors come from the longest chain of matching n-grams that is in order in both.

    :param order: how many tokens must agree before an anchor, and how many from it on.
    """
    numbers: dict[tuple[int, ...], int] = {}
    ours, theirs = (
        np.array(
            [numbers.setdefault(tuple(row[at : at + order]), len(numbers)) for at in range(len(row) - order + 1)], int
        )
        for row in (transcript, greedy)
    )
    chain = dict(_longest_chain(*_matches(ours, theirs, len(numbers))))
    return {at: found for at, found in chain.items() if chain.get(at - order) == found - order}


def _matches(ours: Array, theirs: Array, size: int) -> tuple[list[int], list[int]]:
    """Return the positions of equal n-grams, rising in ``ours`` and then falling in ``theirs``.

    If there are too many, the commonest n-grams are left out.
    """
    matches = np.bincount(ours, minlength=size) * np.bincount(theirs, minlength=size)
    rarest_first = np.argsort(matches, kind="stable")
    kept = np.flatnonzero(np.isin(ours, rarest_first[np.cumsum(matches[rarest_first]) <= _MAX_MATCHES]))
    by_ngram = np.lexsort((-np.arange(len(theirs)), theirs))
    left, right = join(ours[kept], theirs[by_ngram])
    return kept[left].tolist(), by_ngram[right].tolist()


def _longest_chain(left: list[int], right: list[int]) -> list[tuple[int, int]]:
    """Return the longest subsequence of the pairs in which ``right`` rises."""
    lowest_end: list[int] = []  # For each length of chain, the lowest value that ends one, and that pair's index.
    last_pair: list[int] = []
    before = []
    for pair, value in enumerate(right):
        length = bisect_left(lowest_end, value)
        before.append(last_pair[length - 1] if length else -1)
        if lowest_end[length : length + 1] != [value]:
            lowest_end[length : length + 1], last_pair[length : length + 1] = [value], [pair]
    chain, pair = [], last_pair[-1] if last_pair else -1
    while pair >= 0:
        chain.append((left[pair], right[pair]))
        pair = before[pair]
    return chain[::-1]
