"""A range of numbers as a rule, in a language other than English."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from decimal import Decimal
from fractions import Fraction

from k2garb.errors import K2garbError, Place
from k2garb.grammar.number_groups import Grouper, Weighted, choose, negated
from k2garb.grammar.semantics.values import plain
from k2garb.grammar.tree import NULL, Choice, Node, Series, Tag, Token, choice, optional
from k2garb.locales.numerals import SCALES, find_numerals, spell_head, spell_number
from k2garb.text.numbers import Words
from k2garb.text.written_forms import decimal_readings

MAX_LISTED = 20_000
"""The most numbers in a range of which each is spelt out."""
_ALWAYS_LISTED = 201
_LISTED_AS_ONE_WORD = 2500


def locale_range(values: range, language: str, place: Place, tenths: Sequence[int] = (), multiplier: str = "1") -> Node:
    """Return an even choice of the numbers, as ``range_body`` does.

    A large range is made of thousands, hundreds and the rest. Where those are written as one word, more ranges are
    listed instead, so that the words are the ones that a model writes.
    """
    numerals, factor = find_numerals(language), Fraction(multiplier)
    if numerals.minus and not tenths and len(values) > (_LISTED_AS_ONE_WORD if numerals.scales else _ALWAYS_LISTED):
        times = Tag(f"out = out * {factor.numerator} / {factor.denominator}", "script")
        return Series((Tag(0, "literal"), _Composer(language, place).signed(values), times))
    _check_length(len(values) * (1 + len(tenths)), place)
    numbers = (whole + Decimal(digit) / 10 if digit else whole for whole in values for digit in (0, *tenths))
    items = [(_readings(number, language), Tag(plain(Fraction(number) * factor), "literal")) for number in numbers]
    return _listed(items, place)


def locale_ordinals(values: range, language: str, place: Place) -> Node:
    _check_length(len(values), place)
    if not spell_number(1, language, "ordinal"):
        cause = f"There are no built-in ordinals in the language {language}"
        raise K2garbError(cause, place, "List their words in a rule of your own")
    return _listed(((spell_number(value, language, "ordinal"), Tag(value, "literal")) for value in values), place)


def _check_length(length: int, place: Place) -> None:
    if length > MAX_LISTED:
        raise K2garbError(f"In this language, such a range holds at most {MAX_LISTED:,} numbers", place, "Narrow it")


def _readings(number: int | Decimal, language: str) -> Sequence[Words]:
    """A language that CLDR lacks is left with digits, which typed text can match."""
    if isinstance(number, int):
        return spell_number(number, language) or [(str(number),)]
    return decimal_readings(number, language)


def _listed(items: Iterable[tuple[Sequence[Words], Tag]], place: Place) -> Node:
    parts: Weighted = [
        (Series((Token(" ".join(words), place), tag)), 1 / len(readings))
        for readings, tag in items
        for words in readings
    ]
    return Choice(tuple(node for node, _ in parts), tuple(weight for _, weight in parts))


class _Composer:
    """Spells sorted numbers as parts, each of which adds its value to ``out``."""

    def __init__(self, language: str, place: Place) -> None:
        self.language, self.place, self.numerals = language, place, find_numerals(language)
        self.grouper = Grouper(place)
        self.known: dict[Sequence[int], Node] = {}

    def signed(self, values: range) -> Node:
        below = values[: bisect_left(values, 0)]
        parts: Weighted = []
        if above := values[len(below) :]:
            parts.append((self.spell(above), len(above)))
        if below:
            said = (self.one_of(self.numerals.minus), self.spell(negated(below)), Tag("out = -out", "script"))
            parts.append((Series(said), len(below)))
        return choose(parts)

    def spell(self, values: Sequence[int]) -> Node:
        if values not in self.known:
            parts: Weighted = []
            rest = values
            for scale in SCALES:
                cut = bisect_left(rest, scale)
                for tails, heads in self.grouper.groups(rest[cut:], scale).items():
                    parts += self.scaled([head * scale for head in heads], tails)
                rest = rest[:cut]
            self.known[values] = choose([*parts, (self.whole(rest), len(rest))] if rest else parts)
        return self.known[values]

    def scaled(self, heads: Sequence[int], tails: Sequence[int]) -> Weighted:
        parts: Weighted = [(self.whole(heads), len(heads))] if tails[0] == 0 else []
        if tails := tails[len(parts) :]:
            first = _listed(((spell_head(head, self.language), _add(head)) for head in heads), self.place)
            link = optional(self.one_of(self.numerals.link)) if self.numerals.link else NULL
            parts.append((Series((first, link, self.spell(tails))), len(heads) * len(tails)))
        return parts

    def whole(self, values: Iterable[int]) -> Node:
        return _listed(((spell_number(value, self.language), _add(value)) for value in values), self.place)

    def one_of(self, texts: Iterable[str]) -> Node:
        return choice(Token(text, self.place) for text in texts)


def _add(value: int) -> Tag:
    return Tag(f"out += {value}", "script")
