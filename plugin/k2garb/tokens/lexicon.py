"""Spelling a vocabulary with a model's tokens and a user's lexicon."""

import re
import unicodedata
from collections.abc import Mapping, Sequence

from k2garb.errors import K2garbError, Place
from k2garb.files import Pathlike, read_text
from k2garb.tokens.table import Spelling, TokenTable

Lexicon = Mapping[str, Sequence[str]]
"""Extra spellings by word. Each is plain words (``lah tay``) or the model's tokens (``▁la t te``)."""

_VARIANT = re.compile(r"(?<=.)\(\d+\)$")
_PROBABILITY = re.compile(r"\d\.\d+")


def read_lexicon(path: Pathlike, separators: str = ',;"') -> dict[str, list[str]]:
    """Read ``word spelling`` lines. A word may have several; ``#`` and ``;;;`` start comments.

    CMUdict's ``word(2)``, Kaldi's probabilities and disambiguation symbols are passed over.

    :param separators: what parts fields besides white space, as a spreadsheet saves them.
    """
    text = re.sub(r"(?m)^;;;.*", "", unicodedata.normalize("NFC", read_text(path)))
    for separator in separators:
        text = text.replace(separator, " ")
    lexicon: dict[str, list[str]] = {}
    for number, line in enumerate(text.split("\n"), 1):
        word, *parts = line.split() or ["#"]
        if word[0] == "#":
            continue
        if not parts:
            raise K2garbError(f"{word!r} has no spelling", Place(str(path), number), "Write it as: latte lah tay")
        entry = " ".join(parts)
        if "#" in entry:
            entry = re.sub(r" #(\d+| .*)$", "", entry)
        while "." in entry and " " in entry and _PROBABILITY.fullmatch(entry.partition(" ")[0]):
            entry = entry.partition(" ")[2]
        lexicon.setdefault((_VARIANT.sub("", word) if word[-1] == ")" else word).lower(), []).append(entry)
    return lexicon


def spell_words(
    words: Sequence[str], tokens: TokenTable, lexicon: Lexicon, places: Mapping[str, Place]
) -> list[list[Spelling]]:
    """Return each word's spellings: the model's own, and the lexicon's.

    :param places: where words were written, for the error that lists all those with no spelling.
    """
    spellings, failed = [], []
    for word in words:
        found = tokens.spell(word)
        for entry in lexicon.get(word, ()):
            readings = tokens.readings(entry)
            found += readings
            if not readings:
                failed.append(f"{word} (as {entry!r} in the lexicon)")
        if not found and word not in lexicon:
            failed.append(f"{word} ({places[word]})" if word in places else word)
        spellings.append(list(dict.fromkeys(found)))
    if failed and tokens.phonetic:
        raise K2garbError(
            "There is no pronunciation in the model's phones for these words: " + ", ".join(failed),
            remedy="Give their phones, or words that sound like them, in a lexicon (--lexicon)",
        )
    if failed:
        raise K2garbError(
            "The model's tokens cannot spell these words: " + ", ".join(failed),
            remedy="Write them as they sound, or give their spellings in a lexicon (--lexicon)",
        )
    return spellings
