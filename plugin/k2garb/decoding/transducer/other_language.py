"""Saying so when a multilingual model heard another language than the grammar's."""

from collections.abc import Sequence
from functools import cache

_RAREST = 4.0  # The log10 of a word's count in a billion. Rarer words are not told from unknown ones.
_UNKNOWN = 3.0
_LEAST_ODDS = 3.0  # The log10 of how much likelier the words must be in the other language.


def other_language(words: Sequence[str], own: str, spoken: Sequence[str]) -> str | None:
    """Return the one of the ``spoken`` languages whose word frequencies fit far better than those of ``own``."""
    if own not in spoken or not _common_words(own):
        return None
    tables = {code: _common_words(code) for code in spoken}
    scores = {code: sum(table.get(word, _UNKNOWN) for word in words) for code, table in tables.items()}
    best = max(scores, key=scores.__getitem__)
    return best if scores[best] >= scores[own] + _LEAST_ODDS else None


@cache
def _common_words(code: str) -> dict[str, float]:
    import wordfreq

    path = wordfreq.available_languages("small").get(code)
    centibels = wordfreq.read_cBpack(path)[: round(100 * (9 - _RAREST))] if path else []
    return {word: 9 - band / 100 for band, words in enumerate(centibels) for word in words}
