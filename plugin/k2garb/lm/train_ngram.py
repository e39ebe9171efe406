"""Training one n-gram, over words or over classes, from a text and a grammar."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from k2garb.errors import K2garbError
from k2garb.fsa import Fsa, sample
from k2garb.fsa.ragged import Array
from k2garb.lm import garbage
from k2garb.lm.class_ngram import ClassNgram
from k2garb.lm.classes import Classes
from k2garb.lm.counts import Counts
from k2garb.lm.crossval import LARGE_TEXT, Folds, Recipe, Trials, weigh_members
from k2garb.lm.expected import TooManyNgrams, expected_counts
from k2garb.lm.floor import with_floor
from k2garb.lm.from_grammar import fsa_with_boundaries
from k2garb.lm.material import Material
from k2garb.lm.merging import CANDIDATES, PAPER_SENTENCES, Merging, count_events
from k2garb.lm.options import Options
from k2garb.lm.sentences import Sentences, vocabulary
from k2garb.lm.smoothing import METHODS, Smoothing, estimate

_FALLBACK_SENTENCES = 100.0  # What a grammar counts for in a mixture's n-gram, if no text can tell.
_RARE = 1e-5  # A mixture leaves out the grammar's longer n-grams that fewer of its sentences have.


class NgramTrainer:
    """Chooses what the options leave open, and estimates.

    :param text: the training text and then any held-out text, as ``folds`` divides it.
    """

    def __init__(self, material: Material, classes: Classes, text: Sentences, folds: Folds, options: Options):
        self._options, self._folds, self._auto = options, folds, options.lm != "ngram"
        self._grammar = material.grammar
        names = set(self._grammar.rule_names) if self._grammar else ()
        self._class_rules = [each.name for each in classes.values() if each.name in names]
        self.classes, self._member_scores = weigh_members(classes, text, folds, learn=self._auto)
        self._normalised = classes.normalise(text)

        # A member of one word has its probability from its class. Any other word needs the n-gram's.
        members = set().union(*(each.single_words() for each in classes.values()))
        others = (word for word in (*text.used_words(), *material.words) if word not in members)
        self._normalised = self._normalised.over(vocabulary(others, classes))

        candidates, start = self._candidates(len(text.tokens) >= LARGE_TEXT)
        order = max(candidates["order"])
        while True:
            try:
                expected = self._grammar_counts(self._fsa, order) if self._grammar else None
                break
            except TooManyNgrams:
                order -= 1
                if order not in candidates["order"]:
                    raise
        candidates["order"] = [each for each in candidates["order"] if each <= order]
        self._trials = Trials(self._normalised, expected, order, folds)
        self.recipe = self._trials.best(replace(start, order=min(start.order, order)), candidates)

    @cached_property
    def _fsa(self) -> Fsa:
        assert self._grammar
        return self._grammar.to_fsa(self._class_rules)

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

    def _grammar_counts(self, fsa: Fsa, order: int) -> Counts:
        """Return the counts of one sentence, on average."""
        options = self._options
        if not np.isfinite(fsa.final).any():
            assert self._grammar
            raise K2garbError("The grammar has no sentence", self._grammar.main_rule.place, "Fill its empty lists")
        if options.sample:
            counts = Counts.of_text(self._sampled, order) * (1 / options.sample)
            return counts + expected_counts(fsa, 1) * 0  # Words that were never drawn stay in the vocabulary.
        counts = expected_counts(fsa, order)
        return counts.pruned(_RARE) if self._auto else counts

    @cached_property
    def _sampled(self) -> Sentences:
        options = self._options
        return Sentences.of(sample(self._fsa, options.sample or 0, options.seed or 0, options.max_words or 100))

    def heldout_scores(self) -> Array:
        """Return the log-probability of each sentence that a fold tests."""
        return (self._trials.scores(self.recipe) + self._member_scores)[self._folds.tested]

    def model(self, order: int | None = None) -> ClassNgram:
        """Estimate from all the training material, at the chosen order or a lower one."""
        recipe = replace(self.recipe, order=min(order or self.recipe.order, self.recipe.order))
        counts = recipe.counts(self._trials.text, self._trials.grammar)
        if self._options.garbage_ratio or self._options.garbage_probability:
            interleaved = recipe.counts(*self._interleaved(recipe.order))
            probability = self._options.garbage_probability
            ratio = garbage.ratio_for(probability, counts, interleaved) if probability else None
            counts = counts + interleaved * (1 / (ratio or self._options.garbage_ratio or 1))
        ngram = estimate(counts, recipe.smoothing)
        return ClassNgram(with_floor(ngram, self._options.floor) if self._options.floor else ngram, self.classes)

    def _interleaved(self, order: int) -> tuple[Counts, Counts | None]:
        """Return the counts of the text and of the grammar, with garbage interleaved."""
        phrases = self.classes if self._options.garbage_at == "phrases" else None
        text = self._normalised.select(np.flatnonzero(self._folds.trains))
        counts = Counts.of_text(garbage.interleaved_text(text, phrases), order)
        if not self._grammar:
            return counts, None
        if self._options.sample and phrases is None:
            sampled = Counts.of_text(garbage.interleaved_text(self._sampled), order)
            return counts, sampled * (1 / self._options.sample)
        fsa = self._fsa if phrases is None else fsa_with_boundaries(self._grammar, self._class_rules)
        return counts, expected_counts(garbage.interleaved_fsa(fsa, phrases), order)

    def report(self) -> dict[str, Any]:
        """Return what was chosen."""
        recipe, grammar = self.recipe, self._trials.grammar
        report: dict[str, Any] = {"order": recipe.order, "smoothing": str(recipe.smoothing)}
        if recipe.merging and grammar:
            report |= {"merge": recipe.merging.method, "balance": recipe.merging.weight}
            if recipe.merging.method == "ngrams":
                events = count_events(self._trials.text.truncated(recipe.order), grammar.truncated(recipe.order))
                report["events"] = events._asdict()
        return report
