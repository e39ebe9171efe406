"""A written transcript as all the ways in which it may have been said."""

import re
from collections.abc import Sequence
from itertools import groupby, pairwise

from k2garb.errors import K2garbError
from k2garb.fsa import Fsa
from k2garb.fsa.operations import Phrase
from k2garb.result import GARB
from k2garb.text.marks import without_marks
from k2garb.text.spoken import in_capitals, lower_case, variants_of_each, written_tokens
from k2garb.tokens.lexicon import Lexicon
from k2garb.tokens.tokens import Tokens

Readings = tuple[Phrase, ...]
"""The ways to say one part of a transcript, the usual one first. A part with only one reading is one word."""

UNKNOWN: Readings = ((GARB,),)

_GARB = re.compile(rf"\b{GARB}\b")


def transcript_readings(text: str, locale: str, tokens: Tokens, lexicon: Lexicon) -> list[Readings]:
    """Return the readings of each part. Marks of noise are dropped, and marks of unknown speech become ``UNKNOWN``.

    An abbreviation may also be read as it is written, since some models write it so. Of a part's other readings,
    those that the tokens cannot spell are left out.
    """
    if not isinstance(text, str):
        raise K2garbError(f"The transcript {text!r} is not text", remedy="Give it as a string")
    written = _GARB.sub(f" {GARB} ", without_marks(text, GARB)).split()
    if in_capitals(word for word in written if word != GARB):  # Then capitals mark no initialism.
        written = [word if word == GARB else lower_case(word, locale) for word in written]
    written = written_tokens(" ".join(written), locale)

    def is_spelt(phrase: Phrase) -> bool:
        return all(word in lexicon or tokens.spell(word) for word in phrase)

    parts: list[Readings] = []
    for token, variants in zip(written, variants_of_each(written, locale), strict=True):
        letters = lower_case(token, locale).strip('.,;:!?"')
        as_written = [(letters,)] if locale == "en" and letters.isalpha() else []
        readings = UNKNOWN if token == GARB else tuple(dict.fromkeys(filter(None, [*variants, *as_written])))
        if len(readings) > 1:
            readings = tuple(filter(is_spelt, readings)) or readings[:1]
        parts += [readings] if len(readings) > 1 else [((word,),) for phrase in readings for word in phrase]
    return [part for part, run in groupby(parts) for _ in ([part] if part == UNKNOWN else run)]


def transcript_fsa(parts: Sequence[Readings]) -> Fsa:
    """Return the word automaton of the readings, with no costs. State ``k`` comes before part ``k``."""
    arcs, num_states = [], len(parts) + 1
    for position, readings in enumerate(parts):
        for phrase in readings:
            states = [position, *range(num_states, num_states + len(phrase) - 1), position + 1]
            arcs += [(src, dst, word, 0.0) for (src, dst), word in zip(pairwise(states), phrase, strict=True)]
            num_states += len(phrase) - 1
    return Fsa.from_arcs(arcs, {len(parts): 0.0})
