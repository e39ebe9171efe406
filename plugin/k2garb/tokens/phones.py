"""The tokens of a phone model. A lexicon spells words with them, and reads them back as words."""

import string
from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from functools import cached_property
from typing import Self

from k2garb.tokens.lexicon import Lexicon
from k2garb.tokens.table import Spelling, TokenTable

_SILENCES = ("sil", "<sil>", "sp", "spn", "nsn")
_LONGEST = 24  # Phones in a word that can be read back.
_EXPECTED, _OTHER, _LEFT_OVER = 1.0, 2.5, 2.6  # The cost of reading such a word, and a phone that is in none.

# What takes back a command has to be read as such, even if the lexicon lacks it or has a homophone for it.
_REFUSALS = {
    "no": "N OW",
    "not": "N AA T",
    "nope": "N OW P",
    "never": "N EH V ER",
    "without": "W IH TH AW T, W IH DH AW T",
    "cannot": "K AE N AA T, K AH N AA T",
    "can't": "K AE N T",
    "don't": "D OW N T, D OW N",
    "doesn't": "D AH Z AH N T",
    "didn't": "D IH D AH N T",
    "shouldn't": "SH UH D AH N T",
    "won't": "W OW N T",
    "cancel": "K AE N S AH L",
    "forget": "F ER G EH T",
}


class Phones(TokenTable):
    """Phones, with the pronunciations of words. Silence and noise may stand between any two words.

    Each phone counts as one letter in confidence.

    :param lexicon: by lower-case word, its pronunciations, such as ``L AA T EY``.
    """

    phonetic = True

    def __init__(self, symbols: Sequence[str], blank: int, lexicon: Lexicon | None = None) -> None:
        super().__init__(symbols, blank)
        self.lexicon = lexicon or {}
        self._exact = {symbol: column for column, symbol in enumerate(symbols) if column != blank}
        self.punctuation += tuple(column for name, column in self._exact.items() if name.lower() in _SILENCES)
        for column, text in enumerate(self._texts):
            self._texts[column] = " " if column in self.punctuation else "*" if text.strip() else text
        self._sounds = [_unstressed(symbol) for symbol in symbols]
        self._expected: dict[str, str] = {}

    def spell(self, word: str) -> list[Spelling]:
        found = (self.literal(entry.split()) for entry in self.lexicon.get(word, ()))
        return list(dict.fromkeys(filter(None, found)))

    def literal(self, symbols: Sequence[str]) -> Spelling | None:
        """Return the columns of phones. Case and stress count only where the model tells them apart."""
        columns = []
        for symbol in symbols:
            forms = (symbol, symbol.upper(), symbol.lower())
            known = [form for form in (*forms, *map(_unstressed, forms)) if form in self._exact]
            if not known:
                return None
            columns.append(self._exact[known[0]])
        return tuple(columns)

    def readings(self, entry: str) -> list[Spelling]:
        """An entry that is all phones is not also words: ``b iy`` is not "bee eye why"."""
        literal = self.literal(entry.split())
        return [literal] if literal else super().readings(entry)

    def expecting(self, words: Iterable[str], lexicon: Mapping[str, Sequence[str]]) -> Self:
        phones = copy(self)
        phones._expected = {}
        for word in (*_REFUSALS, *words):
            entries = (*lexicon.get(word, ()), *filter(None, _REFUSALS.get(word, "").split(", ")))
            keys = [self._key(way) for way in self.spell(word)]
            keys += [self._key(way) for entry in entries for way in self.readings(entry)]
            for key in (*keys, *entries):
                phones._expected.setdefault(key, word)
        return phones

    def text(self, columns: Iterable[int]) -> str:
        """Return the fewest words that sound so. Phones that are in no word are run together."""
        return " ".join(word for _, word in self._read(list(columns)))

    def word_starts(self, columns: Sequence[int]) -> list[int]:
        """Return where in ``columns`` each word of :meth:`text` begins."""
        return [start for start, _ in self._read(columns)]

    def _key(self, columns: Iterable[int]) -> str:
        return " ".join([self._sounds[column] for column in columns if column != self.separator])

    @cached_property
    def _words(self) -> dict[str, str]:
        """The shortest word of each pronunciation."""
        words = sorted((word for word in self.lexicon if word[0].isalnum()), key=len, reverse=True)
        stress = str.maketrans("", "", string.digits)
        return {entry.translate(stress): word for word in words for entry in self.lexicon[word]}

    def _read(self, columns: Sequence[int]) -> list[tuple[int, str]]:
        runs: list[list[int]] = [[]]
        for index, column in enumerate(columns):
            if self._texts[column] == " ":
                runs.append([])
            elif self._texts[column]:
                runs[-1].append(index)
        return [
            (run[start], word)
            for run in runs
            for start, word in self._segment_sounds([self._sounds[columns[index]] for index in run])
        ]

    def _segment_sounds(self, sounds: Sequence[str]) -> list[tuple[int, str]]:
        """Return the cheapest reading of phones with no silence among them, as each word's start and text."""
        best: list[tuple[float, int, str]] = [(0.0, 0, "")] * (len(sounds) + 1)  # Cost to go, end, word.
        for start in reversed(range(len(sounds))):
            options = [(_LEFT_OVER + best[start + 1][0], start + 1, "")]
            for end in range(start + 1, min(start + _LONGEST, len(sounds)) + 1):
                key = " ".join(sounds[start:end])
                if word := self._expected.get(key) or self._words.get(key):
                    options.append(((_EXPECTED if key in self._expected else _OTHER) + best[end][0], end, word))
            best[start] = min(options)
        words: list[tuple[int, str]] = []
        start, left_over = 0, False
        while start < len(sounds):
            _, end, word = best[start]
            first, before = words.pop() if left_over and not word else (start, "")
            words.append((first, word or before + sounds[start].lower()))
            start, left_over = end, not word
        return words


def _unstressed(symbol: str) -> str:
    return symbol.rstrip(string.digits) or symbol
