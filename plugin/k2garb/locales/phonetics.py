"""The distance between two pronunciations, in IPA with a letter for each phone."""

import re
from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import accumulate, product
from typing import NamedTuple

_VOWELS = "Vaeiouyæɑɒɔəɚɛɪʊʌø"
# Phones that share a group are half an edit apart: voicing pairs, and neighbours in place or manner.
_NEIGHBOURS = ("pb", "td", "kɡ", "fv", "θð", "sz", "ʃʒʧʤ", "mnŋ", "fθ", "sʃ", "dð", "bv", "ɚɹ", "lɹw", _VOWELS)
# These are a quarter of an edit from any vowel: reduced vowels, and the one that a spelling leaves open.
_VAGUE = "Vəɚɪ"
# These are half an edit from nothing, since speakers drop them.
_WEAK = "Vətdhɹj"
_DOUBLED = re.compile(r"(.)\1+")
_COMPARED = 4  # Pronunciations of each side.


class PhoneEdits(NamedTuple):
    """The cheapest weighted edits from one pronunciation to another.

    :param added: the part of ``total`` for the phones that only the second has.
    :param more_syllables: how many more vowels the second has.
    """

    total: float = 0.0
    added: float = 0.0
    more_syllables: int = 0


def phone_edits(first: Sequence[str], second: Sequence[str]) -> PhoneEdits:
    """Compare two phrases, given the pronunciations of each. The nearest two count."""
    if not set(first).isdisjoint(second):
        return PhoneEdits()
    pairs = product(first[:_COMPARED], second[:_COMPARED])
    return min(_edits(_DOUBLED.sub(r"\1", one), _DOUBLED.sub(r"\1", other)) for one, other in pairs)


def phone_distance(first: Sequence[str], second: Sequence[str]) -> float:
    return phone_edits(first, second).total


@lru_cache(maxsize=10_000)
def _edits(first: str, second: str) -> PhoneEdits:
    """Each cell of the table has the total, and its part that is added."""
    adding = [_dropping(other) for other in second]
    row = [(total, total) for total in accumulate(adding, initial=0.0)]
    for phone in first:
        drop, above = _dropping(phone), row
        row = [(above[0][0] + drop, 0.0)]
        for other, add, diagonal, up in zip(second, adding, above, above[1:], strict=False):
            changed, left = (diagonal[0] + _changing(phone, other), diagonal[1]), row[-1]
            row.append(min(changed, (up[0] + drop, up[1]), (left[0] + add, left[1] + add)))
    return PhoneEdits(*row[-1], _syllables(second) - _syllables(first))


def _syllables(phones: str) -> int:
    return sum(phone in _VOWELS for phone in phones)


def _dropping(phone: str) -> float:
    return 0.5 if phone in _WEAK else 1.0


@cache
def _changing(phone: str, other: str) -> float:
    if phone == other:
        return 0.0
    if phone in _VOWELS and other in _VOWELS and (phone in _VAGUE or other in _VAGUE):
        return 0.25
    return 0.5 if any(phone in group and other in group for group in _NEIGHBOURS) else 1.0
