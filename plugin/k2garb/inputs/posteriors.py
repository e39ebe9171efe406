"""Log-probs stored on a Lhotse cut: a ``TemporalArray`` in the custom field ``posteriors``."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np

from k2garb.acoustic import AcousticModel, TransducerModel
from k2garb.acoustic.transducer.frames import clock_of
from k2garb.arrays import Array
from k2garb.audio.cuts import cut_samples, has_audio, recording_cut
from k2garb.audio.files import file_recording
from k2garb.corpus.dialogue import own_gestures, turn_gestures
from k2garb.errors import K2garbError, Place
from k2garb.files import atomic_path
from k2garb.gestures import Gesture
from k2garb.inputs.staleness import can_compute, fingerprint, why_stale
from k2garb.manifests.jsonl import Entry
from k2garb.manifests.supervisions import duration_of, plain_cuts, segments

FORMAT_VERSION = 2
"""Version 1 has no fingerprint."""

_PROVENANCE = ("posteriors_model", "posteriors_version", "posteriors_fingerprint")
FIELDS = ("posteriors", *_PROVENANCE)
"""The custom fields that :func:`store_posteriors` adds."""


def store_posteriors(entry: Entry, log_probs: Array, model: AcousticModel, folder: Path) -> Entry:
    """Write the array under ``folder``, and return a copy of the cut's manifest entry that points to it.

    Files are named after their content, so another run into the folder never changes an earlier manifest's data.
    Lhotse keeps no array on a mix or on padding, so such a cut becomes a ``MonoCut`` whose audio is saved too.
    """
    folder, log_probs = folder.resolve(), np.ascontiguousarray(log_probs, np.float32)
    earlier = entry.get("custom") or {}
    is_copy = earlier.get("posteriors") and why_stale(entry, model) is None
    is_plain = "tracks" not in entry and entry.get("type") != "PaddingCut"
    cut = _on_disk(entry if is_plain else _flattened(entry, model.sampling_rate, folder))
    key = _key(log_probs, ".npy")
    with atomic_path(folder / key) as scratch:
        np.save(scratch, log_probs)
    array = {"storage_type": "numpy_files", "storage_path": str(folder), "storage_key": key}
    stored = {
        "array": {**array, "shape": list(log_probs.shape)},
        "temporal_dim": 0,
        "frame_shift": model.frame_shift,
        "start": cut.get("start", 0),
    }
    provenance = dict(zip(_PROVENANCE, (model.name, FORMAT_VERSION, fingerprint(cut, model)), strict=True))
    if is_copy and not earlier.get("posteriors_fingerprint"):  # Copying them shows nothing new of their source.
        provenance = {"posteriors_model": earlier.get("posteriors_model") or model.name, "posteriors_version": 1}
    labels = {name: value for name, value in _on_disk(cut.get("custom") or {}).items() if name not in _PROVENANCE}
    return {**cut, "custom": {**labels, "posteriors": stored, **provenance}}


def load_posteriors(entry: Entry, model: AcousticModel) -> Array | None:
    """Return the part of the stored array that the cut covers, or None if the model has to be run.

    Stale posteriors that cannot be computed again are an error.
    """
    custom, place = entry.get("custom") or {}, Place(entry["id"])
    if custom.get("posteriors_version", 1) not in range(1, FORMAT_VERSION + 1):
        raise K2garbError("The posteriors are in a later format", place, "Upgrade k2garb")
    try:
        if custom.get("posteriors") is not None:
            change = why_stale(entry, model)
            if change is None:
                return _covered_frames(entry, model)
        elif any((cut.get("custom") or {}).get("posteriors") for cut, _ in plain_cuts(entry)):
            change = "before the cut was mixed or padded"
        else:
            return None
    except (OSError, EOFError, ValueError, KeyError, TypeError, ArithmeticError) as error:
        if can_compute(entry, model) and isinstance(error, OSError):
            return None
        cause = f"Cannot read the stored posteriors: {error}"
        raise K2garbError(cause, place, "Run k2garb posteriors again") from error
    if can_compute(entry, model):
        return None
    remedy = "Give --model, to compute them again" if has_audio(entry) else "Give their model, or a cut with its audio"
    raise K2garbError(f"The stored posteriors were computed {change}", place, remedy)


def relocated(cut: Entry, manifest_folder: Path) -> Entry:
    """Point a cut at the arrays and saved audio beside its manifest, if they have moved there with it."""
    with suppress(KeyError, TypeError, AttributeError):
        array = cut["custom"]["posteriors"]["array"]
        old = array["storage_path"]
        new = os.path.join(manifest_folder, os.path.basename(old))
        if new != old and "posteriors_version" in cut["custom"] and os.path.isfile(f"{new}/{array['storage_key']}"):
            array["storage_path"] = new
            for source in cut["recording"]["sources"]:
                if source["source"].startswith(old + os.sep):
                    source["source"] = new + source["source"].removeprefix(old)
    return cut


def _covered_frames(cut: Entry, model: AcousticModel) -> Array:
    """Plain ``.npy`` storage is read without Lhotse."""
    stored = cut["custom"]["posteriors"]
    array, shift = stored["array"], stored["frame_shift"]
    if array["storage_type"] == "numpy_files":
        whole = np.load(Path(array["storage_path"], array["storage_key"]), mmap_mode="r")
    else:
        from lhotse.array import Array as LhotseArray

        whole = LhotseArray.from_dict(array).load()
    first = max(0, round(((cut.get("start") or 0.0) - stored["start"]) / shift))
    # A model's last frame may lie partly past the end of the audio.
    stop = first + int(duration_of(cut) / shift) + 1
    if isinstance(model, TransducerModel) and whole.shape[1:] == (model.columns,):
        first, stop = np.searchsorted(clock_of(whole), [first, stop]).tolist()
    return np.array(whole[first:stop])


def _flattened(cut: Entry, sampling_rate: int, folder: Path) -> Entry:
    """Return a ``MonoCut`` with the same audio and labels, as Lhotse's ``save_audio`` does."""
    id, duration = cut["id"], duration_of(cut)
    flat = {"id": id, "start": 0.0, "duration": duration, "channel": 0, "type": "MonoCut"}
    if has_audio(cut):
        import soundfile

        samples = cut_samples(cut, sampling_rate)
        path = folder / _key(samples, f".{sampling_rate}.wav")
        if not path.exists():
            with atomic_path(path) as scratch:
                soundfile.write(scratch, samples, sampling_rate, "FLOAT")
        flat = recording_cut({**file_recording(path), "id": id})
    flat["supervisions"] = [
        _with_gestures({**turn.supervision, "recording_id": id, "channel": 0}, turn_gestures(turn))
        for turn in segments(cut)
    ]
    holders = [cut, *(each for each, _ in plain_cuts(cut))]
    flat["custom"] = {name: value for each in reversed(holders) for name, value in (each.get("custom") or {}).items()}
    return _with_gestures(flat, own_gestures(cut))


def _with_gestures(entry: Entry, gestures: list[Gesture]) -> Entry:
    if not gestures:
        return entry
    timed = {"gestures": [each.to_dict() for each in gestures], "gesture_span": [entry["start"], entry["duration"]]}
    return {**entry, "custom": {**entry["custom"], **timed}}


def _key(array: Array, suffix: str) -> str:
    digest = hashlib.sha256(array.tobytes() + str(array.shape).encode()).hexdigest()
    return f"{digest[:2]}/{digest[2:32]}{suffix}"


def _on_disk(fields: Entry) -> Entry:
    """What a Shar folder holds in memory cannot go into a manifest."""
    in_memory = {name for name, value in fields.items() if any(isinstance(leaf, bytes) for leaf in _leaves(value))}
    return {name: value for name, value in fields.items() if name == "custom" or name not in in_memory}


def _leaves(node: object) -> Iterator[object]:
    if isinstance(node, dict | list):
        for child in node.values() if isinstance(node, dict) else node:
            yield from _leaves(child)
    else:
        yield node
