"""Finding, all at once, the stretches of a text that a word automaton accepts."""

from typing import NamedTuple

import numpy as np

from k2garb.arrays import Array, join, sum_equal
from k2garb.fsa import Fsa
from k2garb.lm.sentences import Sentences


class Spans(NamedTuple):
    """Stretches ``tokens[start:end]``, what each was found to be, and its log-probability as that."""

    start: Array
    end: Array
    label: Array
    logprob: Array

    def take(self, rows: Array) -> "Spans":
        return Spans(*(column[rows] for column in self))

    def merged(self) -> "Spans":
        """Add up the probabilities of spans that are otherwise the same."""
        if len(self.start) < 2:
            return self
        start, end, label, cost = sum_equal(-self.logprob, self.start, self.end, self.label)
        return Spans(start, end, label, -cost)

    @classmethod
    def concatenate(cls, parts: list["Spans"]) -> "Spans":
        none = np.zeros(0, np.int64)
        return cls(*map(np.concatenate, zip((none, none, none, np.zeros(0)), *parts, strict=True)))


class Matcher:
    """Runs an epsilon-free word automaton over texts."""

    def __init__(self, fsa: Fsa) -> None:
        self._fsa = fsa
        self._ids = {word: i for i, word in enumerate(fsa.symbols)}
        keys = fsa.src.astype(np.int64) * len(fsa.symbols) + fsa.label
        self._arcs = np.argsort(keys)
        self._keys = keys[self._arcs]

    def spans(self, text: Sentences, starts: Array) -> Spans:
        """Return what is accepted from each start, summed over paths. A span's label is its final state."""
        fsa = self._fsa
        labels = np.array([self._ids.get(word, 0) for word in text.words])[text.tokens]
        live = Spans(starts, starts, np.zeros(len(starts), np.int64), np.zeros(len(starts)))
        found = []
        while len(live.start):
            ended = live._replace(logprob=live.logprob - fsa.final[live.label])
            found.append(ended.take(np.isfinite(ended.logprob)))
            rows, arcs = join(live.label * len(fsa.symbols) + labels[live.end], self._keys)
            arcs = self._arcs[arcs]
            live = live.take(rows)
            live = Spans(live.start, live.end + 1, fsa.dst[arcs].astype(np.int64), live.logprob - fsa.cost[arcs])
            live = live.merged()
        return Spans.concatenate(found)

    def score(self, text: Sentences) -> Array:
        """Return each whole sentence's log-probability."""
        spans = self.spans(text, text.bounds[:-1] + 1)
        sentence = text.sentence_of[spans.start]
        whole = spans.end == text.bounds[sentence + 1] - 1
        logprob = np.full(len(text), -np.inf)
        np.logaddexp.at(logprob, sentence[whole], spans.logprob[whole])
        return logprob
