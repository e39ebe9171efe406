"""Finds the preferred path of a word sequence through the nets, by a deterministic automaton built on demand.

A state of that automaton is the ordered list of threads that are still alive. A step between two states
records where each thread came from and the marks that it passed, so a known sentence costs one dictionary
look-up a word forwards and one list look-up a word backwards.

The path with the least penalty wins (see ``preference``). Then, from left to right, the one wins that takes the
heavier or earlier alternative, the longer repeat, and the longer match of a built-in rule.
"""

import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from k2garb.errors import K2garbError, Place
from k2garb.grammar.net import END, START, Call, Event, Mark, Net, shifted
from k2garb.grammar.program import Program
from k2garb.grammar.semantics.preference import SENTENCE, SWALLOWED
from k2garb.grammar.semantics.threads import Frame, Marks, Origin, Pending, State, Step, Thread
from k2garb.result import GARB

MAX_THREADS = 1_000_000
_MAX_CACHED = 2_000_000  # Threads, over all the states kept.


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
            after, origins, _ = state.steps.get(word) or self._step(state, word)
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
            after, origins, _ = state.steps.get(words[position]) or self._step(state, words[position])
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

    def penalty(self, words: Sequence[str]) -> int:
        """Return the penalty of a sentence's preferred path."""
        state, total = self.start, 0
        for word in words:
            after, _, paid = state.steps.get(word) or self._step(state, word)
            state, total = after or state, total + paid
        return total + state.accept_penalty

    def alone(self, thread: Thread | None = None) -> State:
        """Return the state of one thread by itself, or of the first."""
        with self._lock:
            return self._state((thread or (self._top, START, 0),))

    @staticmethod
    def _trace(accept: Origin, trail: list[list[Origin]]) -> list[Mark]:
        thread, marks = accept
        position = len(trail)
        found = [(position, marks)]
        for origins in reversed(trail):
            position -= 1
            thread, marks = origins[thread]
            if marks:
                found.append((position, marks))
        return [(event, subject, at + shift) for at, marks in reversed(found) for event, subject, shift in marks]

    def _forget(self) -> None:
        self._states: dict[tuple[Thread, ...], State] = {}
        self._cached = 0
        self._top = Frame(self._net, None, END)
        self.start = self._state(((self._top, START, 0),))

    def _step(self, state: State, word: str) -> Step:
        with self._lock:
            if self._cached > _MAX_CACHED:
                self._forget()
            moves = []
            for words, frame, penalty, thread, before in state.exits_for(word):
                if word in words and word != GARB:
                    cost = penalty + frame.preference.penalty(word) if frame.preference.rank else penalty
                    moves += [(cost, frame, arc, thread, before) for arc in words[word]]
                if GARB in words and self._wildcards:
                    for arc in words[GARB]:
                        moves.append((penalty + self._wildcard_cost(frame, word, arc[2]), frame, arc, thread, before))
            moves.sort(key=lambda move: move[0])
            threads, origins, seen = [], [], set()
            for penalty, frame, (dst, marks, _), thread, before in moves:
                if (frame, dst) not in seen:
                    seen.add((frame, dst))
                    threads.append((frame, dst, penalty - moves[0][0]))
                    origins.append((thread, before + shifted(tuple(filter(self._keep, marks)), 1)))
            self._cached += len(threads) + 1
            step = (self._state(tuple(threads)), origins, moves[0][0]) if threads else (None, origins, 0)
            state.steps[word] = step
            return step

    def _wildcard_cost(self, frame: Frame, word: str, is_first: bool) -> int:
        """In a recognised turn the search has put words on the rules that spell them out, so those rules win."""
        preference = frame.preference
        swallowed = SWALLOWED if word != GARB and (self._many or not preference.rank) else 0
        return swallowed + preference.wildcard_penalty(word, is_first)

    def _state(self, threads: tuple[Thread, ...]) -> State:
        """Return the state of these threads, following each as far as it goes without a word."""
        if (state := self._states.get(threads)) is not None:
            return state
        state = State()
        seen: set[tuple[Frame, int]] = set()
        queue: list[Pending] = [(*t, i, ()) for i, t in enumerate(threads)]
        for position, pending in enumerate(queue):
            frame, _, penalty, thread, _ = pending
            ended = self._follow(state, pending, seen)
            if ended is None:
                continue
            if (builtin := frame.builtin) and builtin.caller:
                # The threads that go on inside a built-in rule come before the one that leaves it.
                after = position + 1
                while after < len(queue) and (queue[after][0].builtin, queue[after][2]) == (builtin, penalty):
                    after += 1
                queue.insert(after, (builtin.caller, builtin.back, penalty, thread, ended))
            elif state.accept is None:
                state.accept, state.accept_penalty = (thread, ended), penalty
                if self._many:
                    after = sum(other[2] < penalty + SENTENCE for other in queue)
                    again = (*ended, (Event.SENTENCE, None, 0))
                    queue.insert(after, (self._top, START, penalty + SENTENCE, thread, again))
        self._cached += len(seen)
        self._states[threads] = state
        return state

    def _follow(self, state: State, pending: Pending, seen: set[tuple[Frame, int]]) -> Marks | None:
        """Add one thread's exits to ``state``, depth first.

        Returns its marks if it reaches the end of the built-in rule that it is in or, outside one, the very end.
        """
        frame, at, penalty, thread, marks = pending
        ended, builtin = None, frame.builtin
        stack: list[tuple[Frame, Any, Marks]] = [(frame, at, marks)]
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
                if frame.caller is None or frame is builtin:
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
                        frame.callees[arc[1]] = Frame(self._program.net(arc[2]), frame, arc[1])
                    stack.append((frame.callees[arc[1]], START, more))
                else:
                    stack.append((frame, arc[1], more))
        return ended
