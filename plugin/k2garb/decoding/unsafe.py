"""The differences that are never put down to the acoustic model, however close it finds the two readings."""

from collections.abc import Sequence

from k2garb.decoding.differences import Difference
from k2garb.decoding.hypothesis import GreedyWord, texts
from k2garb.locales import Locale
from k2garb.locales.phonetics import phone_distance
from k2garb.locales.sounds import frequency, pronunciations

_NEAR = 1.5  # Phone edits.
_SHORTEST_STEM = 3
_LONGEST_NOISE = 2  # Phones. A model makes "of" or "to" out of nothing, but no longer word.


def is_unsafe(
    difference: Difference, greedy: Sequence[GreedyWord], locale: Locale, in_slot: bool, is_harmless: bool
) -> bool:
    """No word is invented to fill a slot, no number changes, and no prefix, negation or longer word is lost."""
    expected, said = texts(difference.expected), texts(greedy[difference.first : difference.stop])
    before = texts(greedy[max(0, difference.first - 1) : difference.first])
    after = texts(greedy[difference.stop : difference.stop + 1])
    if not said:
        return in_slot and not locale.articles.cover(expected)
    if in_slot and locale.numbers.cover(expected) and locale.numbers.cover(said):
        return True
    if not expected and len(pronunciations(said, locale)[0]) > _LONGEST_NOISE:
        return True
    if is_harmless or not expected:  # The last of these extra words may belong to the word that follows them.
        splits_a_number = bool(before and after) and locale.numbers.cover([*before, *after])
        negates = locale.negations.occur_in([word for word in said if word not in expected])
        return splits_a_number or negates or any(_has_a_prefix([said[-1], stem], stem, locale) for stem in after)
    return any(_has_a_prefix(said[:length], stem, locale) for stem in expected[:2] for length in (1, 2))


def _has_a_prefix(said: list[str], stem: str, locale: Locale) -> bool:
    """Whether the words are ``stem`` with a prefix, or sound more like such a word in use, as "on lock" does."""
    if len(stem) < _SHORTEST_STEM:
        return False
    usual = [prefix for prefix in locale.prefixes.texts if frequency(prefix + stem, locale)]
    prefixes = [prefix for prefix in (*usual, *locale.reversing_prefixes.texts) if not stem.startswith(prefix)]
    if any("".join(said).startswith(prefix + stem[:2]) for prefix in prefixes):
        return True
    sounds = pronunciations(said, locale)
    limit = min(_NEAR, phone_distance(sounds, pronunciations([stem], locale)))
    return any(phone_distance(sounds, pronunciations([prefix + stem], locale)) < limit for prefix in usual)
