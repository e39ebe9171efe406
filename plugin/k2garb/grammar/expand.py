"""Nets to one word automaton: each call is replaced by a copy of the net that it calls."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from k2garb.arrays import Array, spread
from k2garb.errors import K2garbError
from k2garb.fsa import EPSILON, Fsa, remove_epsilons_log
from k2garb.fsa.epsilon import MAX_ARCS, TooLargeError
from k2garb.grammar.net import END, MORE, START, Arc, Call, Net
from k2garb.grammar.program import Program
from k2garb.grammar.references import components
from k2garb.grammar.tree import Rule

MAX_WORD_ARCS = 3_000_000
"""Spelt in letters, a word arc becomes about 30 arcs of the decoding graph, so more would pass that graph's limit."""

_REMEDY = "Use long lists in fewer places, lower the repeat counts, or build an n-gram with classes instead"


class _Table(NamedTuple):
    """A net's arcs as columns. ``label`` indexes ``labels``."""

    src: Array
    dst: Array
    label: Array
    cost: Array
    labels: list[str | Call | None]
    calls: dict[Call, int]
    num_words: int


def expand(
    program: Program,
    top: Net,
    owner: Rule,
    classes: Mapping[str, str] | None = None,
    choose: Callable[[Net], list[Arc]] | None = None,
) -> Fsa:
    """Return the trimmed, epsilon-free word automaton of the net ``top``.

    :param owner: the rule to name if the whole is too large.
    :param classes: the keys of rules to leave as one arc, each with that arc's symbol.
    :param choose: gives the arcs to keep of each net.
    """
    classes = classes or {}
    tables: dict[Call | None, _Table] = {}
    nets: dict[Call | None, Net] = {}

    def callees(call: Call | None) -> list[Call | None]:
        net = nets[call] = program.net(call) if call else top
        if choose is None and "table" not in net.views:
            net.views["table"] = _table(net.arcs)
        tables[call] = _table(choose(net)) if choose else net.views["table"]
        return [callee for callee in tables[call].calls if callee.key not in classes]

    sizes: dict[Call | None, int] = {}
    words: dict[Call | None, int] = {}
    for (call,) in components([None], callees):
        table, rule = tables[call], program.rules[call.key] if call else owner
        words[call] = table.num_words + sum(n * words.get(callee, 0) for callee, n in table.calls.items())
        sizes[call] = len(table.src) + sum(n * (sizes.get(callee, 0) + 1) for callee, n in table.calls.items())
        if sizes[call] > MAX_ARCS:
            raise _too_large(rule, f"{MAX_ARCS:,} arcs")
        if words[call] > MAX_WORD_ARCS:
            raise _too_large(rule, f"{MAX_WORD_ARCS:,} word arcs")

    # In one table of all the nets, a label is a symbol's number or, if negative, the complement of a net's.
    numbers = {call: number for number, call in enumerate(tables)}
    symbols = {EPSILON: 0}

    def code(label: str | Call | None) -> int:
        if isinstance(label, Call) and label.key not in classes:
            return ~numbers[label]
        symbol = classes[label.key] if isinstance(label, Call) else label or EPSILON
        return symbols.setdefault(symbol, len(symbols))

    parts = [(t.src, t.dst, np.array(list(map(code, t.labels)), int)[t.label], t.cost) for t in tables.values()]
    offsets = np.cumsum([0, *(len(table.src) for table in tables.values())])
    states = np.array([nets[call].num_states for call in tables])
    fsa = _copy_calls(tuple(map(np.concatenate, zip(*parts, strict=True))), offsets, states, tuple(symbols))
    try:
        fsa = remove_epsilons_log(fsa)
    except TooLargeError as error:
        raise _too_large(owner, f"{MAX_ARCS:,} arcs") from error
    if fsa.num_arcs > MAX_WORD_ARCS:
        raise _too_large(owner, f"{MAX_WORD_ARCS:,} word arcs")
    return _used_symbols(fsa)


def _too_large(rule: Rule, limit: str) -> K2garbError:
    return K2garbError(f"The rule {rule.name} needs more than {limit}", rule.place, _REMEDY)


def _table(arcs: list[Arc]) -> _Table:
    src, dst, names, cost = ([arc[field] for arc in arcs if arc[2] != MORE] for field in range(4))
    numbers: dict = {}
    label = np.array([numbers.setdefault(name, len(numbers)) for name in names], int)
    counts = zip(numbers, np.bincount(label).tolist(), strict=True)
    calls = {name: count for name, count in counts if isinstance(name, Call)}
    num_words = len(names) - names.count(None) - sum(calls.values())
    return _Table(np.array(src, int), np.array(dst, int), label, np.array(cost, float), list(numbers), calls, num_words)


def _copy_calls(columns: tuple[Array, ...], offsets: Array, states: Array, symbols: tuple[str, ...]) -> Fsa:
    """Lay out net 0, then all that it calls, then all that those call, and so on."""
    nets, base, total = np.zeros(1, int), np.zeros(1, int), int(states[0])
    layers = []
    while len(nets):
        copy, arc = spread(offsets[nets], offsets[nets + 1])
        src, dst, label, cost = (column[arc] for column in columns)
        src, dst, calls = src + base[copy], dst + base[copy], label < 0
        nets = ~label[calls]
        base = total + np.cumsum(states[nets]) - states[nets]
        total += int(states[nets].sum())
        layers.append((base + END, dst[calls], np.zeros(len(nets), int), np.zeros(len(nets))))
        dst[calls], label[calls] = base + START, 0
        layers.append((src, dst, label, cost))
    final = np.full(total, np.inf)
    final[END] = 0
    src, dst, label, cost = map(np.concatenate, zip(*layers, strict=True))
    return Fsa.from_arrays(src, dst, label, cost, final, symbols)


def _used_symbols(fsa: Fsa) -> Fsa:
    used = np.bincount(fsa.label, minlength=len(fsa.symbols)) > 0
    used[0] = True
    symbols = tuple(symbol for symbol, kept in zip(fsa.symbols, used.tolist(), strict=True) if kept)
    return Fsa.from_arrays(fsa.src, fsa.dst, (np.cumsum(used) - 1)[fsa.label], fsa.cost, fsa.final, symbols)
