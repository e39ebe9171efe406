"""How words sound, and how common they are. The dictionaries are read at their first use."""

from collections.abc import Sequence
from contextlib import closing
from functools import cache, lru_cache
from itertools import islice, product

from k2garb.locales.locale import Locale, Rules

_MAX_PRONUNCIATIONS = 32  # Of one phrase.
_ONE_LETTER = {"t͡ʃ": "ʧ", "d͡ʒ": "ʤ", "eɪ": "e", "oʊ": "o", "aɪ": "a", "aʊ": "ɒ", "ɔɪ": "ø", "ˈ": "", "ˌ": "", " ": ""}


def pronunciations(words: Sequence[str], locale: Locale) -> list[str]:
    """Return the ways to say a phrase, with a letter for each phone. A word that no dictionary has is guessed."""
    ways = product(*(_looked_up(word, locale) or [_rewritten(word, locale.letter_to_sound)] for word in words))
    return ["".join(way) for way in islice(ways, _MAX_PRONUNCIATIONS)]


def has_pronunciation(word: str, locale: Locale) -> bool:
    """Whether its pronunciation is known. Only where a language has no dictionary are its spelling rules trusted."""
    return bool(_looked_up(word, locale) if _dictionary(locale.code)[0] else locale.letter_to_sound)


def homophones(word: str, locale: Locale) -> list[str]:
    """Return the other words that have one of this word's pronunciations."""
    _, words = _dictionary(locale.code)
    found = (other for phones in _looked_up(word, locale) for other in words[phones])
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


@lru_cache(maxsize=100_000)
def _looked_up(word: str, locale: Locale) -> tuple[str, ...]:
    known, _ = _dictionary(locale.code)
    return known.get(word) or known.get(_rewritten(word, locale.respellings), ())


@lru_cache(maxsize=100_000)
def _rewritten(word: str, rules: Rules) -> str:
    for pattern, replacement in rules:
        word = pattern.sub(replacement, word)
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
