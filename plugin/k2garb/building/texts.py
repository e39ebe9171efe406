"""Training and test text, from plain files and Lhotse manifests, as spoken words."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import reduce
from operator import add
from typing import Any, NamedTuple

import numpy as np

from k2garb.corpus.dialogue import context
from k2garb.corpus.manifests import read_manifest
from k2garb.errors import K2garbError, Place
from k2garb.files import Pathlike, read_text
from k2garb.fsa.ragged import Array
from k2garb.lm.classes import class_token
from k2garb.lm.sentences import Sentences
from k2garb.lm.states import known_state, state_name
from k2garb.result import GARB
from k2garb.text.marks import MARK_SIGNS, pauses_as_garbage, without_marks
from k2garb.text.spoken import spoken_words

_REFERENCE = re.compile(r"<([^<>\s]+)>")
_IDS = (
    re.compile(r"\(([^()\s]*[\d_-][^()\s]*)\)\s*$"),  # sclite and Sphinx: "words (id)".
    re.compile(r"^\s*(?=\S*\d)(\S*[^\W\d]\S*[\d_-]\S{2,}|\d+[_-]\d+[_-]\S+)(?=\s|$)"),  # Kaldi: "id words".
)
_SAMPLE = 200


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
        return self._select(np.flatnonzero([known_state(each, [state]) for each in self.states]))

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
    language: str = "en"
    garbage: bool = False
    group: str | None = None
    as_written: Sequence[str] = ()
    places: dict[str, Place] = field(default_factory=dict)
    """Where each word with letters outside ASCII was first read, since a model may fail to spell it."""

    def read(self, paths: Iterable[Pathlike]) -> Sentences:
        """Read a sentence a line, or a supervision. A file with no words is an error."""
        return self.turns(paths).text

    def turns(self, paths: Iterable[Pathlike], state: str | None = None) -> Turns:
        """As :meth:`read`, with each sentence's dialogue state: ``state`` if it is given, or the supervision's."""
        return Turns.joined(self._read(path, state) for path in paths)

    def _read(self, path: Pathlike, state: str | None) -> Turns:
        manifest = str(path).lower().removesuffix(".gz").endswith((".jsonl", ".json"))
        said = list(self._supervisions(path, state)) if manifest else []
        lines = [line for line, _ in said] if manifest else _without_ids(read_text(path).split("\n"))
        text = self.sentences(lines, lambda row: Place(str(path), None if manifest else row + 1))
        turns = Turns(text, [own for _, own in said] if manifest else [state] * len(text)).spoken()
        if not turns.text:
            where = f" in the state {self.group!r}" if self.group and manifest else ""
            remedy = "Give supervisions or cuts that have text" if manifest else "Write a sentence a line"
            raise K2garbError(f"There is no text{where}", Place(str(path)), remedy)
        return turns

    def _supervisions(self, path: Pathlike, given: str | None) -> Iterator[tuple[str, str | None]]:
        for entry in read_manifest(path):
            for supervision in _supervisions_in(entry):
                if isinstance(supervision.get("text"), str):
                    state, gestures = context({"recording_id": "", **supervision})
                    state = given or state or (None if supervision is entry else context(entry)[0])
                    if self.group in (None, state):
                        yield supervision["text"], state_name(state, bool(gestures))

    def sentences(self, lines: Sequence[str], place: Callable[[int], Place | None] = lambda row: None) -> Sentences:
        """Return one sentence for each line, even an empty one. ``place`` tells where a line is."""
        tokens = {class_token(name).lower(): class_token(name) for name in self.classes}
        tokens |= {class_token(name): class_token(name) for name in self.classes}
        kept = {*self.as_written, *tokens} - {"<s>", "</s>"}

        def unmarked(row: int, line: str) -> str:
            line = without_marks(line, GARB if self.garbage else "", kept)
            return _REFERENCE.sub(lambda match: reference(match[0], row), line) if "<" in line else line

        def reference(token: str, row: int) -> str:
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
            spoken = [folded.get(each, each) for each in spoken_words(word, self.language)]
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


def _supervisions_in(entry: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Yield the entry itself, or a cut's supervisions."""
    inner = [*(entry.get("supervisions") or ()), *(track.get("cut") for track in entry.get("tracks") or ())]
    for each in inner:
        yield from _supervisions_in(each) if isinstance(each, dict) else ()
    yield entry


def _without_ids(lines: list[str]) -> list[str]:
    """Remove utterance ids, if the first lines all have different ones."""
    first = [line for line in lines[:_SAMPLE] if line.strip()]
    for pattern in _IDS:
        found = [pattern.search(line) for line in first]
        if len({match[1] for match in found if match}) == len(first) > 1:
            return [pattern.sub("", line, 1) for line in lines]
    return lines


def read_vocabulary(path: Pathlike, language: str = "en") -> list[str]:
    """Read the first word of each line, so that a lexicon or a symbol table serves too."""
    firsts = (re.sub(r"\(\d+\)$", "", line.split()[0]) for line in read_text(path).split("\n") if line.strip())
    words = [word for first in firsts if first[0] not in "<#!" for word in spoken_words(without_marks(first), language)]
    if not words:
        raise K2garbError("The vocabulary is empty", Place(str(path)), "Write a word a line")
    return list(dict.fromkeys(words))
