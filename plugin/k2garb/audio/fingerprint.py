"""What identifies a cut's audio, so that nothing computed from it outlives it."""

import hashlib
import json
import os
from functools import lru_cache
from typing import TypedDict

from k2garb.audio.cuts import used_sources
from k2garb.files import file_stamp
from k2garb.manifests.jsonl import Entry
from k2garb.manifests.supervisions import supervised_channels


class AudioFingerprint(TypedDict):
    """A recording as one cut reads it. Shorter cuts of it have the same one, wherever its files lie.

    :param transforms: a digest of them.
    :param contents: a digest of each source, and of each impulse response.
    :param stamps: each file's size and times when it was digested. While they hold, it is not read again.
    """

    channels: list[int]
    transforms: str
    contents: list[str | None]
    stamps: list[str | None]


def audio_fingerprint(cut: Entry) -> AudioFingerprint:
    """Return the fingerprint of a ``MonoCut`` or ``MultiCut`` that has a recording."""
    sources = used_sources(cut) + _impulse_responses(cut)
    return {
        "channels": supervised_channels(cut),
        "transforms": _transforms(cut),
        "contents": [_content(source) for source in sources],
        "stamps": [_stamp(source) for source in sources],
    }


def audio_change(cut: Entry, earlier: AudioFingerprint) -> str | None:
    """Return how a cut's audio differs from a fingerprint, if it does. A file that is gone shows no change."""
    if supervised_channels(cut) != earlier["channels"]:
        return "from other channels"
    sources = used_sources(cut)
    # Shar and move_to_memory encode the audio again, with its transforms applied.
    is_copy = any(source["type"] in ("memory", "shar") for source in sources)
    if _transforms(cut) != earlier["transforms"] and (cut["recording"].get("transforms") or not is_copy):
        return "with other transforms of the audio"
    if is_copy:
        return None
    sources += _impulse_responses(cut)
    if len(sources) != len(earlier["contents"]):
        return "from other audio"
    for source, content, stamp in zip(sources, earlier["contents"], earlier["stamps"], strict=True):
        if (stamp is None or _stamp(source) != stamp) and _content(source) not in (content, None):
            return "from other audio"
    return None


def _impulse_responses(cut: Entry) -> list[Entry]:
    """Return the sources that a cut's transforms read. Lhotse gives an impulse response as a recording or a cut."""
    responses = (transform.get("kwargs", {}).get("rir") for transform in cut["recording"].get("transforms") or ())
    return [source for each in responses if each for source in each.get("recording", each).get("sources", ())]


def _transforms(cut: Entry) -> str:
    return _digest(json.dumps(cut["recording"].get("transforms") or [], sort_keys=True, default=repr).encode())


def _stamp(source: Entry) -> str | None:
    return file_stamp(source["source"]) if source["type"] == "file" else None


def _content(source: Entry) -> str | None:
    where = source["source"]
    if source["type"] != "file":
        return _digest(where if isinstance(where, bytes) else ascii(where).encode())
    return _file_digest(where, file_stamp(where)) if os.path.isfile(where) else None


@lru_cache(maxsize=1 << 14)
def _file_digest(path: str, stamp: str | None) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]
