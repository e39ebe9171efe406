"""Choosing order, smoothing and weights by how well they predict sentences that they were not trained on."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from k2garb.arrays import Array
from k2garb.fsa.operations import phrase_fsa
from k2garb.lm.classes import Classes, WordClass
from k2garb.lm.counts import Counts
from k2garb.lm.index import START, NgramIndex
from k2garb.lm.sentences import Sentences
from k2garb.lm.smoothing import Smoothing, probabilities
from k2garb.lm.training.merging import Merging
from k2garb.lm.training.tuner import FOLDS, descend, runs_of_neighbours

LARGE_TEXT = 300_000
"""From this many tokens on, one held-out tenth serves instead of cross-validation."""

_COST_OF_AN_ORDER = 0.003  # A token, in nats: a larger graph must lower the perplexity by 0.3%.
_COST_OF_A_METHOD = 3.0  # In all, in nats: a few sentences cannot tell smoothings apart.
_PRIOR_WEIGHTS = (np.inf, 10, 3, 1, 0.3, 0.1, 0.03)  # In tokens for each member of a class.


class Folds(NamedTuple):
    """For each sentence, the fold that tests it (or -1), and whether it may be trained on."""

    fold: Array
    trains: Array

    @classmethod
    def of(cls, text: Sentences, heldout: int = 0) -> "Folds":
        """Divide a text whose last ``heldout`` sentences, if any, are only for testing."""
        number = np.arange(len(text))
        trains = number < len(text) - heldout
        if heldout:
            return cls(np.where(trains, -1, 0), trains)
        run = runs_of_neighbours(len(text))
        if len(text.tokens) >= LARGE_TEXT:
            return cls(np.where(run % 10 == 0, 0, -1), trains)
        return cls(run % FOLDS if len(text) >= FOLDS else np.full(len(text), -1), trains)

    @property
    def tested(self) -> Array:
        return self.fold >= 0

    def each(self, sentence: Array) -> Iterator[tuple[Array, Array]]:
        """For things in these sentences, yield each fold's masks of those to train on and those to test."""
        for fold in range(self.fold.max(initial=-1) + 1):
            yield (self.trains & (self.fold != fold))[sentence], (self.fold == fold)[sentence]


@dataclass(frozen=True)
class Recipe:
    """How to make one n-gram model. ``merging`` is None without a grammar."""

    order: int
    smoothing: Smoothing
    merging: Merging | None = None

    def counts(self, text: Counts, grammar: Counts | None) -> Counts:
        """Return what is to be smoothed."""
        text = text.truncated(self.order)
        return self.merging(text, grammar.truncated(self.order)) if self.merging and grammar else text


class Trials:
    """Tries recipes on one text. All folds share one index, so a trial is only arithmetic on its arrays."""

    def __init__(self, text: Sentences, grammar: Counts | None, order: int, folds: Folds) -> None:
        index, self._nodes = NgramIndex.of_tokens(text.words, text.tokens, text.depth, order)
        self.grammar = None
        if grammar:
            index, (own, theirs) = NgramIndex.union([index, grammar.index])
            self._nodes = own[self._nodes]
            self.grammar = Counts(index, np.bincount(theirs, grammar.values, len(index)))
        self.sentence, self.folds = text.sentence_of, folds
        self.text = self._count(index, folds.trains[self.sentence])
        self._scores: dict[Recipe, Array] = {}

    def _count(self, index: NgramIndex, tokens: Array) -> Counts:
        return Counts.of_events(index, np.bincount(self._nodes[tokens], minlength=len(index)))

    @cached_property
    def parts(self) -> list[tuple[Counts, Array, Array]]:
        """For each fold: the counts to train on, the mask of their tokens, and the positions of those to test."""
        return [
            (self._count(self.text.index, train), train, np.flatnonzero(test & (self._nodes != START)))
            for train, test in self.folds.each(self.sentence)
        ]

    def nodes_at(self, order: int, tokens: Array | slice = slice(None)) -> Array:
        """Return the longest n-gram, up to an order, that ends at each of these tokens."""
        index, nodes = self.text.index, self._nodes[tokens]
        for _ in range(order, index.order):
            nodes = np.where(nodes < index.bounds[order + 1], nodes, index.suffix[nodes])
        return nodes

    def scores(self, recipe: Recipe) -> Array:
        """Return each sentence's log-probability when it is held out; 0 if it never is."""
        if recipe not in self._scores:
            total = np.zeros(len(self.folds.fold))
            for counts, _, tested in self.parts:
                prob = probabilities(recipe.counts(counts, self.grammar), recipe.smoothing)[0]
                total += np.bincount(
                    self.sentence[tested], np.log(prob[self.nodes_at(recipe.order, tested)]), len(total)
                )
            self._scores[recipe] = total
        return self._scores[recipe]

    def best(self, start: Recipe, candidates: Mapping[str, Sequence[Any]]) -> Recipe:
        """Return the recipe that best predicts held-out sentences, among those near ``start``."""
        tokens = self.folds.tested[self.sentence].sum()

        def cost(recipe: Recipe) -> float:
            total = _COST_OF_A_METHOD * (recipe.smoothing != start.smoothing) - self.scores(recipe).sum()
            return float(_COST_OF_AN_ORDER * recipe.order + total / tokens)

        return descend(start, candidates, cost, replace) if tokens else start


def weigh_members(classes: Classes, text: Sentences, folds: Folds, learn: bool) -> tuple[Classes, Array]:
    """Move each class's probabilities towards its members' frequencies, as far as held-out text agrees.

    Also return what each sentence's members add to its held-out log-probability.
    """
    members = classes.members(text)
    sentence, logprob = text.sentence_of[members.start], members.logprob.copy()
    words = np.array(text.words, object)[text.tokens] if len(sentence) else text.tokens
    weighed = list(classes.values())
    for label in np.unique(members.label).tolist() if learn and folds.tested.any() else ():
        each, at = weighed[label], np.flatnonzero(members.label == label)
        if each.phrases:
            said = [tuple(words[start:end]) for start, end in zip(members.start[at], members.end[at], strict=True)]
            weighed[label], logprob[at] = _weighed(each, said, sentence[at], folds)
    return Classes(weighed), np.bincount(sentence, logprob, len(text)) * folds.tested


def _weighed(
    word_class: WordClass, said: list[tuple[str, ...]], sentence: Array, folds: Folds
) -> tuple[WordClass, Array]:
    prior = word_class.phrases or {}
    numbers = {phrase: number for number, phrase in enumerate(prior)}
    member = np.array([numbers[phrase] for phrase in said])
    before = np.array(list(prior.values()))

    def posterior(weight: float, train: Array) -> Array:
        counts = np.bincount(member[train], minlength=len(prior)) / (weight * len(prior))
        return (before + counts) / (1 + counts.sum())

    def heldout(weight: float) -> Array:
        logprob = np.zeros(len(said))
        for train, test in folds.each(sentence):
            logprob[test] = np.log(posterior(weight, train)[member[test]])
        return logprob

    # Learning must earn a nat, so that chance repeats in a short text leave the class as it was given.
    weight = max(_PRIOR_WEIGHTS, key=lambda weight: heldout(weight).sum() + (weight == np.inf))
    if weight < np.inf:
        after = posterior(weight, folds.trains[sentence]).tolist()
        word_class = replace(word_class, fsa=phrase_fsa(dict(zip(prior, after, strict=True))))
    return word_class, heldout(weight)


def mixture_weights(scores: Array, prior: Array | None = None) -> tuple[Array, float]:
    """Return the best weights for parts with these rows of sentence scores, and the total that they give.

    :param prior: the further sentences that each part is credited with, so that none is ruled out by a short
        text; one by default.
    """
    prior = np.ones(len(scores)) if prior is None else prior
    peak = scores.max(axis=0)
    likelihood = np.exp(scores - peak)
    weights = np.full(len(scores), 1 / len(scores))
    for _ in range(200 if len(scores) > 1 else 0):
        weights = (prior + weights * (likelihood @ (1 / (weights @ likelihood)))) / (prior.sum() + len(peak))
    return weights, float((np.log(weights @ likelihood) + peak).sum())
