"""N-best lists: the second pass, and their entries in a result."""

import numpy as np

from k2garb.decoding.commands import parse_path
from k2garb.decoding.hypothesis import PathWord, texts
from k2garb.decoding.turn import TurnContext
from k2garb.graph.arcs import Role
from k2garb.graph.compile import Graph
from k2garb.language.language import Language
from k2garb.result import Alternative
from k2garb.search import Frames, Paths
from k2garb.settings import Settings


def rescore(paths: Paths, frames: Frames, graph: Graph, language: Language, settings: Settings) -> None:
    """Add the language's second-pass costs to ``paths``, and put them in order again."""
    aux, symbols = graph.fsa.aux, graph.fsa.symbols
    assert aux is not None
    for costs, begin, end in zip(paths.costs, frames.offsets, frames.offsets[1:], strict=False):
        sentences = []
        for path in paths.arcs[: np.isfinite(costs).sum(), begin:end]:
            arcs = path[path >= 0]
            sentences.append([symbols[w] for w in aux[arcs[graph.role[arcs] <= Role.WILDCARD]].tolist() if w])
        costs[: len(sentences)] += language.rescore(sentences, settings)
        order = np.argsort(costs, kind="stable")
        costs[:], paths.arcs[:, begin:end] = costs[order], paths.arcs[order, begin:end]


def alternative(words: list[PathWord], cost: float, turn: TurnContext) -> Alternative:
    """Return one entry of ``Result.alternatives``."""
    commands, _ = parse_path(words, turn.greedy, turn.phrases, turn.language)
    match = commands[0].match if commands else None
    intent, slots = (match.intent, match.slots) if match else (None, {})
    return Alternative(" ".join(texts(words)), round(-float(cost), 2), intent, slots)
