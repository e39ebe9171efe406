"""One locale's table."""

import re
from dataclasses import dataclass, field
from functools import cache

from k2garb.locales.numerals import number_words
from k2garb.locales.phrases import Phrases
from k2garb.locales.table import read_table

Rules = tuple[tuple[re.Pattern[str], str], ...]
"""Regular expressions and their replacements, which are applied in order."""


@dataclass(frozen=True, eq=False)
class Locale:
    """The words of one language that matter around a command. ``en.toml`` explains each field.

    :param code: the language alone, such as ``pt`` for ``pt-BR``.
    :param has_table: if not, all the other fields are empty, so no other language's rules apply.
    """

    code: str
    has_table: bool = False
    fillers: Phrases = field(default_factory=Phrases)
    openers: Phrases = field(default_factory=Phrases)
    closers: Phrases = field(default_factory=Phrases)
    courtesies: Phrases = field(default_factory=Phrases)
    addresses: Phrases = field(default_factory=Phrases)
    joiners: Phrases = field(default_factory=Phrases)
    articles: Phrases = field(default_factory=Phrases)
    affirmations: Phrases = field(default_factory=Phrases)
    negations: Phrases = field(default_factory=Phrases)
    negative_answers: Phrases = field(default_factory=Phrases)
    restrictors: Phrases = field(default_factory=Phrases)
    editing_terms: Phrases = field(default_factory=Phrases)
    retractions: Phrases = field(default_factory=Phrases)
    links: Phrases = field(default_factory=Phrases)
    numbers: Phrases = field(default_factory=Phrases)
    not_dictated: Phrases = field(default_factory=Phrases)
    questions: Phrases = field(default_factory=Phrases)
    question_words: Phrases = field(default_factory=Phrases)
    reporting: Phrases = field(default_factory=Phrases)
    prefixes: Phrases = field(default_factory=Phrases)
    reversing_prefixes: Phrases = field(default_factory=Phrases)
    hums: Phrases = field(default_factory=Phrases)
    respellings: Rules = ()
    letter_to_sound: Rules = ()


def find_locale(code: str) -> Locale:
    """Return the locale of a code such as ``en`` or ``pt-BR``."""
    return _read(re.split(r"[^a-z]", code.lower())[0])


@cache
def _read(code: str) -> Locale:
    table = dict(read_table(code))
    if not table:
        return Locale(code)
    respellings, letter_to_sound = (
        tuple((re.compile(pattern), replacement) for pattern, replacement in table.pop(name, ()))
        for name in ("respellings", "letter_to_sound")
    )
    phrases = {name: Phrases.from_patterns(patterns) for name, patterns in table.items() if isinstance(patterns, list)}
    if "numerals" in table:
        phrases["numbers"] |= [(word,) for word in number_words(code)]
    return Locale(code, True, **phrases, respellings=respellings, letter_to_sound=letter_to_sound)
