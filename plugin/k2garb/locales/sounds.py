"""How words sound, and how common they are. The dictionaries are read at their first use."""

from collections.abc import Sequence
from contextlib import closing
from functools import cache, lru_cache
from itertools import islice, product

from k2garb.locales.locale import Locale

_MAX_PRONUNCIATIONS = 32  # Of one phrase.
_ONE_LETTER = {"t͡ʃ": "ʧ", "d͡ʒ": "ʤ", "eɪ": "e", "oʊ": "o", "aɪ": "a", "aʊ": "ɒ", "ɔɪ": "ø", "ˈ": "", "ˌ": "", " ": ""}


def pronunciations(words: Sequence[str], locale: Locale) -> list[str]:
    """Return the ways to say a phrase, with a letter for each phone. A word that no dictionary has is guessed."""
    known, _ = _dictionary(locale.code)
    ways = product(*(known.get(word) or [_guessed(word, locale)] for word in words))
    return ["".join(way) for way in islice(ways, _MAX_PRONUNCIATIONS)]


def has_pronunciation(word: str, locale: Locale) -> bool:
    return word in _dictionary(locale.code)[0]


def homophones(word: str, locale: Locale) -> list[str]:
    """Return the other words that have one of this word's pronunciations."""
    known, words = _dictionary(locale.code)
    found = (other for phones in known.get(word, ()) for other in words[phones])
    return [other for other in dict.fromkeys(found) if other != word]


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


def _guessed(word: str, locale: Locale) -> str:
    for letters, sound in locale.letter_to_sound:
        word = letters.sub(sound, word)
    return word


@cache
def _dictionary(code: str) -> tuple[dict[str, tuple[str, ...]], dict[str, tuple[str, ...]]]:
    """Return each word's pronunciations without their stress, and each pronunciation's words. English is CMUdict."""
    known: dict[str, tuple[str, ...]] = {}
    words: dict[str, tuple[str, ...]] = {}
    if code == "en":
        import sqlite3

        from gruut_lang_en import get_lang_dir

        column = "phonemes"
        for written, letter in _ONE_LETTER.items():
            column = f"replace({column}, '{written}', '{letter}')"
        with closing(sqlite3.connect(f"{(get_lang_dir() / 'lexicon.db').as_uri()}?immutable=1", uri=True)) as database:
            for word, phones in database.execute(f"SELECT word, {column} FROM word_phonemes"):
                known[word] = (*known.get(word, ()), phones)
                words[phones] = (*words.get(phones, ()), word)
    return known, words
