"""The matcher's threads, and the states of its automaton that hold them."""

from typing import Any

from k2garb.grammar.net import MORE, Mark, Net
from k2garb.grammar.semantics.preference import Preference
from k2garb.result import GARB

_MANY_EXITS = 50

Marks = tuple[Mark, ...]
_Words = dict[str, list[tuple[int, Marks, bool]]]
"""Each word's arcs: the destination, the marks, and whether the arc enters a wildcard."""
Origin = tuple[int, Marks]


class Frame:
    """A net in use, and the state of the calling frame to go back to.

    ``builtin`` is the frame of the outermost built-in rule that this one is part of.
    """

    __slots__ = ("arcs", "back", "builtin", "callees", "caller", "preference")

    def __init__(self, net: Net, caller: "Frame | None", back: int) -> None:
        if "index" not in net.views:
            net.views["index"] = _index(net)
        self.arcs: list[list[Any]] = net.views["index"]
        self.caller = caller
        self.back = back
        self.callees: dict[int, Frame] = {}
        self.builtin: Frame | None = (caller and caller.builtin) or (self if net.is_builtin else None)
        self.preference: Preference = (caller.preference if caller else Preference()).inside(net.rank, net.role)


Thread = tuple[Frame, int, int]
"""A frame, a state of its net, and a penalty."""
_Exit = tuple[_Words, Frame, int, int, Marks]
"""Word arcs and their frame; then the penalty, number and marks of the thread that got to them."""
Pending = tuple[Frame, int, int, int, Marks]
"""A thread still to be followed, the number of the thread that it comes from, and its marks since then."""
Step = tuple["State | None", list[Origin], int]
"""The state after a word, the origin of each of its threads, and the penalty that all of them have paid."""


class State:
    """The threads alive after some words. ``accept`` is the origin of the best that can end here."""

    __slots__ = ("_by_word", "_following", "accept", "accept_penalty", "exits", "steps")

    def __init__(self) -> None:
        self.accept: Origin | None = None
        self.accept_penalty = 0
        self.exits: list[_Exit] = []
        self._by_word: dict[str, list[int]] | None = None
        self.steps: dict[str, Step] = {}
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


def _index(net: Net) -> list[list[Any]]:
    """List each state's arcs, last first. Neighbouring word arcs are gathered into one dictionary."""
    index: list[list[Any]] = [[] for _ in range(net.num_states)]
    for arc in net.arcs:
        src, dst, label, _, marks = arc
        arcs = index[src]
        if isinstance(label, str):
            if not arcs or not isinstance(arcs[-1], dict):
                arcs.append({})
            arcs[-1].setdefault(GARB if label == MORE else label, []).append((dst, marks, label == GARB))
        else:
            arcs.append(arc)
    for arcs in index:
        arcs.reverse()
    return index
