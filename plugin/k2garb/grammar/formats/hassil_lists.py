"""A hassil list as it is written: values, a range of numbers, or a wildcard."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

from k2garb.config.yaml import Yaml
from k2garb.errors import K2garbError, Place
from k2garb.grammar.formats.grammar_file import language_of
from k2garb.grammar.ranges import range_body
from k2garb.grammar.tree import Node

_FRACTIONS = {"halves": (5,), "tenths": tuple(range(1, 10))}


class Value(NamedTuple):
    """A list's value: the text or template that is said, what its slot returns, and its context."""

    text: Yaml
    out: Any
    context: dict[str, Any]


class SlotList:
    """A list from all its definitions. The last decides its kind, and the values of all add up."""

    def __init__(self, name: str, definitions: Sequence[Yaml]) -> None:
        self._definitions = definitions
        self.place = definitions[-1].place
        kinds = [kind for kind in ("values", "range", "wildcard") if kind in definitions[-1].members()]
        if not kinds:
            raise K2garbError(f"The list {name} has no content", self.place, "Give values, range or wildcard")
        self.kind = kinds[0]

    @cached_property
    def values(self) -> list[Value]:
        sources = [each.members().get("values") for each in self._definitions if self.kind == "values"]
        values = (_value(item) for source in sources if source for item in source.items())
        return [value for value in values if value.text.text().strip()]

    @cached_property
    def context_keys(self) -> set[str]:
        return {key for value in self.values for key in value.context}

    def numbers(self, language: str) -> Node:
        """Return the node of a range. Later definitions may change single fields, such as ``to``."""
        source = self._definitions[-1].member("range")
        fields = {key: value for each in self._definitions for key, value in each.section("range").items()}
        first, last = (int((fields.get(key) or source.member(key)).number()) for key in ("from", "to"))
        step = int(fields["step"].number()) if "step" in fields else 1
        fractions = fields["fractions"].text() if "fractions" in fields else ""
        if fractions and fractions not in _FRACTIONS:
            raise K2garbError(f"There are no fractions {fractions!r}", source.place, "Use halves or tenths")
        if "words_language" in fields:
            language = language_of(fields["words_language"].text())
        multiplier = repr(fields["multiplier"].number()) if "multiplier" in fields else "1"
        numbers = inclusive_range(first, last, step, source.place)
        return range_body(numbers, language, source.place, _FRACTIONS.get(fractions, ()), multiplier)


def inclusive_range(first: int, last: int, step: int, place: Place) -> range:
    if first > last or step < 1:
        raise K2garbError("The range holds no number", place, "Count upwards, with a step of 1 or more")
    return range(first, last + 1, step)


def _value(item: Yaml) -> Value:
    if item.is_scalar:
        return Value(item, None, {})
    fields = item.members()
    context = {key: value.value() for key, value in item.section("context").items()}
    return Value(item.member("in"), fields["out"].value() if "out" in fields else None, context)
