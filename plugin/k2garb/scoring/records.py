"""JSON sources, in files or in memory: k2garb's results, and Lhotse's supervisions and cuts."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, Protocol

from k2garb.errors import K2garbError, Place
from k2garb.manifests.jsonl import Entry, json_rows, strict
from k2garb.manifests.supervisions import check_entry, kind_of, plain_cuts, segments, supervised_channels
from k2garb.scoring.fields import commands_of
from k2garb.scoring.transcripts import Record, Transcripts
from k2garb.shielding import unshielded

_REMEDY = "Give k2garb results, or Lhotse supervisions or cuts, with one JSON object a line"
_TYPES: dict[str, tuple[str, tuple[type, ...]]] = {
    **dict.fromkeys(("text", "transcript", "greedy", "word", "heard"), ("a string", (str,))),
    **dict.fromkeys(("intent", "status", "recording_id"), ("a string", (str,))),
    **dict.fromkeys(("confidence", "start", "end", "duration"), ("a number", (int, float))),
    **dict.fromkeys(("slots", "candidate", "custom"), ("an object", (dict,))),
    **dict.fromkeys(("commands", "words"), ("a list of objects", (list,))),
    "unexplained": ("a list of words", (list,)),
}
_SCORED = {"text", "intent", "status"}
_NESTED = ("candidate", "custom")

CUT = "whole cut"
"""The field of a record that holds the cut that it was made from."""
SEGMENTS = "all segments"
"""The field of a recording's record that holds the records that were merged into it."""


class HasDict(Protocol):
    """A result, or a Lhotse supervision or cut."""

    def to_dict(self) -> Record: ...


Recorded = HasDict | Record


def read_json(path: str, text: str) -> Transcripts:
    """Read JSON Lines, or one JSON list as in Lhotse's ``.json`` manifests."""
    return _collect(((row.place, row.cells) for row in strict(json_rows(text, path))), path)


def from_objects(source: Mapping[str, object] | Iterable[object]) -> Transcripts:
    """Take ``{id: text or words}``, or results, supervisions or cuts, as objects or as dictionaries."""
    if isinstance(source, Mapping):
        return _collect((None, _named(str(name), value)) for name, value in source.items())
    return _collect((None, _as_dict(entry)) for entry in source)


def words_of(result: Record, place: Place | None) -> list[Record]:
    """Return a result's ``words``. Being many and seldom needed, they are checked only now."""
    words = result.get("words") or []
    try:
        _check_list("words", words)
    except TypeError as error:
        raise K2garbError(f"In {result.get('id')!r}, {error}", place, _REMEDY) from error
    return words


def merge_recordings(parts: Transcripts) -> Transcripts:
    """Return one utterance for each recording, made of its segments in order of time."""
    recordings: dict[str, list[Record]] = {}
    for index, text in enumerate(parts.texts):
        record = parts.record(index)
        recordings.setdefault(record.get("recording_id") or parts.ids[index], []).append({**record, "text": text})
    records = [{**_merge(own), "recording_id": name, SEGMENTS: own} for name, own in recordings.items()]
    texts = [record.get("text") for record in records]
    return replace(parts, ids=list(recordings), texts=texts, records=records, lines=None)


def _as_dict(entry: Any) -> Any:
    return entry.to_dict() if hasattr(entry, "to_dict") else entry


def _named(name: str, value: Any) -> Record:
    value = _as_dict(value)
    if isinstance(value, dict):
        return {**value, "id": name}
    return {"id": name, "text": " ".join(value) if isinstance(value, list | tuple) else value}


def _collect(entries: Iterable[tuple[Place | None, object]], path: str | None = None) -> Transcripts:
    ids, records, lines = [], [], []
    for number, (place, entry) in enumerate(entries, 1):
        if not isinstance(entry, dict) or not isinstance(entry.get("id"), str | int):
            raise K2garbError(f"Entry {number} has no id", place, _REMEDY)
        if kind_of(entry) == "recording":
            raise K2garbError("This is a recording, which has no transcript", place, _REMEDY)
        check_entry(entry, place)
        try:
            records.append(_cut_record(entry) if kind_of(entry) == "cut" else _record(entry))
        except (TypeError, RecursionError) as error:
            raise K2garbError(f"In {entry['id']!r}, {error}", place, _REMEDY) from error
        ids.append(str(entry["id"]))
        lines.append(place.line or 0 if place else 0)
    if records and not any(_SCORED.intersection(record) for record in records):
        raise K2garbError("No entry has a text, an intent or a status", Place(path) if path else None, _REMEDY)
    return Transcripts(ids, [record.get("text") for record in records], "json", records, path, lines)


def _check(entry: Record) -> None:
    """Raise TypeError if a field that scoring reads is of the wrong type."""
    for name, value in entry.items():
        if value is None or name not in _TYPES:
            continue
        wanted, types = _TYPES[name]
        if not isinstance(unshielded(value) if name == "slots" else value, types):
            raise TypeError(f"{name} is not {wanted}")
        if name in _NESTED:
            _check(entry[name])
        elif name == "commands":
            _check_list(name, value)
        elif name == "unexplained" and not all(isinstance(word, str) for word in value):
            raise TypeError(f"{name} is not {wanted}")
        elif isinstance(value, str) and "\0" in value:
            raise TypeError(f"{name} holds a NUL character")


def _check_list(name: str, items: list[Any]) -> None:
    for item in items:
        if not isinstance(item, dict):
            raise TypeError(f"{name} is not a list of objects")
        _check(item)


def _record(entry: Record) -> Record:
    """Return an entry's fields with those under ``custom``."""
    _check(entry)
    record = {**(entry.get("custom") or {}), **entry}
    if "slots" in record:
        record["slots"] = unshielded(record["slots"])
    if record.get("off_topic") is True:
        record.setdefault("intent", None)
    return record


def _cut_record(cut: Entry) -> Record:
    """Return a cut's fields with those of its supervisions, on the channels that are decoded."""
    decoded = {id(plain): supervised_channels(plain) for plain, _ in plain_cuts(cut)}
    parts = [
        _record(segment.supervision)
        for segment in segments(cut)
        if "channel" not in segment.supervision or not {*segment.channels}.isdisjoint(decoded[id(segment.cut)])
    ]
    record = {**_merge(parts), **_record(cut), CUT: cut}
    if isinstance(cut.get("channel"), list):
        own = decoded[id(cut)] if id(cut) in decoded else cut["channel"]
        record["channel"] = own[0] if len(own) == 1 else own
    return record


def _merge(parts: list[Record]) -> Record:
    """Join supervisions' texts and commands in order of time. Other fields are the earliest one's."""
    parts = sorted(parts, key=lambda part: part.get("start") or 0.0)
    merged = {name: value for part in reversed(parts) for name, value in part.items()}
    for name in ("start", "end", "duration"):
        merged.pop(name, None)
    if len(parts) < 2:
        return merged
    for name in ("text", "transcript"):
        texts = [part[name] for part in parts if part.get(name) is not None]
        if texts:
            merged[name] = " ".join(texts)
    merged["speakers"] = list(dict.fromkeys(str(part["speaker"]) for part in parts if part.get("speaker")))
    if commands := [command for part in parts for command in commands_of(part)]:
        merged.update(intent=commands[0]["intent"], slots=commands[0].get("slots"), commands=commands)
    if any(part.get("status") == "accepted" for part in parts):
        merged["status"] = "accepted"
    return merged
