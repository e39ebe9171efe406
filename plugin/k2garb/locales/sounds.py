"""How words sound, and how common they are. The dictionaries are read at their first use."""

from collections.abc import Sequence
from contextlib import closing
from functools import cache, lru_cache
from itertools import islice, product

from k2garb.locales.locale import Locale

_MAX_PRONUNCIATIONS = 32  # Of one phrase.


def phone_distance(first: Sequence[str], second: Sequence[str], locale: Locale) -> int | None:
    """Return the fewest edits between two phrases' pronunciations, or None if a word has no known pronunciation."""
    from rapidfuzz.distance import Levenshtein

    pairs = product(_pronounced(first, locale), _pronounced(second, locale))
    return min((Levenshtein.distance(*pair) for pair in pairs), default=None)


def homophones(word: str, locale: Locale) -> list[str]:
    """Return the other words that have one of this word's pronunciations."""
    pronunciations, words = _dictionary(locale.code)
    found = (other for phones in pronunciations.get(word, ()) for other in words[phones])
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


def _pronounced(words: Sequence[str], locale: Locale) -> list[list[str]]:
    pronunciations, _ = _dictionary(locale.code)
    ways = islice(product(*(pronunciations.get(word, ()) for word in words)), _MAX_PRONUNCIATIONS)
    return [" ".join(way).split() for way in ways]


@cache
def _dictionary(code: str) -> tuple[dict[str, tuple[str, ...]], dict[str, tuple[str, ...]]]:
    """Return each word's pronunciations without their stress, and each pronunciation's words. English is CMUdict."""
    pronunciations: dict[str, tuple[str, ...]] = {}
    words: dict[str, tuple[str, ...]] = {}
    if code == "en":
        import sqlite3

        from gruut_lang_en import get_lang_dir

        query = "SELECT word, replace(replace(phonemes, 'ˈ', ''), 'ˌ', '') FROM word_phonemes"
        with closing(sqlite3.connect(f"{(get_lang_dir() / 'lexicon.db').as_uri()}?immutable=1", uri=True)) as database:
            for word, phones in database.execute(query):
                pronunciations[word] = (*pronunciations.get(word, ()), phones)
                words[phones] = (*words.get(phones, ()), word)
    return pronunciations, words
