"""A CTC model's output symbols: spelling words with them, and reading them back."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Self

from k2garb.errors import K2garbError
from k2garb.tokens.byte_level import Alphabet, symbol_bytes

Spelling = tuple[int, ...]
Encode = Callable[[str], Sequence[int]]
"""A model's tokenizer, from a word to columns."""

WORD_START = "▁"
_SEPARATORS = ("|", " ", "<space>")
_SPECIAL = re.compile(r"<.+>|\[.+\]")
_PUNCTUATION = re.compile(r"▁?[.,?!;:]")
_PARTIAL = "\N{REPLACEMENT CHARACTER}"  # Stands for some of a character's bytes.
_GUESSES = 4  # Without the model's tokenizer, this many of the shortest spellings stand in for its own.


class TokenTable:
    """The symbol of each column of a model's log-probs.

    Character models end a word with a ``separator`` token; subword models start one with ``▁``.

    :param delimiter: the separator's symbol, if it is not one of the usual ones.
    :param alphabet: that of a byte-level tokenizer, whose tokens may hold parts of characters.
    """

    phonetic = False
    """Whether the tokens are :class:`~k2garb.tokens.phones.Phones`."""

    def __init__(
        self,
        symbols: Sequence[str],
        blank: int,
        encode: Encode | None = None,
        *,
        delimiter: str | None = None,
        alphabet: Alphabet | None = None,
    ) -> None:
        if not 0 <= blank < len(symbols):
            raise K2garbError(f"Blank {blank} is not a column", remedy=f"Give one from 0 to {len(symbols) - 1}")
        self.symbols = tuple(symbols)
        self.blank = blank
        self._encode, self._is_byte_level = encode, alphabet is not None
        self._bytes = {c: data for c, s in enumerate(symbols) if (data := symbol_bytes(s, alphabet)) and c != blank}
        symbols = [self._readable(column) for column in range(len(symbols))]
        others = [(column, symbol) for column, symbol in enumerate(symbols) if column != blank]
        self.subword = any(symbol.startswith(WORD_START) for _, symbol in others)
        separators = (delimiter,) if delimiter in symbols else _SEPARATORS
        self.separator = None if self.subword else next((c for c, s in others if s in separators), None)
        self.punctuation = tuple(column for column, symbol in others if _PUNCTUATION.fullmatch(symbol))
        spelling = [symbol for _, symbol in others if not _SPECIAL.fullmatch(symbol)]
        self._is_turkish = any("İ" in symbol for symbol in spelling) and "".join(spelling).isupper()
        self._texts = [""] * len(symbols)
        self._columns: dict[str, list[int]] = {}
        for column, symbol in others:
            if column == self.separator or column in self.punctuation:
                self._texts[column] = " "
            elif not _SPECIAL.fullmatch(symbol):
                self._texts[column] = self._lower(symbol).replace(WORD_START, " ")
                if self._is_byte_level or column not in self._bytes:  # Byte fallback is the tokenizer's last resort.
                    self._columns.setdefault(self._lower(symbol), []).append(column)
        self._bytes = {column: data for column, data in self._bytes.items() if _PARTIAL in self._texts[column]}
        self._columns = {text: columns for text, columns in self._columns.items() if _PARTIAL not in text}
        self._longest = max(map(len, self._columns), default=1)
        self._cased = any(len(columns) > 1 for columns in self._columns.values())
        self._upper = not self._cased and any(symbols[c[0]].isupper() for c in self._columns.values())
        one_way = self._longest == 1 and not (self._cased or self.subword)
        self._letters = {letter: columns[0] for letter, columns in self._columns.items()} if one_way else {}

    def __len__(self) -> int:
        return len(self.symbols)

    def spell(self, word: str) -> list[Spelling]:
        """Return the spellings of a lower-case word, without a separator; none if it cannot be spelt.

        Accents, then apostrophes, are dropped where the model lacks them.
        """
        if found := self._spell(word):
            return found
        plain = "".join(letter if letter in self._columns else _unaccented(letter) for letter in word)
        return self._spell(plain) or self._spell(plain.replace("'", ""))

    def literal(self, symbols: Sequence[str]) -> Spelling | None:
        """Return the columns of symbols that make up a word as they stand, in any letter case."""
        if any(self._lower(symbol) not in self._columns for symbol in symbols):
            return None
        if self.subword and not symbols[0].startswith(WORD_START):
            return None
        return tuple(self._columns[self._lower(symbol)][0] for symbol in symbols)

    def readings(self, entry: str) -> list[Spelling]:
        """Return the spellings of a lexicon's entry. ``t v`` may be tokens or words, so it gives both."""
        parts = entry.split()
        literal = self.literal(parts)
        readings = [literal] if literal else []
        spelt = [self.spell(self._lower(part)) for part in parts]
        if all(spelt):
            gap = () if self.separator is None else (self.separator,)
            readings.append(tuple(column for ways in spelt for column in (*gap, *ways[0]))[len(gap) :])
        return readings

    def expecting(self, words: Iterable[str], lexicon: Mapping[str, Sequence[str]]) -> Self:
        """Return tokens whose :meth:`text` prefers these words, in order. Letters leave no choice."""
        return self

    def text(self, columns: Iterable[int]) -> str:
        """Return the lower-case text of a token sequence whose repeats are already merged."""
        if not self._bytes:
            return " ".join("".join([self._texts[column] for column in columns]).split())
        data = b"".join([self._bytes.get(column) or self._texts[column].encode() for column in columns])
        return " ".join(self._lower(data.decode(errors="replace")).split())

    @property
    def texts(self) -> Sequence[str]:
        """What each column adds to a text; a space is a word boundary, and U+FFFD is part of a character."""
        return self._texts

    def _readable(self, column: int) -> str:
        """Return a symbol as a SentencePiece model of whole characters would have it."""
        data = self._bytes.get(column)
        return data.decode(errors="replace").replace(" ", WORD_START) if data else self.symbols[column]

    def _lower(self, text: str) -> str:
        """In the capitals of a Turkish model, I is the dotless letter. İ is never two characters."""
        return (text.replace("I", "ı") if self._is_turkish else text).replace("İ", "i").lower()

    def _spell(self, word: str) -> list[Spelling]:
        if not word:
            return []
        if self._encode and self.subword:
            capitals = (word.replace("i", "İ") if self._is_turkish else word).upper()
            forms = [word, word.capitalize()] if self._cased else [capitals if self._upper else word]
            if self._is_byte_level:  # Such a tokenizer may give a sentence's first word no space.
                forms = [f" {form}" for form in forms] + forms
            encoded = dict.fromkeys(tuple(self._encode(form)) for form in forms)
            known = [ids for ids in encoded if max(ids, default=0) < len(self)]
            return [ids for ids in known if self._is_spelling(ids, word)]
        if self._letters:
            spelling = tuple(map(self._letters.get, word))
            return [] if None in spelling else [spelling]  # type: ignore[list-item]
        return self._segment(WORD_START + word if self.subword else word)

    def _is_spelling(self, columns: Spelling, word: str) -> bool:
        """icefall's byte-level models start a word at every Chinese character."""
        text = self.text(columns)
        return text == word or (self._is_byte_level and text.replace(" ", "") == word)

    def _segment(self, text: str) -> list[Spelling]:
        """Return the ways to write ``text`` with the fewest tokens, early columns (common tokens) first."""
        ways: list[list[Spelling]] = [[()]]
        for end in range(1, len(text) + 1):
            found = [
                (*way, column)
                for start in range(max(0, end - self._longest), end)
                for column in self._columns.get(text[start:end], ())
                for way in ways[start]
            ]
            ways.append(sorted(found, key=lambda way: (len(way), sum(way)))[:_GUESSES])
        return ways[-1]


def _unaccented(letter: str) -> str:
    parts = unicodedata.normalize("NFKD", letter.casefold())
    return "".join(part for part in parts if not unicodedata.combining(part))
