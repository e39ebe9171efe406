"""An n-gram over words and class tokens, as a model of plain words."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import islice, product

import numpy as np

from k2garb.arrays import Array, join
from k2garb.fsa import Fsa
from k2garb.fsa.operations import substitute, without_symbols
from k2garb.lm.classes import Classes, WordClass
from k2garb.lm.index import START
from k2garb.lm.ngram import NgramModel
from k2garb.lm.sentences import BOS_ID, UNK, Sentences
from k2garb.lm.spans import Spans
from k2garb.lm.to_fsa import history_states, ngram_fsa

MAX_CLASS_ARCS = 100_000
"""About the most word arcs that the copies of one class may take in a graph."""

_ALL_CLASS_ARCS = 500_000  # Many classes share this evenly.

_MAX_READINGS = 256


@dataclass(frozen=True, eq=False)
class ClassNgram:
    """A sentence's probability is the sum over all ways to read it as words and members of classes."""

    ngram: NgramModel
    classes: Classes = field(default_factory=Classes)

    def spoken_words(self) -> list[str]:
        """Return the words of the n-gram and of its classes."""
        words = [*self.ngram.words, *(word for each in self.classes.values() for word in each.fsa.symbols)]
        return [word for word in dict.fromkeys(words) if not word.startswith("<")]

    def members(self, words: Sequence[str]) -> list[tuple[WordClass, int, int]]:
        """Return each member's class, start and end. The n-gram chooses among classes that share one."""
        text = Sentences.of([words])
        spans, found = self.classes.spans(text), self.classes.members(text)
        rivals = [np.flatnonzero((spans.start == a) & (spans.end == b)) for a, b in zip(*found[:2], strict=True)]
        if any(len(rows) > 1 for rows in rivals):
            readings = [spans.take(np.array(rows)) for rows in islice(product(*rivals), _MAX_READINGS)]
            found = max(readings, key=lambda reading: self._score_reading(text, reading))
        classes = list(self.classes.values())
        return [(classes[label], start - 1, end - 1) for start, end, label in np.transpose(found[:3]).tolist()]

    def _score_reading(self, text: Sentences, members: Spans) -> float:
        text = self.classes.normalise(text, members)
        tokens = self.ngram.encode(text)
        return float(self.ngram.score_tokens(tokens).sum() + members.logprob.sum())

    def unknown(self, text: Sentences) -> Array:
        """Return which tokens are outside the n-gram's vocabulary, and that no member of a class can account for."""
        unknown = self.ngram.encode(text) < 0
        return self.classes.uncovered(text, unknown) if unknown.any() else unknown

    def score(self, text: Sentences, skipped: Array) -> Array:
        """Return each sentence's log-probability.

        :param skipped: the tokens that cost nothing. After one, the history is ``<unk>`` or else empty.
        """
        tokens = self.ngram.encode(text)
        members = self.classes.spans(text)
        if len(members.start):
            return self._score_lattice(text, np.where(skipped, -1, tokens), skipped, members)
        logprob = self.ngram.score_tokens(np.where(skipped, self.ngram.ids.get(UNK, -1), tokens))
        logprob = np.where(skipped, 0, np.where(tokens < 0, -np.inf, logprob))
        return np.bincount(text.sentence_of, logprob, len(text))

    def _score_lattice(self, text: Sentences, tokens: Array, skipped: Array, members: Spans) -> Array:
        """The forward algorithm, a word position at a time, on all sentences at once."""
        at = np.flatnonzero((tokens > BOS_ID) | skipped)
        members = members._replace(label=np.array([self.ngram.ids[token] for token in self.classes])[members.label])
        edges = Spans.concatenate([Spans(at, at + 1, tokens[at], np.zeros(len(at))), members])
        edges = edges.take(np.argsort(edges.start))
        sentence_of, is_end = text.sentence_of, np.append(text.tokens == BOS_ID, True)
        scores, after_unknown = np.full(len(text), -np.inf), self.ngram.ids.get(UNK, -1) + 1

        # Paths from a sentence's start, by the number of tokens read. Their label is the n-gram's history.
        starts = text.bounds[:-1]
        waiting = defaultdict(list, {1: [Spans(starts, starts + 1, starts * 0 + START, np.zeros(len(starts)))]})
        while waiting:
            paths = Spans.concatenate(waiting.pop(min(waiting))).merged()
            done = is_end[paths.end]
            np.logaddexp.at(scores, sentence_of[paths.start[done]], paths.logprob[done])
            rows, taken = join(paths.end, edges.start)
            paths, edge = paths.take(rows), edges.take(taken)
            known = edge.label >= 0
            logprob, history = self.ngram.step(paths.label, np.maximum(edge.label, BOS_ID))
            logprob = paths.logprob + edge.logprob + np.where(known, logprob, 0)
            paths = Spans(paths.start, edge.end, np.where(known, history, after_unknown), logprob)
            read = paths.end - paths.start
            for length in np.unique(read).tolist():
                waiting[length].append(paths.take(read == length))
        return scores

    def to_fsa(self) -> Fsa:
        """Return the word automaton, with a copy of a class for each history that ends in it."""
        fsa = without_symbols(ngram_fsa(self.ngram), {UNK})
        return substitute(fsa, {token: each.fsa for token, each in self.classes.items()})

    def within_budget(self) -> "ClassNgram":
        """Return the model without the rarest histories, if they would copy a long class too often."""
        index = self.ngram.index
        if not self.classes or index.order < 3:
            return self
        long_histories = history_states(self.ngram)[0] == np.arange(len(index))
        long_histories[: index.bounds[2]] = False
        likelihood = self.ngram.history_logprobs()
        dropped = np.zeros(len(index), bool)
        for token, each in self.classes.items():
            copies = np.flatnonzero(long_histories & (index.word == self.ngram.ids[token]))
            allowed = min(MAX_CLASS_ARCS, _ALL_CLASS_ARCS // len(self.classes)) // max(each.fsa.num_arcs, 1)
            dropped[copies[np.argsort(-likelihood[copies], kind="stable")[allowed:]]] = True
        if not dropped.any():
            return self
        for length in range(3, index.order + 1):
            at = index.level(length)
            dropped[at] |= dropped[index.suffix[at]] | dropped[index.parent[at]]
        backoff = np.where(dropped, np.float32(0), self.ngram.backoff)
        return ClassNgram(NgramModel(index, self.ngram.logprob, backoff).subset(~dropped[index.parent]), self.classes)
