"""Training and test text as spoken words."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import reduce
from operator import add
from typing import NamedTuple

import numpy as np

from k2garb.arrays import Array
from k2garb.building.sources import read_source
from k2garb.errors import K2garbError, Place
from k2garb.files import Pathlike, read_text
from k2garb.grammar.tree import BUILTIN
from k2garb.lm.classes import WordClass, class_token
from k2garb.lm.sentences import Sentences
from k2garb.lm.states import known_state
from k2garb.result import GARB
from k2garb.text.marks import MARK_SIGNS, pauses_as_garbage, without_marks
from k2garb.text.spoken import spoken_words

_REFERENCE = re.compile(r"<([^<>\s]+)>")


class Turns(NamedTuple):
    """Sentences, and the dialogue state of each: None, ``STATE``, or ``STATE+pen`` if it has a gesture."""

    text: Sentences
    states: list[str | None]

    @classmethod
    def joined(cls, parts: Iterable["Turns"]) -> "Turns":
        parts = list(parts)
        text = reduce(add, (part.text for part in parts), Sentences.of([]))
        return cls(text, [state for part in parts for state in part.states])

    def first(self, count: int | None) -> "Turns":
        return self._select(np.arange(len(self.text))[:count])

    def spoken(self) -> "Turns":
        """Return the turns that have words."""
        return self._select(np.flatnonzero(np.diff(self.text.bounds) > 2))

    def of_state(self, state: str) -> "Turns":
        return self._select(np.flatnonzero([known_state(each, [state]) is not None for each in self.states]))

    def _select(self, rows: Array) -> "Turns":
        return Turns(self.text.select(rows), [self.states[row] for row in rows.tolist()])


@dataclass(frozen=True)
class TextReader:
    """Turns written text into spoken words and class tokens, without transcribers' marks.

    :param classes: the names that the text may use, as ``<name>``.
    :param garbage: read filled pauses, fragments and unclear speech as ``GARB``.
    :param group: take only the supervisions whose custom ``state`` is this.
    :param as_written: words to leave as they are, such as those of another tool's model.
    """

    classes: Sequence[str] = ()
    locale: str = "en"
    garbage: bool = False
    group: str | None = None
    as_written: Sequence[str] = ()
    places: dict[str, Place] = field(default_factory=dict)
    """Where each word with letters outside ASCII was first read, since a model may fail to spell it."""

    def read(self, paths: Iterable[Pathlike]) -> Sentences:
        """Read a sentence a line, a row or a supervision. A file with no words is an error."""
        return self.turns(paths).text

    def turns(self, paths: Iterable[Pathlike], state: str | None = None) -> Turns:
        """As :meth:`read`, with each sentence's dialogue state: ``state`` if it is given, or the supervision's."""
        return Turns.joined(self._read(path, state) for path in paths)

    def _read(self, path: Pathlike, state: str | None) -> Turns:
        source = read_source(path, state, self.group)
        turns = Turns(self.sentences(source.lines, source.place), source.states).spoken()
        if not turns.text:
            raise source.empty
        return turns

    def sentences(self, lines: Sequence[str], place: Callable[[int], Place | None] = lambda row: None) -> Sentences:
        """Return one sentence for each line, even an empty one. ``place`` tells where a line is."""
        tokens = {class_token(name).lower(): class_token(name) for name in self.classes}
        tokens |= {class_token(name): class_token(name) for name in self.classes}
        kept = {*self.as_written, *tokens} - {"<s>", "</s>"}

        def unmarked(row: int, line: str) -> str:
            line = without_marks(line, GARB if self.garbage else "", kept)
            return _REFERENCE.sub(lambda match: reference(match[0], row), line) if "<" in line else line

        def reference(token: str, row: int) -> str:
            if token.lower().startswith(f"<{BUILTIN}") and token.lower() not in tokens:
                WordClass.of_builtin(token[1:-1].lower(), place=place(row))
                tokens[token.lower()] = token.lower()
                kept.add(token.lower())
            if token not in kept and token.lower() not in tokens:
                known = f"one of {', '.join(self.classes)}" if self.classes else "a class that you define"
                remedy = f"Use {known}; write a sound in square brackets"
                raise K2garbError(f"The class {token} is not defined", place(row), remedy)
            return f" {token if token in self.as_written else tokens.get(token) or tokens[token.lower()]} "

        whole = "".join(lines)
        if any(sign in whole for sign in (*MARK_SIGNS, "#")):
            lines = ["" if line.startswith("# ") else unmarked(row, line) for row, line in enumerate(lines)]
        written = Sentences.of(lines)
        # SRILM's texts name a class bare. In a text that is all capitals, CITY is only a word.
        capitals = not any(word != word.upper() for word in written.words[2:] if word not in kept)
        bare = {name: class_token(name) for name in self.classes if "_" in name or (name.isupper() and not capitals)}
        folded = {word.lower(): word for word in reversed(self.as_written)}

        def reading(word: str) -> list[str]:
            if word in kept or word in bare:
                return [word if word in kept else bare[word]]
            if word.lower() in folded:
                return [folded[word.lower()]]
            spoken = [folded.get(each, each) for each in spoken_words(word, self.locale)]
            if folded and not kept.issuperset(spoken):
                return [word]
            return list(map(pauses_as_garbage, spoken)) if self.garbage else spoken

        text = written.rewritten(reading)
        if odd := [i for i, word in enumerate(text.words) if not word.isascii()]:
            first = np.zeros(len(text.words), np.int64)
            first[text.tokens[::-1]] = text.sentence_of[::-1]
            for word in odd:
                if found := place(int(first[word])):
                    self.places.setdefault(text.words[word], found)
        return text


def read_vocabulary(path: Pathlike, language: str = "en") -> list[str]:
    """Read the first word of each line, so that a lexicon or a symbol table serves too."""
    firsts = (re.sub(r"\(\d+\)$", "", line.split()[0]) for line in read_text(path).split("\n") if line.strip())
    words = [word for first in firsts if first[0] not in "<#!" for word in spoken_words(without_marks(first), language)]
    if not words:
        raise K2garbError("The vocabulary is empty", Place(str(path)), "Write a word a line")
    return list(dict.fromkeys(words))
