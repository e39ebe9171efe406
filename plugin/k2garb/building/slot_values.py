"""Labelled values as tables and spreadsheets leave them."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from typing import Any

NO_LABEL = ("-", "na", "n/a", "#n/a", "nan")

_NUMERAL = re.compile(r"-?\d{1,15}(\.\d+([eE][+-]?\d\d?)?)?", re.ASCII)

Slots = Mapping[str, Any]


def filled_slots(slots: Slots, text: str) -> dict[str, Any]:
    """Leave out the values that only mark an empty cell. "Na" is a value where the sentence has it."""
    words = re.findall(r"[\w/]+", text.lower())
    composed = {name: unicodedata.normalize("NFC", v) if isinstance(v, str) else v for name, v in slots.items()}
    return {name: v for name, v in composed.items() if str(v).lower() not in NO_LABEL or str(v).lower() in words}


def numeric_slots(rows: Iterable[Slots]) -> set[str]:
    """Return the slots whose cells are all numerals, some with a point. Without one they may be codes, such as 007."""
    values = defaultdict(list)
    for slots in rows:
        for name, value in slots.items():
            values[name].append(_NUMERAL.fullmatch(value) if isinstance(value, str) else None)
    return {name for name, found in values.items() if all(found) and any(each and each[1] for each in found)}


def with_numbers(slots: Slots, numeric: Collection[str]) -> dict[str, Any]:
    """pandas writes 2 as "2.0" in a column that has empty cells."""
    numbers = {name: float(value) for name, value in slots.items() if name in numeric}
    return {**slots, **{name: int(number) if number.is_integer() else number for name, number in numbers.items()}}
