"""The written sentences of one file, with any labels: plain text, a table, JSON Lines, Rasa's YAML or a manifest."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from k2garb.building.entities import rasa_rows, with_entities_as_slots
from k2garb.building.slot_values import NO_LABEL, filled_slots, numeric_slots, with_numbers
from k2garb.corpus.cells import flag_in, name_in, slots_in
from k2garb.corpus.dialogue import context
from k2garb.corpus.from_table import TURN_COLUMNS
from k2garb.errors import K2garbError, Place
from k2garb.files import Pathlike, plain_suffix, read_text
from k2garb.lm.states import state_name
from k2garb.manifests.jsonl import Row, has_json_suffix, is_json, read_json_rows, strict
from k2garb.manifests.supervisions import check_entry, kind_of, supervisions
from k2garb.manifests.table import column_names, read_table
from k2garb.shielding import unshielded

_SCLITE_ID = re.compile(r"\(([^()\s]*[\d_-][^()\s]*)\)\s*$")
_KALDI_ID = re.compile(r"^\s*(?=\S*\d)(\S*[^\W\d]\S*[\d_-]\S{2,}|\d+[_-]\d+[_-]\S+)(?=\s|$)")
_SAMPLE = 200
_YAML = (".yaml", ".yml")
_COLUMNS = TURN_COLUMNS | column_names(intent="label intent_name", slots="entities")


class Label(NamedTuple):
    """A written sentence and its meaning. With neither an intent nor slots, it is no command.

    :param unread: the row's other columns that hold a part of the sentence, as a slot's does.
    """

    text: str
    intent: str | None
    slots: Mapping[str, Any]
    place: Place
    unread: tuple[str, ...] = ()


class TextFile(NamedTuple):
    """A file's sentences, and for each its state, its label and its place.

    :param empty: the error to raise if none has a word.
    :param notes: what the user should know of how the file was read.
    """

    lines: list[str]
    states: list[str | None]
    labels: list[Label | None]
    place: Callable[[int], Place]
    empty: K2garbError
    notes: list[str]


class _Turn(NamedTuple):
    text: str
    state: str | None
    pen: bool
    label: Label | None
    place: Place


def read_text_file(path: Pathlike, state: str | None, group: str | None) -> TextFile:
    """Read a file, whose kind is told by its name, or by JSON or a row of headings at its start.

    :param state: that of every sentence, in place of the file's own.
    :param group: the only state to keep, in a file that has states.
    """
    in_json = has_json_suffix(path)
    if not in_json and plain_suffix(path) not in (".csv", ".tsv", *_YAML):
        text = read_text(path)
        in_json = is_json(text)
        if not (in_json or _has_headings(text)):
            return _plain_text(text, path, state)
    if in_json and _is_manifest(path):
        turns, remedy = list(_supervisions(path)), "Give supervisions or cuts that have text"
    elif plain_suffix(path) in _YAML:
        turns, remedy = list(map(_row, rasa_rows(read_text(path), str(path)))), "Give each intent its examples"
    else:
        turns, remedy = (
            list(map(_row, strict(read_table(path, _COLUMNS)))),
            "Put the sentences under the heading 'text'",
        )
    if not in_json:
        turns = _with_numbers(turns)
    kept = [turn for turn in turns if group in (None, turn.state)]
    return TextFile(
        [turn.text for turn in kept],
        [state_name(state or turn.state, turn.pen) for turn in kept],
        [turn.label for turn in kept],
        lambda row: kept[row].place,
        K2garbError(
            f"There is no text in the state {group!r}" if group else "There is no text", Place(str(path)), remedy
        ),
        _unread_notes(each.label for each in kept),
    )


def _has_headings(text: str) -> bool:
    cells = re.split(r"[\t,;]", text[:1000].lstrip().partition("\n")[0].lower())
    return {"text", "intent"} <= {_COLUMNS.get(cell.strip(' "')) for cell in cells}


def _is_manifest(path: Pathlike) -> bool:
    first = next(read_json_rows(path), None)
    return not isinstance(first, Row) or bool(kind_of(first.cells)) or "custom" in first.cells


def _row(row: Row) -> _Turn:
    row = with_entities_as_slots(row)
    text, pen = name_in(row, "text") or "", row.cells.get("gestures") not in (None, "", "[]", [])
    return _Turn(text, name_in(row, "state"), pen, _label(text, row), row.place)


def _label(text: str, row: Row) -> Label | None:
    """An empty cell is no label, but a null intent is one."""
    intent, slots = name_in(row, "intent"), filled_slots(slots_in(row) or {}, text)
    if intent and intent.lower() in NO_LABEL:
        intent = None
    if flag_in(row, "off_topic"):
        return Label(text, None, {}, row.place)
    is_labelled = intent or slots or row.cells.get("intent", "") is None
    return Label(text, intent, slots, row.place, _unread_columns(text, row)) if is_labelled else None


def _with_numbers(turns: list[_Turn]) -> list[_Turn]:
    numeric = numeric_slots(turn.label.slots for turn in turns if turn.label)
    return [
        turn._replace(label=turn.label and turn.label._replace(slots=with_numbers(turn.label.slots, numeric)))
        for turn in turns
    ]


def _unread_columns(text: str, row: Row) -> tuple[str, ...]:
    others = {name: cell for name, cell in row.cells.items() if name not in _COLUMNS and not name.startswith("slot.")}
    whole = _words(text) if others else ""
    parts = {name: _words(cell) for name, cell in others.items() if isinstance(cell, str)}
    return tuple(name for name, part in parts.items() if part and part != whole and f" {part} " in f" {whole} ")


def _words(text: str) -> str:
    return " ".join(re.findall(r"\w+", text.casefold()))


def _unread_notes(labels: Iterable[Label | None]) -> list[str]:
    places: dict[str, Place] = {}
    for label in filter(None, labels):
        places = dict.fromkeys(label.unread, label.place) | places
    return [
        f"{at}: The column {name!r} was not read. If it is a slot, head it slot.{name}." for name, at in places.items()
    ]


def _supervisions(path: Pathlike) -> Iterator[_Turn]:
    for place, entry in strict(read_json_rows(path)):
        check_entry(entry, place)
        own = list(supervisions(entry))
        of_cut = (entry.get("custom") or {}) if kind_of(entry) == "cut" else {}
        for supervision in own:
            if isinstance(text := supervision.get("text"), str):
                state, gestures = context({"recording_id": "", **supervision})
                if state is None:
                    state = context({"recording_id": "", "custom": of_cut})[0]
                fields = {**(of_cut if len(own) == 1 else {}), **supervision, **(supervision.get("custom") or {})}
                cells = {name: unshielded(fields[name]) for name in ("intent", "slots", "off_topic") if name in fields}
                yield _Turn(text, state, bool(gestures), _label(text, Row(place, cells)), place)


def _plain_text(text: str, path: Pathlike, state: str | None) -> TextFile:
    lines, notes = text.split("\n"), []
    if ids := _id_pattern(lines, path):
        example = next(filter(None, map(ids.search, lines)))[1]
        notes.append(f"{path}: Utterance ids such as {example!r} were left out of the text.")
        lines = [ids.sub("", line, 1) for line in lines]
    empty = K2garbError("There is no text", Place(str(path)), "Write a sentence a line")
    return TextFile(
        lines, [state] * len(lines), [None] * len(lines), lambda row: Place(str(path), row + 1), empty, notes
    )


def _id_pattern(lines: list[str], path: Pathlike) -> re.Pattern[str] | None:
    """Return what finds the utterance ids, if the first lines all have different ones."""
    first = [line for line in lines[:_SAMPLE] if line.strip() and not line.startswith("# ")]
    for pattern in (_SCLITE_ID, _KALDI_ID):
        ids = {match[1] for line in first if (match := pattern.search(line))}
        if len(ids) == len(first) > 1:
            if pattern is _KALDI_ID and _could_be_words(ids) and "text" not in Path(path).name.split(".txt")[-1]:
                cause = f"Each line starts with something like {min(ids)!r}, which could be an utterance id or a word"
                remedy = "Name a file with ids 'text', as Kaldi does; or put the sentences in a .csv, under 'text'"
                raise K2garbError(cause, Place(str(path), 1), remedy)
            return pattern
    return None


def _could_be_words(ids: Iterable[str]) -> bool:
    """Flight and part numbers have neither the separators of utterance ids nor their common start."""
    ids = list(ids)
    return not all(re.search("[_-]", id) for id in ids) and len({id[:3] for id in ids}) > 1
