"""One rule as a small automaton whose arcs say words, call other rules, or leave marks.

Both the word automaton and the matcher are made from these nets, so they cannot disagree. A state's arcs
are in order of preference.
"""

import math
from collections.abc import Container
from enum import IntEnum
from operator import itemgetter
from typing import Any, NamedTuple

from k2garb.errors import Place
from k2garb.grammar.tree import BUILTIN, Choice, Network, Node, Ref, Repeat, Rule, Series, Slot, Tag, Token, Wildcard
from k2garb.result import GARB
from k2garb.text.spoken import MAX_VARIANTS, lower_case, spoken_variants

START, END = 0, 1
MORE = "MORE"
"""The label of a wildcard's further words. Only the matcher follows it."""

_LEAST_CHANCE = 1e-6


class Event(IntEnum):
    """What a mark records. The last four put the marks of a recursive rule back in order."""

    TOKEN = 0
    OPEN_SLOT = 1
    CLOSE_SLOT = 2
    OPEN_RULE = 3
    CLOSE_RULE = 4
    TAG = 5
    SENTENCE = 6
    ENTER_LOOP = 7
    HOLD = 8
    RELEASE = 9
    LEAVE_LOOP = 10


_TOKEN = Event.TOKEN  # Looking up a member is slow.

Mark = tuple[int, Any, int]
"""An event, its subject, and its word position. On an arc, that is counted from the end of the arc."""


class Call(NamedTuple):
    """A rule to run. ``alone`` says that it is all that fills a slot, and leads to a wildcard."""

    key: str
    alone: bool = False


Arc = tuple[int, int, str | Call | None, float, tuple[Mark, ...]]
"""Source, destination, label, cost and marks. The marks come before a call, and after a word."""

_Reading = tuple[tuple[str, ...], tuple[Mark, ...], float]
_Trie = dict[tuple[int, str], int]


class Net:
    """An automaton from ``START`` to ``END``. No arc enters the one or leaves the other."""

    def __init__(self, rule: Rule | None = None) -> None:
        self.rank, self.role = (rule.rank, rule.role) if rule else (0, None)
        self.is_builtin = rule is not None and rule.name.startswith(BUILTIN)
        self.arcs: list[Arc] = []
        self.num_states = 2
        self.places: dict[str, Place] = {}
        self.views: dict[str, Any] = {}  # Other forms of the finished net, kept by those who need them.

    def new_state(self) -> int:
        self.num_states += 1
        return self.num_states - 1

    def skip(self, src: int, dst: int, cost: float = 0.0, *marks: Mark) -> None:
        self.arcs.append((src, dst, None, cost, marks))


def build_net(rule: Rule, alone: bool, wild_rules: Container[str]) -> Net:
    """Compile a rule.

    :param alone: the rule is all that fills a slot.
    :param wild_rules: the keys of the rules that lead to a wildcard.
    """
    builder = _Builder(rule, wild_rules)
    builder.add(rule.body, START, END, 0.0, alone)
    return builder.net


class _Builder:
    def __init__(self, rule: Rule, wild_rules: Container[str]) -> None:
        self.rule = rule
        self.wild_rules = wild_rules
        self.net = Net(rule)

    def add(self, node: Node, src: int, dst: int, cost: float, alone: bool) -> None:
        """Add paths from ``src`` to ``dst``. None enters ``src`` or leaves ``dst``, so loops cannot leak."""
        net = self.net
        if isinstance(node, (Token, Tag)):
            self._phrases(self._readings(node) or [], src, dst, cost, {})
        elif isinstance(node, Ref):
            call, back = Call(node.key, alone and node.key in self.wild_rules), net.new_state()
            net.arcs.append((src, back, call, cost, ((Event.OPEN_RULE, node, 0),)))
            net.skip(back, dst, 0.0, (Event.CLOSE_RULE, node, 0))
        elif isinstance(node, Series):
            alone = alone and sum(not isinstance(item, Tag) for item in node.items) == 1
            self._series(node.items, src, dst, cost, alone)
        elif isinstance(node, Choice):
            self._choice(node, src, dst, cost, alone)
        elif isinstance(node, Repeat):
            self._repeat(node, src, dst, cost, alone)
        elif isinstance(node, Slot):
            first, last = net.new_state(), net.new_state()
            net.skip(src, first, cost, (Event.OPEN_SLOT, node, 0))
            self.add(node.item, first, last, 0.0, alone or not node.scripted)
            net.skip(last, dst, 0.0, (Event.CLOSE_SLOT, node, 0))
        elif isinstance(node, Wildcard):
            if node.optional and not alone:
                cost += math.log(2)
                net.skip(src, dst, cost)
            inside = net.new_state()
            net.arcs += [(src, inside, GARB, cost, ()), (inside, inside, MORE, 0.0, ())]
            net.skip(inside, dst)
        else:
            self._network(node, src, dst, cost)

    def _series(self, items: tuple[Node, ...], src: int, dst: int, cost: float, alone: bool) -> None:
        if not items:
            self.net.skip(src, dst, cost)
        for count, item in enumerate(items, 1):
            after = dst if count == len(items) else self.net.new_state()
            self.add(item, src, after, cost, alone)
            src, cost = after, 0.0

    def _choice(self, node: Choice, src: int, dst: int, cost: float, alone: bool) -> None:
        weights = node.weights or (1.0,) * len(node.items)
        cost += math.log(sum(weights) or 1)
        trie: _Trie = {}
        for weight, item in sorted(zip(weights, node.items, strict=True), key=itemgetter(0), reverse=True):
            if weight <= 0:
                continue
            price = cost - math.log(weight)
            if readings := self._readings(item):
                self._phrases(readings, src, dst, price, trie)
            else:
                self.add(item, src, dst, price, alone)
                trie = {}  # A later phrase must not overtake this item by sharing an earlier one's arcs.

    def _repeat(self, node: Repeat, src: int, dst: int, cost: float, alone: bool) -> None:
        net = self.net
        chance = min(max(node.again, _LEAST_CHANCE), 1 - _LEAST_CHANCE)
        again, stop = -math.log(chance), -math.log(1 - chance)
        copies = max(node.low, 1) if node.high is None else node.high
        for done in range(copies):
            first, last = net.new_state(), net.new_state()
            net.skip(src, first, cost + (again if done >= node.low else 0.0))
            if done >= node.low:
                net.skip(src, dst, cost + stop)
            self.add(node.item, first, last, 0.0, alone)
            src, cost = last, 0.0
        if node.high is None:
            net.skip(src, first, again)
            cost = stop
        net.skip(src, dst, cost)

    def _network(self, node: Network, src: int, dst: int, cost: float) -> None:
        net = self.net
        base = net.num_states
        net.num_states += 1 + max((1, *(max(link[:2]) for link in node.links)))
        net.skip(src, base, cost)
        for item, (first, last, chance) in zip(node.items, node.links, strict=True):
            if chance > 0:
                self.add(item, base + first, base + last, -math.log(chance), False)
        net.skip(base + 1, dst)

    def _readings(self, node: Node) -> list[_Reading] | None:
        """List the ways to say a fixed phrase, with marks placed from its end; None for any other node."""
        if isinstance(node, Token):
            text = lower_case(node.text, self.rule.language) if self.rule.capitals else node.text
            variants = spoken_variants(text, self.rule.language)
            places, place = self.net.places, node.place or self.rule.place
            readings: list[_Reading] = []
            for words in variants:
                for word in words:
                    places.setdefault(word, place)
                mark = (_TOKEN, (node.text, words), 0)
                readings.append((words, (mark,), math.log(len(variants))))
            return readings
        if isinstance(node, Tag):
            return [((), ((Event.TAG, node, 0),), 0.0)]
        if isinstance(node, Slot) and (inner := self._readings(node.item)):
            close = (Event.CLOSE_SLOT, node, 0)
            return [(w, ((Event.OPEN_SLOT, node, -len(w)), *marks, close), cost) for w, marks, cost in inner]
        if not isinstance(node, Series) or len(node.items) > 20:
            return None
        readings = [((), (), 0.0)]
        for item in node.items:
            tails = self._readings(item)
            if not tails or len(readings) * len(tails) > MAX_VARIANTS:
                return None
            readings = [
                (head + tail, shifted(before, -len(tail)) + after, head_cost + tail_cost)
                for head, before, head_cost in readings
                for tail, after, tail_cost in tails
            ]
        return readings

    def _phrases(self, readings: list[_Reading], src: int, dst: int, cost: float, trie: _Trie) -> None:
        """Add fixed phrases. They share beginnings, so the last arc of each has its cost and marks."""
        net = self.net
        for words, marks, extra in readings:
            if not words:
                net.skip(src, dst, cost + extra, *marks)
                continue
            state = src
            for word in words[:-1]:
                if (after := trie.get((state, word))) is None:
                    after = trie[state, word] = net.new_state()
                    net.arcs.append((state, after, word, 0.0, ()))
                state = after
            net.arcs.append((state, dst, words[-1], cost + extra, marks))


def shifted(marks: tuple[Mark, ...], by: int) -> tuple[Mark, ...]:
    """Return marks that stand ``by`` words later."""
    return tuple([(event, subject, position + by) for event, subject, position in marks]) if by else marks
