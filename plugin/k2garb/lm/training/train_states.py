"""Training dialogue states: how far each moves the general n-grams, and the weights of its mixture."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from k2garb.arrays import Array
from k2garb.lm.adaptation import Adaptation, adapted_probabilities
from k2garb.lm.counts import Counts
from k2garb.lm.mixture import GRAMMAR_WEIGHT, GrammarModel, LanguageModel, with_share
from k2garb.lm.sentences import Sentences
from k2garb.lm.smoothing import probabilities
from k2garb.lm.states import State, known_state
from k2garb.lm.training.crossval import LARGE_TEXT, Folds, mixture_weights
from k2garb.lm.training.data import TrainingData
from k2garb.lm.training.options import Options
from k2garb.lm.training.train_ngram import NgramTrainer
from k2garb.lm.training.tuner import descend

_OWN_SHARE = 0.9  # Of the grammars' weight, what goes to the state's own where no text can tell.
_LEAST_WEIGHT = 0.01  # Of a grammar, so that a command that the state's text never has stays within reach.
_PRIOR_SENTENCES = 10.0  # What the general weights count for in a state's.
_TUNING_STATES = 12  # The largest choose the adaptation for all.
_CANDIDATES = {
    "strength": (0.3, 1.0, 3.0, 10.0, 30.0, 100.0, 300.0),
    "discount": (0.3, 0.5, 0.7, 0.9),
    "tilt": (0.0, 0.25, 0.5, 0.75, 1.0),
    "sentences": (3.0, 10.0, 30.0, 100.0, 300.0),
}


class _Choice(NamedTuple):
    """An :class:`Adaptation`, and how many sentences a state's grammar counts for."""

    strength: float
    discount: float
    tilt: float
    sentences: float

    @property
    def adaptation(self) -> Adaptation:
        return Adaptation(self.strength, self.discount, self.tilt)


class _Adapter:
    """Adapts one n-gram to every state.

    :param rows: for each state, which sentences are its own.
    """

    def __init__(self, trainer: NgramTrainer, rows: Mapping[str, Array], roots: Mapping[str, tuple[str, ...]]) -> None:
        trials, recipe = trainer.trials, trainer.recipe
        roots = roots if trials.grammar else {}
        self._trainer, self._rows, self._roots = trainer, rows, roots
        self._index, self._nodes = trials.text.index.truncated(recipe.order), trials.nodes_at(recipe.order)
        self._grammar_counts = cache(lambda roots: trainer.grammar_counts(recipe.order, roots).over(self._index))
        self._folds = [
            (probabilities(recipe.counts(counts, trials.grammar), recipe.smoothing), train, tested)
            for counts, train, tested in trials.parts
        ]
        tested = {name: count for name, own in rows.items() if (count := (own & trials.folds.tested).sum())}
        tuning = sorted(tested, key=lambda name: -tested[name])[:_TUNING_STATES]
        tuning = tuning[:3] if len(self._nodes) >= LARGE_TEXT else tuning
        candidates = {k: v for k, v in _CANDIDATES.items() if k != "sentences" or any(map(roots.get, tuning))}

        def cost(choice: _Choice) -> float:
            # A change must earn a nat, so that a short text leaves the defaults as they are.
            return sum(a != b for a, b in zip(choice, start, strict=True)) - sum(
                self.scores(name, choice).sum() for name in tuning
            )

        start = _Choice(*Adaptation(), sentences=30.0)
        self.choice = descend(start, candidates, cache(cost), _Choice._replace)

    def scores(self, name: str, choice: _Choice) -> Array:
        """Return the log-probability of each of a state's sentences when it is held out."""
        sentence, rows = self._trainer.trials.sentence, self._rows[name]
        own, total = rows[sentence], self._trainer.member_scores.astype(float)
        for general, train, tested in self._folds:
            if len(tested := tested[own[tested]]):
                counts = Counts.of_events(
                    self._index, np.bincount(self._nodes[train & own], minlength=len(self._index))
                )
                if self._roots.get(name):
                    counts += self._grammar_counts(self._roots[name]) * choice.sentences
                prob = adapted_probabilities(general, counts, choice.adaptation)[0]
                total += np.bincount(sentence[tested], np.log(prob[self._nodes[tested]]), len(total))
        return total[rows & self._trainer.trials.folds.tested]

    def state(self, name: str) -> tuple[Counts, Adaptation]:
        counts = self._trainer.state_counts(self._rows[name], self._roots.get(name, ()), self.choice.sentences)
        return counts, self.choice.adaptation


def train_states(
    material: TrainingData,
    general: LanguageModel,
    trainers: Sequence[NgramTrainer],
    text: Sentences,
    folds: Folds,
    options: Options,
) -> tuple[dict[str, State], dict[str, Any]]:
    """Return the states, and a report on each.

    :param trainers: those of the first parts of ``general``.
    :param text: the training text and then any held-out text, as ``folds`` divides it.
    """
    numbers = {name: number for number, name in enumerate(material.states)}
    labels = [numbers.get(known_state(label, numbers) or "", -1) for label in material.labels]
    rows = {name: np.array(labels or [-1] * len(text), int) == number for name, number in numbers.items()}
    adapters = [_Adapter(trainer, rows, material.states) for trainer in trainers]
    states, report = {}, {}
    for name, roots in material.states.items():
        others, weights = list(general.parts[len(trainers) :]), np.array(general.weights)
        if material.grammar and options.lm != "ngram" and roots and set(roots) != set(material.grammar.tree.roots):
            others.append(GrammarModel.of(material.grammar, roots))
            weights = np.append(weights[:-1], weights[-1] * np.array([1 - _OWN_SHARE, _OWN_SHARE]))
        about: dict[str, Any] = {"sentences": int((rows[name] & folds.trains).sum()), "grammar": bool(roots)}
        if tested := text.select(np.flatnonzero(rows[name] & folds.tested)):
            scores = [adapter.scores(name, adapter.choice) for adapter in adapters]
            scores += [part.score(tested, np.zeros(len(tested.tokens), bool)) for part in others]
            weights, total = mixture_weights(np.array(scores), _PRIOR_SENTENCES * weights)
            about["heldout_perplexity"] = float(np.exp(-total / (len(tested.tokens) - len(tested))))
        if grammars := sum(isinstance(part, GrammarModel) for part in others):
            weights[-grammars:] = np.maximum(weights[-grammars:], _LEAST_WEIGHT)
            share = options.grammar_weight or min(weights[-grammars:].sum(), GRAMMAR_WEIGHT)
            weights = with_share(weights, grammars, share)
        states[name] = State(roots, tuple(adapter.state(name) for adapter in adapters), tuple(weights.tolist()))
        report[name] = {**about, "weights": weights.tolist()}
    return states, {"states": report, "adaptation": adapters[0].choice._asdict()}
