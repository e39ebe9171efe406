"""A set of n-grams as one sorted array. Counts and probabilities are plain arrays beside it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from k2garb.arrays import Array, ids_in, run_starts
from k2garb.lm.sentences import BOS_ID, vocabulary

ROOT = 0
"""The node of the empty n-gram. The unigram of word ``w`` is node ``w + 1``."""

START = BOS_ID + 1
"""The node of ``<s>``."""


@dataclass(frozen=True, eq=False)
class NgramIndex:
    """A trie that holds every word, and with each n-gram both its prefix and its suffix.

    :param keys: for each node, ``parent * len(words) + word``, ascending; shorter n-grams so come first.
    :param bounds: the n-grams of length ``k`` are the nodes ``bounds[k]:bounds[k + 1]``.
    """

    words: tuple[str, ...]
    keys: Array
    bounds: tuple[int, ...]
    _shorter: dict[int, "NgramIndex"] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def from_levels(cls, words: tuple[str, ...], levels: Sequence[Array]) -> "NgramIndex":
        """Build from the sorted keys of the bigrams, the trigrams and so on."""
        parts = [np.array([-1]), np.arange(len(words)), *levels]
        return cls(words, np.concatenate(parts), (0, *np.cumsum([len(part) for part in parts]).tolist()))

    @classmethod
    def of_tokens(cls, words: tuple[str, ...], tokens: Array, depth: Array, order: int) -> tuple["NgramIndex", Array]:
        """Index the n-grams of a text, and return with it the longest one that ends at each token.

        :param depth: how far back an n-gram that ends at each token may reach.
        """
        nodes = tokens.astype(np.int32) + 1
        size = len(words) + 1
        levels, suffixes = [], [np.zeros(size, np.int32)]
        for length in range(2, order + 1):
            at = np.flatnonzero(depth[1:] >= length - 1)
            keys, at = _sorted(nodes[at].astype(np.int64) * len(words) + tokens[1:][at], at + 1)
            first = run_starts(keys)
            levels.append(keys[first])
            suffixes.append(nodes[at[first]])
            nodes[at] = np.cumsum(first, dtype=np.int32) + (size - 1)
            size += len(levels[-1])
        index = cls.from_levels(words, levels)
        vars(index)["suffix"] = np.concatenate(suffixes)  # It came free, so it need not be looked up.
        return index, nodes

    @classmethod
    def of_rows(cls, words: tuple[str, ...], tables: Sequence[Array]) -> tuple["NgramIndex", Array]:
        """Index tables that have an n-gram a row, and also return every row's node, table by table."""
        depth = np.concatenate([np.tile(np.arange(t.shape[1], dtype=np.int16), len(t)) for t in tables])
        tokens = np.concatenate([table.ravel() for table in tables])
        index, nodes = cls.of_tokens(words, tokens, depth, max(table.shape[1] for table in tables))
        return index, nodes[np.append(depth[1:], 0) == 0]

    @classmethod
    def union(cls, indexes: Sequence["NgramIndex"]) -> tuple["NgramIndex", list[Array]]:
        """Return all n-grams of several indexes, and for each index where its nodes have gone."""
        words = vocabulary(*(index.words for index in indexes))
        renamed = [ids_in(words, index.words) for index in indexes]
        moved = [np.append(ROOT, ids.astype(np.int64) + 1) for ids in renamed]
        levels: list[Array] = []
        size = len(words) + 1
        for length in range(2, max(index.order for index in indexes) + 1):
            parts = [
                nodes[index.parent[index.level(length)]] * len(words) + ids[index.word[index.level(length)]]
                for index, ids, nodes in zip(indexes, renamed, moved, strict=True)
            ]
            keys, inverse = np.unique(np.concatenate(parts), return_inverse=True)
            pieces = np.split(inverse + size, np.cumsum([len(part) for part in parts])[:-1])
            moved = [np.concatenate(pair) for pair in zip(moved, pieces, strict=True)]
            levels.append(keys)
            size += len(keys)
        return cls.from_levels(words, levels), moved

    def __len__(self) -> int:
        return len(self.keys)

    @property
    def order(self) -> int:
        return len(self.bounds) - 2

    def level(self, length: int) -> slice:
        """Return the nodes of one length; there are none above the order."""
        return slice(self.bounds[min(length, self.order + 1)], self.bounds[min(length, self.order) + 1])

    @cached_property
    def parent(self) -> Array:
        """Each n-gram without its last word."""
        return np.maximum(self.keys // len(self.words), ROOT).astype(np.int32)

    @cached_property
    def word(self) -> Array:
        """Each n-gram's last word."""
        return (self.keys - self.parent * np.int64(len(self.words))).astype(np.int32)

    @cached_property
    def suffix(self) -> Array:
        """Each n-gram without its first word."""
        suffix = np.zeros(len(self), np.int32)
        for length in range(2, self.order + 1):
            at = self.level(length)
            word = self.word[at]
            suffix[at] = word + 1 if length == 2 else self.find(suffix[self.parent[at]], word)
        return suffix

    @cached_property
    def initial(self) -> Array:
        """Whether each n-gram begins with ``<s>``."""
        return self.inherit(np.arange(len(self)) == START)

    def inherit(self, marked: Array) -> Array:
        """Return whether each n-gram begins with one that is marked."""
        marked = marked.copy()
        for length in range(2, self.order + 1):
            marked[self.level(length)] |= marked[self.parent[self.level(length)]]
        return marked

    def find(self, nodes: Array, words: Array) -> Array:
        """Return the n-gram that each word makes after each node, or -1."""
        keys = nodes.astype(np.int64) * len(self.words) + words
        ascending, rows = _sorted(keys, np.arange(len(keys)))  # Sorted look-ups stay in the cache.
        found = np.empty(len(keys), np.int64)
        found[rows] = np.minimum(np.searchsorted(self.keys, ascending), len(self) - 1)
        return np.where(self.keys[found] == keys, found, -1)

    def rows(self, length: int) -> Array:
        """Return the n-grams of one length as rows of word ids."""
        nodes = np.arange(len(self))[self.level(length)]
        rows = np.empty((len(nodes), length), np.int32)
        for column in reversed(range(length)):
            rows[:, column] = self.word[nodes]
            nodes = self.parent[nodes]
        return rows

    def subset(self, wanted: Array) -> tuple["NgramIndex", Array]:
        """Keep the wanted n-grams and what they stand on. Also return the old node of each new one."""
        keep = wanted.copy()
        keep[: self.bounds[2]] = True
        for length in range(self.order, 2, -1):
            at = self.level(length)
            keep[self.parent[at][keep[at]]] = keep[self.suffix[at][keep[at]]] = True
        if keep.all():
            return self, np.arange(len(self))
        keys = (np.cumsum(keep) - 1)[self.parent] * len(self.words) + self.word
        levels = [keys[self.level(k)][keep[self.level(k)]] for k in range(2, self.order + 1)]
        return self.from_levels(self.words, levels), np.flatnonzero(keep)

    def truncated(self, order: int) -> "NgramIndex":
        """Return the n-grams up to a length. They keep their nodes."""
        if order >= self.order:
            return self
        if order not in self._shorter:
            size = self.bounds[order + 1]
            self._shorter[order] = NgramIndex(self.words, self.keys[:size], self.bounds[: order + 2])
        return self._shorter[order]


def _sorted(keys: Array, rows: Array) -> tuple[Array, Array]:
    """Sort keys, and ``rows`` with them. Where both fit in one number, that far outruns ``argsort``."""
    bits = int(rows.max(initial=0)).bit_length()
    if int(keys.max(initial=0)).bit_length() + bits > 63:
        order = np.argsort(keys)
        return keys[order], rows[order]
    packed = keys << bits | rows
    packed.sort()
    return packed >> bits, packed & (1 << bits) - 1
