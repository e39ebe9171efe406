"""Whole or fractional n-gram counts."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from k2garb.arrays import Array
from k2garb.lm.index import ROOT, START, NgramIndex
from k2garb.lm.sentences import EOS_ID, Sentences


@dataclass(frozen=True, eq=False)
class Counts:
    """How often each n-gram of an index occurs. ``<s>`` is never predicted, so its own count is 0."""

    index: NgramIndex
    values: Array

    @classmethod
    def of_text(cls, text: Sentences, order: int) -> "Counts":
        """Count the n-grams of every length up to ``order``."""
        index, nodes = NgramIndex.of_tokens(text.words, text.tokens, text.depth, order)
        return cls.of_events(index, np.bincount(nodes, minlength=len(index)))

    @classmethod
    def of_events(cls, index: NgramIndex, events: Array) -> "Counts":
        """Invert :attr:`events`: each event also counts for all of its suffixes."""
        values = events.astype(np.float64)
        for length in range(index.order, 1, -1):
            at, below = index.level(length), index.level(length - 1)
            values[below] += np.bincount(index.suffix[at], values[at], below.stop)[below]
        values[[ROOT, START]] = 0
        return cls(index, values)

    @property
    def events(self) -> Array:
        """The counts of only the longest n-grams: those of full order, or beginning at ``<s>``."""
        longest = self.index.initial.copy()
        longest[self.index.level(self.index.order)] = True
        return self.values * longest

    @property
    def sentences(self) -> float:
        return float(self.values[EOS_ID + 1])

    @property
    def tokens(self) -> float:
        """The number of words and sentence ends."""
        return float(self.values[self.index.level(1)].sum())

    def __mul__(self, factor: float) -> "Counts":
        return Counts(self.index, self.values * factor)

    def __add__(self, other: "Counts") -> "Counts":
        left, right = aligned([self, other])
        return Counts(left.index, left.values + right.values)

    def truncated(self, order: int) -> "Counts":
        """Return the counts up to a lower order."""
        index = self.index.truncated(order)
        return Counts(index, self.values[: len(index)])

    def over(self, index: NgramIndex) -> "Counts":
        """Return the counts of another index's n-grams."""
        both, (wanted, own) = NgramIndex.union([index, self.index])
        return Counts(index, np.bincount(own, self.values, len(both))[wanted])

    def pruned(self, least: float) -> "Counts":
        """Return the counts without the n-grams, longer than bigrams, that are rarer than ``least``."""
        wanted = self.values >= least
        wanted[self.index.level(2)] = True
        index, old = self.index.subset(wanted)
        return Counts(index, self.values[old])

    def to_dict(self) -> dict[tuple[str, ...], float]:
        """Return the counts that are not zero, by n-gram."""
        return {
            tuple(self.index.words[word] for word in row): value
            for length in range(1, self.index.order + 1)
            for row, value in zip(
                self.index.rows(length).tolist(), self.values[self.index.level(length)].tolist(), strict=True
            )
            if value
        }


def aligned(counts: Sequence[Counts]) -> list[Counts]:
    """Return the same counts over one index."""
    if all(each.index is counts[0].index for each in counts):
        return list(counts)
    index, moved = NgramIndex.union([each.index for each in counts])
    return [
        Counts(index, np.bincount(nodes, each.values, len(index))) for each, nodes in zip(counts, moved, strict=True)
    ]
