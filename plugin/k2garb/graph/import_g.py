"""A user's word-level G, from k2 or OpenFst, as a language."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from k2garb.arrays import spread
from k2garb.errors import K2garbError, Place
from k2garb.fsa import EPSILON, Fsa, trim
from k2garb.fsa.files import k2_fsa, read_fsa, symbol_list
from k2garb.language import defaults
from k2garb.language.language import Language
from k2garb.result import GARB
from k2garb.settings import Settings
from k2garb.text.marks import without_marks
from k2garb.text.spoken import spoken_words
from k2garb.tokens.lexicon import Lexicon
from k2garb.tokens.readers import read_symbols

_SILENT = re.compile(r"<eps(ilon)?>|#\d+|!sil|!null|!enter|!exit|sent-start|sent-end", re.IGNORECASE)
_LONGEST_EPSILON_PATH = 200


def import_g(source: Any, words: Any = None, lexicon: Lexicon | None = None, locale: str = "en") -> Language:
    """Return the language of a word acceptor. Decoding adds garbage to it, as to any other.

    Words become lower-case spoken words. Back-off symbols, sentence marks and silence are epsilons, and
    ``GARB``, ``<unk>`` and ``<spoken_noise>`` are wildcards.

    :param source: a ``k2.Fsa``, its dict, or a file that :func:`~k2garb.fsa.files.read_fsa` reads.
    :param words: a ``words.txt``, a ``k2.SymbolTable`` or a mapping from word to id. By default, the source's
        own symbols, or else the ``words.txt`` in its folder.
    """
    if isinstance(source, str | os.PathLike):
        place: Place | None = Place(os.fspath(source))
        fsa, beside = read_fsa(source), Path(source).with_name("words.txt")
        words = None if fsa.symbols else words or (beside if beside.exists() else None)
    else:
        place, fsa = None, k2_fsa(source)
        words = words or getattr(source, "labels_sym", None)
    if not fsa.symbols and fsa.num_arcs:
        fsa = replace(fsa, symbols=_symbols(words, place))
    if not (np.all(fsa.cost > -np.inf) and np.all(fsa.final > -np.inf)):
        raise K2garbError("A weight is NaN, or infinitely good", place, "Give finite weights")
    fsa = trim(_spoken(fsa, place, locale))
    if not fsa.label.any():
        raise K2garbError("G accepts no words", place, "Check that its start leads to a final state")
    _check_epsilons(fsa, place)
    written = dict.fromkeys((word for word in fsa.symbols if not word.isascii()), place) if place else {}
    settings = Settings().updated(defaults.IMPORTED_G)
    return Language(fsa, lexicon=lexicon or {}, settings=settings, locale=locale, written=written)


def _symbols(words: Any, place: Place | None) -> list[str]:
    if words is None:
        raise K2garbError("G has ids, and no words for them", place, "Give its words.txt (--words)")
    if isinstance(words, str | os.PathLike):
        pairs, place = read_symbols(words), Place(os.fspath(words))
    else:
        pairs = [(word, words[word]) for word in (words if isinstance(words, Mapping) else words.symbols)]
    by_id = {number: word for word, number in pairs}
    if len(by_id) < len(pairs):
        raise K2garbError("Two words have the same id", place, "List each id once")
    if _reading(by_id.setdefault(0, EPSILON), place):
        raise K2garbError(f"The id 0 is epsilon, not {by_id[0]!r}", place, "Start the table with: <eps> 0")
    return symbol_list(by_id, place)


def _reading(symbol: str, place: Place | None, locale: str = "en") -> Sequence[str]:
    if _SILENT.fullmatch(symbol):
        return ()
    text = without_marks(symbol, GARB) if symbol[0] in "<[{+%" else symbol
    if re.fullmatch(r"<.+>|#nonterm.*", text):
        raise K2garbError(f"G has the class {symbol}", place, "Expand it first, for example with fstreplace")
    return spoken_words(text, locale)


def _spoken(fsa: Fsa, place: Place | None, locale: str) -> Fsa:
    """Return the acceptor of spoken words. A symbol that is read as several becomes a chain of arcs."""
    sides = np.concatenate([fsa.label, fsa.label if fsa.aux is None else fsa.aux])
    used, index = np.unique(sides, return_inverse=True)
    readings = []
    for number in used.tolist():
        if not (0 <= number < len(fsa.symbols) and fsa.symbols[number]):
            raise K2garbError(f"The id {number} has no word", place, "Give the words.txt that G was made with")
        readings.append(_reading(fsa.symbols[number], place, locale))
    length = np.array([len(reading) for reading in readings], np.int64)
    inputs, outputs = index.reshape(2, -1)
    if np.any((inputs != outputs) & (length[inputs] + length[outputs] > 0)):
        raise K2garbError("This is a transducer, whose outputs are not its inputs", place, "Give G, not L, LG or HLG")
    ids = {EPSILON: 0}
    flat = np.array([ids.setdefault(word, len(ids)) for each in readings for word in each or [EPSILON]], int)
    length = np.maximum(length, 1)
    end = np.cumsum(length)[inputs]
    arc, position = spread(end - length[inputs], end)
    first, last = position == (end - length[inputs])[arc], position == end[arc] - 1
    between = fsa.num_states + np.cumsum(~last) - 1
    return Fsa.from_arrays(
        np.where(first, fsa.src[arc], np.roll(between, 1)),
        np.where(last, fsa.dst[arc], between),
        flat[position],
        np.where(first, fsa.cost[arc], 0),
        np.concatenate([fsa.final, np.full((~last).sum(), np.inf)]),
        tuple(ids),
    )


def _check_epsilons(fsa: Fsa, place: Place | None) -> None:
    """Refuse a loop of epsilons with a negative cost, which has no best path."""
    src, dst, cost = (column[fsa.label == 0] for column in (fsa.src, fsa.dst, fsa.cost))
    best = np.zeros(fsa.num_states)
    for _ in range(_LONGEST_EPSILON_PATH):
        if not np.any(best[src] + cost < best[dst]):
            return
        np.minimum.at(best, dst, best[src] + cost)
    raise K2garbError("A loop that says nothing has a probability over 1", place, "Check the sign of G's weights")
