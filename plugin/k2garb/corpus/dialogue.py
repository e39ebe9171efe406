"""Dialogue turns in Lhotse manifests, as plain dictionaries. A turn is a supervision; docs/corpus.md has its fields.

Lhotse moves, trims and rescales supervisions, but never what is in their ``custom``. So gestures are stored as timed
from the start of their supervision, and are put on the cut's clock when they are read.
"""

import math
import re
from collections.abc import Iterable, Mapping
from typing import Any

from k2garb.errors import K2garbError, Place
from k2garb.gestures import Gesture, read_gestures
from k2garb.manifests.jsonl import Entry
from k2garb.manifests.supervisions import Segment, duration_of, is_trimmed_to, kind_of, plain_cuts, segments
from k2garb.result import Seconds
from k2garb.shielding import shielded

SCHEMA_VERSION = 1

_SAME: Seconds = 0.002  # Lhotse rounds times to samples.
_SPEED_IN_ID = re.compile(r"_(?:sp|tp)(\d\.\d+)(?=_|$)")


def turn_fields(
    gestures: Iterable[Gesture] = (), gesture_span: Iterable[Seconds] | None = None, **fields: Any
) -> dict[str, Any]:
    """Return a supervision's ``custom``. Fields that are None are left out.

    :param gestures: timed from the start of the supervision.
    :param gesture_span: the supervision's start in its recording, and its duration. With it, gestures stay in place
        when the supervision is trimmed.
    :param fields: ``dialogue``, ``turn``, ``state``, ``prompt``, ``expertise``, ``silent``, ``off_topic``,
        ``intent``, ``slots``, and any others.
    """
    fields["gestures"] = [gesture.to_dict() for gesture in gestures] or None
    fields["gesture_span"] = list(gesture_span) if gesture_span and fields["gestures"] else None
    kept = {name: shielded(value) for name, value in fields.items() if value is not None}
    return {**kept, "dialogue_schema": SCHEMA_VERSION}


def context(entry: Entry) -> tuple[str | None, list[Gesture]]:
    """Return a cut's dialogue state, and its gestures timed from the start of the cut.

    The cut's own ``custom`` comes first. Then comes the turn that the cut was trimmed to; then all its turns,
    which give a state only if they agree. Gestures outside the cut are left out.
    """
    try:
        turns, is_cut = list(segments(entry)), kind_of(entry) == "cut"
        turns = [turn for turn in turns if is_trimmed_to(entry, turn.supervision)] or turns
        gestures = own_gestures(entry) or [
            gesture.shifted(turn.supervision["start"] if is_cut else 0.0)
            for turn in turns
            for gesture in turn_gestures(turn)
        ]
        state, end = _state(entry, turns), duration_of(entry)
        inside = [each for each in gestures if each.end >= 0 and each.start <= end]
    except (AttributeError, LookupError, TypeError, ValueError, ArithmeticError) as error:
        place = Place(str(entry.get("id")))
        raise K2garbError("The cut's turns are damaged", place, "Run k2garb corpus validate on it") from error
    return state, read_gestures(inside)


def own_gestures(entry: Entry) -> list[Gesture]:
    """Return the gestures in the ``custom`` of a cut, or of a mix's tracks, timed from the start of the cut."""
    if kind_of(entry) != "cut":
        return []
    cuts = [(entry, 0.0)] if _gestures(entry) else plain_cuts(entry)
    whole = [(Segment(cut, {**cut, "start": 0.0}), offset) for cut, offset in cuts]
    return [gesture.shifted(offset) for turn, offset in whole for gesture in turn_gestures(turn)]


def turn_gestures(turn: Segment) -> list[Gesture]:
    """Return a turn's gestures timed from its present start, whatever Lhotse has done to it."""
    gestures, duration = _gestures(turn.supervision), turn.supervision.get("duration", math.inf)
    span = _custom(turn.supervision).get("gesture_span")
    if not gestures or (span and abs(duration - span[1]) <= _SAME):
        return gestures
    scale, trimmed = 1 / _speed(turn.cut or {}, turn.supervision), 0.0
    if span and (lost := span[1] * scale - duration) > _SAME:
        moved = turn.start_in_recording - span[0] * scale
        if not -_SAME <= moved <= lost + _SAME:
            place, remedy = Place(str(turn.supervision.get("id"))), "Keep the turn whole, or its whole recording"
            raise K2garbError("The turn was trimmed and moved, so its gestures cannot be placed", place, remedy)
        trimmed = moved
    return [gesture.scaled(scale).shifted(-trimmed) for gesture in gestures]


def _state(entry: Entry, turns: list[Segment]) -> str | None:
    if "state" in (own := _custom(entry)):
        return None if own["state"] is None else str(own["state"])
    for holders in ([cut for cut, _ in plain_cuts(entry)], [turn.supervision for turn in turns]):
        if states := {_custom(each).get("state") for each in holders} - {None}:
            return str(states.pop()) if len(states) == 1 else None
    return None


def _speed(cut: Entry, labelled: Entry) -> float:
    """Return how much Lhotse has sped a cut up. Where the audio was saved or dropped, only the id still says so."""
    transforms = (cut.get("recording") or {}).get("transforms") or ()
    factors = [each["kwargs"]["factor"] for each in transforms if each["name"] in ("Speed", "Tempo")]
    return float(math.prod(factors or map(float, _SPEED_IN_ID.findall(str(labelled.get("id"))))))


def _gestures(entry: Entry) -> list[Gesture]:
    return read_gestures(_custom(entry).get("gestures"), Place(str(entry.get("id"))))


def _custom(entry: Entry) -> Mapping[str, Any]:
    custom = entry.get("custom") or {}
    if custom.get("dialogue_schema", SCHEMA_VERSION) != SCHEMA_VERSION:
        raise K2garbError("The turn is in a later format", Place(str(entry.get("id"))), "Upgrade k2garb")
    return custom
