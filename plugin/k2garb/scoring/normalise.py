"""What makes two written words the same word."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from k2garb.scoring.markup import MARKS
from k2garb.text.marks import without_marks

UNCLEAR = "<unk>"
_ALTERNATION_MARK = re.compile(f"({'|'.join(MARKS)})")


@dataclass(frozen=True)
class Conventions:
    """How texts are read.

    :param spoken: speak out numbers and symbols and drop punctuation, as grammars do. By default that
        is done unless both sides are in NIST's or icefall's formats, whose own tools take words as written.
    :param optional_words: sclite's ``-D``: a ``(word)`` may be left out.
    :param fragments: sclite's ``-F``: ``the-`` and ``-tre`` match ``theatre``.
    :param language: the language in which numbers are spoken out.
    """

    spoken: bool | None = None
    optional_words: bool = False
    fragments: bool = False
    language: str = "en"

    @cached_property
    def _words(self) -> "_Words":
        return _Words(self)

    def is_optional(self, token: str) -> bool:
        return self.optional_words and len(token) > 1 and token[0] + token[-1] == "()"

    def without_sounds(self, text: str) -> str:
        """Return text without marks for sounds, and with ``UNCLEAR`` for unclear speech."""
        if "\0" not in text:
            return without_marks(text, UNCLEAR, self._words)
        # Piece by piece, so that no mark swallows half of an alternation.
        return "".join(without_marks(part, UNCLEAR, self._words) for part in _ALTERNATION_MARK.split(text))

    def readings(self, word: str) -> Sequence[tuple[str, ...]]:
        """Return the ways to say a folded word, the usual one first."""
        if not self.spoken or word == UNCLEAR or (self.fragments and is_fragment(word)):
            return [(word,)]
        from k2garb.text.spoken import spoken_variants

        readings = spoken_variants(word, self.language)
        # "tv" is one word unless the other side has "t v".
        return list(dict.fromkeys([(word,), *readings])) if word.isalpha() else readings


@dataclass(frozen=True)
class _Words:
    """The tokens that look like transcribers' marks, but are scored as words."""

    conventions: Conventions

    def __contains__(self, mark: object) -> bool:
        return is_fragment(str(mark).rstrip(",.")) or self.conventions.is_optional(str(mark))


def is_fragment(word: str) -> bool:
    return len(word) > 1 and "-" in (word[0], word[-1])


def fold(text: str) -> str:
    """Return text without its differences of letter case and Unicode form."""
    if text.isascii():
        return text.lower()
    folded = unicodedata.normalize("NFKD", text).casefold().replace("i\u0307", "i")
    return unicodedata.normalize("NFKC", folded)
