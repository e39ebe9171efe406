"""The test turns in figures, as in Table I of ten Bosch's paper."""

from collections.abc import Iterator
from dataclasses import replace

from k2garb.config.yaml import Yaml
from k2garb.corpus.describe import as_rows, describe
from k2garb.corpus.reading import read_corpora
from k2garb.experiments.experiment import Experiment
from k2garb.experiments.plan import known_keys
from k2garb.experiments.sections import Exhibit, Table


def analyse(section: Yaml, experiment: Experiment) -> Iterator[Exhibit]:
    """Give the table of ``k2garb corpus describe``, with a row for each value of the field ``by``."""
    by = known_keys(section, ("by",)).get("by")
    (corpus,), ids = read_corpora(experiment.manifest), set(experiment.references.ids)
    turns = [turn for turn in corpus.turns if turn.get("id") in ids] if experiment.plan.where else corpus.turns
    grammar_of = experiment.grammar_of if experiment.plan.coverage else None
    header, *rows = as_rows(describe([replace(corpus, turns=turns)], by.text() if by else None, grammar_of))
    yield Exhibit("corpus", Table(header, rows))
