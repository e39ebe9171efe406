"""Counting a grammar's sentences without listing them."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from k2garb.errors import K2garbError
from k2garb.fsa import count_paths, determinize
from k2garb.grammar.expand import expand
from k2garb.grammar.grammar import Grammar
from k2garb.grammar.net import MORE, START, Arc, Net

_MAX_WORK = 20_000_000


class Count(NamedTuple):
    """``sentences`` counts distinct spoken word sequences, each once however many parses it has."""

    sentences: int
    loops_removed: bool


def count_sentences(grammar: Grammar) -> Count:
    """Count exactly, with loops removed: ``x+`` counts as ``x``, and ``x*`` as ``[x]``.

    Recursion is not taken, and a wildcard counts as one word.
    """
    removed: list[Arc] = []

    def without_loops(net: Net) -> list[Arc]:
        back = _back_arcs(net)
        removed.extend(net.arcs[index] for index in back if net.arcs[index][2] != MORE)
        return [arc for index, arc in enumerate(net.arcs) if index not in back] if back else net.arcs

    fsa = expand(grammar.program, grammar.net, grammar.main_rule, choose=without_loops)
    ends = np.where(np.isfinite(fsa.final), np.float32(0), fsa.final)
    unique = determinize(replace(fsa, cost=np.zeros_like(fsa.cost), final=ends), _MAX_WORK)
    if unique is None:
        cause = "The grammar's sentences overlap in too many ways to count them exactly"
        raise K2garbError(cause, grammar.main_rule.place, "Count one rule at a time, with --rule")
    return Count(count_paths(unique), bool(removed))


def _back_arcs(net: Net) -> set[int]:
    """Return the numbers of the arcs by which a depth-first walk comes back to a state that it is in."""
    leaving: list[list[int]] = [[] for _ in range(net.num_states)]
    for index, arc in enumerate(net.arcs):
        leaving[arc[0]].append(index)
    back = set()
    inside = {START: True}
    path = [(START, iter(leaving[START]))]
    while path:
        for index in path[-1][1]:
            dst = net.arcs[index][1]
            if dst not in inside:
                inside[dst] = True
                path.append((dst, iter(leaving[dst])))
                break
            if inside[dst]:
                back.add(index)
        else:
            inside[path.pop()[0]] = False
    return back
