"""A sentence with each value as one token, and the parts that its tokens play."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from k2garb.locales import Locale, Phrases
from k2garb.locales.sounds import frequency
from k2garb.nlu.harmless import harmless_words
from k2garb.nlu.learnt.crf import Stretch
from k2garb.nlu.skipping import harmless_positions, restricting_positions

_FUNCTION_WORD = 6.2  # On the Zipf scale, which about sixty English words reach.


class Token(NamedTuple):
    """A word outside the slots, or a whole value as ``<slot>``, with the tokens on either side."""

    text: str
    before: str
    after: str
    start: int
    end: int
    is_slot: bool

    @property
    def cue(self) -> str:
        """A value says little by itself, so it counts together with the token after it."""
        return f"{self.text} {self.after}" if self.is_slot else self.text


def tokens_of(words: Sequence[str], stretches: Iterable[Stretch]) -> list[Token]:
    slots = {stretch.start: stretch for stretch in stretches}
    starts, texts = [0], ["<"]
    while (start := starts[-1]) < len(words):
        starts.append(slots[start].end if start in slots else start + 1)
        texts.append(f"<{slots[start].name}>" if start in slots else words[start])
    texts.append(">")
    return [Token(texts[n + 1], texts[n], texts[n + 2], a, b, a in slots) for n, (a, b) in enumerate(pairwise(starts))]


def roles_in(tokens: Sequence[Token], locale: Locale) -> list[tuple[Token, Token]]:
    """Return each slot with the token before it, articles aside."""
    kept = [token for token in tokens if token.text not in locale.articles]
    return [(before, token) for before, token in pairwise(kept) if token.is_slot]


def keywords_in(tokens: Sequence[Token], locale: Locale) -> set[str]:
    """Return the words outside the slots that are neither harmless nor mere function words."""
    texts = [token.text for token in tokens]
    harmless, restricting = harmless_positions(texts, locale), restricting_positions(texts, locale)
    return {
        token.text
        for i, token in enumerate(tokens)
        if not token.is_slot and i not in harmless and (i in restricting or not is_function_word(token, locale))
    }


def is_function_word(token: Token, locale: Locale) -> bool:
    return (frequency(token.text, locale) or 0) >= _FUNCTION_WORD


def first_content(tokens: Sequence[Token], locale: Locale) -> Token:
    starts = openings(locale).runs([token.text for token in tokens])
    return tokens[min(starts[-1], len(tokens) - 1)]


@lru_cache(maxsize=16)
def openings(locale: Locale) -> Phrases:
    return harmless_words(locale).before | locale.articles
