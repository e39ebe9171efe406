"""The one check of options and settings. A field of a dataclass says what it may hold, and what it is for."""

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields
from difflib import get_close_matches
from functools import cache
from numbers import Integral, Real
from typing import Any, NamedTuple, Protocol

from k2garb.errors import K2garbError, Place

OTHERS = "*"
"""In a mapping from intents, the key of all those that it does not name."""


class Kind(Protocol):
    """The values that a field may hold."""

    @property
    def wanted(self) -> str:
        """What to give, for a message."""

    def plain(self, value: object) -> object:
        """Return the value in the form that is stored, or None if it is not of this kind."""


class Flag:
    wanted = "true or false"

    def plain(self, value: object) -> bool | None:
        return value if isinstance(value, bool) else None


class Name:
    wanted = "a name"

    def plain(self, value: object) -> str | None:
        return value if isinstance(value, str) else None


@dataclass(frozen=True)
class Number:
    low: float = 0.0
    high: float = 1e6
    whole: bool = False

    @property
    def wanted(self) -> str:
        return f"a {'whole ' if self.whole else ''}number from {self.low:g} to {self.high:g}"

    def plain(self, value: object) -> float | None:
        if isinstance(value, bool) or not isinstance(value, Integral if self.whole else Real):
            return None
        number = int(value) if isinstance(value, Integral) else float(value)
        return number if self.low <= number <= self.high and math.isfinite(number) else None


@dataclass(frozen=True)
class Choice:
    """One of some names, in any letter case."""

    names: tuple[str, ...]

    @property
    def wanted(self) -> str:
        return f"one of: {', '.join(self.names)}"

    def plain(self, value: object) -> str | None:
        return value.lower() if isinstance(value, str) and value.lower() in self.names else None


@dataclass(frozen=True)
class ChoiceByIntent:
    """One choice for every intent, or a mapping from intents to choices."""

    choice: Choice

    @property
    def wanted(self) -> str:
        return f"{self.choice.wanted}; or a mapping from intents to those, with {OTHERS} for the rest"

    def plain(self, value: object) -> str | dict[str, str | None] | None:
        if not isinstance(value, Mapping):
            return self.choice.plain(value)
        chosen = {intent: self.choice.plain(each) for intent, each in value.items()}
        return chosen if all(isinstance(intent, str) and each for intent, each in chosen.items()) else None


class Phrases:
    """Written phrases. One string is one phrase."""

    wanted = "a list of phrases, each with a word in it"

    def plain(self, value: object) -> tuple[str, ...] | None:
        phrases = [value] if isinstance(value, str) else value
        if not isinstance(phrases, list | tuple | set | frozenset):
            return None
        if not all(isinstance(phrase, str) and any(map(str.isalnum, phrase)) for phrase in phrases):
            return None
        return tuple(phrases if isinstance(phrases, list | tuple) else sorted(phrases))


class Described(NamedTuple):
    """What :func:`described` was told of a field."""

    default: object
    kind: Kind
    about: str


def described(default: Any, kind: Kind, about: str, *, hashed: bool = True) -> Any:
    """Return a dataclass field that :func:`checked` and the command line understand."""
    return field(default=default, hash=hashed, metadata={"described": Described(default, kind, about)})


@cache
def schema(record: type) -> dict[str, Described]:
    """Return the described fields of a dataclass, by name."""
    return {each.name: each.metadata["described"] for each in fields(record) if "described" in each.metadata}


def checked(record: type, values: Mapping[str, object], noun: str, place: Place | None = None) -> dict[str, Any]:
    """Return values for fields of a dataclass in their stored form, without those that are None.

    :param noun: what a field is called in messages.
    """
    known, plain = schema(record), {}
    for name, value in values.items():
        if value is None:
            continue
        if name not in known:
            raise K2garbError(f"There is no {noun} {name!r}", place, suggestion(name, known))
        plain[name] = known[name].kind.plain(value)
        if plain[name] is None:
            raise K2garbError(f"{name} cannot be {value!r:.80}", place, f"Give {known[name].kind.wanted}")
    return plain


def suggestion(name: str, known: Iterable[str]) -> str:
    """Return the remedy for an unknown name: the known ones that are most like it."""
    folded = {each.casefold(): each for each in known}
    if near := get_close_matches(name.casefold(), folded, 1):
        return f"Perhaps you mean {folded[near[0]]!r}"
    if len(folded) <= 25:
        return f"Use one of: {', '.join(folded.values())}"
    return f"The closest are {', '.join(folded[each] for each in get_close_matches(name.casefold(), folded, 5, 0))}"


def locale_code(given: str | None, place: Place | None = None) -> str:
    """Return the language of a code such as ``pt-BR``; ``en`` if none is given."""
    if not (code := re.fullmatch(r"([a-z]{2,3})(?:[-_.].+)?", (given or "en").lower())):
        raise K2garbError(f"{given!r} is no locale", place, "Give a code such as en, de or pt-BR")
    return code[1]
