"""The Dialogos paper's Tables 2 to 6: a class trigram for each request, without and with a grammar's n-grams."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np

from k2garb.building.texts import Turns
from k2garb.config.yaml import Yaml
from k2garb.errors import K2garbError
from k2garb.experiments.experiment import Experiment
from k2garb.experiments.papers.nbest import Rescoring
from k2garb.experiments.papers.utterances import material_of, sizes_of, tested_turns
from k2garb.experiments.plan import known_keys, listed, one_of
from k2garb.experiments.sections import Exhibit, Table, format_cell
from k2garb.fsa import sample
from k2garb.grammar import Grammar
from k2garb.lm.evaluation import perplexity
from k2garb.lm.sentences import Sentences
from k2garb.lm.training.options import Options
from k2garb.lm.training.train import train

_MERGED = {"n-grams merged": "ngrams", "sentences added": "sentences"}
_METHODS = {"unused": None, **_MERGED}
_GENERATED = 2000
_COLUMNS = {
    "events": ["its turns", "usual", "rare", "unknown", "balance factor"],
    "merging_test": [f"{method}: perplexity" for method in _METHODS],
    "merging_grammar": [f"{method}: perplexity" for method in _METHODS],
    "merging_words": [f"{method}: word accuracy %" for method in _METHODS],
    "merging_gain": [f"{method}: gain in word accuracy" for method in _MERGED],
    "merging_understood": [f"{method}: understood %" for method in _METHODS],
}


class _Request(NamedTuple):
    """A dialogue state, a grammar of its answers, and the label of their rows."""

    state: str
    grammar: Grammar
    label: str


class _Study:
    """The training text, the test turns and the n-best lists that all requests share."""

    def __init__(self, section: Yaml, experiment: Experiment) -> None:
        material = material_of(section.member("system"), experiment)
        if material.grammar is None:
            place = section.member("system").place
            raise K2garbError("The system has no grammar to merge", place, "Name one that has")
        self.experiment, self.grammar, self.lists = experiment, material.grammar, Rescoring(section, experiment)
        self.turns, self.test = Turns.unlabelled(material.text, material.labels), tested_turns(experiment)
        words = [*material.words, *material.grammar.words]
        self.material = replace(material, heldout=None, states={}, labels=(), words=words)

    def requests(self, section: Yaml) -> Iterator[_Request]:
        """Read each state's rules, or its several named sets of rules."""
        for state, given in section.members().items():
            one_of(state, set(filter(None, self.turns.states)) & set(self.test.states), "state", given.place)
            for name, rules in (given.members() if given.is_mapping else {"": given}).items():
                roots = [one_of(rule.text(), self.grammar.rule_names, "rule", rule.place) for rule in listed(rules)]
                yield _Request(state, self.grammar.with_roots(roots), f"{state}, {name}" if name else state)

    def cells(self, request: _Request, size: int | None) -> dict[str, list[str]]:
        """Return a row of each table, for models of the request's turns among the first ``size``."""
        lists, text = self.lists, self.turns.first(size).of_state(request.state).text
        said = self.test.spoken().of_state(request.state).text
        generated = Sentences.of(sample(request.grammar.to_fsa(), _GENERATED))
        tested = np.flatnonzero([state == request.state for state in self.test.states])
        tuned = np.flatnonzero([lists.tune.states[first] == request.state for first in lists.tune.first])
        cells, unused = defaultdict[str, list[str]](list), None
        for method in _METHODS.values():
            sources = replace(self.material, text=text, grammar=request.grammar if method else None)
            model, _, report, _ = train(sources, Options(lm="ngram", order=3, smoothing="witten-bell", merge=method))
            words, understood = lists.counts(lists.test.rescored(model, lists.tune.weights(model, tuned)))
            figures = self.experiment.measure_rows(words, tested, unused)
            cells["merging_test"].append(format_cell(perplexity(model, said).perplexity))
            cells["merging_grammar"].append(format_cell(perplexity(model, generated).perplexity))
            cells["merging_words"].append(format_cell(figures["word_accuracy"], percent=True))
            cells["merging_understood"].append(format_cell(understood.figures(tested)["accuracy"], percent=True))
            if method is None:
                unused = words
            else:
                gain = figures["paired"]["word_accuracy"]
                cells["merging_gain"].append(format_cell(gain["difference"], gain["interval"], percent=True, sign="+"))
            if method == "ngrams":
                part = report["parts"][0]
                cells["events"] = [*map(format_cell, (len(text), *part["events"].values())), f"{part['balance']:g}"]
        return cells


def analyse(section: Yaml, experiment: Experiment) -> Iterator[Exhibit]:
    """Take the text, classes and grammar of ``system``. ``requests`` gives states the rules that answer them.

    Each model is trained on its request's turns among the first ``sizes`` of the text, and its balance factor is
    cross-validated on them. ``tune`` and ``understand`` are as for rescoring.
    """
    known_keys(section, ("system", "sizes", "requests", "tune", "understand"))
    section.member("understand")  # These models have no parser of their own.
    study, sizes = _Study(section, experiment), sizes_of(section.member("sizes"))
    rows = defaultdict[str, list[list[str]]](list)
    for request, (at, size) in product(study.requests(section.member("requests")), sizes.items()):
        experiment.progress(f"Merging for {request.label} at {at}")
        for name, cells in study.cells(request, size).items():
            rows[name].append([request.label, at, *cells])
    for name, columns in _COLUMNS.items():
        yield Exhibit(name, Table(["request", "training turns", *columns], rows[name], 2))
