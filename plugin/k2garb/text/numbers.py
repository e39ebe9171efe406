"""Numbers as English words."""

import re
from collections.abc import Sequence
from fractions import Fraction
from functools import cache

Words = tuple[str, ...]

_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen "
    "sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
SMALL = tuple(_SMALL.split())
TENS = dict(zip(range(20, 100, 10), _TENS.split(), strict=True))
SCALES = {10**12: "trillion", 10**9: "billion", 10**6: "million", 1000: "thousand", 100: "hundred"}
LARGEST = 10**15 - 1

_ORDINALS = {
    "one": "first",
    "two": "second",
    "three": "third",
    "five": "fifth",
    "eight": "eighth",
    "nine": "ninth",
    "twelve": "twelfth",
}


def cardinal(number: int, with_and: bool = False) -> Words:
    """Spell a number from 0 to ``LARGEST`` in English; ``with_and`` gives "one hundred and five"."""
    if number < 20:
        return (SMALL[number],)
    if number < 100:
        return (TENS[number - number % 10], *(cardinal(number % 10) if number % 10 else ()))
    scale = next(scale for scale in SCALES if number >= scale)
    head, rest = divmod(number, scale)
    link = ("and",) if with_and and rest < 100 else ()
    tail = (*link, *cardinal(rest, with_and)) if rest else ()
    return (*cardinal(head, with_and), SCALES[scale], *tail)


def ordinal(number: int) -> Words:
    """Spell "twenty first" and the like."""
    *head, last = cardinal(number)
    return (*head, _ORDINALS.get(last) or re.sub("y$", "ie", last) + "th")


def read_number(words: Sequence[str]) -> int | Fraction:
    """Invert :func:`cardinal` and :func:`ordinal`. Also reads "a hundred", "minus" and "point"."""
    values = _word_values()
    point = words.index("point") if "point" in words else len(words)
    total = group = 0
    for word in words[:point]:
        value = values.get(word, 0)
        if value == 100:
            group *= 100
        elif value > 100:
            total, group = total + group * value, 0
        else:
            group += value
    number: int | Fraction = total + group
    for place, word in enumerate(words[point + 1 :], 1):
        number += Fraction(values.get(word, 0), 10**place)
    return -number if words[0] in ("minus", "negative") else number


@cache
def _word_values() -> dict[str, int]:
    values = [*range(20), *TENS, *SCALES]
    return {spell(value)[-1]: value for value in values for spell in (cardinal, ordinal)} | {"a": 1}


def digit_readings(digits: str) -> list[Words]:
    """Read digits one by one, with "zero" and with "oh"."""
    plain = tuple(SMALL[int(digit)] for digit in digits)
    return list(dict.fromkeys([plain, tuple("oh" if word == "zero" else word for word in plain)]))


def pair_reading(head: int, tail: int) -> Words:
    """Read a year, room or time in two parts: "nineteen oh five"."""
    if tail == 0:
        return (*cardinal(head), "hundred")
    return (*cardinal(head), *(("oh",) if tail < 10 else ()), *cardinal(tail))


def integer_readings(written: str) -> list[Words]:
    """Return the usual English readings of a string of digits, the commonest first."""
    digits = written.replace(",", "")
    if len(digits) > 15 or (len(digits) > 1 and int(digits[0]) == 0):
        return digit_readings(digits)
    number = int(digits)
    readings = [cardinal(number), cardinal(number, with_and=True)]
    if number in SCALES or 100 < number < 200:
        readings += [("a", *words[1:]) for words in readings]
    if "," not in written and len(digits) > 2:
        if len(digits) <= 4 and number % 1000:
            readings.append(pair_reading(*divmod(number, 100)))
        readings += digit_readings(digits)
    return list(dict.fromkeys(readings))
