"""Whether the posteriors that are stored on a cut are still those of its audio and of a model."""

import re
from typing import TypedDict

from k2garb.acoustic import AcousticModel
from k2garb.audio.cuts import has_audio
from k2garb.audio.fingerprint import AudioFingerprint, audio_change, audio_fingerprint
from k2garb.manifests.jsonl import Entry
from k2garb.manifests.supervisions import channels, duration_of, supervised_channels
from k2garb.result import Seconds

_AUGMENTED_ID = re.compile(r"_(?:[stv]p[\d.]+|rvb)(?:_|$)")  # What Lhotse adds to the id of a cut that it augments.
_OTHER_SPAN = "for another part of the recording"


class Fingerprint(TypedDict):
    """What posteriors were computed from: a model, and the audio of the cut ``id``, which lasted ``duration``."""

    model: str | None
    audio: AudioFingerprint | None
    id: str | None
    duration: Seconds


def fingerprint(cut: Entry, model: AcousticModel) -> Fingerprint:
    audio = audio_fingerprint(cut) if cut.get("recording") else None
    return {"model": model.fingerprint, "audio": audio, "id": cut.get("id"), "duration": duration_of(cut)}


def can_compute(cut: Entry, model: AcousticModel) -> bool:
    return has_audio(cut) and not _is_tokens_alone(model)


def why_stale(cut: Entry, model: AcousticModel) -> str | None:
    """Return None if a cut's posteriors may be used, and otherwise how "they were computed" differently."""
    custom = cut["custom"]
    stored, earlier = custom["posteriors"], custom.get("posteriors_fingerprint")
    if change := _model_change(cut, model):
        return change
    offset = (cut.get("start") or 0.0) - stored["start"]
    if earlier is None:
        return _shown_change(cut, offset) or (_possible_change(cut, offset, model) if can_compute(cut, model) else None)
    if earlier["audio"] and cut.get("recording") and (change := audio_change(cut, earlier["audio"])):
        return change
    if earlier["id"] and cut["id"].startswith(earlier["id"]) and _AUGMENTED_ID.match(cut["id"], len(earlier["id"])):
        return "before the cut was augmented"
    overhang = max(-offset, offset + duration_of(cut) - earlier["duration"])
    return _OTHER_SPAN if overhang > stored["frame_shift"] / 2 else None


def _is_tokens_alone(model: AcousticModel) -> bool:
    return type(model) is AcousticModel


def _model_change(cut: Entry, model: AcousticModel) -> str | None:
    """Compare fingerprints where both sides have one, and otherwise names. What cannot be checked or redone passes."""
    custom = cut["custom"]
    name, earlier = custom.get("posteriors_model"), (custom.get("posteriors_fingerprint") or {}).get("model")
    if earlier and not _is_tokens_alone(model) and model.fingerprint:
        if earlier == model.fingerprint:
            return None
        if name == model.name:
            return "with other weights, or another front end (see --exact)"
    elif name == model.name or (None in (name, model.name) and not can_compute(cut, model)):
        return None
    return f"by {name or 'a model with no name'}"


def _shown_change(cut: Entry, offset: Seconds) -> str | None:
    """Posteriors of version 1, and other tools', have no fingerprint. Return what the cut itself shows."""
    stored = cut["custom"]["posteriors"]
    if offset < -stored["frame_shift"] / 2:
        return _OTHER_SPAN
    if supervised_channels(cut) != channels(cut) and cut["custom"].get("posteriors_version") == 1:
        return "from a mix of all channels"
    frames, is_rescaled = stored["array"]["shape"][0], {"Speed", "Tempo"} & _transforms(cut)
    if frames and is_rescaled and (offset or abs(_missing_frames(cut, offset)) > 2):
        return "at another speed"
    return None


def _possible_change(cut: Entry, offset: Seconds, model: AcousticModel) -> str | None:
    """Return what may have come after posteriors with no fingerprint. Computing them again is right either way."""
    recording, stored = cut.get("recording") or {}, cut["custom"]["posteriors"]
    if _transforms(cut) - {"Speed", "Tempo", "Resample"}:
        return "perhaps before the cut was augmented"
    if "Resample" in _transforms(cut) and recording["sampling_rate"] < model.sampling_rate:
        return "perhaps before the cut was resampled"
    if len(recording.get("channel_ids") or ()) > 1 and cut["id"].endswith(f"-{cut.get('channel')}"):
        return "perhaps before the channels were split"
    is_short = stored["array"]["shape"][0] and _missing_frames(cut, offset) > 2 + 0.1 / stored["frame_shift"]
    return _OTHER_SPAN if is_short else None


def _missing_frames(cut: Entry, offset: Seconds) -> float:
    stored = cut["custom"]["posteriors"]
    return float((offset + duration_of(cut)) / stored["frame_shift"] - stored["array"]["shape"][0])


def _transforms(cut: Entry) -> set[str]:
    return {each["name"] for each in (cut.get("recording") or {}).get("transforms") or ()}
