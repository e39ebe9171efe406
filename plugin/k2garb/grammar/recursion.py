"""Left and right recursion as loops, exactly.

A recursive call that is last in its rule becomes a jump. What silently followed it, such as tags and the
rule's closing mark, is run before the jump instead, between HOLD and RELEASE. Left recursion is the mirror
image. :func:`restore_order` moves the held marks to where they belong.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping

from k2garb.errors import K2garbError
from k2garb.grammar.net import END, START, Arc, Call, Event, Mark, Net

_Links = dict[int, list[Arc]]


def close_loops(key: str, group: Mapping[str, Net], speaks: Callable[[str], bool]) -> Net:
    """Return the net of rule ``key``, one of a group of rules that lead to each other, with no call to them.

    :param speaks: tells whether the rule with a key can say anything.
    """
    members = {name: _Member(net) for name, net in group.items()}
    calls = [(name, arc) for name in group for arc in members[name].arcs if _callee(arc) in group]

    def is_loud(arc: Arc) -> bool:
        label = arc[2]
        return label.key in group or speaks(label.key) if isinstance(label, Call) else label is not None

    for leftwards in (False, True):
        loud = [arc for name, arc in calls if any(map(is_loud, members[name].beside(arc, leftwards)))]
        if not loud:
            return _join(key, group, members, leftwards)
    _, ref, _ = loud[0][4][0]  # The mark that opens the call.
    raise K2garbError(
        f"The rule {ref.key} is self-embedding: it has words both before and after a use of itself",
        ref.place,
        "Keep the recursion at the start only or at the end only, or write it as a repeat",
    )


def _callee(arc: Arc) -> str | None:
    return arc[2].key if isinstance(arc[2], Call) else None


class _Member:
    """The arcs of a rule's net that lie on a path."""

    def __init__(self, net: Net) -> None:
        self.index(net.arcs)
        live = set(map(id, self.beyond(START, False))) & set(map(id, self.beyond(END, True)))
        self.index([arc for arc in net.arcs if id(arc) in live])

    def index(self, arcs: list[Arc]) -> None:
        self.arcs = arcs
        self.links: tuple[_Links, _Links] = defaultdict(list), defaultdict(list)
        self.rank = {id(arc): rank for rank, arc in enumerate(arcs)}
        for arc in arcs:
            self.links[0][arc[0]].append(arc)
            self.links[1][arc[1]].append(arc)

    def beyond(self, state: int, leftwards: bool) -> list[Arc]:
        seen, waiting, found = {state}, [state], []
        while waiting:
            for arc in self.links[leftwards][waiting.pop()]:
                found.append(arc)
                if (other := arc[0] if leftwards else arc[1]) not in seen:
                    seen.add(other)
                    waiting.append(other)
        return sorted(found, key=lambda arc: self.rank[id(arc)])

    def beside(self, call: Arc, leftwards: bool) -> list[Arc]:
        """Return the arcs that can come before a call, or after it."""
        return self.beyond(call[0] if leftwards else call[1], leftwards)


def _join(key: str, group: Mapping[str, Net], members: Mapping[str, _Member], leftwards: bool) -> Net:
    net = Net()
    base = {}
    for name, part in group.items():
        base[name] = net.num_states
        net.num_states += part.num_states
    for part in reversed(list(group.values())):
        net.places |= part.places
    enter, leave = (Event.ENTER_LOOP, leftwards, 0), (Event.LEAVE_LOOP, None, 0)
    for name, member in members.items():
        for arc in member.arcs:
            src, dst, label, cost, marks = arc
            callee = _callee(arc)
            if callee is None or callee not in group:
                net.arcs.append((base[name] + src, base[name] + dst, label, cost, marks))
                continue
            copy: dict[int, int] = defaultdict(net.new_state)
            net.arcs += [(copy[old[0]], copy[old[1]], *old[2:]) for old in member.beside(arc, leftwards)]
            hold, release = (Event.HOLD, None, 0), (Event.RELEASE, None, 0)
            if leftwards:
                net.skip(base[callee] + END, copy[START], cost, hold)
                net.skip(copy[src], base[name] + dst, 0.0, *marks, release)
            else:
                net.skip(base[name] + src, copy[dst], cost, *marks, hold)
                net.skip(copy[END], base[callee] + START, 0.0, release)
    for name in group:
        if leftwards or name == key:
            net.skip(START, base[name] + START, 0.0, enter)
        if not leftwards or name == key:
            net.skip(base[name] + END, END, 0.0, leave)
    return net


def restore_order(marks: list[Mark]) -> list[Mark]:
    """Return a path's marks in the order of its parse, without those that recursion added."""
    buffers: list[list[Mark]] = [[]]
    loops: list[tuple[bool, int, list[list[Mark]]]] = []
    for mark in marks:
        event, subject, position = mark
        if event < Event.ENTER_LOOP:
            buffers[-1].append(mark)
        elif event == Event.ENTER_LOOP:
            loops.append((subject, position, []))
            buffers.append([])
        elif event == Event.HOLD:
            buffers.append([])
        elif event == Event.RELEASE:
            loops[-1][2].append(buffers.pop())
        else:
            leftwards, start, held = loops.pop()
            moved = [(*old[:2], start if leftwards else position) for part in reversed(held) for old in part]
            inside = buffers.pop()
            buffers[-1] += moved + inside if leftwards else inside + moved
    return buffers[0]
