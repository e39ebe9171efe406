"""Spelling a vocabulary with a model's tokens and a user's lexicon."""

import unicodedata
from collections.abc import Mapping, Sequence

from k2garb.errors import K2garbError, Place
from k2garb.files import Pathlike, read_text
from k2garb.text.tokens import Spelling, Tokens

Lexicon = Mapping[str, Sequence[str]]
"""Extra spellings by word. Each is plain words (``lah tay``) or the model's tokens (``▁la t te``)."""


def read_lexicon(path: Pathlike) -> dict[str, list[str]]:
    """Read ``word spelling`` lines. A word may have several; lines that start with ``#`` are comments."""
    lexicon: dict[str, list[str]] = {}
    for number, line in enumerate(unicodedata.normalize("NFC", read_text(path)).split("\n"), 1):
        fields = line.replace(",", " ").replace(";", " ").replace('"', " ").split()
        if not fields or fields[0].startswith("#"):
            continue
        if len(fields) == 1:
            raise K2garbError(
                f"{fields[0]!r} has no spelling", Place(str(path), number), "Write it as: latte lah tay"
            )
        lexicon.setdefault(fields[0].lower(), []).append(" ".join(fields[1:]))
    return lexicon


def spell_words(
    words: Sequence[str], tokens: Tokens, lexicon: Lexicon, places: Mapping[str, Place]
) -> list[list[Spelling]]:
    """Return each word's spellings: the model's own, and the lexicon's.

    :param places: where words were written, for the error that lists all those with no spelling.
    """
    spellings, failed = [], []
    for word in words:
        found = tokens.spell(word)
        for entry in lexicon.get(word, ()):
            readings = _readings(entry.split(), tokens)
            found += readings
            if not readings:
                failed.append(f"{word} (as {entry!r} in the lexicon)")
        if not found and word not in lexicon:
            failed.append(f"{word} ({places[word]})" if word in places else word)
        spellings.append(list(dict.fromkeys(found)))
    if failed:
        raise K2garbError(
            "The model's tokens cannot spell these words: " + ", ".join(failed),
            remedy="Write them as they sound, or give their spellings in a lexicon (--lexicon)",
        )
    return spellings


def _readings(parts: Sequence[str], tokens: Tokens) -> list[Spelling]:
    """An entry such as ``t v`` may be tokens or words, so it gives both."""
    literal = tokens.literal(parts)
    readings = [literal] if literal else []
    spelt = [tokens.spell(part.lower()) for part in parts]
    if all(spelt):
        gap = () if tokens.separator is None else (tokens.separator,)
        readings.append(tuple(column for ways in spelt for column in (*gap, *ways[0]))[len(gap) :])
    return readings
