"""Languages and noisy log-probs, with the words and costs that k2garb's own search finds for them."""

import numpy as np

from k2garb import Grammar, Language, Recognizer
from k2garb.building.build import build_language
from k2garb.building.config import Config
from k2garb.search import Frames
from k2garb.search.cpu import CpuEngine
from tests.builders import character_model, log_softmax, speak, subword_model

GRAMMAR = """#JSGF V1.0; grammar g;
public <order> = [can i get] a [small | large] (tea | latte | all latte) [please];
public <note> = note <GARBAGE> {text} done;
"""
SAID = [
    "can i get a large latte",
    "a all latte please",
    "where were we a small tea",
    "a um hum large tea . whatever comes next",
    "note buy more cups done a tea",
    "nothing of the kind",
]
MODELS = {"blank first": character_model, "blank last": subword_model}


def recognizer(model="blank first", kind="grammar", **settings):
    grammar = Grammar.from_text(GRAMMAR)
    language = (
        Language.from_grammar(grammar) if kind == "grammar" else build_language(Config(options={"lm": kind}), grammar)
    )
    return Recognizer(language, MODELS[model](), **settings)


def utterances(model):
    rng = np.random.default_rng(0)
    return [log_softmax(x + rng.normal(0, 1, x.shape)) for x in (speak(model, text, 16) for text in SAID)]


def best(recognizer, log_probs):
    """Return the words and the cost of the best path, with no pruning."""
    graph = recognizer.graph
    frames = Frames.of([log_probs], graph.tokens.blank, graph.garbage)
    settings = recognizer.settings.updated({"search_beam": 1000, "blank_skip": 0})
    paths = CpuEngine(graph.fsa, graph.tokens.blank).search(frames, settings)
    return [graph.fsa.symbols[word] for word in graph.fsa.aux[paths.arcs[0]] if word], paths.costs[0, 0]


def table(path):
    """Return the symbols of a table whose ids are 0, 1, 2..."""
    symbols, ids = zip(*(line.split() for line in path.read_text("utf-8").splitlines()), strict=True)
    assert list(map(int, ids)) == list(range(len(set(symbols))))
    return list(symbols)
