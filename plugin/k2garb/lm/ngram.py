"""A back-off n-gram model, and scoring with it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from k2garb.arrays import Array
from k2garb.lm.index import ROOT, START, NgramIndex
from k2garb.lm.sentences import BOS_ID, UNK, Sentences


@dataclass(frozen=True, eq=False)
class NgramModel:
    """Natural-log probabilities and back-off weights for the n-grams of an index."""

    index: NgramIndex
    logprob: Array
    backoff: Array

    @property
    def words(self) -> tuple[str, ...]:
        return self.index.words

    @property
    def order(self) -> int:
        return self.index.order

    @cached_property
    def ids(self) -> dict[str, int]:
        return {word: i for i, word in enumerate(self.words)}

    def encode(self, text: Sentences) -> Array:
        """Return a text's tokens as this model's word ids, with -1 for unknown words."""
        return np.array([self.ids.get(word, -1) for word in text.words], np.int32)[text.tokens]

    def step(self, nodes: Array, words: Array) -> tuple[Array, Array]:
        """Return the log-probability of each word after each history, and the n-gram that gave it.

        That n-gram is the history for the next step.
        """
        nodes = np.where(nodes < self.index.bounds[-2], nodes, self.index.suffix[nodes])
        logprob = np.zeros(len(nodes))
        waiting = np.arange(len(nodes))
        while len(waiting):
            history = nodes[waiting]
            found = self.index.find(history, words[waiting])
            hit = found >= 0
            logprob[waiting] += np.where(hit, self.logprob[found], self.backoff[history])
            nodes[waiting] = np.where(hit, found, self.index.suffix[history])
            waiting = waiting[~hit]
        return logprob, nodes

    def score_tokens(self, tokens: Array) -> Array:
        """Return the log-probability of each token of a text; 0 for ``<s>`` and for -1, an unknown word.

        After an unknown word the history is empty.
        """
        ends = tokens.astype(np.int64) + 1  # The longest known n-gram that ends at each token.
        scored = np.flatnonzero(tokens > BOS_ID)
        growing = scored[scored > 0]
        for length in range(2, self.order):
            growing = growing[ends[growing - 1] >= self.index.bounds[length - 1]]
            found = self.index.find(ends[growing - 1], tokens[growing])
            growing = growing[found >= 0]
            ends[growing] = found[found >= 0]
        logprob = np.zeros(len(tokens))
        logprob[scored] = self.step(np.append(ROOT, ends)[scored], tokens[scored])[0]
        return logprob

    def log10(self, word: str, history: Sequence[str] = ()) -> float:
        """Return log10 P(word | history). An unknown word is ``<unk>``, or without that impossible."""
        tokens = np.array([self.ids.get(each, self.ids.get(UNK, -1)) for each in (*history, word)])
        return float(self.score_tokens(tokens)[-1] / np.log(10)) if tokens[-1] > BOS_ID else -np.inf

    def subset(self, wanted: Array) -> "NgramModel":
        """Drop n-grams and change no weight. The model stays normalised if whole histories go."""
        index, old = self.index.subset(wanted)
        return NgramModel(index, self.logprob[old], self.backoff[old])

    def history_logprobs(self) -> Array:
        """Return roughly how likely each n-gram is to be met: the product of its words' probabilities."""
        total = self.logprob.astype(np.float64)
        total[[ROOT, START]] = 0
        for length in range(2, self.order + 1):
            total[self.index.level(length)] += total[self.index.parent[self.index.level(length)]]
        return total
