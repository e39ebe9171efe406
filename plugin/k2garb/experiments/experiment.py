"""The work behind a comparison. Each language is built, and each system decoded, once and only if asked for."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np

from k2garb.arrays import Array
from k2garb.building.build import build_language
from k2garb.corpus.dialogue import context
from k2garb.corpus.turns import is_silent
from k2garb.errors import K2garbError, Place
from k2garb.experiments.plan import ALL, Conditions, Plan, Variant, listed, one_of
from k2garb.experiments.posteriors import Posteriors
from k2garb.experiments.text_metrics import TEXT_METRICS, TextScores
from k2garb.grammar import Grammar
from k2garb.language.language import Language
from k2garb.manifests.jsonl import Entry, read_manifest
from k2garb.plugins import find_plugin
from k2garb.scoring import Comparison, Conventions, Resampling, read_transcripts
from k2garb.scoring.metric import Counts, Figures
from k2garb.scoring.records import from_objects
from k2garb.scoring.report import BUILTIN, GROUP
from k2garb.scoring.significance import Resampler
from k2garb.scoring.subsets import is_sentence

COVERAGE = "coverage"
_COVERAGE_VALUES = ("in", "out", "silent")


class Experiment:
    """A plan's test turns, languages, results and counts.

    :param progress: is told of each slow step.
    """

    def __init__(self, plan: Plan, progress: Callable[[str], None] = lambda step: None) -> None:
        self.plan, self.systems, self.progress = plan, plan.systems, progress
        self.decoded: dict[tuple[str, Variant], list[Entry]] = {}
        self.language = cache(self._language)
        self.counts = cache(self._counts)
        self.rows = cache(self._rows)
        self._stored = cache(lambda model: Posteriors.from_yaml(plan.models[model]))
        self._posteriors = cache(lambda model: self._stored(model).of(self.turns))
        self._comparison = cache(self._compare)

        self.manifest = plan.test or Path(self._stored(next(iter(plan.models))).place.path)
        self.turns = list(read_manifest(self.manifest))
        self.references = read_transcripts(self.manifest, format="json")
        self.references.positions()  # Refuses a duplicate id.
        if plan.where:
            self.turns = [self.turns[row] for row in self._matching(plan.where)]
            self.references = from_objects(self.turns)
            vars(self).pop("_coverage", None)
        if not self.turns:
            place = next((value.place for value in plan.where.values()), Place(str(self.manifest)))
            raise K2garbError("There are no turns to test on", place, "Check the test set, and 'where'")

    def measure(self, counts: Counts, subset: str = ALL, baseline: Counts | None = None) -> Figures:
        """Return a subset's totals, rates and ``intervals`` and, against a baseline, its ``paired`` tests."""
        return self.measure_rows(counts, self.rows(subset), baseline)

    def measure_rows(self, counts: Counts, rows: Array, baseline: Counts | None = None) -> Figures:
        """Do as :meth:`measure` does, for the turns with these indices."""
        figures = counts.figures(rows)
        if len(rows):
            resampler = Resampler(Resampling(), rows, self._blocks)
            figures["intervals"] = resampler.intervals(counts)
            figures["paired"] = resampler.paired(counts, baseline) if baseline and baseline.names else {}
        return figures

    def results(self, model: str, variant: Variant) -> list[Entry]:
        """Return a system's result for each turn."""
        if (model, variant) not in self.decoded:
            posteriors, language = self._posteriors(model), self.language(variant)
            self.progress(f"Decoding {variant} with {model}")
            with _blamed(variant):
                settings = variant.config.settings if variant.config else {}
                found = posteriors.decode(language, settings) if language else posteriors.greedy()
            self.decoded[model, variant] = found
        return self.decoded[model, variant]

    def grammar_of(self, state: str | None, pen: bool) -> Grammar:
        """Return the grammar that tells coverage in a dialogue state."""
        variant = next(iter(self.systems[self.plan.coverage or ""].variants.values()))
        language = self.language(variant)
        grammar = language.for_state(state, pen).grammar if language else None
        if grammar is None:
            raise K2garbError(f"{variant} has no grammar to tell coverage by", variant.place, "Name another system")
        return grammar

    def _language(self, variant: Variant) -> Language | None:
        if variant.config is None:
            return None
        self.progress(f"Building {variant}")
        with _blamed(variant):
            return Language.load(variant.lang) if variant.lang else build_language(variant.config)

    def _counts(self, metric: str, model: str, variant: Variant) -> Counts:
        """Return a row of counts for each turn. There are no columns if the metric does not apply to the system."""
        if metric not in TEXT_METRICS:
            return Counts.of(find_plugin(GROUP, metric, BUILTIN), self._comparison(model, variant))
        if (language := self.language(variant)) is None:
            return Counts(TextScores(), [], np.zeros((len(self.turns), 0)))
        with _blamed(variant):
            return TEXT_METRICS[metric](language, self.references, self._contexts())

    def _compare(self, model: str, variant: Variant) -> Comparison:
        language = self.language(variant)
        spoken_in = language.locale if language else "en"
        vocabulary = language.fsa.symbols[1:] if language else None
        return Comparison(self.references, self.results(model, variant), Conventions(language=spoken_in), vocabulary)

    def _contexts(self) -> list[tuple[str | None, bool]]:
        return [(state, bool(gestures)) for state, gestures in map(context, self.turns)]

    def _rows(self, subset: str) -> Array:
        """Return the indices of a subset's turns."""
        return self._matching(self.plan.subsets[subset])

    def _matching(self, conditions: Conditions) -> Array:
        kept = np.ones(len(self.turns), bool)
        for name, wanted in conditions.items():
            values = self._field(name, wanted.place)
            known = {*values, *(_COVERAGE_VALUES if name == COVERAGE else ())}
            chosen = {one_of(each.text().casefold(), known, name, each.place) for each in listed(wanted)}
            kept &= [value in chosen for value in values]
        return np.flatnonzero(kept)

    def _field(self, name: str, place: Place) -> Sequence[str]:
        """Return each turn's value as text. A turn without the field has the value ``false``."""
        if name == COVERAGE and self.plan.coverage:
            return self._coverage
        records = self.references.records or ()
        if not any(name in record for record in records):
            if name == COVERAGE:
                raise K2garbError("No grammar tells coverage", place, "Name a system with one: coverage: NAME")
            one_of(name, {key for record in records for key in record}, "field", place)
        return [_as_text(record.get(name)) for record in records]

    @cached_property
    def _coverage(self) -> list[str]:
        found = []
        for text, (state, pen) in zip(self.references.texts, self._contexts(), strict=True):
            covered = text and is_sentence(text, self.grammar_of(state, pen))
            found.append("silent" if is_silent(text) else "in" if covered else "out")
        return found

    @cached_property
    def _blocks(self) -> Array | None:
        by = self.plan.resample_by
        return np.unique(self._field(by.text(), by.place), return_inverse=True)[1] if by else None


def _as_text(value: Any) -> str:
    return value.casefold() if isinstance(value, str) else json.dumps(False if value is None else value)


@contextmanager
def _blamed(variant: Variant) -> Iterator[None]:
    """Point an error that has no place of its own at the system's line."""
    try:
        yield
    except K2garbError as error:
        raise error.placed(variant.place) from None
