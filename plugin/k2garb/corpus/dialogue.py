"""Dialogue turns in Lhotse manifests, as plain dictionaries. A turn is a supervision; docs/corpus.md has its fields.

Two choices let a turn pass through Lhotse unharmed. Gestures are timed from the start of their supervision, since
Lhotse moves supervisions but never what is in ``custom``. And no dict that Lhotse would take for one of its own
manifests, such as slots with a ``width``, stands directly under ``custom``: see ``k2garb.shielding``.
"""

import math
from collections.abc import Iterable, Mapping
from typing import Any

from k2garb.errors import K2garbError, Place
from k2garb.gestures import Gesture, read_gestures
from k2garb.manifests.jsonl import Entry
from k2garb.manifests.supervisions import supervisions
from k2garb.shielding import shielded

SCHEMA_VERSION = 1


def turn_fields(gestures: Iterable[Gesture] = (), **fields: Any) -> dict[str, Any]:
    """Return a supervision's ``custom``. Fields that are None are left out.

    :param gestures: timed from the start of the supervision.
    :param fields: ``dialogue``, ``turn``, ``state``, ``prompt``, ``expertise``, ``silent``, ``off_topic``,
        ``intent``, ``slots``, and any others.
    """
    fields["gestures"] = [gesture.to_dict() for gesture in gestures] or None
    kept = {name: shielded(value) for name, value in fields.items() if value is not None}
    return {**kept, "dialogue_schema": SCHEMA_VERSION}


def context(entry: Entry) -> tuple[str | None, list[Gesture]]:
    """Return a cut's dialogue state, and its gestures timed from the start of the cut.

    The cut's own ``custom`` comes first. Then comes the turn that the cut was trimmed to; then all its turns,
    which give a state only if they agree. Gestures outside the cut are left out.
    """
    place = Place(str(entry.get("id")))
    try:
        turns = [{**entry, "start": 0.0}] if "recording_id" in entry else list(supervisions(entry))
        turns = [turn for turn in turns if _is_trimmed_to(entry, turn)] or turns
        own = _custom(entry, place)
        states = {_custom(turn, place).get("state") for turn in turns} - {None}
        state = own.get("state", states.pop() if len(states) == 1 else None)
        gestures = read_gestures(own.get("gestures"), place) or [
            gesture.shifted(turn["start"])
            for turn in turns
            for gesture in read_gestures(_custom(turn, place).get("gestures"), place)
        ]
        inside = [each for each in gestures if each.end >= 0 and each.start <= entry.get("duration", math.inf)]
    except (AttributeError, KeyError, TypeError) as error:
        raise K2garbError("The cut's turns are damaged", place, "Run k2garb corpus validate on it") from error
    return None if state is None else str(state), read_gestures(inside)


def _is_trimmed_to(cut: Entry, turn: Entry) -> bool:
    return turn.get("id") == cut.get("id") or (turn["start"] == 0 and turn.get("duration") == cut.get("duration"))


def _custom(entry: Entry, place: Place) -> Mapping[str, Any]:
    custom = entry.get("custom") or {}
    if custom.get("dialogue_schema", SCHEMA_VERSION) != SCHEMA_VERSION:
        raise K2garbError("The turn is in a later format", place, "Upgrade k2garb")
    return custom
