"""JSON Lines and Lhotse manifests as plain dictionaries. Importing Lhotse imports torch, which they do not need."""

import gzip
import json
import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from k2garb.errors import K2garbError, Place
from k2garb.files import Pathlike, atomic_path, is_gzip, plain_suffix, read_lines

Entry = dict[str, Any]
"""A JSON object: a cut, a supervision, a recording or a result, with the keys of its ``to_dict``."""

COMMENT = r"(?:#|//|;;|```)[^\n]*(?![^\n])"
DECODER = json.JSONDecoder(parse_constant=lambda name: None)  # Pandas writes NaN for an empty cell.

_JSON_START = re.compile(rf"(?:\s|{COMMENT})*(?:\{{|\[\s*[{{\]])")
_BETWEEN_ROWS = re.compile(rf"(?:[\s,\[\]\ufeff]|{COMMENT})*")
_NO_ROW = re.compile(rf"[\s\ufeff]*(?:{COMMENT})?")
_OPEN_LINE = re.compile(r"\{[ \t]*\n")


class Row(NamedTuple):
    """An object of a JSON file or a row of a table, and where it starts."""

    place: Place
    cells: Entry


def has_json_suffix(path: Pathlike) -> bool:
    return plain_suffix(path) in (".json", ".jsonl", ".ndjson")


def is_json(text: str) -> bool:
    """Return whether a text starts as JSON Lines or a JSON list of objects does."""
    return bool(_JSON_START.match(text))


def read_manifest(path: Pathlike) -> Iterator[Entry]:
    """Yield the entries of a ``.jsonl`` or ``.json`` manifest, which may be gzipped. Every one has an ``id``."""
    return (row.cells for row in strict(manifest_rows(path)))


def manifest_rows(path: Pathlike) -> Iterator[Row | K2garbError]:
    """As :func:`read_json_rows`, for objects that each need an ``id``."""
    for row in read_json_rows(path):
        if isinstance(row, Row) and not isinstance(row.cells.get("id"), str):
            yield K2garbError("The entry has no id", row.place, "Give a Lhotse manifest, whose ids are strings")
        else:
            yield row


def read_json_rows(path: Pathlike) -> Iterator[Row | K2garbError]:
    """Yield each object of JSON Lines, lazily, or of a JSON list. What is wrong with one stands in its place."""
    name, lines, is_first = str(path), read_lines(path), True
    for number, line in enumerate(lines, 1):
        if isinstance(line, K2garbError):
            yield line
        elif cells := _whole_object(line):
            is_first = False
            yield Row(Place(name, number), cells)
        elif is_first and not _NO_ROW.fullmatch(line):  # The objects may take several lines each.
            rest = list(lines)
            text = "\n".join(each if isinstance(each, str) else "" for each in (line, *rest))
            yield from json_rows(text, name, number)
            yield from (each for each in rest if isinstance(each, K2garbError))
        else:
            yield from json_rows(line, name, number)


def json_rows(text: str, path: str, line: int = 1) -> Iterator[Row | K2garbError]:
    """As :func:`read_json_rows`, for a text that starts on ``line`` of its file."""
    position = 0
    while (start := _BETWEEN_ROWS.match(text, position).end()) < len(text):  # type: ignore[union-attr]
        line += text.count("\n", position, start)
        try:
            cells, position = DECODER.raw_decode(text, start)
            if not isinstance(cells, dict):
                raise ValueError("it is no object")
            if cells:
                yield Row(Place(path, line), cells)
        except (ValueError, RecursionError) as error:
            yield not_json("The line", error, Place(path, line), "Write one JSON object a line")
            position = _next_object(text, start)
        line += text.count("\n", start, position)


def strict(rows: Iterable[Row | K2garbError]) -> Iterator[Row]:
    """Yield the rows, and raise the first error among them."""
    for row in rows:
        if isinstance(row, K2garbError):
            raise row
        yield row


def not_json(what: str, error: Exception, place: Place, remedy: str) -> K2garbError:
    reason = "it is nested too deeply" if isinstance(error, RecursionError) else getattr(error, "msg", error)
    return K2garbError(f"{what} is not JSON: {reason}", place, remedy)


def write_manifest(path: Pathlike, entries: Iterable[Entry]) -> None:
    """Write JSON Lines atomically, packed if the name ends in ``.gz``."""
    opener = gzip.open if is_gzip(path) else open
    with atomic_path(path) as scratch, opener(scratch, "wt", encoding="utf-8", errors="backslashreplace") as out:
        out.writelines(json.dumps(entry, ensure_ascii=False) + "\n" for entry in entries)


def _whole_object(line: str) -> Entry | None:
    try:
        value = DECODER.decode(line)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


def _next_object(text: str, start: int) -> int:
    """Return where to go on after a damaged object: the next line or, if it is indented JSON, the next object."""
    indent = text[text.rfind("\n", 0, start) + 1 : start]
    is_indented = _OPEN_LINE.match(text, start) and not indent.strip()
    found = text.find(f"\n{indent}{{" if is_indented else "\n", start)
    return len(text) if found < 0 else found
