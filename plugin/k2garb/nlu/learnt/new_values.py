"""Whether words that a slot has never held can be a value of it."""

from collections.abc import Mapping, Sequence

from k2garb.locales import Locale, find_locale
from k2garb.locales.sounds import frequency
from k2garb.nlu.learnt.encoder import WordVectors

_FEWEST_USES = 10
_MOST_NOVELTY = 0.2
_COMMON = 3.9  # On the Zipf scale: eight in a million words.
_NATIVE = 1.1  # On the same scale: a name is nearly as common in another language as in this one.
_SIMILAR = 0.25
_MOST_COMPARED = 30


def is_plausible(
    words: Sequence[str], counts: Mapping[str, int], holds_known: bool, vectors: WordVectors, locale: Locale
) -> bool:
    """Any words can be a title. But where the values seen so far keep recurring, a new one must be like them.

    It is then a name or near them in meaning, so "in the morning" gives no room, and it holds no known value.

    :param counts: how often each phrase has filled the slot, or another of its kind.
    :param holds_known: whether a known value, of any slot, is among the words.
    """
    uses = sum(counts.values())
    novelty = sum(count == 1 for count in counts.values()) / max(uses, 1)  # The Good-Turing estimate.
    if uses < _FEWEST_USES or novelty > _MOST_NOVELTY:
        return True
    if holds_known:
        return False
    if not any(_is_ordinary(word, locale) for word in words):
        return True
    commonest = sorted(counts, key=counts.__getitem__)[-_MOST_COMPARED:]
    return vectors.similarity(words, map(str.split, commonest)) >= _SIMILAR


def _is_ordinary(word: str, locale: Locale) -> bool:
    """Whether a word is common and is no name."""
    own = frequency(word, locale) or 0.0
    return own >= _COMMON and own - (frequency(word, find_locale("de" if locale.code == "en" else "en")) or 0) > _NATIVE
