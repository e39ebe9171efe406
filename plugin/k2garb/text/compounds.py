"""Elisions and compounds: one written word may be several words of a grammar, and the other way round.

>>> [each.word for each in regroup(["das", "küchenlicht"], {"das", "küche", "licht"}, "de")]
['das', 'küche', 'licht']
"""

from collections.abc import Container, Iterator, Sequence
from functools import cache
from itertools import chain, pairwise
from typing import NamedTuple

from k2garb.locales import Phrases, find_locale
from k2garb.locales.numerals import find_numerals, spell_number
from k2garb.locales.writing import find_writing
from k2garb.text.numbers import Words

MAX_PARTS = 4
_SHORTEST_PART = 3
_LONGEST_WORD = 100


class Regrouped(NamedTuple):
    """A word, and the positions ``start:stop`` of the words that it was cut from or joined of."""

    word: str
    start: int
    stop: int


def is_compounding(language: str) -> bool:
    return bool(find_writing(language).compound_joints)


def joints(word: str, language: str) -> tuple[str, ...]:
    """Return what may be written after a word in place of a space.

    No compound starts with a prefix or an article, since "un" before a word turns its meaning round.
    """
    writing = find_writing(language)
    if word in writing.elisions:
        return ("'",)
    if word.endswith(tuple(find_numerals(language).scales)):
        return ("",)
    if not writing.compound_joints or len(word) < _SHORTEST_PART:
        return ()
    locale = find_locale(language)
    return () if word in locale.prefixes or word in locale.articles else tuple(writing.compound_joints)


def regroup(words: Sequence[str], vocabulary: Container[str], language: str) -> list[Regrouped]:
    """Cut or join the words that a vocabulary lacks, where that gives words that it has."""
    found: list[Regrouped] = []
    start = 0
    while start < len(words):
        stop, parts = start + 1, next(cuts(words[start], vocabulary, language), (words[start],))
        if words[start] in vocabulary:
            parts = (words[start],)
        for end in range(start + 2, min(start + MAX_PARTS, len(words)) + 1):
            is_needed = any(word not in vocabulary for word in words[start:end])
            if is_needed and (whole := joined(words[start:end], vocabulary, language)):
                stop, parts = end, (whole,)
        found += [Regrouped(part, start, stop) for part in parts]
        start = stop
    return found


def cuts(word: str, vocabulary: Container[str], language: str) -> Iterator[Words]:
    """Yield each way to write a word as several of a vocabulary's, the longest first part first.

    An elided word need not be in the vocabulary, so that "l'armoire" has an article and "n'allume" a negation.
    """
    if not _joins_words(language) or len(word) > _LONGEST_WORD or word in _set_phrases_words(language):
        return
    head, _, tail = word.partition("'")
    if tail in vocabulary and head in find_writing(language).elisions:
        yield head, tail
    yield from _compounds(word, vocabulary, language, MAX_PARTS)


def joined(words: Sequence[str], vocabulary: Container[str], language: str) -> str | None:
    """Return the word of a vocabulary that these make when they are written as one."""
    if not _joins_words(language):
        return None
    texts = [words[0]]
    for before, word in pairwise(words):
        is_one = word.startswith(tuple(find_numerals(language).scales)) or _may_follow(before, word, language)
        between = joints(before, language) if is_one else ()
        texts = [text + joint + word for text in texts for joint in between]
    return next((text for text in texts if text in vocabulary), None)


def _compounds(word: str, vocabulary: Container[str], language: str, most: int) -> Iterator[Words]:
    for cut in range(len(word) - _SHORTEST_PART, _SHORTEST_PART - 1, -1) if most > 1 else ():
        head = word[:cut]
        for joint in joints(head, language) if head in vocabulary else ():
            if joint != "'" and word.startswith(joint, cut):
                tail = word[cut + len(joint) :]
                whole = [(tail,)] if tail in vocabulary and len(tail) >= _SHORTEST_PART else []
                for rest in chain(whole, _compounds(tail, vocabulary, language, most - 1)):
                    if _may_follow(head, rest[0], language):
                        yield head, *rest


def _may_follow(first: str, second: str, language: str) -> bool:
    """Two numbers make one word only after hundreds or thousands: "vierzehn" is not "vier zehn"."""
    numerals = _numerals(language)
    return first not in numerals or second not in numerals or first.endswith(tuple(find_numerals(language).scales))


@cache
def _numerals(language: str) -> frozenset[str]:
    ordinals = [words for number in range(1, 101) for words in spell_number(number, language, "ordinal")]
    return frozenset(word for words in [*find_locale(language).numbers, *ordinals] for word in words)


@cache
def _joins_words(language: str) -> bool:
    return is_compounding(language) or bool(find_writing(language).elisions or find_numerals(language).scales)


@cache
def _set_phrases_words(language: str) -> frozenset[str]:
    """The words of the locale's own phrases stay whole, as in "s'il te plaît"."""
    locale = find_locale(language)
    lists = [each for each in vars(locale).values() if isinstance(each, Phrases) and each is not locale.numbers]
    return frozenset(word for phrases in lists for phrase in phrases for word in phrase)
