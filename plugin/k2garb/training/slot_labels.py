"""From a slot's label to the phrases that may have been said."""

import re
from collections.abc import Hashable, Mapping
from functools import cache
from numbers import Real

from k2garb.fsa.operations import Phrase, phrases_of
from k2garb.grammar import Grammar
from k2garb.grammar.tree import BUILTIN
from k2garb.text.spoken import spoken_variants

_MAX_LISTED = 50_000  # A slot with more phrases than this, such as a number, is tried only with its value's readings.
_MONEY = re.compile(r"(?:[A-Z]{3})?\d+\.\d\d")


class SlotLabels:
    """The phrases of a grammar's slots, by label. A built-in rule's name, as one word, stands for all its phrases."""

    def __init__(self, grammar: Grammar) -> None:
        self._grammar = grammar
        self._phrases_by_value = cache(self._list_phrases)

    def phrases(self, name: str, label: object) -> set[Phrase]:
        """Return the phrases that may give a slot this value, or one of its values."""
        found: set[Phrase] = set()
        for value in [label, *label] if isinstance(label, list) else [label]:
            found.update(self._phrases_by_value(name).get(comparable(value), ()), self.stated_phrases(value))
        return found

    def stated_phrases(self, value: object) -> list[Phrase]:
        """Return the phrases that fit a label whatever value the grammar gives them, such as its readings as text."""
        rules = [(BUILTIN + name,) for name in _computed_rules(value)]
        return [*spoken_variants(str(value), self._grammar.main_rule.language), *rules]

    def _list_phrases(self, name: str) -> dict[Hashable, list[Phrase]]:
        by_value: dict[Hashable, list[Phrase]] = {}
        for phrase in phrases_of(self._grammar.slot_phrases(name), _MAX_LISTED) or ():
            for span in self._grammar.find_values(phrase):
                if (span.name, span.start, span.end) == (name, 0, len(phrase)):
                    by_value.setdefault(comparable(span.value), []).append(phrase)
        return by_value


def comparable(value: object) -> Hashable:
    """Return a value without its letter case, its spacing, or whether a number is written as text."""
    if isinstance(value, Mapping):
        return frozenset((name, comparable(part)) for name, part in value.items())
    if isinstance(value, list | tuple):
        return tuple(map(comparable, value))
    if isinstance(value, Real) and not isinstance(value, bool):
        value = str(float(value)).removesuffix(".0")
    return " ".join(str(value).casefold().split())


def _computed_rules(value: object) -> tuple[str, ...]:
    """Return the built-in rules that have values of this form, and whose scripts cannot be run backwards."""
    if isinstance(value, Mapping) and "hour" in value:
        return ("time",)
    if isinstance(value, Mapping):
        return ("date",) if value.keys() & {"day", "weekday", "days_from_today"} else ()
    if isinstance(value, str):
        return ("currency",) if _MONEY.fullmatch(value) else ()
    return ("duration", "length") if type(value) in (int, float) else ()
