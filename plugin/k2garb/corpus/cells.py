"""The values in a table's cells, as people and spreadsheets write them."""

import json
import re
import unicodedata
from collections.abc import Iterable
from typing import Any

from k2garb.decimals import ambiguous_number, decimal_mark, is_ambiguous, is_number, read_number
from k2garb.errors import K2garbError
from k2garb.gestures import Gesture, read_gestures
from k2garb.manifests.jsonl import Row
from k2garb.manifests.table import json_cell
from k2garb.result import Seconds

TIME_COLUMNS = ("start", "end", "duration", "start_ms", "end_ms", "duration_ms")

_NOTHING = frozenset(("", "-", "–", "—", "na", "n/a", "#n/a", "nan", "null", "none", "\\n"))
_YES = frozenset(("1", "1.0", "true", "t", "yes", "y", "x", "✓", "wahr", "waar", "vrai", "ja", "oui"))
_NO = frozenset(("0", "0.0", "false", "f", "no", "n", "falsch", "onwaar", "faux", "nein", "nee", "non"))
_CLOCK = re.compile(r"(?:(\d+):)?(\d+):([0-5]?\d(?:\.\d*)?)")
_LONGEST = 1e9


def name_in(row: Row, column: str) -> str | None:
    """Return a cell as text, or None if it is empty."""
    value = row.cells.get(column)
    if isinstance(value, dict | list):
        raise K2garbError(f"The {column} is {json.dumps(value):.40}", row.place, "Write it as text")
    return None if value is None else " ".join(unicodedata.normalize("NFC", str(value)).split()) or None


def _filled(row: Row, column: str) -> str | None:
    text = name_in(row, column)
    return None if text is None or text.lower() in _NOTHING else text


def flag_in(row: Row, column: str) -> bool | None:
    text = _filled(row, column)
    if text is not None and text.lower() not in _YES | _NO:
        raise K2garbError(f"The {column} cell is {text!r:.40}", row.place, "Write yes or no")
    return None if text is None else text.lower() in _YES


def count_in(row: Row, column: str) -> int | None:
    if (text := _filled(row, column)) is None:
        return None
    if not (whole := re.fullmatch(r"\+?(\d{1,15})(?:[.,]0{0,2})?", text)):
        raise K2garbError(f"The {column} is {text!r:.40}", row.place, "Write a whole number")
    return int(whole[1])


def slots_in(row: Row) -> dict[str, Any] | None:
    """Return the slots of the ``slots`` cell, as JSON or ``a=b; c=d``, and those of the ``slot.NAME`` columns."""
    value, example = row.cells.get("slots"), '{"size": "large"} or size=large; drink=tea'
    if isinstance(value, str):
        text = _filled(row, "slots") or ""
        if text.startswith("{"):
            value = json_cell(value.strip(), "slots", row.place, example)
        elif not text or "=" in text:
            pairs = (part.partition("=") for part in re.split(r"[;,|](?=[^;,|=]*=)", text.strip(";,| ")) if part)
            value = {}
            for name, _, said in pairs:
                value.setdefault(name.strip(), []).append(said.strip())
            value = {name: said if len(said) > 1 else said[0] for name, said in value.items()} or None
    if not isinstance(value, dict | None):
        raise K2garbError(f"The slots are {value!r:.40}", row.place, f"Write them as {example}")
    columns = {k[5:]: v for k, v in row.cells.items() if k.startswith("slot.") and v not in ("", None)}
    return {**(value or {}), **columns} if columns else value


def gestures_in(row: Row) -> list[Gesture]:
    value = row.cells.get("gestures")
    if isinstance(value, str):
        example = '[{"start": 0.4, "end": 0.9, "target": "door"}]'
        value = _filled(row, "gestures") and json_cell(value.strip(), "gestures", row.place, example)
    return read_gestures(value, row.place)


class Clock:
    """Reads the times of one table, whose cells together show whether its decimal mark is a point or a comma."""

    def __init__(self, rows: Iterable[Row]) -> None:
        cells = (row.cells.get(column) for row in rows for column in TIME_COLUMNS)
        texts = [cell for cell in cells if isinstance(cell, str)]
        marks = {mark for mark in ".," if any(mark in text for text in texts)}
        # Beside 999 and no such time as 0,5, the time 1,234 may well be over a thousand.
        may_be_grouped = not decimal_mark(texts) and any(re.fullmatch(r"\d{3}", text) for text in texts)
        self._mark = "." if "," not in marks else None if "." in marks or may_be_grouped else ","

    def span(self, row: Row) -> tuple[Seconds | None, Seconds | None]:
        """Return a row's start and end, each if it is given."""
        start, end, duration = (self._seconds(row, column) for column in TIME_COLUMNS[:3])
        if start is None and (end, duration) != (None, None) and {"start", "start_ms"} & row.cells.keys():
            raise K2garbError("The row has an end but no start", row.place, "Fill it in")
        return start, end if end is not None or duration is None else round((start or 0.0) + duration, 6)

    def _seconds(self, row: Row, column: str) -> Seconds | None:
        column, unit = (column, 1) if column in row.cells else (f"{column}_ms", 1000)
        if (written := _filled(row, column)) is None:
            return None
        text = re.sub(r" ?(?:s|sec|seconds)$", "", written)
        if is_ambiguous(text) and (unit > 1 or self._mark is None):
            raise ambiguous_number(text, row.place, column)
        if clock := _CLOCK.fullmatch(text.replace(",", ".")):
            value = float(clock[1] or 0) * 3600 + float(clock[2]) * 60 + float(clock[3])
        else:
            value = read_number(text, row.place, column, self._mark) / unit if is_number(text) else _LONGEST
        if not abs(value) < _LONGEST:
            raise K2garbError(f"The {column} is {written!r:.40}", row.place, "Write seconds, such as 61.5 or 1:01.5")
        return round(value, 6)
