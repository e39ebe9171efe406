"""Training one n-gram, over words or over classes, from a text and a grammar."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from k2garb.arrays import Array
from k2garb.errors import K2garbError
from k2garb.fsa import sample
from k2garb.lm.class_ngram import ClassNgram
from k2garb.lm.classes import Classes
from k2garb.lm.counts import Counts
from k2garb.lm.sentences import Sentences, vocabulary
from k2garb.lm.smoothing import METHODS, Smoothing, estimate
from k2garb.lm.training import garbage
from k2garb.lm.training.crossval import LARGE_TEXT, Folds, Recipe, Trials, weigh_members
from k2garb.lm.training.data import TrainingData
from k2garb.lm.training.expected import TooManyNgrams, expected_counts
from k2garb.lm.training.floor import with_floor
from k2garb.lm.training.from_grammar import fsa_with_boundaries
from k2garb.lm.training.merging import CANDIDATES, PAPER_SENTENCES, Merging, count_events
from k2garb.lm.training.options import Options

_FALLBACK_SENTENCES = 100.0  # What a grammar counts for in a mixture's n-gram, if no text can tell.
_RARE = 1e-5  # A mixture leaves out the grammar's longer n-grams that fewer of its sentences have.

Roots = tuple[str, ...]


class NgramTrainer:
    """Chooses what the options leave open, and estimates.

    :param text: the training text and then any held-out text, as ``folds`` divides it.
    """

    def __init__(self, material: TrainingData, classes: Classes, text: Sentences, folds: Folds, options: Options):
        self._options, self._folds, self._auto = options, folds, options.lm != "ngram"
        self._grammar = material.grammar
        names = set(self._grammar.rule_names) if self._grammar else ()
        self._class_rules = [each.name for each in classes.values() if each.name in names]
        self.classes, self.member_scores = weigh_members(classes, text, folds, learn=self._auto)
        self._normalised = classes.normalise(text)
        self._phrases = self.classes if options.garbage_at == "phrases" else None

        # A member of one word has its probability from its class. Any other word needs the n-gram's.
        members = set().union(*(each.single_words() for each in classes.values()))
        others = (word for word in (*text.used_words(), *material.words) if word not in members)
        self._normalised = self._normalised.over(vocabulary(others, classes))

        candidates, start = self._candidates(len(text.tokens) >= LARGE_TEXT)
        order = max(candidates["order"])
        while True:
            try:
                expected = self.grammar_counts(order) if self._grammar else None
                break
            except TooManyNgrams:
                order -= 1
                if order not in candidates["order"]:
                    raise
        candidates["order"] = [each for each in candidates["order"] if each <= order]
        self.trials = Trials(self._normalised, expected, order, folds)
        self.recipe = self.trials.best(replace(start, order=min(start.order, order)), candidates)

    def _candidates(self, large: bool) -> tuple[dict[str, list[Any]], Recipe]:
        """Return the values that each field of the recipe may take, and the recipe to start from."""
        options, has_text = self._options, bool(self._folds.trains.any())
        orders = [3, 2] if large or self._grammar else [3, 2, 4, 5]
        tested = self._folds.tested.any() and has_text
        usual = "kneser-ney" if has_text and (tested or not self._auto) else "witten-bell"
        smoothings = [Smoothing(options.smoothing or ("absolute" if options.discount else usual), options.discount)]
        if self._auto and not (options.smoothing or options.discount or large):
            smoothings += [*map(Smoothing, METHODS), *(Smoothing("kn", d) for d in (0.5, 0.7, 0.9))]
        mergings: list[Merging | None] = [None]
        if self._grammar:
            method = options.merge or ("ngrams" if has_text and not self._auto else "counts")
            weights = list(CANDIDATES[method])
            if method == "counts":
                weights.insert(0, _FALLBACK_SENTENCES if self._auto or has_text else PAPER_SENTENCES)
            if method != "ngrams" and options.sample:
                weights = [options.sample]
            mergings = [Merging(method, weight) for weight in ([options.balance] if options.balance else weights)]
        candidates: dict[str, list[Any]] = {
            "merging": mergings,
            "smoothing": smoothings,
            "order": [options.order] if options.order else orders if self._auto else [3],
        }
        return candidates, Recipe(**{name: values[0] for name, values in candidates.items()})

    def grammar_counts(self, order: int, roots: Roots = (), interleaved: bool = False) -> Counts:
        """Return the counts of one sentence of the grammar, or of some of its rules, on average."""
        assert self._grammar
        options, grammar = self._options, self._grammar.with_roots(roots) if roots else self._grammar
        phrases = self._phrases if interleaved else None
        fsa = grammar.to_fsa(self._class_rules) if phrases is None else fsa_with_boundaries(grammar, self._class_rules)
        if not np.isfinite(fsa.final).any():
            raise K2garbError("The grammar has no sentence", grammar.main_rule.place, "Fill its empty lists")
        if options.sample and phrases is None:
            text = Sentences.of(sample(fsa, options.sample, options.seed or 0, options.max_words or 100))
            counts = Counts.of_text(garbage.interleaved_text(text) if interleaved else text, order)
            # Words that were never drawn stay in the vocabulary.
            return counts * (1 / options.sample) + expected_counts(fsa, 1) * 0
        if interleaved:
            return expected_counts(garbage.interleaved_fsa(fsa, phrases), order)
        counts = expected_counts(fsa, order)
        return counts.pruned(_RARE) if self._auto else counts

    def heldout_scores(self) -> Array:
        """Return the log-probability of each sentence that a fold tests."""
        return (self.trials.scores(self.recipe) + self.member_scores)[self._folds.tested]

    def model(self, order: int | None = None) -> ClassNgram:
        """Estimate from all the training material, at the chosen order or a lower one."""
        recipe = replace(self.recipe, order=min(order or self.recipe.order, self.recipe.order))
        counts = recipe.counts(self.trials.text, self.trials.grammar)
        if self._garbage:
            interleaved, ratio = self._garbage
            counts += recipe.counts(*interleaved) * (1 / ratio)
        ngram = estimate(counts, recipe.smoothing)
        return ClassNgram(with_floor(ngram, self._options.floor) if self._options.floor else ngram, self.classes)

    def state_counts(self, rows: Array, roots: Roots, sentences: float) -> Counts:
        """Return the counts of some of the training sentences, and of ``sentences`` from some of the rules."""

        def total(interleaved: bool) -> Counts:
            counts = self._text_counts(rows & self._folds.trains, interleaved)
            if roots:
                counts += self.grammar_counts(self.recipe.order, roots, interleaved) * sentences
            return counts

        return total(False) + total(True) * (1 / self._garbage[1]) if self._garbage else total(False)

    def _text_counts(self, rows: Array, interleaved: bool) -> Counts:
        text = self._normalised.select(np.flatnonzero(rows))
        text = text.over(vocabulary(text.used_words()))
        return Counts.of_text(garbage.interleaved_text(text, self._phrases) if interleaved else text, self.recipe.order)

    @cached_property
    def _garbage(self) -> tuple[tuple[Counts, Counts | None], float] | None:
        """The counts of the text and of the grammar with garbage interleaved, and the plain ones' ratio to them."""
        options, recipe = self._options, self.recipe
        if not (options.garbage_ratio or options.garbage_probability):
            return None
        grammar = self.grammar_counts(recipe.order, interleaved=True) if self._grammar else None
        copy = self._text_counts(self._folds.trains, True), grammar
        plain = recipe.counts(self.trials.text, self.trials.grammar)
        if options.garbage_probability:
            return copy, garbage.ratio_for(options.garbage_probability, plain, recipe.counts(*copy))
        return copy, options.garbage_ratio or 1

    def report(self) -> dict[str, Any]:
        """Return what was chosen."""
        recipe, grammar = self.recipe, self.trials.grammar
        report: dict[str, Any] = {"order": recipe.order, "smoothing": str(recipe.smoothing)}
        if recipe.merging and grammar:
            report |= {"merge": recipe.merging.method, "balance": recipe.merging.weight}
            if recipe.merging.method == "ngrams":
                events = count_events(self.trials.text.truncated(recipe.order), grammar.truncated(recipe.order))
                report["events"] = events._asdict()
        return report
