"""Pen and pointing events, and the words that were spoken during each."""

import math
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from k2garb.errors import K2garbError, Place
from k2garb.result import PairedGesture, Seconds, Word

REACH: Seconds = 0.3
"""A gesture that falls between words is paired with the nearest one, if that is this close."""

_REMEDY = 'Write it as {"start": 0.4, "end": 0.9, "target": "door"}, with times in seconds'
_OWN_KEYS = ("start", "time", "end", "duration", "target", "type")


@dataclass(frozen=True, slots=True)
class Gesture:
    """One event. A tap ends when it starts.

    :param target: what was pointed at: a name, or any JSON value.
    :param type: the kind of event, such as ``point``, ``circle`` or ``draw``.
    :param details: whatever else the user recorded, such as coordinates.
    """

    start: Seconds
    end: Seconds
    target: Any = None
    type: str = "point"
    details: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def from_dict(cls, data: Any, place: Place | None = None) -> "Gesture":
        """Read ``start`` (or ``time``), ``end`` (or ``duration``), ``target`` and ``type``, and keep other keys."""
        if not isinstance(data, Mapping):
            raise K2garbError(f"A gesture is an object, not {data!r:.40}", place, _REMEDY)
        start = _seconds(data.get("start", data.get("time")), "start", place)
        if data.get("end") is not None:
            end = _seconds(data["end"], "end", place)
        else:
            end = round(start + _seconds(data.get("duration") or 0, "duration", place), 6)
        if end < start:
            raise K2garbError(f"A gesture ends at {end:g} s, before it starts at {start:g} s", place, _REMEDY)
        details = {key: value for key, value in data.items() if key not in _OWN_KEYS}
        return cls(start, end, data.get("target"), str(data.get("type") or "point"), details)

    def to_dict(self) -> dict[str, Any]:
        return {"type": self.type, "start": self.start, "end": self.end, "target": self.target, **self.details}

    def shifted(self, offset: Seconds) -> "Gesture":
        """Return the same event, ``offset`` later."""
        return replace(self, start=round(self.start + offset, 6), end=round(self.end + offset, 6))

    def scaled(self, factor: float) -> "Gesture":
        """Return the same event, in audio that is ``factor`` times as long."""
        return replace(self, start=round(self.start * factor, 6), end=round(self.end * factor, 6))


def read_gestures(items: Any, place: Place | None = None) -> list[Gesture]:
    """Return gestures in order of time, from None, one gesture or dict, or a list of them."""
    if items is None:
        return []
    if isinstance(items, Mapping | str) or not isinstance(items, Iterable):
        items = [items]
    found = [item if isinstance(item, Gesture) else Gesture.from_dict(item, place) for item in items]
    return sorted(found, key=lambda gesture: gesture.start)


def pair(gestures: Iterable[Gesture], words: Sequence[Word]) -> list[PairedGesture]:
    """Return each gesture with the ``words`` spoken during it, and their ``word_indices``.

    A ``GARB`` is given as what was heard.

    >>> words = [Word("move", 0.0, 0.3, 1.0), Word("this", 0.4, 0.6, 1.0)]
    >>> pair([Gesture(0.5, 0.5, "door")], words)[0]["words"]
    ['this']
    """
    paired = []
    for gesture in gestures:
        gaps = [max(word.start - gesture.end, gesture.start - word.end) for word in words]
        during = [index for index, gap in enumerate(gaps) if gap < 0]
        if not during and gaps and min(gaps) <= REACH:
            during = [gaps.index(min(gaps))]
        said = [words[index].heard or words[index].word for index in during]
        event = gesture.type, gesture.start, gesture.end, gesture.target
        paired.append(PairedGesture(*event, said, during, gesture.details))
    return paired


def _seconds(value: Any, name: str, place: Place | None) -> Seconds:
    with suppress(TypeError, ValueError, OverflowError):
        if math.isfinite(seconds := float(value)) and not isinstance(value, bool):
            return seconds
    cause = f"A gesture has no {name}" if value is None else f"A gesture's {name} is {value!r:.40}, not a number"
    raise K2garbError(cause, place, _REMEDY)
