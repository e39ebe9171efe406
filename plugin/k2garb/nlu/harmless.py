"""The extra words that leave a command's meaning as it is, by where they stand."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from k2garb.locales import Locale, Phrase, Phrases


@dataclass(frozen=True, eq=False)
class Harmless:
    """What may be said before a command, inside it, after it, and between two."""

    before: Phrases
    inside: Phrases
    after: Phrases
    between: Phrases

    def cores(self, words: Sequence[str]) -> list[tuple[int, int]]:
        """Return each ``(start, end)`` that leaves only harmless words on both sides, longest first."""
        ends = [end for end in range(1, len(words) + 1) if self.after.runs(words, end)[-1] == len(words)]
        spans = [(start, end) for start in self.before.runs(words) for end in ends if start < end]
        return sorted(spans, key=lambda span: span[0] - span[1])


NOTHING = Harmless(Phrases(), Phrases(), Phrases(), Phrases())


@lru_cache(maxsize=64)
def harmless_words(locale: Locale, anywhere: tuple[Phrase, ...] = (), beside: tuple[Phrase, ...] = ()) -> Harmless:
    """Return a locale's harmless words, with the user's own for ``anywhere`` and for ``beside`` a command."""
    inside = locale.fillers | anywhere
    either_side = inside | locale.courtesies | locale.addresses | beside
    before = either_side | locale.openers | locale.affirmations
    after = either_side | locale.closers
    # Alone, an article is too like a prefix: "the activate" may be "deactivate".
    before |= [(*opener, *article) for opener in locale.openers if len(opener) > 1 for article in locale.articles]
    between = Phrases(phrase for phrase in before | after | locale.joiners if not locale.editing_terms.occur_in(phrase))
    return Harmless(before, inside | locale.articles, after, between)
