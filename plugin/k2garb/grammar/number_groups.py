"""What the ranges of all languages share: cutting sets of numbers at a power of ten."""

from bisect import bisect_left
from collections.abc import Sequence

from k2garb.errors import K2garbError, Place
from k2garb.grammar.tree import Node, choice

Weighted = list[tuple[Node, float]]

_MAX_STEPS = 500_000


def choose(parts: Weighted) -> Node:
    return parts[0][0] if len(parts) == 1 else choice(*zip(*parts, strict=True))


def negated(values: range, less: int = 0) -> range:
    return range(-values.start - less, -values.stop - less, -values.step)[::-1]


class Grouper:
    """Cuts the numbers of one range, and refuses a range that takes too many cuts."""

    def __init__(self, place: Place) -> None:
        self.place = place
        self.steps = 0

    def groups(self, values: Sequence[int], scale: int) -> dict[Sequence[int], list[int]]:
        """Return, for each set of remainders by ``scale``, the quotients that have just those."""
        groups: dict[Sequence[int], list[int]] = {}
        while values:
            self.steps += 1
            if self.steps > _MAX_STEPS:
                raise K2garbError("The range is too irregular to compile", self.place, "Use a rounder step")
            head = values[0] // scale
            cut, base = bisect_left(values, (head + 1) * scale), head * scale
            part, values = values[:cut], values[cut:]
            if isinstance(part, range):
                groups.setdefault(range(part.start - base, part.stop - base, part.step), []).append(head)
            else:
                groups.setdefault(tuple(value - base for value in part), []).append(head)
        return groups
