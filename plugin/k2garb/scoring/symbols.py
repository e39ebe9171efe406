"""Texts as arrays of symbols. Each distinct token is normalised once, however often it occurs."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain, count
from typing import NamedTuple

import numpy as np

from k2garb.arrays import Array, spread
from k2garb.result import GARB
from k2garb.scoring import kernel
from k2garb.scoring.markup import CLOSE, MARKS, OPEN, OR, WRITTEN_MARKS, untag
from k2garb.scoring.normalise import Conventions, fold, is_fragment
from k2garb.text.marks import MARK_SIGNS

NOTHING, GARBAGE = 3, 4
"""The symbols of sclite's ``@`` and of ``GARB``. Below are the kernel's marks, and above are words."""

_END = "\0"
_CHUNK = 2_000
_CODE = re.compile(r"[a-z]+[0-9]+", re.IGNORECASE)


class Texts(NamedTuple):
    """Text ``n`` is ``symbols[starts[n]:starts[n + 1]]``."""

    symbols: Array
    starts: Array

    def keep(self, mask: Array) -> "Texts":
        """Return the texts without the symbols where ``mask`` is false."""
        return Texts(self.symbols[mask], running_total(mask)[self.starts])


def running_total(values: Array) -> Array:
    """Return the sum before each value, and then the whole sum."""
    return np.concatenate([[0], np.cumsum(values, dtype=np.int64)])


def _split(texts: Sequence[str], conventions: Conventions) -> tuple[list[str], Texts]:
    """Return the distinct tokens, and the texts as indices into them."""
    numbers: dict[str, int] = defaultdict(count(-1).__next__)
    end = numbers[_END]
    chunks = [np.empty(0, np.int32)]
    for at in range(0, len(texts), _CHUNK):
        chunk = [*texts[at : at + _CHUNK], ""]
        text = f" {_END} ".join(chunk)
        if conventions.spoken and any(sign in text for sign in MARK_SIGNS):
            text = f" {_END} ".join(map(conventions.without_sounds, chunk))
        tokens = text.split()
        chunks.append(np.fromiter(map(numbers.__getitem__, tokens), np.int32, len(tokens)))
    flat = np.concatenate(chunks)
    ends = np.flatnonzero(flat == end)
    return list(numbers)[1:], Texts(flat[flat != end], np.concatenate([[0], ends - np.arange(len(ends))]))


class Symbols:
    """The words of one comparison, and its texts written in them.

    :param sides: the references, then any hypotheses: texts, and whether they are in sclite's notation.
    :param exact_garb: whether only ``GARB`` in capitals is garbage, as in k2garb's results. Otherwise so is
        ``garb`` in any case, unless the references use that word.
    """

    def __init__(self, sides: Sequence[tuple[Sequence[str], bool]], conventions: Conventions, exact_garb: bool) -> None:
        self.conventions = conventions
        self.words = [*WRITTEN_MARKS, GARB]
        """Each symbol's word, for display."""
        self.spellings = [*MARKS, fold(GARB)]
        """Each symbol's folded word, for matching."""
        self._optional: list[int] = []
        self._numbers: dict[tuple[str, bool], int] = {}

        split = [_split(texts, conventions) for texts, _ in sides]
        tokens = [
            list(map(untag, found)) if nist else found for (found, _), (_, nist) in zip(split, sides, strict=True)
        ]
        self._dotless = {fold(token) for token in chain(*tokens) if "ı" in token}
        self._any_garb = not exact_garb and "garb" not in map(str.lower, tokens[0])
        # A recogniser that writes "ni3" or "AH0" has such codes for words.
        self._codes = bool(conventions.spoken) and any(map(_CODE.fullmatch, chain(*tokens[1:])))
        self.texts = [self._encode(tokens[n], split[n][1], reference=n == 0) for n in range(len(sides))]

        keys: dict[str, int] = {}
        self.key = np.array([keys.setdefault(word, len(keys)) for word in self.spellings], np.int32)
        self.optional = np.zeros(len(self.words), bool)
        self.optional[self._optional] = True

    def fragments(self, garb_matches: bool) -> tuple[Array, Array, Array]:
        """Return each symbol's kind of fragment, and the offsets and bytes of the spellings."""
        kinds = np.full(len(self.words), kernel.WHOLE, np.uint8)
        spellings = list(self.spellings) if self.conventions.fragments else []
        if spellings and not garb_matches:
            spellings[GARBAGE] = ""
        for symbol, word in enumerate(spellings):
            if is_fragment(word):
                kinds[symbol] = kernel.SUFFIX if word.startswith("-") else kernel.PREFIX
        encoded = [word.encode(errors="surrogatepass") for word in spellings]
        lengths = np.array(list(map(len, encoded)), np.int64)
        return kinds, running_total(lengths), np.frombuffer(b"".join(encoded), np.uint8)

    def among(self, words: Iterable[str]) -> Array:
        """Return, for each symbol, whether ``words`` are enough to say it."""
        readings = replace(self.conventions, spoken=True).readings
        known = {said for word in map(self._fold, words) for said in (word, *chain(*readings(word)))}
        return np.array([word in known or any(map(known.issuperset, readings(word))) for word in self.spellings])

    def _encode(self, tokens: list[str], texts: Texts, reference: bool) -> Texts:
        expansions = [self._expand(token, reference) for token in tokens]
        lengths = np.array(list(map(len, expansions)), np.int64)
        table = np.array(list(chain(*expansions)), np.int32)
        if (lengths == 1).all():
            return Texts(table[texts.symbols], texts.starts)
        bounds = running_total(lengths)
        _, places = spread(bounds[texts.symbols], bounds[texts.symbols + 1])
        return Texts(table[places], running_total(lengths[texts.symbols])[texts.starts])

    def _expand(self, token: str, reference: bool) -> list[int]:
        """Return a token's symbols. Several readings become an alternation."""
        if token in MARKS:
            return [MARKS.index(token)]
        if not reference and (token == GARB or (self._any_garb and token.lower() == "garb")):
            return [GARBAGE]
        optional = self.conventions.is_optional(token)
        readings = self._readings(token[1:-1] if optional else token, reference)
        branches = [[self._number(word, optional) for word in reading] or [NOTHING] for reading in readings]
        if len(branches) == 1:
            return branches[0] if readings[0] else []
        symbols = [symbol for branch in branches for symbol in (MARKS.index(OR), *branch)]
        return [MARKS.index(OPEN), *symbols[1:], MARKS.index(CLOSE)]

    def _readings(self, token: str, reference: bool) -> Sequence[Sequence[str]]:
        spelling = self._fold(token)
        # A word that stays whole keeps its own form, for display: ß is not shown as ss.
        readings = [(token,) if said == (spelling,) else said for said in self.conventions.readings(spelling)]
        if self._codes and _CODE.fullmatch(token):
            # One "mp3" among the hypotheses must not stop the reference "B12" from matching "b twelve".
            return list(dict.fromkeys([(token,), *readings])) if reference else [(token,)]
        return readings

    def _fold(self, word: str) -> str:
        """Fold a word, reading a capital I as Turkish does if that gives a word of these texts."""
        if self._dotless and (dotless := fold(unicodedata.normalize("NFC", word).replace("I", "ı"))) in self._dotless:
            return dotless
        return fold(word)

    def _number(self, word: str, optional: bool) -> int:
        spelling = self._fold(word)
        symbol = self._numbers.setdefault((spelling, optional), len(self.words))
        if symbol == len(self.words):
            shown = word.lower() if fold(word.lower()) == spelling else spelling
            shown = unicodedata.normalize("NFC", shown)
            self.words.append(f"({shown})" if optional else shown)
            self.spellings.append(spelling)
            if optional:
                self._optional.append(symbol)
        return symbol
