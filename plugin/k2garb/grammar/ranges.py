"""A range of numbers as a rule. Its size grows with the digits, not with the numbers."""

from bisect import bisect_left
from collections.abc import Sequence

from k2garb.errors import K2garbError, Place
from k2garb.grammar.locale_ranges import locale_range
from k2garb.grammar.number_groups import Grouper, Weighted, choose, negated
from k2garb.grammar.tree import NULL, Choice, Node, Series, Tag, Token, choice, optional
from k2garb.text import numbers


def range_body(values: range, language: str, place: Place, tenths: Sequence[int] = (), multiplier: str = "1") -> Node:
    """Return an even choice of the numbers. The value is the number.

    :param tenths: each number also stands with these tenths added.
    :param multiplier: a decimal by which the value is multiplied.
    """
    _check_bounds(values, place)
    if language != "en":
        return locale_range(values, language, place, tenths, multiplier)
    speller = Speller(place)
    parts: Weighted = [(speller.signed(values), 1)]
    if tenths:
        # -3 and five tenths is said "minus two point five".
        below = values[: bisect_left(values, 0)]
        for sign, wholes, digits in (
            (NULL, values[len(below) :], tenths),
            (speller.word("minus"), negated(below, 1), [10 - digit for digit in tenths]),
        ):
            if wholes:
                decimals = Choice(tuple(speller.word(numbers.SMALL[digit]) for digit in digits))
                said = Series((sign, speller.spell(wholes), speller.word("point"), decimals))
                parts.append((said, len(wholes) * len(tenths) / len(values)))
    return Series((choose(parts), Tag(multiplier, "number")))


def _check_bounds(values: range, place: Place) -> None:
    if max(abs(values.start), abs(values.stop) - 1) > numbers.LARGEST:
        raise K2garbError(f"The range goes past {numbers.LARGEST:,}", place, "Use a string of digits instead")


class Speller:
    """Spells sets of whole numbers in English, each equally likely, with readings such as "a hundred and five"."""

    def __init__(self, place: Place) -> None:
        self.place = place
        self.known: dict[tuple[Sequence[int], bool, str], Node] = {}
        self.grouper = Grouper(place)

    def word(self, text: str) -> Token:
        return Token(text, self.place)

    def signed(self, values: range, ordinal: bool = False) -> Node:
        _check_bounds(values, self.place)
        below = values[: bisect_left(values, 0)]
        parts: Weighted = []
        if above := values[len(below) :]:
            parts.append((self.unsigned(above, ordinal), len(above)))
        if below:
            minus = Choice((self.word("minus"), self.word("negative")))
            parts.append((Series((minus, self.unsigned(negated(below), ordinal))), len(below)))
        return choose(parts)

    def unsigned(self, values: range, ordinal: bool) -> Node:
        """Numbers from 1,100 to 9,999 are also said in hundreds, as in "twelve hundred"."""
        first, last = bisect_left(values, 1100), bisect_left(values, 10_000)
        if first == last:
            return self.spell(values, ordinal)
        middle = values[first:last]
        hundreds = choose(self._scaled(middle, 100, ordinal, "inner"))
        parts: Weighted = [(Choice((self.spell(middle, ordinal), hundreds), (3, 1)), len(middle))]
        return choose(
            parts + [(self.spell(rest, ordinal), len(rest)) for rest in (values[:first], values[last:]) if rest]
        )

    def spell(self, values: Sequence[int], ordinal: bool = False, role: str = "whole") -> Node:
        """Spell sorted numbers that are the ``whole``, its first ``head`` ("a" thousand), or ``inner``."""
        if (values, ordinal, role) not in self.known:
            parts: Weighted = []
            rest = values
            for scale in numbers.SCALES:
                cut = bisect_left(rest, scale)
                parts += self._scaled(rest[cut:], scale, ordinal, role)
                rest = rest[:cut]
            self.known[values, ordinal, role] = choose(self._small(rest, ordinal, role) + parts)
        return self.known[values, ordinal, role]

    def _small(self, values: Sequence[int], ordinal: bool, role: str) -> Weighted:
        say = numbers.ordinal if ordinal else numbers.cardinal
        parts: Weighted = [(self.word(say(value)[0]), 1) for value in values if value < 20 or value % 10 == 0]
        if role == "head" and 1 in values:
            parts[0] = (Choice((self.word("one"), self.word("a"))), 1)
        for units, tens in self.grouper.groups([value for value in values if value > 20 and value % 10], 10).items():
            first = choice(self.word(numbers.TENS[10 * ten]) for ten in tens)
            parts.append((Series((first, choice(self.word(say(u)[0]) for u in units))), len(tens) * len(units)))
        return parts

    def _scaled(self, values: Sequence[int], scale: int, ordinal: bool, role: str) -> Weighted:
        """Spell numbers as heads, the word for ``scale``, and tails. Heads with the same tails share them."""
        parts: Weighted = []
        for tails, heads in self.grouper.groups(values, scale).items():
            some, hundred = bisect_left(tails, 1), bisect_left(tails, 100)
            rests: Weighted = []
            if small := tails[some:hundred]:
                link = optional(self.word("and"))
                rests.append((Series((link, self.spell(small, ordinal, "inner"))), len(small)))
            if large := tails[hundred:]:
                rests.append((self.spell(large, ordinal, "inner"), len(large)))
            endings: Weighted = []
            if some:
                endings.append((self.word(numbers.ordinal(scale)[1] if ordinal else numbers.SCALES[scale]), 1))
            if rests:
                endings.append((Series((self.word(numbers.SCALES[scale]), choose(rests))), len(tails) - some))
            head = self.spell(tuple(heads), False, "inner" if role == "inner" else "head")
            parts.append((Series((head, choose(endings))), len(heads) * len(tails)))
        return parts
