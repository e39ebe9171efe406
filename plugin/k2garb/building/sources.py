"""The written sentences of one file: plain text, a table, or a Lhotse manifest."""

import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from k2garb.corpus.dialogue import context
from k2garb.corpus.from_table import TURN_COLUMNS
from k2garb.errors import K2garbError, Place
from k2garb.files import Pathlike, read_text
from k2garb.lm.states import state_name
from k2garb.manifests.jsonl import read_manifest
from k2garb.manifests.table import read_table

_IDS = (
    re.compile(r"\(([^()\s]*[\d_-][^()\s]*)\)\s*$"),  # sclite and Sphinx: "words (id)".
    re.compile(r"^\s*(?=\S*\d)(\S*[^\W\d]\S*[\d_-]\S{2,}|\d+[_-]\d+[_-]\S+)(?=\s|$)"),  # Kaldi: "id words".
)
_SAMPLE = 200


class Source(NamedTuple):
    """A file's sentences, the state of each, where each is, and the error to raise if none has a word."""

    lines: list[str]
    states: list[str | None]
    place: Callable[[int], Place]
    empty: K2garbError


class _Turn(NamedTuple):
    text: str
    state: str | None
    pen: bool
    place: Place


def read_source(path: Pathlike, state: str | None, group: str | None) -> Source:
    """Read a file, whose kind is told by its name.

    :param state: that of every sentence, in place of the file's own.
    :param group: the only state to keep, in a file that has states.
    """
    name, place = str(path).lower().removesuffix(".gz"), Place(str(path))
    if name.endswith((".jsonl", ".json")):
        turns, remedy = _supervisions(path), "Give supervisions or cuts that have text"
    elif name.endswith((".csv", ".tsv")):
        turns, remedy = _rows(path), "Put the sentences in a column headed 'text'"
    else:
        lines = _without_ids(read_text(path).split("\n"))
        empty = K2garbError("There is no text", place, "Write a sentence a line")
        return Source(lines, [state] * len(lines), lambda row: Place(str(path), row + 1), empty)
    kept = [turn for turn in turns if group in (None, turn.state)]
    return Source(
        [turn.text for turn in kept],
        [state_name(state or turn.state, turn.pen) for turn in kept],
        lambda row: kept[row].place,
        K2garbError(f"There is no text in the state {group!r}" if group else "There is no text", place, remedy),
    )


def _rows(path: Pathlike) -> Iterator[_Turn]:
    for row in read_table(path, TURN_COLUMNS):
        if isinstance(row, K2garbError):
            raise row
        pen = row.cells.get("gestures") not in (None, "", "[]")
        yield _Turn(str(row.cells.get("text") or ""), row.cells.get("state") or None, pen, row.place)


def _supervisions(path: Pathlike) -> Iterator[_Turn]:
    place = Place(str(path))
    for entry in read_manifest(path):
        for supervision in _supervisions_in(entry):
            if isinstance(supervision.get("text"), str):
                state, gestures = context({"recording_id": "", **supervision})
                if state is None and supervision is not entry:
                    state = context({"recording_id": "", "custom": entry.get("custom")})[0]
                yield _Turn(supervision["text"], state, bool(gestures), place)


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
