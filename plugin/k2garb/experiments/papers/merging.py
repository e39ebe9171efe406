"""The Dialogos paper's Tables 2 to 6: a class trigram for each request, without and with a grammar's n-grams."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product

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
from k2garb.lm.evaluation import perplexity
from k2garb.lm.sentences import Sentences
from k2garb.lm.training.options import Options
from k2garb.lm.training.train import train

_METHODS = {"unused": None, "n-grams merged": "ngrams", "sentences added": "sentences"}
_GENERATED = 2000
_TABLES = {
    "merging_test": "perplexity",
    "merging_grammar": "perplexity",
    "merging_words": "word accuracy %",
    "merging_understood": "understood %",
}


def analyse(section: Yaml, experiment: Experiment) -> Iterator[Exhibit]:
    """Take the text, classes and grammar of ``system``. ``requests`` gives states the rules that answer them.

    Each model is trained on its request's turns among the first ``sizes`` of the text, and its balance factor is
    cross-validated on them. ``tune`` and ``understand`` are as for rescoring.
    """
    known_keys(section, ("system", "sizes", "requests", "tune", "understand"))
    section.member("understand")  # These models have no parser of their own.
    material, test = material_of(section.member("system"), experiment), tested_turns(experiment)
    if material.grammar is None:
        raise K2garbError("The system has no grammar to merge", section.member("system").place, "Name one that has")
    turns, lists = Turns.unlabelled(material.text, material.labels), Rescoring(section, experiment)
    whole = replace(material, heldout=None, states={}, labels=(), words=[*material.words, *material.grammar.words])
    events, rows = [], {name: list[list[str]]() for name in _TABLES}
    requests, sizes = section.member("requests").members(), sizes_of(section.member("sizes"))
    for (state, rules), (size, count) in product(requests.items(), sizes.items()):
        experiment.progress(f"Merging for {state} at {size}")
        one_of(state, set(filter(None, turns.states)) & set(test.states), "state", rules.place)
        names = [one_of(rule.text(), material.grammar.rule_names, "rule", rule.place) for rule in listed(rules)]
        grammar, text = material.grammar.with_roots(names), turns.first(count).of_state(state).text
        texts = test.spoken().of_state(state).text, Sentences.of(sample(grammar.to_fsa(), _GENERATED))
        tested = np.flatnonzero([each == state for each in test.states])
        tuned = np.flatnonzero([lists.tune.states[first] == state for first in lists.tune.first])
        cells = []
        for method in _METHODS.values():
            sources = replace(whole, text=text, grammar=grammar if method else None)
            model, _, report, _ = train(sources, Options(lm="ngram", order=3, smoothing="witten-bell", merge=method))
            words, understood = lists.counts(lists.test.rescored(model, lists.tune.weights(model, tuned)))
            accuracies = words.figures(tested)["word_accuracy"], understood.figures(tested)["accuracy"]
            cells.append([format_cell(perplexity(model, each).perplexity) for each in texts])
            cells[-1] += [format_cell(each, percent=True) for each in accuracies]
            if method == "ngrams":
                part = report["parts"][0]
                events.append(
                    [state, size, *map(format_cell, (len(text), *part["events"].values())), f"{part['balance']:g}"]
                )
        for name, row in zip(_TABLES, zip(*cells, strict=True), strict=True):
            rows[name].append([state, size, *row])
    header = ["request", "training turns"]
    yield Exhibit("events", Table([*header, "its turns", "usual", "rare", "unknown", "balance factor"], events, 2))
    for name, figure in _TABLES.items():
        yield Exhibit(name, Table([*header, *(f"{method}: {figure}" for method in _METHODS)], rows[name], 2))
