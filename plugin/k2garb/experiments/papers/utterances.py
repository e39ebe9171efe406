"""The Dialogos paper's study of normalised utterances: the coverage curve, and when frequent ones run out."""

from collections import Counter
from collections.abc import Iterator
from itertools import compress

from k2garb.building.material import read_material
from k2garb.building.states import read_grammars
from k2garb.building.texts import TextReader, Turns
from k2garb.config.yaml import Yaml
from k2garb.corpus.dialogue import context
from k2garb.errors import K2garbError
from k2garb.experiments.experiment import Experiment
from k2garb.experiments.plan import known_keys, listed, one_of
from k2garb.experiments.sections import Exhibit, Panel, Series, Table, format_cell
from k2garb.lm.evaluation import Coverage, coverage, normalised_utterances
from k2garb.lm.training.data import TrainingData

_RANKS = (1, 3, 7, 10, 30, 100, 191, 300, 1000, 3000)  # The paper quotes 7 and 191.
_FREQUENT = 4  # Occurrences in the whole training text.
_COMMON = 0.001  # A share of it.


def material_of(name: Yaml, experiment: Experiment) -> TrainingData:
    """Return what a system is trained from. If it is swept, that is at the last value."""
    system = experiment.systems[one_of(name.text(), experiment.systems, "system", name.place)]
    config = list(system.variants.values())[-1].config
    material = read_material(config, *read_grammars(config, None)).data if config else None
    if not (material and material.text):
        raise K2garbError(f"The system {name.text()} has no text", name.place, "Name one that is built from text")
    return material


def tested_turns(experiment: Experiment) -> Turns:
    """Return the test turns as spoken words, silent ones too."""
    text = TextReader().sentences([text or "" for text in experiment.references.texts])
    return Turns.unlabelled(text, [context(turn)[0] for turn in experiment.turns])


def sizes_of(section: Yaml) -> dict[str, int | None]:
    """Read numbers of training sentences, by their labels. ``all`` is None."""
    return {each.text(): None if each.text() == "all" else int(each.number()) for each in listed(section)}


def analyse(section: Yaml, experiment: Experiment) -> Iterator[Exhibit]:
    """Take the text and classes of ``system``; count its frequent utterances at ``sizes``, in each of ``states``."""
    given = known_keys(section, ("system", "sizes", "states"))
    material, test = material_of(section.member("system"), experiment), tested_turns(experiment).spoken()
    yield _curve(coverage(material.text, test.text, material.classes))
    trained, tested = (normalised_utterances(text, material.classes) for text in (material.text, test.text))
    sizes, labels = sizes_of(section.member("sizes")), material.labels[: len(trained)]
    states = (
        [one_of(each.text(), set(filter(None, labels)), "state", each.place) for each in listed(given["states"])]
        if "states" in given
        else []
    )
    rows, series = [], []
    for state in (None, *states):
        own = [state in (None, label) for label in labels]
        counts = Counter(compress(trained, own))
        found = [sum(counts[u] >= _FREQUENT for u in set(compress(trained[:size], own))) for size in sizes.values()]
        said = list(compress(tested, (state in (None, label) for label in test.states)))
        common = sum(counts[u] > _COMMON * len(trained) for u in said) / len(said) if said else None
        rows.append([state or "all", *map(format_cell, found), format_cell(common, percent=True)])
        series.append(Series(state or "all", [size or len(trained) for size in sizes.values()], found))
    header = ["state", *sizes, f"test turns that those over {_COMMON:.1%} cover, %"]
    panel = Panel("", "training turns", "frequent normalised utterances", series, log_x=True, log_y=True)
    yield Exhibit("saturation", Table(header, rows, 1), [panel])


def _curve(found: Coverage) -> Exhibit:
    points = found.curve
    rows = [
        [
            format_cell(p.rank),
            p.utterance,
            format_cell(p.count),
            *(format_cell(v, percent=True) for v in (p.train, p.test)),
        ]
        for p in points
        if p.rank in (*_RANKS, len(points))
    ]
    ranks = [point.rank for point in points]
    series = [
        Series(part, ranks, [100 * (getattr(point, part) or 0) for point in points]) for part in ("train", "test")
    ]
    header = ["rank", "normalised utterance", "count", "training turns covered, %", "test turns covered, %"]
    panel = Panel("", "most frequent normalised utterances", "turns covered, %", series, log_x=True)
    return Exhibit("coverage", Table(header, rows, 2), [panel])
