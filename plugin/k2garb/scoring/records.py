"""JSON sources, in files or in memory: k2garb's results, and Lhotse's supervisions and cuts."""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from k2garb.errors import K2garbError, Place
from k2garb.scoring.transcripts import Record, Transcripts
from k2garb.shielding import unshielded

_REMEDY = "Give k2garb results, or Lhotse supervisions or cuts, with one JSON object a line"
_NUMBER = (int, float)
_TYPES: dict[str, tuple[str, tuple[type, ...]]] = {
    **dict.fromkeys(("text", "transcript", "intent", "status", "recording_id"), ("a string", (str,))),
    **dict.fromkeys(("confidence", "start", "end", "duration"), ("a number", _NUMBER)),
    **dict.fromkeys(("slots", "candidate", "custom", "recording", "cut"), ("an object", (dict,))),
    **dict.fromkeys(("commands", "words", "supervisions", "tracks"), ("a list of objects", (list,))),
    **dict.fromkeys(("word", "heard"), ("a string", (str,))),
}
_SCORED = {"text", "intent", "status"}
_NESTED = ("candidate", "custom", "cut")


def read_json(path: str, numbers: list[int], lines: list[str]) -> Transcripts:
    """Read JSON Lines, or one JSON list as in Lhotse's ``.json`` manifests."""
    if lines and lines[0].startswith("["):
        entries = _parse("\n".join(lines), path, numbers)
        return _collect(entries, path, None)
    return _collect((_parse(line, path, [n]) for n, line in zip(numbers, lines, strict=True)), path, numbers)


def from_objects(source: Mapping[str, Any] | Iterable[Any]) -> Transcripts:
    """Take ``{id: text or words}``, or results, supervisions or cuts, as objects or as dictionaries."""
    if isinstance(source, Mapping):
        return _collect((_named(str(name), value) for name, value in source.items()), None, None)
    return _collect(map(_as_dict, source), None, None)


def words_of(result: Record, place: Place | None) -> list[Record]:
    """Return a result's ``words``. Being many and seldom needed, they are checked only now."""
    words = result.get("words") or []
    try:
        _check_list("words", words)
    except TypeError as error:
        raise K2garbError(f"In {result.get('id')!r}, {error}", place, _REMEDY) from error
    return words


def merge_recordings(segments: Transcripts) -> Transcripts:
    """Return one utterance for each recording, made of its segments in order of time."""
    recordings: dict[str, list[Record]] = {}
    for index, text in enumerate(segments.texts):
        record = segments.record(index)
        recordings.setdefault(record.get("recording_id") or segments.ids[index], []).append({**record, "text": text})
    records = [{**_merge(parts), "recording_id": name} for name, parts in recordings.items()]
    texts = [record.get("text") for record in records]
    return replace(segments, ids=list(recordings), texts=texts, records=records, lines=None)


def _parse(text: str, path: str, numbers: list[int]) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        place = Place(path, numbers[getattr(error, "lineno", 1) - 1])
        raise K2garbError("The line is not JSON", place, _REMEDY) from error


def _as_dict(entry: Any) -> Any:
    return entry.to_dict() if hasattr(entry, "to_dict") else entry


def _named(name: str, value: Any) -> Record:
    value = _as_dict(value)
    if isinstance(value, dict):
        return {**value, "id": name}
    return {"id": name, "text": " ".join(value) if isinstance(value, list | tuple) else value}


def _collect(entries: Iterable[Any], path: str | None, numbers: list[int] | None) -> Transcripts:
    found = Transcripts([], [], "json", None, path, numbers)
    records = []
    for index, entry in enumerate(entries):
        if not isinstance(entry, dict) or not isinstance(entry.get("id"), str | int):
            raise K2garbError(f"Entry {index + 1} has no id", found.place(index), _REMEDY)
        if "sources" in entry:
            raise K2garbError("This is a recording, which has no transcript", found.place(index), _REMEDY)
        try:
            _check(entry)
        except (TypeError, RecursionError) as error:
            raise K2garbError(f"In {entry['id']!r}, {error}", found.place(index), _REMEDY) from error
        record = _flatten(entry)
        found.ids.append(str(entry["id"]))
        found.texts.append(record.get("text"))
        records.append(record)
    if records and not any(_SCORED.intersection(record) for record in records):
        raise K2garbError("No entry has a text, an intent or a status", found.place(), _REMEDY)
    return replace(found, records=records)


def _check(entry: Record) -> None:
    """Raise TypeError if a field that scoring reads is of the wrong type."""
    for name, value in entry.items():
        if value is None or name not in _TYPES:
            continue
        value = unshielded(value) if name == "slots" else value
        wanted, types = _TYPES[name]
        if not isinstance(value, types):
            raise TypeError(f"{name} is not {wanted}")
        if name in _NESTED:
            _check(entry[name])
        elif isinstance(value, list) and name != "words":
            _check_list(name, value)
        elif isinstance(value, str) and "\0" in value:
            raise TypeError(f"{name} holds a NUL character")


def _check_list(name: str, items: list[Any]) -> None:
    for item in items:
        if not isinstance(item, dict):
            raise TypeError(f"{name} is not a list of objects")
        _check(item)


def _flatten(entry: Record) -> Record:
    """Return an entry's fields with those under ``custom``, and for a cut those of its supervisions."""
    record = {**(entry.get("custom") or {}), **entry}
    if "slots" in record:
        record["slots"] = unshielded(record["slots"])
    if record.get("off_topic") is True:
        record.setdefault("intent", None)
    if "supervisions" in entry or "tracks" in entry:
        return {**_merge(list(_supervisions(entry, 0.0))), **record}
    return record


def _supervisions(cut: Record, offset: float) -> Iterator[Record]:
    for supervision in cut.get("supervisions") or ():
        yield {**_flatten(supervision), "start": offset + (supervision.get("start") or 0.0)}
    for track in cut.get("tracks") or ():
        shift = track.get("offset")
        yield from _supervisions(track.get("cut") or {}, offset + (shift if isinstance(shift, _NUMBER) else 0))


def _merge(parts: list[Record]) -> Record:
    """Join supervisions' texts and commands in order of time. Other fields are the earliest one's."""
    parts = sorted(parts, key=lambda part: part.get("start") or 0.0)
    merged = {name: value for part in reversed(parts) for name, value in part.items()}
    for name in ("start", "end", "duration"):
        merged.pop(name, None)
    for name in ("text", "transcript"):
        texts = [part[name] for part in parts if part.get(name) is not None]
        if texts:
            merged[name] = " ".join(texts)
    commands = [part for part in parts if part.get("intent") is not None]
    if len(parts) > 1 and commands:
        merged.update(intent=commands[0]["intent"], slots=commands[0].get("slots"), commands=commands)
    return merged
