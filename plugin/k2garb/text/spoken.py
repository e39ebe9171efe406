"""Written text to spoken, lower-case words. Grammars, lists, training text and references all use this.

>>> spoken_words("Set PM2.5 on the kitchen_lamp")
['set', 'p', 'm', 'two', 'point', 'five', 'on', 'the', 'kitchen', 'lamp']
>>> spoken_variants("R&B")
[('r', 'and', 'b'), ('r', 'n', 'b')]
"""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache, partial
from itertools import chain, islice, pairwise, product

from k2garb.locales.numerals import spell_number
from k2garb.locales.writing import find_writing
from k2garb.result import GARB
from k2garb.text import numbers
from k2garb.text.abbreviations import (
    ABBREVIATIONS,
    COMPARISONS,
    CURRENCIES,
    FRACTIONS,
    INITIALISMS,
    ROMAN,
    SHORT_WORDS,
    SYMBOLS,
    UNITS,
)
from k2garb.text.numbers import Words
from k2garb.text.written_forms import LETTER, MAX_VARIANTS, combine, split_tokens, token_readings, unit_readings

UNSPACED = ("zh", "yue", "ja", "th")
"""Languages in which each character counts as a word, so that spaces do not matter."""

_DOTLESS_I = ("tr", "az")
_NUMBER = r"(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?"
_PIECE = re.compile(
    rf"""(?P<time>(?:[01]?\d|2[0-4])(?::[0-5]\d(?!\d)|\.[0-5]\d(?=(?i:[ap]\.?m)\b)))
    | (?P<fraction>(?<![/\d])(?:1/[2348]|2/3|3/4)(?![/\d]))
    | (?P<degrees>°[CFcf](?!{LETTER}))
    | (?P<money>(?:^-)?[$£€]-?{_NUMBER})
    | (?P<ordinal>\d{{1,15}}(?i:st|nd|rd|th)(?!{LETTER}))
    | (?P<decade>(?:1\d|20)?[1-9]0'?[sS](?!{LETTER}))
    | (?P<number>(?:^-)?(?:{_NUMBER}|^\.\d+))
    | (?P<word>{LETTER}+(?:'{LETTER}+)*)
    | (?P<dot>(?<={LETTER}{{2}})\.(?={LETTER}{{2}}))
    | (?P<symbol>[&%+@=°$£€¢]|\#|^\*$)""",
    re.VERBOSE,
)
_DECIMAL_COMMA = re.compile(r"(?<=\d),(?=\d\d?(?!\d))")  # Or "20,5" would be read as twenty five.
_PRICE_RANGE = re.compile(rf"([$£€]{_NUMBER})[-/ ](?=[$£€]?\d)")  # Or "$20-30" would be 20 dollars and 30 cents.
_COMPARISON = re.compile(r"[<>≤≥] ?(?=[-$£€\d][^>]*$)")
_COMPARED = re.compile(r"[<>≤≥] (?=[-$£€]?\d)\S+|\S+")
_DASH = re.compile(r"^[‐‑‒–](?=[$£€]?\d)")  # Word processors put one for a minus sign.
_BEFORE_A_TIME = ("at", "until", "till")
_DOTTED_TIME = re.compile(r"([01]?\d|2[0-3])\.([0-5]\d)[.,?!]?")
_CONSONANTS = re.compile("[b-df-hj-np-tv-xz]{2,6}")
_SAME = str.maketrans({"’": "'", "‘": "'", "ʼ": "'", "´": "'", "`": "'", "−": "-", "\xad": None})


def spoken_words(text: str, language: str = "en") -> list[str]:
    """Return the usual reading of written text. ``GARB`` stays as it is."""
    tokens = written_tokens(text, language)
    return [word for token in tokens for word in ((GARB,) if token == GARB else _token_variants(token, language)[0])]


def written_tokens(text: str, language: str = "en") -> list[str]:
    """Split text into the tokens that are read one by one. Outside English, "2 000" and "3,50 €" are one each."""
    if language != "en":
        return split_tokens(text, language)
    return _COMPARED.findall(text) if any(sign in text for sign in COMPARISONS) else text.split()


def numerals_said_as_one(text: str, language: str = "en") -> list[tuple[int, int]]:
    """Return the numbers side by side whose words are also those of their sum.

    >>> numerals_said_as_one("20 5 or 100-5, not 5 20")
    [(20, 5), (100, 5)]
    """
    pairs = pairwise(re.finditer(r"\d{1,9}", text))
    near = [
        (int(a[0]), int(b[0])) for a, b in pairs if re.fullmatch(r"[.,;]?\s+|\s*[-–/]\s*", text[a.end() : b.start()])
    ]

    def spell(number: int) -> Sequence[Words]:
        return [numbers.cardinal(number)] if language == "en" else spell_number(number, language)

    whole = " ".join(token for token in written_tokens(text, language) if " " in token)  # As "2 100" is.
    return [
        (first, second)
        for first, second in near
        if f"{first} {second}" not in whole
        and any(head + tail in spell(first + second) for head in spell(first) for tail in spell(second))
    ]


def spoken_variants(token: str, language: str = "en") -> list[Words]:
    """Return the usual readings of a token or a name of several words, the commonest first.

    Punctuation alone has the one reading ``()``.
    """
    parts = variants_of_each(written_tokens(token, language), language)
    return _combine(parts) if language == "en" or len(parts) == 1 else combine(parts)


def variants_of_each(tokens: Sequence[str], language: str = "en") -> list[tuple[Words, ...]]:
    """Return each token's readings, with those that the token before it allows, as in ``2 m`` and ``No. 5``."""
    found = [_token_variants(token, language) for token in tokens]
    for index in range(1, len(tokens)):
        before, token = tokens[index - 1], tokens[index]
        if language != "en":
            units = unit_readings(token, language) if before[-1].isdigit() else []
            found[index] = tuple(dict.fromkeys((*found[index], *units)))
        elif before[-1].isdigit() and (unit := UNITS.get(token.rstrip(".,").lower())):
            found[index] = tuple(dict.fromkeys((*found[index], *_split(unit))))
        elif token[0].isdigit() and before.lower() == "no.":
            found[index - 1] += (("number",),)
        elif before.lower() in _BEFORE_A_TIME and (time := _DOTTED_TIME.fullmatch(token)):
            found[index] += _token_variants(f"{time[1]}:{time[2]}", language)
        elif before.isdigit() and token in FRACTIONS:
            found[index] += (("and", *_split(FRACTIONS[token])[-1]),)
    return found


def lower_case(text: str, language: str = "en") -> str:
    """Return text in lower case. In Turkish and Azerbaijani, I has no dot and İ has one.

    A letter that the language writes in two ways, such as the Russian ё, takes one of them.

    >>> lower_case("IŞIK İYİ", "tr"), lower_case("İzmir")
    ('ışık iyi', 'izmir')
    """
    if language in _DOTLESS_I:
        text = unicodedata.normalize("NFC", text).replace("I", "ı")
    text = text.replace("İ", "i").lower()
    for letter, usual in () if text.isascii() else find_writing(language).letters.items():
        text = text.replace(letter, usual)
    return text


def fold_accents(word: str, language: str = "en") -> str:
    """Return a word without its accents. A letter with a sound of its own in the language stays.

    >>> fold_accents("señalé"), fold_accents("señalé", "es")
    ('senale', 'señale')
    """
    if word.isascii():
        return word
    own = find_writing(language).own_letters
    parts = (part for char in word for part in (char if char in own else unicodedata.normalize("NFD", char)))
    return "".join(part for part in parts if not unicodedata.combining(part))


def in_capitals(texts: Iterable[str]) -> bool:
    """Tell whether most of these are in capitals, so that capitals do not mark an initialism."""
    return sum(1 if text.isupper() else -1 for text in texts if text.lower() != text.upper()) > 0


def _combine(parts: Sequence[Sequence[Words]]) -> list[Words]:
    if len(parts) == 1:
        return list(parts[0])
    if len(parts) == 2 and len(parts[0]) == 1 == len(parts[1]):  # Most names in long lists.
        return [parts[0][0] + parts[1][0]]
    readings = (tuple(chain.from_iterable(choice)) for choice in product(*parts))
    return list(dict.fromkeys(islice(readings, MAX_VARIANTS)))


@lru_cache(maxsize=1 << 16)
def _token_variants(token: str, language: str) -> tuple[Words, ...]:
    if token.isascii() and token.isalpha():
        return tuple(_word(token)) if language == "en" else (_plain_word(token, language),)
    if sign := _COMPARISON.match(token):  # Where it has no words it is kept, or "<5" would be five.
        said = _split(COMPARISONS[token[0]]) if language == "en" else [(token[0],)]
        return tuple(_combine([said, _token_variants(token[sign.end() :], language)]))
    text = _clean(token)
    readings = (
        _english(text) if language == "en" else token_readings(text, language, partial(_plain_word, language=language))
    )
    if not readings:
        # A picture is kept, so that it is reported as unspellable instead of vanishing.
        return ((token,),) if any(unicodedata.category(char) == "So" for char in token) else ((),)
    return tuple(dict.fromkeys(readings))


def _plain_word(text: str, language: str) -> Words:
    word = lower_case(text, language)
    return tuple(re.findall(r"[a-z']+|\S", word)) if language in UNSPACED else (word,)


def _english(text: str) -> list[Words]:
    text = _DECIMAL_COMMA.sub(".", text) if text.rstrip(",").count(",") == 1 else text
    text = _PRICE_RANGE.sub(r"\1 to ", text)
    parts = []
    number_end = -2
    for piece in _PIECE.finditer(text):
        if piece.start() == number_end and piece[0].lower() in UNITS:
            parts.append([*_split(UNITS[piece[0].lower()]), *_word(piece[0])])
        elif piece.start() == number_end + 1 and text[number_end:].lower() == "'s":
            parts[-1] = [(*words[:-1], words[-1] + "'s") for words in parts[-1]]
        else:
            parts.append(_piece(piece))
        number_end = piece.end() if piece.lastgroup in ("number", "time") else -2
    readings = _combine(parts) if parts else []
    if re.fullmatch(r"[a-z]{1,2}-[a-z]{2,}", text.lower()):
        readings.append((text.lower().replace("-", ""),))
    return readings


def _clean(token: str) -> str:
    if not token.isascii():
        token = re.sub("[™®©]|(?=[¼-¾⅓-⅞])", " ", _DASH.sub("-", token).translate(_SAME))
        token = "".join(
            char if char.isascii() or char in "°£€¢" or unicodedata.category(char)[0] in "LMN" else " "
            for char in unicodedata.normalize("NFKC", token).replace("⁄", "/")
        )
    return re.sub(r"[\x00-\x1f\x7f]", " ", token.replace("`", "'"))


def _split(readings: str) -> list[Words]:
    return [tuple(reading.split()) for reading in readings.split("|")]


def _piece(piece: re.Match[str]) -> list[Words]:
    kind, text = piece.lastgroup, piece[0]
    if kind == "word":
        return _word(text)
    if kind == "time":
        hour, minute = map(int, re.split("[:.]", text))
        if minute:
            return [numbers.pair_reading(hour, minute)] + [(*numbers.pair_reading(12, minute), "a", "m")] * (hour == 0)
        return [(*numbers.cardinal(hour), *rest) for rest in _split("o'clock||hundred")]
    if kind == "fraction" and piece.string[: piece.start()].rstrip()[-1:].isdigit():
        return [("and", *_split(FRACTIONS[text])[-1])]
    if kind == "fraction":
        return _split(FRACTIONS[text])
    if kind == "money":
        unsigned = text.replace("-", "")
        amounts = _money(unsigned[1:], CURRENCIES[unsigned[0]])
        return amounts if unsigned == text else _combine([_split("minus|negative"), amounts])
    if kind == "ordinal":
        return [numbers.ordinal(int(text[:-2]))]
    if kind == "decade":
        century, decade = divmod(int(text.rstrip("'sS")), 100)
        plural = re.sub("y$", "ie", numbers.cardinal(decade)[0]) + "s"
        return [(*(numbers.cardinal(century) if century else ()), plural)]
    if kind == "number":
        return _number(text)
    if text == "#" and piece.string[piece.end() :][:1].isdigit():
        return _split("number|")
    return _split(SYMBOLS[text.lower()])


def _number(text: str) -> list[Words]:
    if text.startswith("-"):
        return _combine([_split("minus|negative"), _number(text[1:])])
    whole, _, fraction = text.partition(".")
    if not fraction:
        return numbers.integer_readings(whole)
    heads = _split("zero||oh") if whole in ("", "0") else numbers.integer_readings(whole)[:2]
    return _combine([heads, [("point",)], numbers.digit_readings(fraction)])


def _money(amount: str, names: tuple[str, str]) -> list[Words]:
    whole, _, cents = amount.partition(".")
    unit = [(names[0] if whole == "1" else names[0] + "s",)]
    if cents in ("", "00"):
        return _combine([_number(whole), unit])
    if len(cents) != 2:
        return _combine([_number(amount), [(names[0] + "s",)]])
    small = numbers.cardinal(int(cents))
    return _combine([_number(whole)[:1], unit, [("and", *small, names[1]), small]])


def _word(text: str) -> list[Words]:
    """Read letters. The first reading does not depend on their case."""
    word = lower_case(text)
    readings: list[Words] = [(word,)]
    if not word.isascii() or word in SHORT_WORDS or len(word) == 1:
        return readings
    if word in ABBREVIATIONS:
        return _split(ABBREVIATIONS[word])
    if text in ROMAN:
        spelt = [tuple(word), (word,)] if _CONSONANTS.fullmatch(word) else [(word,), tuple(word)]
        return [*spelt, numbers.cardinal(ROMAN[text]), ("the", *numbers.ordinal(ROMAN[text]))]
    stem = word.removesuffix("'s")
    if stem in INITIALISMS or _CONSONANTS.fullmatch(stem):
        return [(*stem[:-1], word[len(stem) - 1 :]), (word,)]
    if text.isupper() and len(word) <= 4 and word.isalpha():
        return [(word,), tuple(word)]
    if text[1:] != word[1:] and not text.isupper():
        humps = re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z']+", text)
        if len(humps) > 1 and humps[0] not in ("Mc", "Mac") and "'" not in text:
            readings += _combine([_word(hump) for hump in humps])
    return readings
