"""A CTC model's output symbols: spelling words with them, and reading them back."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence

from k2garb.errors import K2garbError
from k2garb.files import Pathlike

Spelling = tuple[int, ...]

WORD_START = "▁"
_SEPARATORS = ("|", " ", "<space>")
_SPECIAL = re.compile(r"<.+>|\[.+\]")
_PUNCTUATION = re.compile(r"▁?[.,?!;:]")
_GUESSES = 4  # Without the model's tokenizer, this many of the shortest spellings stand in for its own.


class Tokens:
    """The symbol of each column of a model's log-probs.

    Character models end a word with a ``separator`` token; subword models start one with ``▁``.

    :param encode: the model's tokenizer, from a word to columns.
    """

    phonetic = False
    """Whether the tokens are :class:`~k2garb.tokens.phones.Phones`."""

    def __init__(
        self, symbols: Sequence[str], blank: int, encode: Callable[[str], Sequence[int]] | None = None
    ) -> None:
        if not 0 <= blank < len(symbols):
            raise K2garbError(f"Blank {blank} is not a column", remedy=f"Give one from 0 to {len(symbols) - 1}")
        self.symbols = tuple(symbols)
        self.blank = blank
        self._encode = encode
        others = [(column, symbol) for column, symbol in enumerate(symbols) if column != blank]
        self.subword = any(symbol.startswith(WORD_START) for _, symbol in others)
        self.separator = None if self.subword else next((c for c, s in others if s in _SEPARATORS), None)
        self.punctuation = tuple(column for column, symbol in others if _PUNCTUATION.fullmatch(symbol))
        self._texts = [""] * len(symbols)
        self._columns: dict[str, list[int]] = {}
        for column, symbol in others:
            if column == self.separator or column in self.punctuation:
                self._texts[column] = " "
            elif not _SPECIAL.fullmatch(symbol):
                self._texts[column] = symbol.lower().replace(WORD_START, " ")
                self._columns.setdefault(symbol.lower(), []).append(column)
        self._longest = max(map(len, self._columns), default=1)
        self._cased = any(len(columns) > 1 for columns in self._columns.values())
        self._upper = not self._cased and any(symbols[c[0]].isupper() for c in self._columns.values())
        one_way = self._longest == 1 and not (self._cased or self.subword)
        self._letters = {letter: columns[0] for letter, columns in self._columns.items()} if one_way else {}

    @staticmethod
    def from_model(name: str) -> "Tokens":
        """Read the tokens of a Hugging Face model, given by name or folder."""
        from k2garb.tokens.readers import read_model_tokens

        return read_model_tokens(name)

    @staticmethod
    def from_file(path: Pathlike, blank: int | None = None) -> "Tokens":
        """Read ``symbol id`` lines, one symbol a line in column order, or a ``vocab.json``.

        Subwords are spelt by a ``bpe.model`` in the same folder, and phones by a ``lexicon.txt``.

        :param blank: blank's column; by default, that of the symbol that is named like a blank.
        """
        from k2garb.tokens.readers import read_tokens

        return read_tokens(path, blank)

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
        if any(symbol.lower() not in self._columns for symbol in symbols):
            return None
        if self.subword and not symbols[0].startswith(WORD_START):
            return None
        return tuple(self._columns[symbol.lower()][0] for symbol in symbols)

    def readings(self, entry: str) -> list[Spelling]:
        """Return the spellings of a lexicon's entry. ``t v`` may be tokens or words, so it gives both."""
        parts = entry.split()
        literal = self.literal(parts)
        readings = [literal] if literal else []
        spelt = [self.spell(part.lower()) for part in parts]
        if all(spelt):
            gap = () if self.separator is None else (self.separator,)
            readings.append(tuple(column for ways in spelt for column in (*gap, *ways[0]))[len(gap) :])
        return readings

    def expecting(self, words: Iterable[str], lexicon: Mapping[str, Sequence[str]]) -> "Tokens":
        """Return tokens whose :meth:`text` prefers these words, in order. Letters leave no choice."""
        return self

    def text(self, columns: Iterable[int]) -> str:
        """Return the lower-case text of a token sequence whose repeats are already merged."""
        return " ".join("".join([self._texts[column] for column in columns]).split())

    @property
    def texts(self) -> Sequence[str]:
        """What each column adds to a text; a space is a word boundary."""
        return self._texts

    def _spell(self, word: str) -> list[Spelling]:
        if not word:
            return []
        if self._encode and self.subword:
            forms = (word, word.capitalize()) if self._cased else (word.upper() if self._upper else word,)
            encoded = dict.fromkeys(tuple(self._encode(form)) for form in forms)
            return [ids for ids in encoded if max(ids, default=0) < len(self) and self.text(ids) == word]
        if self._letters:
            spelling = tuple(map(self._letters.get, word))
            return [] if None in spelling else [spelling]  # type: ignore[list-item]
        return self._segment(WORD_START + word if self.subword else word)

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
