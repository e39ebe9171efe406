"""How words sound, and how common they are. The dictionaries are read at their first use."""

from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import islice, product
from pathlib import Path

from k2garb.locales.locale import Locale

_MAX_PRONUNCIATIONS = 16  # Of one phrase.


def phone_distance(first: Sequence[str], second: Sequence[str], locale: Locale) -> int | None:
    """Return the fewest edits between two phrases' pronunciations, or None if a word has no known pronunciation."""
    from rapidfuzz.distance import Levenshtein

    pairs = product(_pronounced(first, locale), _pronounced(second, locale))
    return min((Levenshtein.distance(*pair) for pair in pairs), default=None)


@lru_cache(maxsize=100_000)
def homophones(word: str, locale: Locale) -> list[str]:
    """Return the other words that have one of this word's pronunciations."""
    found = []
    for phones in _english_pronunciations(word) if locale.code == "en" else ():
        dictionary, position = _cmu_dictionary(), 0
        while (position := dictionary.find(b" " + phones + b"\n", position + 1)) >= 0:
            entry = dictionary[dictionary.rindex(b"\n", 0, position) + 1 : position].decode()
            found += [] if " " in entry else [entry.partition("(")[0]]
    return [other for other in dict.fromkeys(found) if other != word]


def rough_sounds(words: Sequence[str], locale: Locale) -> str:
    """Return a letter for each sound that the spelling suggests. With no rules, those are the words' own letters."""
    text = " ".join(words)
    for letters, sound in locale.letter_to_sound:
        text = letters.sub(sound, text)
    return text.replace(" ", "")


@lru_cache(maxsize=100_000)
def frequency(word: str, locale: Locale) -> float | None:
    """Return the log10 of a word's count in a billion words: 0 for no word, and None for an unknown language."""
    import wordfreq

    return wordfreq.zipf_frequency(word, locale.code) if locale.code in _spaced_languages() else None


@cache
def _spaced_languages() -> set[str]:
    """wordfreq needs further packages for the languages that are written without spaces."""
    import wordfreq

    return set(wordfreq.available_languages()) - {"ja", "ko", "zh"}


def _pronounced(words: Sequence[str], locale: Locale) -> list[list[bytes]]:
    if locale.code != "en":
        return []
    ways = islice(product(*map(_english_pronunciations, words)), _MAX_PRONUNCIATIONS)
    return [b" ".join(way).split() for way in ways]


@lru_cache(maxsize=100_000)
def _english_pronunciations(word: str) -> list[bytes]:
    dictionary, found = _cmu_dictionary(), []
    key, position = f"\n{word} ".encode(), 0
    while (position := dictionary.find(key, position, position + 1000 if found else None)) >= 0:
        found.append(dictionary[position + len(key) : dictionary.index(b"\n", position + 1)])
        key = f"\n{word}({len(found) + 1}) ".encode()
    return found


@cache
def _cmu_dictionary() -> bytes:
    """CMUdict, as CMU's own package has it. Searching its text for a few words is quicker than parsing it."""
    from pocketsphinx import get_model_path

    return b"\n" + Path(get_model_path("en-us/cmudict-en-us.dict")).read_bytes() + b"\n"
