"""The readings of digits and symbols in a language other than English, by its locale's file.

>>> token_readings("2,5", "de")[0], token_readings("3,50 €", "de")[0]
(('zwei', 'komma', 'fünf'), ('drei', 'euro', 'fünfzig'))
"""

import re
from collections.abc import Callable, Iterable, Sequence
from decimal import Decimal
from functools import cache
from itertools import chain, islice, product
from math import prod

from k2garb.locales.numerals import SCALES, find_numerals, spell_digits, spell_head, spell_number
from k2garb.locales.writing import find_writing
from k2garb.text.numbers import Words

MAX_VARIANTS = 48
"""The most readings of one name. Those that depart from the usual reading earliest are left out."""

LETTER = r"[^\s\d!-@\[-`{-~°£€¢]"

_LONGEST_NUMBER = 15
_SPACED = r"(?<![\d.,:])[1-9]\d{0,2}(?:\s\d{3})+(?!\d)"
_TIME = r"(?:[01]?\d|2[0-4])[:.][0-5]\d(?![\d])"
_CURRENCY = "[$£€]"


def split_tokens(text: str, language: str) -> list[str]:
    """Split at white space, but not within "2 000", "3,50 €" or "7:30 Uhr", whose parts are not read one by one."""
    return [" ".join(token.split()) for token in _token_pattern(language).findall(text)]


def token_readings(token: str, language: str, read_word: Callable[[str], Words] = lambda text: (text,)) -> list[Words]:
    """Return a token's readings, the commonest first. ``read_word`` reads a run of letters."""
    writing, parts, number_end = find_writing(language), [], -1
    for piece in _piece_pattern(language).finditer(token):
        kind, text = piece.lastgroup, piece[0]
        if kind == "word":
            units = unit_readings(text, language) if piece.start() == number_end else []
            parts.append([*units, read_word(text)])
        elif kind == "symbol":
            parts.append(_split(writing.symbols.get(text.lower()) or writing.symbols.get(text[0], "")))
        else:
            readings = _READERS[kind or ""](text, language)
            parts.append([tuple(chain.from_iterable(map(read_word, words))) for words in readings])
        number_end = piece.end() if kind in ("number", "time") else -1
    return combine(parts) if parts else []


def unit_readings(token: str, language: str) -> list[Words]:
    """Return what an abbreviation such as "min" says after a number, if it is one."""
    readings = find_writing(language).units.get(token.rstrip(".,!?").lower())
    return _split(readings) if readings else []


def decimal_readings(number: Decimal, language: str) -> list[Words]:
    """Return the readings of a number with up to two decimal places."""
    return _number(str(number), language)


def combine(parts: Sequence[Sequence[Words]]) -> list[Words]:
    """Return the readings of parts in a row. If there are too many, those of the parts' commonest readings are kept."""
    sizes = [len(part) for part in parts]
    if len(parts) <= MAX_VARIANTS:
        while prod(sizes) > MAX_VARIANTS:
            sizes[sizes.index(max(sizes))] -= 1
    choices = product(*(part[:size] for part, size in zip(parts, sizes, strict=True)))
    return list(dict.fromkeys(tuple(chain.from_iterable(choice)) for choice in islice(choices, MAX_VARIANTS)))


@cache
def _token_pattern(language: str) -> re.Pattern[str]:
    word = find_writing(language).clock_word
    clock = rf"|{_TIME}\s(?i:{word})(?!{LETTER})" if word else ""
    amount = rf"(?:{_SPACED}|\d[\d.]{{0,20}})(?:,\d\d?)?"
    return re.compile(rf"(?:{amount}\s{_CURRENCY}|{_CURRENCY}\s{amount}|-?{_SPACED}{clock}|[<>≤≥]\s-?\d)\S*|\S+")


@cache
def _piece_pattern(language: str) -> re.Pattern[str]:
    writing = find_writing(language)
    marks = re.escape(writing.group_mark.strip() or ("." if writing.group_mark else ".,"))
    number = rf"(?:{_SPACED}|[1-9]\d{{0,2}}(?:[{marks}]\d{{3}})+(?!\d)|\d+)(?:[.,]\d+)?"
    ordinals = "|".join(map(re.escape, sorted(writing.ordinal_marks, key=len, reverse=True))) or "(?!)"
    clock = rf"{_TIME}\ ?(?i:{writing.clock_word or '(?!)'})(?!{LETTER})"
    return re.compile(
        rf"""(?P<time>{clock}|(?=\d\d?:){_TIME})
        | (?P<money>(?:^-)?(?:{_CURRENCY}\ ?-?{number}|(?<![\d.,]){number}\ ?{_CURRENCY}))
        | (?P<ordinal>\d{{1,3}}(?i:{ordinals})(?!{LETTER}|\d))
        | (?P<number>(?:^-)?{number}|^-?[.,]\d+)
        | (?P<word>{LETTER}+(?:'{LETTER}+)*)
        | (?P<symbol>°[CFcf](?!{LETTER})|[&%+°$£€])""",
        re.VERBOSE,
    )


def _split(readings: str) -> list[Words]:
    return [tuple(reading.split()) for reading in readings.split("|")]


def _words(texts: Iterable[str]) -> list[Words]:
    return [tuple(text.split()) for text in texts]


def _whole_and_fraction(text: str, language: str) -> tuple[str, str]:
    """The last point or comma is a decimal mark, unless it is the language's group mark before three digits."""
    mark = find_writing(language).group_mark
    found = re.fullmatch(r"(.*)([.,])(\d+)", text)
    if not found:
        return text, ""
    is_group = len(found[3]) == 3 and re.fullmatch(r"[1-9]\d{0,2}([.,]\d{3})*", found[1])
    if is_group and (not mark or found[2] == (mark.strip() or ".")):
        return text, ""
    return found[1], found[3]


def _number(text: str, language: str) -> list[Words]:
    whole, fraction = _whole_and_fraction(text.removeprefix("-"), language)
    digits = re.sub(r"\D", "", whole) or "0"
    readings = _decimal(digits, fraction, language) if fraction else _integer(digits, language, whole == digits)
    if "." in text and re.fullmatch(_TIME, text):
        readings += _time(text, language)
    if " " in whole and not fraction:  # "2 100" may also be two numbers, as in "lampe 2 100 %".
        apart = combine([_integer(group, language) for group in whole.split()])
        is_one = find_writing(language).group_mark == " " or " 0" in whole
        readings = _interleaved(*((readings, apart) if is_one else (apart, readings)))
        readings.insert(2, spell_digits(digits, language))
    if not text.startswith("-"):
        return readings
    if signs := _words(find_numerals(language).minus):
        return combine([signs, readings])
    written = f"-{digits}.{fraction}".rstrip(".")
    is_short = len(written) <= _LONGEST_NUMBER
    by_rules = spell_number(Decimal(written) if fraction else int(written), language) if is_short else ()
    return list(by_rules) or [(written,)]


def _interleaved(first: Sequence[Words], second: Sequence[Words]) -> list[Words]:
    return list(dict.fromkeys([*first[:1], *second[:1], *first[1:], *second[1:]]))


def _integer(digits: str, language: str, may_be_code: bool = True) -> list[Words]:
    if len(digits) > _LONGEST_NUMBER:
        return [spell_digits(digits, language)]
    number = int(digits)
    readings = list(spell_number(number, language))
    if not readings:
        return [(digits,)]
    if number > 100 and find_numerals(language).scales:
        readings.insert(1, _in_groups(number, language))
    if len(digits) == 1 or not may_be_code:
        return readings
    years = spell_number(number, language, "year") if 1100 <= number < 2000 else ()
    one_by_one = [spell_digits(digits, language)]
    if int(digits[0]) == 0:
        return _interleaved(one_by_one, readings if len(digits) == 2 else [])
    return _interleaved([*readings, *years], one_by_one)


def _in_groups(number: int, language: str) -> Words:
    """Say thousands, hundreds and the rest as words of their own, as a large range does."""
    scale = next((scale for scale in SCALES if number >= scale), 1)
    if not (rest := number % scale):
        return spell_number(number, language)[0]
    return spell_head(number - rest, language)[0] + _in_groups(rest, language)


def _decimal(whole: str, fraction: str, language: str) -> list[Words]:
    points, tails = _words(find_numerals(language).point), [spell_digits(fraction, language)]
    if len(fraction) <= 3 and int(fraction[0]):
        tails += spell_number(int(fraction), language)[:1]
    heads = _integer(whole, language, False)
    plain = combine([heads, points, tails])
    if not any(map(int, fraction)):
        return _interleaved(plain, heads)
    is_short = len(whole + fraction) <= _LONGEST_NUMBER
    by_rules = spell_number(Decimal(f"{whole}.{fraction}"), language) if is_short else ()
    return _interleaved(plain, by_rules) or [(f"{whole}.{fraction}",)]


def _ordinal(text: str, language: str) -> list[Words]:
    """A full stop may only end the sentence, so the cardinal comes first."""
    digits = re.sub(r"\D", "", text)
    ordinals, cardinals = spell_number(int(digits), language, "ordinal"), _integer(digits, language)
    return _interleaved(cardinals, ordinals) if text.endswith(".") or not ordinals else list(ordinals)


def _time(text: str, language: str) -> list[Words]:
    writing = find_writing(language)
    hour, minute = re.findall(r"\d+", text)
    minutes = _integer(str(int(minute)), language, False)[:2]
    if int(minute) < 10:
        minutes.append(spell_digits(minute, language))
    fields = {"{hour}": _integer(str(int(hour)), language, False)[:4], "{minute}": minutes}
    forms = _split(writing.clock if int(minute) else writing.full_hour)
    readings = [words for form in forms for words in combine([fields.get(word, [(word,)]) for word in form])]
    total = spell_number(int(hour) + int(minute), language) if int(minute) else ()  # "20:05" is not "vingt cinq".
    return [words for words in readings if words not in total] or readings


def _money(text: str, language: str) -> list[Words]:
    amount = re.sub(_CURRENCY, "", text).replace("- ", "-").strip()
    names = _split(find_writing(language).symbols.get(re.findall(_CURRENCY, text)[0], ""))
    whole, cents = _whole_and_fraction(amount, language)
    as_written = combine([_number(amount, language), names])
    if len(cents) != 2 or names == [()]:
        return as_written
    small = _integer(str(int(cents)), language, False)[:1] if int(cents) else [()]
    return _interleaved(combine([_number(whole, language), names, small]), as_written)


_READERS = {"number": _number, "ordinal": _ordinal, "time": _time, "money": _money}
