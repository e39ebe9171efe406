"""Training and test text as spoken words."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial, reduce
from operator import add
from typing import NamedTuple

import numpy as np

from k2garb.arrays import Array
from k2garb.building.sources import Label, read_text_file
from k2garb.errors import K2garbError, Place
from k2garb.files import Pathlike, read_text
from k2garb.grammar.tree import BUILTIN
from k2garb.lm.classes import WordClass, class_token
from k2garb.lm.sentences import Sentences
from k2garb.lm.states import known_state
from k2garb.result import GARB
from k2garb.text.marks import MARK_SIGNS, pauses_as_garbage, without_marks
from k2garb.text.spoken import spoken_words, written_tokens

_DIGIT = re.compile(r"\d")
_REFERENCE = re.compile(r"<([^<>\s]+)>")


class Turns(NamedTuple):
    """Sentences, with the label and the dialogue state of each: None, ``STATE``, or ``STATE+pen`` for a gesture."""

    text: Sentences
    states: list[str | None]
    labels: list[Label | None]

    @classmethod
    def unlabelled(cls, text: Sentences, states: Iterable[str | None]) -> "Turns":
        return cls(text, list(states), [None] * len(text))

    @classmethod
    def joined(cls, parts: Iterable["Turns"]) -> "Turns":
        parts = list(parts)
        text = reduce(add, (part.text for part in parts), Sentences.of([]))
        return cls(text, [s for part in parts for s in part.states], [each for part in parts for each in part.labels])

    def first(self, count: int | None) -> "Turns":
        return self._select(np.arange(len(self.text))[:count])

    def spoken(self) -> "Turns":
        """Return the turns that have words."""
        return self._select(np.flatnonzero(np.diff(self.text.bounds) > 2))

    def of_state(self, state: str) -> "Turns":
        return self._select(np.flatnonzero([known_state(each, [state]) is not None for each in self.states]))

    def _select(self, rows: Array) -> "Turns":
        if len(rows) == len(self.text):
            return self
        kept = rows.tolist()
        return Turns(self.text.select(rows), [self.states[row] for row in kept], [self.labels[row] for row in kept])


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
    notes: list[str] = field(default_factory=list)
    """What the user should know of how the files were read."""

    def read(self, paths: Iterable[Pathlike]) -> Sentences:
        """Read a sentence a line, a row or a supervision. A file with no words is an error."""
        return self.turns(paths).text

    def turns(self, paths: Iterable[Pathlike], state: str | None = None) -> Turns:
        """As :meth:`read`, with each sentence's dialogue state: ``state`` if it is given, or the supervision's."""
        return Turns.joined(self._read(path, state) for path in paths)

    def _read(self, path: Pathlike, state: str | None) -> Turns:
        source = read_text_file(path, state, self.group)
        turns = Turns(self.sentences(source.lines, source.place), source.states, source.labels).spoken()
        self.notes.extend(source.notes)
        if not turns.text:
            raise source.empty
        return turns

    def sentences(self, lines: Sequence[str], place: Callable[[int], Place | None] = lambda row: None) -> Sentences:
        """Return one sentence for each line, even an empty one. ``place`` tells where a line is."""
        references = _ClassReferences(self.classes, self.as_written, self.locale)
        whole = "".join(lines)
        if any(sign in whole for sign in (*MARK_SIGNS, "#")):
            lines = [self._unmarked(line, references, partial(place, row)) for row, line in enumerate(lines)]
        if self.locale != "en":
            lines = [_with_amounts_spoken(line, self.locale) if _DIGIT.search(line) else line for line in lines]
        written = Sentences.of(lines)
        text = written.rewritten(self._reading(written, references.kept))
        self._note_places(text, place)
        return text

    def _unmarked(self, line: str, references: "_ClassReferences", place: Callable[[], Place | None]) -> str:
        if line.startswith("# "):
            return ""
        line = without_marks(line, GARB if self.garbage else "", references.kept)
        return _REFERENCE.sub(lambda match: f" {references.token(match[0], place())} ", line) if "<" in line else line

    def _reading(self, written: Sentences, kept: set[str]) -> Callable[[str], list[str]]:
        """Return what gives the spoken words of each word of this text."""
        # SRILM's texts name a class bare. In a text that is all capitals, CITY is only a word.
        capitals = all(word == word.upper() for word in written.words[2:] if word not in kept)
        bare = {name: class_token(name) for name in self.classes if "_" in name or (name.isupper() and not capitals)}
        folded = {word.lower(): word for word in reversed(self.as_written)}

        def reading(word: str) -> list[str]:
            if known := word if word in kept else bare.get(word) or folded.get(word.lower()):
                return [known]
            spoken = [folded.get(each, each) for each in spoken_words(word, self.locale)]
            if folded and not kept.issuperset(spoken):
                return [word]
            return pauses_as_garbage(spoken, self.locale) if self.garbage else spoken

        return reading

    def _note_places(self, text: Sentences, place: Callable[[int], Place | None]) -> None:
        if odd := [number for number, word in enumerate(text.words) if not word.isascii()]:
            first = np.zeros(len(text.words), np.int64)
            first[text.tokens[::-1]] = text.sentence_of[::-1]
            for word in odd:
                if found := place(int(first[word])):
                    self.places.setdefault(text.words[word], found)


def _with_amounts_spoken(line: str, locale: str) -> str:
    """Read tokens such as "2 000" now, since the rest of a text is read word by word."""
    tokens = written_tokens(line, locale)
    return " ".join(" ".join(spoken_words(token, locale)) if " " in token else token for token in tokens)


class _ClassReferences:
    """Resolves ``<name>`` in any letter case. ``kept`` has the tokens and words that stay as they are."""

    def __init__(self, classes: Sequence[str], as_written: Sequence[str], locale: str) -> None:
        self._classes, self._as_written, self._locale = classes, set(as_written), locale
        self._tokens = {class_token(name).lower(): class_token(name) for name in classes}
        self._tokens |= {class_token(name): class_token(name) for name in classes}
        self.kept = {*as_written, *self._tokens} - {"<s>", "</s>"}

    def token(self, written: str, place: Place | None) -> str:
        folded = written.lower()
        if folded.startswith(f"<{BUILTIN}") and folded not in self._tokens:
            WordClass.of_builtin(folded[1:-1], place=place, locale=self._locale)
            self._tokens[folded] = folded
            self.kept.add(folded)
        if written not in self.kept and folded not in self._tokens:
            known = f"one of {', '.join(self._classes)}" if self._classes else "a class that you define"
            raise K2garbError(
                f"The class {written} is not defined", place, f"Use {known}; write a sound in square brackets"
            )
        return written if written in self._as_written else self._tokens.get(written) or self._tokens[folded]


def read_vocabulary(path: Pathlike, locale: str = "en") -> list[str]:
    """Read the first word of each line, so that a lexicon or a symbol table serves too."""
    firsts = (re.sub(r"\(\d+\)$", "", line.split()[0]) for line in read_text(path).split("\n") if line.strip())
    words = [word for first in firsts if first[0] not in "<#!" for word in spoken_words(without_marks(first), locale)]
    if not words:
        raise K2garbError("The vocabulary is empty", Place(str(path)), "Write a word a line")
    return list(dict.fromkeys(words))
