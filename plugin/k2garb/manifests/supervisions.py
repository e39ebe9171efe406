"""The supervisions and channels of Lhotse cuts of every type, as plain dictionaries."""

import math
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from k2garb.errors import K2garbError, Place
from k2garb.manifests.jsonl import Entry
from k2garb.result import Seconds

Kind = Literal["cut", "supervision", "recording"]

_NUMBER = ("a number", (int, float))
_FIELDS: dict[str, tuple[str, tuple[type, ...]]] = {
    **dict.fromkeys(("start", "duration", "offset"), _NUMBER),
    **dict.fromkeys(("custom", "recording", "cut"), ("an object", (dict,))),
    **dict.fromkeys(("supervisions", "tracks", "sources", "transforms"), ("a list of objects", (list,))),
    "channel": ("a number or a list of them", (int, list)),
}


class Segment(NamedTuple):
    """A supervision, and what places it in its recording.

    :param supervision: timed from the start of the outermost cut.
    :param cut: the ``MonoCut`` or ``MultiCut`` that holds it, or None if it stands alone.
    :param offset: where that cut starts in the outermost one.
    """

    supervision: Entry
    cut: Entry | None = None
    offset: Seconds = 0.0

    @property
    def recording(self) -> Entry | None:
        return self.cut.get("recording") if self.cut else None

    @property
    def start_in_recording(self) -> Seconds:
        cut_start = self.cut.get("start") or 0.0 if self.cut else 0.0
        return float(cut_start + (self.supervision.get("start") or 0.0) - self.offset)

    @property
    def channels(self) -> list[int]:
        return channels(self.supervision)


def kind_of(entry: Entry) -> Kind | None:
    """Return which of Lhotse's manifests an object belongs in, if any."""
    if "supervisions" in entry or "tracks" in entry or str(entry.get("type")).endswith("Cut"):
        return "cut"
    if "recording_id" in entry:
        return "supervision"
    return "recording" if "sources" in entry else None


def plain_cuts(cut: Entry, offset: Seconds = 0.0) -> Iterator[tuple[Entry, Seconds]]:
    """Yield a cut or, for a ``MixedCut``, each audible track's cut, with where it starts."""
    if "tracks" not in cut:
        yield cut, offset
    for track in cut.get("tracks") or ():
        if not track.get("mute"):
            yield from plain_cuts(track.get("cut") or {}, offset + (track.get("offset") or 0.0))


def segments(entry: Entry) -> Iterator[Segment]:
    """Yield the supervisions of a cut of any type. Any other object but a recording stands for itself.

    A supervision on a channel that the cut leaves out is left out too.
    """
    kind = kind_of(entry)
    if kind != "cut":
        yield from () if kind == "recording" else [Segment(entry)]
        return
    for cut, offset in plain_cuts(entry):
        for supervision in cut.get("supervisions") or ():
            if "channel" not in supervision or "channel" not in cut or {*channels(supervision)} & {*channels(cut)}:
                yield Segment({**supervision, "start": offset + (supervision.get("start") or 0.0)}, cut, offset)


def supervisions(entry: Entry) -> Iterator[Entry]:
    """Yield the ``supervision`` of each of :func:`segments`."""
    return (segment.supervision for segment in segments(entry))


def channels(entry: Entry) -> list[int]:
    """Return the channels of a supervision, a ``MonoCut`` or a ``MultiCut``."""
    channel = entry.get("channel") or 0
    return channel if isinstance(channel, list) else [channel]


def supervised_channels(cut: Entry) -> list[int]:
    """Return those of a cut's channels that its supervisions are on, or all of them if it has none.

    A cut that was trimmed to one supervision has only that one's.
    """
    found = [each for each in supervisions(cut) if "channel" in each]
    found = [each for each in found if is_trimmed_to(cut, each)] or found
    supervised = {channel for each in found for channel in channels(each)}
    return [channel for channel in channels(cut) if channel in supervised] or channels(cut)


def is_trimmed_to(cut: Entry, supervision: Entry) -> bool:
    """Return whether a cut was made for this supervision, as ``trim_to_supervisions`` does."""
    if any(each.get("id") == cut.get("id") for each in cut.get("supervisions") or ()):
        return bool(supervision.get("id") == cut.get("id"))
    return not supervision.get("start") and supervision.get("duration") == cut.get("duration")


def duration_of(entry: Entry) -> Seconds:
    """Return the duration of a cut of any type, or infinity if it gives none."""
    return max((offset + _or_endless(cut.get("duration")) for cut, offset in plain_cuts(entry)), default=0.0)


def check_entry(entry: Entry, place: Place | None) -> None:
    """Refuse a cut, supervision or recording whose times, channels or nested objects have the wrong type."""
    pending = [entry]
    while pending:
        fields = pending.pop()
        for name in _FIELDS.keys() & fields.keys():
            value, (wanted, types) = fields[name], _FIELDS[name]
            if value is None:
                continue
            items = value if isinstance(value, list) else []
            if not _is(value, types) or not all(_is(item, (int,) if name == "channel" else (dict,)) for item in items):
                raise K2garbError(f"The {name} is {value!r:.40}, not {wanted}", place, "Correct the manifest")
            if name in ("supervisions", "tracks", "cut", "recording"):
                pending += items if isinstance(value, list) else [value]


def _is(value: Any, types: tuple[type, ...]) -> bool:
    return isinstance(value, types) and not isinstance(value, bool) and value not in (math.inf, -math.inf)


def _or_endless(duration: Seconds | None) -> Seconds:
    return math.inf if duration is None else duration
