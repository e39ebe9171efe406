"""The distance between two pronunciations, in IPA with a letter for each phone."""

import re
from collections.abc import Sequence
from functools import cache
from itertools import product

_VOWELS = "Vaeiouyæɑɒɔəɚɛɪʊʌø"
# Phones that share a group are half an edit apart: voicing pairs, and neighbours in place or manner.
_NEIGHBOURS = ("pb", "td", "kɡ", "fv", "θð", "sz", "ʃʒʧʤ", "mnŋ", "fθ", "sʃ", "dð", "bv", "ɚɹ", "lɹw", _VOWELS)
# These are a quarter of an edit from any vowel: reduced vowels, and the one that a spelling leaves open.
_VAGUE = "Vəɚɪ"
# These are half an edit from nothing, since speakers drop them.
_WEAK = "Vətdhɹj"
_DOUBLED = re.compile(r"(.)\1+")
_COMPARED = 4  # Pronunciations of each side.


def phone_distance(first: Sequence[str], second: Sequence[str]) -> float:
    """Return the least weighted edit distance between two phrases, given the pronunciations of each."""
    if not set(first).isdisjoint(second):
        return 0.0
    pairs = product(first[:_COMPARED], second[:_COMPARED])
    return min(_edits(_DOUBLED.sub(r"\1", one), _DOUBLED.sub(r"\1", other)) for one, other in pairs)


def _edits(first: str, second: str) -> float:
    row = [0.0]
    for phone in second:
        row.append(row[-1] + _dropping(phone))
    for phone in first:
        above, row = row, [row[0] + _dropping(phone)]
        for index, other in enumerate(second):
            changed = above[index] + _changing(phone, other)
            row.append(min(changed, above[index + 1] + _dropping(phone), row[index] + _dropping(other)))
    return row[-1]


def _dropping(phone: str) -> float:
    return 0.5 if phone in _WEAK else 1.0


@cache
def _changing(phone: str, other: str) -> float:
    if phone == other:
        return 0.0
    if phone in _VOWELS and other in _VOWELS and (phone in _VAGUE or other in _VAGUE):
        return 0.25
    return 0.5 if any(phone in group and other in group for group in _NEIGHBOURS) else 1.0
