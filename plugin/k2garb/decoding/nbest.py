"""N-best lists: the second pass, what they say of a learnt meaning, and their entries in a result."""

import math
from collections.abc import Sequence

import numpy as np

from k2garb.decoding.commands import ParsedCommand, parse_path
from k2garb.decoding.hypothesis import PathWord, texts
from k2garb.decoding.turn import TurnContext
from k2garb.graph.arcs import Role
from k2garb.graph.compile import Graph
from k2garb.language.language import Language
from k2garb.result import Alternative
from k2garb.search import Frames, Paths
from k2garb.settings import Settings

_MOST_RIVALS, _MAX_MARGIN = 4, 5.0  # Each one takes a parse.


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


def meaning_posterior(command: ParsedCommand, turn: TurnContext) -> float:
    """Return the share of the n-best list's probability that does not go to other meanings than a learnt parser's.

    It is 1 for a command that the parser itself doubts, and for one that the best path lacks: there the search has bent
    unknown words into its own, and the rivals only bend them otherwise.
    """
    rivals = [rival for rival in turn.hypothesis.rivals[:_MOST_RIVALS] if rival.margin < _MAX_MARGIN]
    if not rivals or not turn.settings.parser_threshold <= command.certainty.probability < 1:
        return 1.0

    def agreements(words: Sequence[str]) -> list[bool]:
        parse = turn.language.parse(words, [None] * len(words))
        matches = (match for n, (*_, match) in enumerate(parse.commands) if not parse.certainty(n).objection)
        return [(match.intent, match.slots) == command.meaning for match in matches]

    if not any(agreements([word.text for word in turn.hypothesis.words if word.role <= Role.WILDCARD])):
        return 1.0
    weights = [(math.exp(-rival.margin), agreements(rival.words)) for rival in rivals]
    against = sum(weight for weight, found in weights if found and not any(found))
    return 1 - against / (1 + sum(weight for weight, _ in weights))


def alternative(words: list[PathWord], cost: float, turn: TurnContext) -> Alternative:
    """Return one entry of ``Result.alternatives``."""
    commands, _ = parse_path(words, turn.greedy, turn.phrases, turn.language)
    match = commands[0].match if commands else None
    intent, slots = (match.intent, match.slots) if match else (None, {})
    return Alternative(" ".join(texts(words)), round(-float(cost), 2), intent, slots)
