"""The differences that are never put down to the acoustic model, however close it finds the two readings."""

from collections.abc import Sequence

from k2garb.decoding.differences import Difference
from k2garb.decoding.hypothesis import GreedyWord, texts
from k2garb.locales import Locale
from k2garb.locales.phonetics import phone_distance
from k2garb.locales.sounds import frequency, pronunciations

_NEAR = 1.5  # Phone edits.
_SHORTEST_STEM = 3


def is_unsafe(
    difference: Difference, greedy: Sequence[GreedyWord], locale: Locale, in_slot: bool, is_harmless: bool
) -> bool:
    """No word is invented to fill a slot, no number becomes another or loses a word, and no word loses its prefix."""
    expected, said = texts(difference.expected), texts(greedy[difference.first : difference.stop])
    before = texts(greedy[max(0, difference.first - 1) : difference.first])
    after = texts(greedy[difference.stop : difference.stop + 1])
    if not said:
        return in_slot and not locale.articles.cover(expected)
    if in_slot and locale.numbers.cover(expected) and locale.numbers.cover(said):
        return True
    if is_harmless or not expected:  # The last of these extra words may belong to the word that follows them.
        splits_a_number = bool(before and after) and locale.numbers.cover([*before, *after])
        return splits_a_number or any(_has_a_prefix([said[-1], stem], stem, locale) for stem in after)
    return any(_has_a_prefix(said[:length], stem, locale) for stem in expected[:2] for length in (1, 2))


def _has_a_prefix(said: list[str], stem: str, locale: Locale) -> bool:
    """Whether the words are more like a real word that is ``stem`` with a prefix, as "on lock" is like "unlock"."""
    prefixes = [prefix for prefix in locale.prefixes.texts if frequency(prefix + stem, locale)]
    if not prefixes or len(stem) < _SHORTEST_STEM:
        return False
    if any("".join(said).startswith(prefix + stem[:2]) and not stem.startswith(prefix) for prefix in prefixes):
        return True
    sounds = pronunciations(said, locale)
    limit = min(_NEAR, phone_distance(sounds, pronunciations([stem], locale)))
    return any(phone_distance(sounds, pronunciations([prefix + stem], locale)) < limit for prefix in prefixes)
