"""Rescoring another recogniser's n-best lists, with weights chosen on other turns."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np

from k2garb.arrays import Array
from k2garb.building.texts import TextReader
from k2garb.config.yaml import Yaml
from k2garb.errors import K2garbError, Place
from k2garb.experiments.experiment import Experiment
from k2garb.experiments.plan import ALL, existing_path, known_keys, listed, one_of
from k2garb.experiments.sections import Exhibit, Panel, Series, Table, format_cell
from k2garb.language.language import Language
from k2garb.lm.mixture import Scorer
from k2garb.lm.rescoring import Rescorer
from k2garb.lm_tools.models import Models
from k2garb.lm_tools.nbest_files import StoredAlternative, nbest_of
from k2garb.manifests.jsonl import Entry, read_manifest
from k2garb.scoring import Comparison, Conventions, Metric, WordErrors
from k2garb.scoring.metric import Counts
from k2garb.scoring.records import from_objects
from k2garb.shielding import unshielded

_SCALES = (0.0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.8, 1.0, 1.25, 1.5, 2.0, 3.0)
_BONUSES = tuple(step / 4 for step in range(-4, 25))


class _Understood(Metric):
    """A turn is understood if its slots' values, from all its commands, are exactly the labelled ones."""

    name = "understood"

    def rates(self, totals: Mapping[str, Array]) -> Mapping[str, Array]:
        return {"accuracy": totals["right"] / totals["turns"]}


class NbestLists:
    """The hypotheses of some turns, end to end, each with its word errors against the turn's text."""

    def __init__(self, turns: Sequence[Entry], place: Place) -> None:
        lists = [nbest_of(turn, place) for turn in turns]
        kept = [each.best_first() or [StoredAlternative("", 0)] for each in lists]
        self.turn = np.repeat(np.arange(len(turns)), list(map(len, kept)))
        self.first = np.flatnonzero(np.diff(self.turn, prepend=-1))
        self.states = [lists[turn].state for turn in self.turn]
        self.scores = np.array([one.score for each in kept for one in each], float)
        texts, said = [one.text for each in kept for one in each], from_objects(turns).texts
        self.text = TextReader().sentences(texts)
        references = from_objects([{"id": str(n), "text": said[turn] or ""} for n, turn in enumerate(self.turn)])
        results = [{"id": str(n), "text": text} for n, text in enumerate(texts)]
        self._words = Counts.of(WordErrors(), Comparison(references, results, Conventions()))
        self.errors = self._words.table[:, self._words.names.index("errors")]

    def best(self, scores: Array) -> Array:
        """Return each turn's first hypothesis with the highest score."""
        rows = np.flatnonzero(scores == np.maximum.reduceat(scores, self.first)[self.turn])
        return rows[np.diff(self.turn[rows], prepend=-1) > 0]

    def words(self, chosen: Array) -> Counts:
        return Counts(self._words.metric, self._words.names, self._words.table[chosen])

    def weights(self, model: Scorer, turns: Array | slice = slice(None)) -> tuple[float, float]:
        """Return the scale and the word bonus that leave the fewest errors in these turns."""
        logprob, length = Rescorer(model).gains(self.text), np.diff(self.text.bounds) - 2

        def errors(weights: tuple[float, float]) -> float:
            return float(self.errors[self.best(self.scores + weights[0] * logprob + weights[1] * length)][turns].sum())

        return min(product(_SCALES, _BONUSES), key=errors)

    def rescored(self, model: Scorer, weights: tuple[float, float]) -> Array:
        """Return each turn's best hypothesis."""
        return self.best(self.scores + Rescorer(model, None, *weights).gains(self.text))


class Rescoring:
    """A section's lists: those of the test turns, and of the turns under ``tune``.

    If a system is named under ``understand``, it reads every hypothesis's slots, so that all are judged by one parser.
    """

    def __init__(self, section: Yaml, experiment: Experiment) -> None:
        tuning, name = existing_path(section.member("tune")), section.members().get("understand")
        self.tune = NbestLists(list(read_manifest(tuning)), Place(str(tuning)))
        self.test = NbestLists(experiment.turns, Place(str(experiment.plan.test)))
        self._sentences = self.test.text.to_lists()
        self._labels = [_pairs(unshielded((turn.get("custom") or {}).get("slots"))) for turn in experiment.turns]
        self.reader = list(_languages(name, experiment).values())[-1] if name else None
        self._slots = cache(_slots)

    def understood(self, sentences: Sequence[Sequence[str]], own: Language | None = None) -> Counts:
        """Judge a sentence for each test turn, as ``understand`` reads it or else as ``own`` does."""
        reader = self.reader or own
        assert reader
        pairs = zip(sentences, self._labels, strict=True)
        right = [self._slots(reader, tuple(words)) == labels for words, labels in pairs]
        return Counts(_Understood(), ["right", "turns"], np.column_stack([right, np.ones(len(right))]))

    def counts(self, chosen: Array, own: Language | None = None) -> tuple[Counts, Counts]:
        """Return the counts for words and for understanding, given a hypothesis for each test turn."""
        return self.test.words(chosen), self.understood([self._sentences[row] for row in chosen], own)


def _slots(language: Language, words: tuple[str, ...]) -> set[tuple[str, str]]:
    return {pair for *_, match in language.parse(words, words).commands for pair in _pairs(match.slots)}


def _pairs(slots: Mapping[str, object] | None) -> set[tuple[str, str]]:
    lists = {name: values if isinstance(values, list) else [values] for name, values in (slots or {}).items()}
    return {(name, str(value).casefold()) for name, values in lists.items() for value in values}


def _languages(name: Yaml, experiment: Experiment) -> dict[str, Language]:
    variants = experiment.systems[one_of(name.text(), experiment.systems, "system", name.place)].variants
    languages = {at: language for at, variant in variants.items() if (language := experiment.language(variant))}
    if not languages:
        raise K2garbError(f"The system {name.text()} has no language", name.place, "Name another")
    return languages


class _Choice(NamedTuple):
    """A hypothesis for each test turn, the weights that chose it, and the language that it is read with."""

    best: Array
    language: Language
    weights: str = ""


def _choices(systems: Yaml, lists: Rescoring, experiment: Experiment) -> dict[tuple[str, str], _Choice]:
    """Return each system's choices at each swept value, between the lists' first and their best."""
    tune, test, chosen = lists.tune, lists.test, {}
    for name in listed(systems):
        for at, language in _languages(name, experiment).items():
            experiment.progress(f"Rescoring with {name.text()} {at}")
            models = Models.of(language, name.place)
            weights = tune.weights(models.in_states(tune.states))
            best = test.rescored(models.in_states(test.states), weights)
            chosen[name.text(), at] = _Choice(best, language, "{:g}, {:g}".format(*weights))
    if not chosen:
        raise K2garbError("There are no systems to rescore with", systems.place, "Name one")
    last = list(chosen.values())[-1].language
    first, oracle = _Choice(test.first, last), _Choice(test.best(-test.errors), last)
    return {("first of each list", ""): first, **chosen, ("fewest errors of each list", ""): oracle}


def analyse(section: Yaml, experiment: Experiment) -> Iterator[Exhibit]:
    """Rescore with each of ``systems``. ``subsets`` are shown in a table of their own."""
    given = known_keys(section, ("systems", "tune", "understand", "subsets"))
    named = listed(given["subsets"]) if "subsets" in given else []
    subsets = [one_of(each.text(), experiment.plan.subsets, "subset", each.place) for each in named]
    lists = Rescoring(section, experiment)
    test, rows, parts = lists.test, [], []
    curves: dict[tuple[str, str], dict[str, dict[str, float]]] = {}
    for (system, at), (best, language, about) in _choices(section.member("systems"), lists, experiment).items():
        cells, counts = {}, lists.counts(best, language)
        for subset, (each, rate) in product((ALL, *subsets), zip(counts, ("word_accuracy", "accuracy"), strict=True)):
            figures = experiment.measure(each, subset)
            cells[subset, rate] = format_cell(figures[rate], figures.get("intervals", {}).get(rate), percent=True)
            curves.setdefault((subset, rate), {}).setdefault(system, {})[at] = 100 * (figures[rate] or 0)
        removed = format_cell(1 - test.errors[best].sum() / max(test.errors[test.first].sum(), 1), percent=True)
        shown = list(cells.values())
        rows.append([system, at, about, shown[0], removed, shown[1]])
        parts.append([system, at, *shown[2:]])
    said = TextReader().sentences([text or "" for text in experiment.references.texts]).to_lists()
    ceiling = experiment.measure(lists.understood(said, language))
    rows.append(["the transcripts", "", "", "", "", format_cell(ceiling["accuracy"], percent=True)])

    titles = {"word_accuracy": "word accuracy %", "accuracy": "understood %"}
    panels = [
        Panel(subset, "training turns", titles[rate], [_series(name, line) for name, line in lines.items()])
        for (subset, rate), lines in curves.items()
    ]
    header = ["system", "at", "scale, bonus", "word accuracy %", "errors removed %", "understood %"]
    yield Exhibit("rescoring", Table(header, rows, 3), panels[:2])
    if subsets:
        sized = (f"{subset} ({len(experiment.rows(subset)):,})" for subset in subsets)
        header = ["system", "at", *(f"{subset}: {title}" for subset in sized for title in titles.values())]
        yield Exhibit("rescoring_subsets", Table(header, parts, 2), panels[2:])


def _series(name: str, line: Mapping[str, float]) -> Series:
    return Series(name, list(line) if all(line) else [], list(line.values()))
