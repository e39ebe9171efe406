"""Finds the preferred path of a word sequence through the nets, by a deterministic automaton built on demand.

A state of that automaton is the ordered list of threads that are still alive. A step between two states
records where each thread came from and the marks that it passed, so a known sentence costs one dictionary
look-up a word forwards and one list look-up a word backwards.

The path that gives the fewest plain words to wildcards wins; then the one with the fewest sentences; then
the one that takes the heavier or earlier alternative, and the longer repeat, from left to right.
"""

import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from k2garb.errors import K2garbError, Place
from k2garb.grammar.bulk import in_bulk
from k2garb.grammar.net import END, MORE, START, Call, Event, Mark, Net, shifted
from k2garb.grammar.program import Program
from k2garb.result import GARB

MAX_THREADS = 1_000_000
_MAX_CACHED = 2_000_000  # Threads, over all the states kept.
_MANY_EXITS = 50
_SWALLOWED = 1 << 20  # The penalty for a plain word under a wildcard. A further sentence has the penalty 1.

Marks = tuple[Mark, ...]
_Words = dict[str, list[tuple[int, Marks]]]
_Origin = tuple[int, Marks]


class _Frame:
    """A net in use, and the state of the calling frame to go back to."""

    __slots__ = ("arcs", "back", "callees", "caller")

    def __init__(self, net: Net, caller: "_Frame | None", back: int) -> None:
        if "index" not in net.views:
            net.views["index"] = _index(net)
        self.arcs: list[list[Any]] = net.views["index"]
        self.caller = caller
        self.back = back
        self.callees: dict[int, _Frame] = {}


Thread = tuple[_Frame, int, int]
"""A frame, a state of its net, and a penalty."""
_Exit = tuple[_Words, _Frame, int, int, Marks]
"""Word arcs and their frame; then the penalty, number and marks of the thread that got to them."""


class State:
    """The threads alive after some words. ``accept`` is the origin of the best that can end here."""

    __slots__ = ("_by_word", "_following", "accept", "exits", "steps")

    def __init__(self) -> None:
        self.accept: _Origin | None = None
        self.exits: list[_Exit] = []
        self._by_word: dict[str, list[int]] | None = None
        self.steps: dict[str, tuple[State | None, list[_Origin]]] = {}
        self._following: list[str] | None = None

    def exits_for(self, word: str) -> list[_Exit]:
        """Return the exits that may take a word, in order. A state with very many gets an index."""
        if len(self.exits) < _MANY_EXITS or len(self.steps) < _MANY_EXITS:
            return self.exits
        if self._by_word is None:
            self._by_word = {}
            for number, way in enumerate(self.exits):
                for each in way[0]:
                    self._by_word.setdefault(each, []).append(number)
        numbers = {*self._by_word.get(word, ()), *self._by_word.get(GARB, ())}
        return [self.exits[number] for number in sorted(numbers)]

    def following(self) -> list[str]:
        """Return the words that could come next, sorted."""
        if self._following is None:
            self._following = sorted({word for way in self.exits for word in way[0]})
        return self._following


@in_bulk()
def _index(net: Net) -> list[list[Any]]:
    """List each state's arcs, last first. Neighbouring word arcs are gathered into one dictionary."""
    index: list[list[Any]] = [[] for _ in range(net.num_states)]
    for arc in net.arcs:
        src, dst, label, _, marks = arc
        arcs = index[src]
        if isinstance(label, str):
            if not arcs or not isinstance(arcs[-1], dict):
                arcs.append({})
            arcs[-1].setdefault(GARB if label == MORE else label, []).append((dst, marks))
        else:
            arcs.append(arc)
    for arcs in index:
        arcs.reverse()
    return index


class Matcher:
    """Matches words against one net. Safe to share between threads.

    :param keep: tells which marks the caller needs.
    :param many: allow several sentences in a row, with a SENTENCE mark between them.
    :param wildcards: whether wildcards match at all.
    """

    def __init__(
        self,
        program: Program,
        net: Net,
        place: Place,
        keep: Callable[[Mark], bool],
        many: bool = False,
        wildcards: bool = True,
    ) -> None:
        self._program, self._net, self._place = program, net, place
        self._keep, self._many, self._wildcards = keep, many, wildcards
        self._lock = threading.Lock()
        self._forget()

    def marks(self, words: Sequence[str]) -> list[Mark] | None:
        """Return the marks of the preferred path, with word positions, or None if there is no path."""
        state = self.start
        trail = []
        for word in words:
            after, origins = state.steps.get(word) or self._step(state, word)
            if after is None:
                return None
            state = after
            trail.append(origins)
        return self._trace(state.accept, trail) if state.accept else None

    def prefixes(self, words: Sequence[str], begin: int) -> Iterator[tuple[int, list[Mark]]]:
        """Yield the end and marks of each match that starts at ``begin``. Marks count from there."""
        state = self.start
        trail = []
        for position in range(begin, len(words)):
            after, origins = state.steps.get(words[position]) or self._step(state, words[position])
            if after is None:
                return
            state = after
            trail.append(origins)
            if state.accept:
                yield position + 1, self._trace(state.accept, trail)

    def advance(self, state: State, words: Sequence[str]) -> State | None:
        """Return the state after some words, or None if no sentence goes on like that."""
        for word in words:
            after = (state.steps.get(word) or self._step(state, word))[0]
            if after is None:
                return None
            state = after
        return state

    def alone(self, thread: Thread | None = None) -> State:
        """Return the state of one thread by itself, or of the first."""
        with self._lock:
            return self._state((thread or (self._top, START, 0),))

    @staticmethod
    def _trace(accept: _Origin, trail: list[list[_Origin]]) -> list[Mark]:
        thread, marks = accept
        position = len(trail)
        found = [(position, marks)]
        for origins in reversed(trail):
            position -= 1
            thread, marks = origins[thread]
            if marks:
                found.append((position, marks))
        return [(event, subject, at + shift) for at, marks in reversed(found) for event, subject, shift in marks]

    @in_bulk()
    def _forget(self) -> None:
        self._states: dict[tuple[Thread, ...], State] = {}
        self._cached = 0
        self._top = _Frame(self._net, None, END)
        self.start = self._state(((self._top, START, 0),))

    def _step(self, state: State, word: str) -> tuple[State | None, list[_Origin]]:
        with self._lock:
            if self._cached > _MAX_CACHED:
                self._forget()
            moves = []
            for words, frame, penalty, thread, before in state.exits_for(word):
                if word in words and (word != GARB or self._wildcards):
                    moves += [(penalty, frame, arc, thread, before) for arc in words[word]]
                if GARB in words and word != GARB and self._wildcards:
                    moves += [(penalty + _SWALLOWED, frame, arc, thread, before) for arc in words[GARB]]
            moves.sort(key=lambda move: move[0])
            threads, origins, seen = [], [], set()
            for penalty, frame, (dst, marks), thread, before in moves:
                if (frame, dst) not in seen:
                    seen.add((frame, dst))
                    threads.append((frame, dst, penalty - moves[0][0]))
                    origins.append((thread, before + shifted(tuple(filter(self._keep, marks)), 1)))
            self._cached += len(threads) + 1
            step = state.steps[word] = (self._state(tuple(threads)) if threads else None, origins)
            return step

    def _state(self, threads: tuple[Thread, ...]) -> State:
        """Return the state of these threads, following each as far as it goes without a word."""
        if (state := self._states.get(threads)) is not None:
            return state
        state = State()
        seen: set[tuple[_Frame, int]] = set()
        queue: list[tuple[_Frame, int, int, int, Marks]] = [(*t, i, ()) for i, t in enumerate(threads)]
        for frame, at, penalty, thread, marks in queue:
            ended = self._follow(state, frame, at, penalty, thread, marks, seen)
            if ended is not None and state.accept is None:
                state.accept = (thread, ended)
                if self._many:
                    after = sum(other[2] <= penalty for other in queue)
                    again = (*ended, (Event.SENTENCE, None, 0))
                    queue.insert(after, (self._top, START, penalty + 1, thread, again))
        self._cached += len(seen)
        self._states[threads] = state
        return state

    def _follow(
        self, state: State, frame: _Frame, at: int, penalty: int, thread: int, marks: Marks, seen: set[Any]
    ) -> Marks | None:
        """Add one thread's exits to ``state``, depth first. Returns its marks if it reaches the very end."""
        ended = None
        stack: list[tuple[_Frame, Any, Marks]] = [(frame, at, marks)]
        while stack:
            frame, target, marks = stack.pop()
            if isinstance(target, dict):
                state.exits.append((target, frame, penalty, thread, marks))
                continue
            if (frame, target) in seen:
                continue
            seen.add((frame, target))
            if len(seen) > MAX_THREADS:
                cause = f"The grammar can read the same words in more than {MAX_THREADS:,} ways"
                raise K2garbError(cause, self._place, "Merge the alternatives that begin alike")
            if target == END:
                if frame.caller is None:
                    ended = marks
                else:
                    stack.append((frame.caller, frame.back, marks))
            for arc in frame.arcs[target]:
                if isinstance(arc, dict):
                    stack.append((frame, arc, marks))
                    continue
                more = (*marks, *filter(self._keep, arc[4])) if arc[4] else marks
                if isinstance(arc[2], Call):
                    if arc[1] not in frame.callees:
                        frame.callees[arc[1]] = _Frame(self._program.net(arc[2]), frame, arc[1])
                    stack.append((frame.callees[arc[1]], START, more))
                else:
                    stack.append((frame, arc[1], more))
        return ended
