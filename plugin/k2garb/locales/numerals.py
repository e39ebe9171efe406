"""Number words outside English, from CLDR's rules and the section ``[numerals]`` of a locale's file."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cache, lru_cache
from typing import TYPE_CHECKING
from unicodedata import normalize

from k2garb.locales.phrases import Phrase
from k2garb.locales.table import read_table
from k2garb.locales.writing import find_writing

if TYPE_CHECKING:
    from unicode_rbnf import RbnfEngine

SCALES = (10**12, 10**9, 10**6, 1000, 100)
_SAME = {"ʼ": "'", "’": "'", "・": "点"}  # The last is the Japanese decimal point, which is a word.
_WORD = re.compile(r"[^\s\u200b'-]+(?:'[^\s\u200b'-]+)*")


@dataclass(frozen=True, eq=False)
class Numerals:
    """docs/locales.md explains each field."""

    minus: Sequence[str] = ()
    point: Sequence[str] = ()
    link: Sequence[str] = ()
    scales: Sequence[str] = ()
    digits: Mapping[str, int] = field(default_factory=dict)
    dialects: Sequence[str] = ()
    unused_rules: str = ""
    added_rules: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    corrections: Sequence[Sequence[str]] = ()
    variants: Sequence[Sequence[str]] = ()


@cache
def find_numerals(language: str) -> Numerals:
    return Numerals(**read_table(language).get("numerals", {}))


@lru_cache(maxsize=1 << 14)
def spell_number(number: int | Decimal, language: str, kind: str = "cardinal") -> tuple[Phrase, ...]:
    """Return a ``cardinal``, ``ordinal`` or ``year`` in each gender and case. It is empty if CLDR has no rules.

    >>> spell_number(21, "fr")
    (('vingt', 'et', 'un'), ('vingt', 'et', 'une'))
    """
    numerals, letters = find_numerals(language), str.maketrans({**_SAME, **find_writing(language).letters})
    spelt = (text for code in (language, *numerals.dialects) for text in _cldr(number, code, kind, numerals))
    texts = [" ".join(_WORD.findall(normalize("NFKC", text).lower().translate(letters))) for text in spelt]
    for pattern, replacement in numerals.corrections:
        texts = [re.sub(pattern, replacement, text) for text in texts]
    for pattern, replacement in numerals.variants:
        texts = list(dict.fromkeys([*texts, *(re.sub(pattern, replacement, text) for text in texts)]))
    return tuple(dict.fromkeys(tuple(text.split()) for text in texts))


@lru_cache(maxsize=1 << 14)
def spell_head(number: int, language: str) -> tuple[Phrase, ...]:
    """Return whole hundreds, thousands or millions as they are said before a smaller number, as "ciento" is."""
    links, threes = find_numerals(language).link, [" ".join(words) for words in spell_number(3, language)]
    ending = re.compile(rf"(?: (?:{'|'.join(links)}))? ?(?:{'|'.join(threes)})$")
    longer = (" ".join(words) for words in spell_number(number + 3, language))
    heads = [tuple(text[: found.start()].split()) for text in longer if (found := ending.search(text))]
    return tuple(dict.fromkeys([*heads, *spell_number(number, language)]))


def spell_digits(digits: Iterable[str], language: str) -> Phrase:
    """Return digits one by one, as they are counted."""
    return tuple(word for digit in digits for word in next(iter(spell_number(int(digit), language)), (digit,)))


@cache
def number_words(language: str) -> frozenset[str]:
    """Return the words of the numbers below a thousand, and of the round ones above."""
    numerals = find_numerals(language)
    rounds = [head * scale for scale in SCALES[1:] for head in range(1, 10)]
    numbers = [*range(1000 if numerals.scales else 102), *rounds]
    words = {word for number in numbers for words in spell_number(number, language) for word in words}
    return frozenset(words.union(numerals.minus, numerals.point) - set(numerals.link))


def _cldr(number: int | Decimal, code: str, kind: str, numerals: Numerals) -> list[str]:
    from unicode_rbnf.engine import NoRuleForNumberError

    engine, names = _rules(code, kind, numerals.unused_rules)
    if engine is None or not names:
        return []
    try:
        spelt = engine.format_number(number, ruleset_names=names)
    except NoRuleForNumberError:
        return []
    usual = spelt.text_by_ruleset.get(f"spellout-{kind}-masculine") if kind == "ordinal" else None
    return [text for text in (usual or spelt.text, *spelt.text_by_ruleset.values()) if not any(map(str.isdigit, text))]


@cache
def _rules(code: str, kind: str, unused: str) -> "tuple[RbnfEngine | None, list[str]]":
    from unicode_rbnf import FormatPurpose

    engine = _engine(code)
    public = [name for name, rules in engine.rulesets.items() if not rules.is_private] if engine else []
    names = [name for name in public if FormatPurpose.from_ruleset_name(name) == FormatPurpose[kind.upper()]]
    return engine, [name for name in names if "verbose" not in name and not (unused and re.search(unused, name))]


@cache
def _engine(code: str) -> "RbnfEngine | None":
    from unicode_rbnf import RbnfEngine

    if code not in RbnfEngine.get_supported_languages():
        return None
    engine = RbnfEngine.for_language(code)
    for name, rules in find_numerals(code).added_rules.items():
        for base, rule in rules.items():
            engine.add_rule(base, rule, name)
    return engine
