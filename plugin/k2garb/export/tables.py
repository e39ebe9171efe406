"""The symbol tables of an export, in the layout of an icefall lang directory."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from k2garb.files import write_text
from k2garb.fsa import EPSILON, Fsa
from k2garb.language.language import Language
from k2garb.result import GARB

BACKOFF = "#0"


class WordTable:
    """``<eps>``, the words in order, ``GARB``, then ``#0`` and the sentence marks, which icefall erases.

    :param uppercase: write the words in capitals, unless that makes two alike, as with "garb".
    """

    def __init__(self, language: Language, uppercase: bool = False) -> None:
        fsa = language.fsa
        self.words = sorted({fsa.symbols[label] for label in np.unique(fsa.label)} - {EPSILON, GARB})
        self.ids = {word: id for id, word in enumerate([EPSILON, *self.words, GARB, BACKOFF, "<s>", "</s>"])}
        self.written = list(self.ids)
        if uppercase:
            taken = set(self.ids)
            for id, word in enumerate(self.words, 1):
                self.written[id] = word if word.upper() in taken else word.upper()
                taken.add(word.upper())

    def renumbered(self, fsa: Fsa) -> Fsa:
        """Return a word or frame automaton with these ids for its words."""
        ids = np.array([self.ids.get(symbol, 0) for symbol in fsa.symbols], np.int32)
        if fsa.aux is None:
            return replace(fsa, label=ids[fsa.label], symbols=self.written)
        return replace(fsa, aux=ids[fsa.aux], symbols=self.written)


def token_names(symbols: Iterable[str]) -> list[str]:
    """Return names that a symbol table can hold: all different, and without white space."""
    names: dict[str, None] = {}
    for column, symbol in enumerate(symbols):
        name = "<space>" if symbol == " " else symbol
        names[name if name.split() == [name] and name not in names else f"<unused{column}>"] = None
    return list(names)


def write_table(path: Path, symbols: Sequence[str]) -> None:
    write_text(path, "".join(f"{symbol} {id}\n" for id, symbol in enumerate(symbols)))
