"""Text as one array of word ids."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count, islice
from operator import itemgetter

import numpy as np

from k2garb.arrays import Array, ids_in, spread

BOS, EOS, UNK = "<s>", "</s>", "<unk>"
BOS_ID, EOS_ID = 0, 1
"""Every vocabulary begins with the two sentence marks."""

_LINES_AT_ONCE = 1000
_TOKENS_AT_ONCE = 1 << 14  # Pieces that stay in the cache are several times faster.


def vocabulary(*groups: Iterable[str]) -> tuple[str, ...]:
    """Return the sentence marks and then the words of all groups, each once, in order of first use."""
    return tuple(dict.fromkeys(word for group in ((BOS, EOS), *groups) for word in group))


@dataclass(frozen=True, eq=False)
class Sentences:
    """Sentences end to end, each between ``<s>`` and ``</s>``. ``tokens`` index ``words``."""

    words: tuple[str, ...]
    tokens: Array

    @classmethod
    def of(cls, sentences: Iterable[str | Sequence[str]]) -> "Sentences":
        """Take each sentence as a list of words, or as words between spaces. Nothing is normalised."""
        ids: defaultdict[str, int] = defaultdict(count(2).__next__, {BOS: BOS_ID, EOS: EOS_ID})
        lines = (each if isinstance(each, str) else " ".join(each) for each in sentences)
        parts = [np.zeros(0, np.int32)]
        while chunk := list(islice(lines, _LINES_AT_ONCE)):
            words = [BOS, *f" {EOS} {BOS} ".join(chunk).split(), EOS]
            parts.append(np.array(itemgetter(*words)(ids), np.int32))
        return cls(tuple(ids), np.concatenate(parts))

    @cached_property
    def bounds(self) -> Array:
        """Sentence ``i``, with its marks, is ``tokens[bounds[i]:bounds[i + 1]]``."""
        return np.append(np.flatnonzero(self.tokens == BOS_ID), len(self.tokens))

    @cached_property
    def sentence_of(self) -> Array:
        """The sentence that each token is in."""
        return np.repeat(np.arange(len(self), dtype=np.int32), np.diff(self.bounds))

    @property
    def depth(self) -> Array:
        """How many tokens of its own sentence stand before each token."""
        return np.arange(len(self.tokens), dtype=np.int32) - self.bounds.astype(np.int32)[self.sentence_of]

    def __len__(self) -> int:
        return len(self.bounds) - 1

    def __add__(self, other: "Sentences") -> "Sentences":
        if not self:
            return other
        words = vocabulary(self.words, other.words)
        return Sentences(words, np.append(self.tokens, other.over(words).tokens))

    def to_lists(self) -> list[list[str]]:
        """Return each sentence's words, without the marks."""
        words = np.array(self.words, object)[self.tokens].tolist()
        bounds = self.bounds.tolist()
        return [words[bounds[i] + 1 : bounds[i + 1] - 1] for i in range(len(self))]

    def select(self, rows: Array) -> "Sentences":
        """Return the sentences with these numbers, which ascend."""
        if len(rows) == len(self):
            return self
        return Sentences(self.words, self.tokens[spread(self.bounds[rows], self.bounds[rows + 1])[1]])

    def used_words(self) -> list[str]:
        """Return the words that occur."""
        return [self.words[i] for i in np.flatnonzero(np.bincount(self.tokens)).tolist()]

    def over(self, words: tuple[str, ...], unknown: str | None = None) -> "Sentences":
        """Return the text over another vocabulary. Words outside it become ``unknown``, or are dropped."""
        tokens = ids_in(words, self.words)[self.tokens]
        if unknown is None:
            return Sentences(words, tokens[tokens >= 0])
        return Sentences(words, np.where(tokens < 0, np.int32(words.index(unknown)), tokens))

    def rewritten(self, reading: Callable[[str], Sequence[str]]) -> "Sentences":
        """Replace each word by any number of words."""
        readings = [[BOS], [EOS], *map(reading, self.words[EOS_ID + 1 :])]
        words = vocabulary(*readings)
        flat = ids_in(words, [word for each in readings for word in each])
        ends = np.cumsum([0, *map(len, readings)])
        pieces = np.array_split(self.tokens, 1 + len(self.tokens) // _TOKENS_AT_ONCE)
        return Sentences(words, np.concatenate([flat[spread(ends[p], ends[p + 1])[1]] for p in pieces]))
