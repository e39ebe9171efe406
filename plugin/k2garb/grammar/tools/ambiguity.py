"""Finding sentences with two meanings, without listing sentences.

Two threads of the matcher are walked over the same words. Wherever they meet again, or both end, after
taking different ways, the shortest such sentence is interpreted both ways. So every report is real.
"""

from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

from k2garb.grammar.grammar import Grammar
from k2garb.grammar.net import Mark, shifted
from k2garb.grammar.semantics.meaning import Match
from k2garb.grammar.semantics.threads import Marks, Thread

MAX_WORK = 1_500_000

_Step = tuple[str, Marks, Marks]
"""A word, the marks before it, and those after it."""
_Moves = dict[str, list[tuple[Thread, _Step]]]
_Trail = tuple["_Trail | None", _Step, _Step]


class Ambiguity(NamedTuple):
    """A sentence, the meaning that matching gives it, and another."""

    words: list[str]
    chosen: Match
    other: Match


def find_ambiguities(grammar: Grammar, limit: int = 20) -> tuple[list[Ambiguity], bool]:
    """Return up to ``limit`` kinds of clash, shortest first, and whether the search ran to its end.

    Words that a rule spells out always win over a wildcard, so that is no clash.
    """
    search = _Search(grammar)
    found: dict[frozenset[tuple[str | None, frozenset[str]]], Ambiguity] = {}
    for words, *ways in search.candidates():
        search.work += 10 * len(words)
        one, two = (grammar.interpret(words, marks) for marks in ways)
        if _meaning(one) != _meaning(two):
            chosen = grammar.match(words) or one
            other = two if _meaning(two) != _meaning(chosen) else one
            differing = {name for name in one.slots | two.slots if one.slots.get(name) != two.slots.get(name)}
            names = frozenset(differing if one.intent == two.intent else ())
            found.setdefault(frozenset({(one.intent, names), (two.intent, names)}), Ambiguity(words, chosen, other))
            if len(found) == limit:
                return list(found.values()), False
    return list(found.values()), search.work <= MAX_WORK


def _meaning(match: Match) -> tuple[object, ...]:
    return match.intent, match.slots


class _Search:
    def __init__(self, grammar: Grammar) -> None:
        self.matcher = grammar.new_matcher()
        self.known: dict[Thread | None, tuple[_Moves, Marks | None]] = {}
        self.endings: dict[Thread, tuple[list[_Step], Marks] | None] = {}
        self.work = 0

    def moves(self, thread: Thread | None) -> tuple[_Moves, Marks | None]:
        """Return a thread's steps by word, and its marks if it can end."""
        if thread not in self.known:
            state = self.matcher.alone(thread)
            moves: _Moves = {}
            for words, frame, _, _, before in state.exits:
                for word, arcs in words.items():
                    self.work += len(arcs)
                    moves.setdefault(word, []).extend(
                        ((frame, dst, 0), (word, before, after)) for dst, after, _ in arcs
                    )
            self.known[thread] = moves, state.accept and state.accept[1]
        return self.known[thread]

    def candidates(self) -> Iterator[tuple[list[str], list[Mark], list[Mark]]]:
        """Yield sentences, each with the marks of two paths."""
        queue: deque[tuple[Thread | None, Thread | None, _Trail | None]] = deque([(None, None, None)])
        seen = set()
        while queue:
            one, two, trail = queue.popleft()
            (first, first_end), (second, second_end) = self.moves(one), self.moves(two)
            if one != two and first_end is not None and second_end is not None:
                yield _paths(trail, [], first_end, second_end)
            fewer, more = sorted((first, second), key=len)
            self.work += len(fewer) // 10
            for word in filter(more.__contains__, fewer):
                for index, (left, left_step) in enumerate(first[word]):
                    for right, right_step in second[word][index if one == two else 0 :]:
                        self.work += 1
                        if self.work > MAX_WORK:
                            return
                        longer = (trail, left_step, right_step)
                        meet = left == right and left_step is not right_step
                        if meet and (ending := self.ending(left)):
                            yield _paths(longer, *ending, ending[1])
                        if (left, right) not in seen and (right, left) not in seen:
                            seen.add((left, right))
                            # Threads that meet go on as one, so later clashes are judged by themselves.
                            queue.append((left, right, _doubled(longer) if meet else longer))

    def ending(self, thread: Thread) -> tuple[list[_Step], Marks] | None:
        """Return the shortest way from a thread to an end."""
        if thread not in self.endings:
            self.endings[thread] = None
            queue: list[tuple[Thread, list[_Step]]] = [(thread, [])]
            seen = {thread}
            for here, steps in queue:
                moves, end = self.moves(here)
                if end is not None:
                    self.endings[thread] = steps, end
                    break
                for after, step in (move for each in moves.values() for move in each):
                    self.work += 1
                    if after not in seen:
                        seen.add(after)
                        queue.append((after, [*steps, step]))
        return self.endings[thread]


def _unwind(trail: _Trail | None) -> list[tuple[_Step, _Step]]:
    pairs = []
    while trail:
        pairs.append(trail[1:])
        trail = trail[0]
    return pairs[::-1]


def _doubled(trail: _Trail) -> _Trail | None:
    """Return the trail in which both threads take the first one's way."""
    same: _Trail | None = None
    for step, _ in _unwind(trail):
        same = (same, step, step)
    return same


def _paths(trail: _Trail | None, rest: list[_Step], *ends: Marks) -> tuple[list[str], list[Mark], list[Mark]]:
    pairs = _unwind(trail) + [(step, step) for step in rest]
    ways: tuple[list[Mark], list[Mark]] = [], []
    for side, way in enumerate(ways):
        for at, (_, before, after) in enumerate(pair[side] for pair in pairs):
            way += shifted(before, at) + shifted(after, at + 1)
        way += shifted(ends[side], len(pairs))
    return [pair[0][0] for pair in pairs], *ways
