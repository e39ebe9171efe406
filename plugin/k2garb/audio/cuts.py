"""The audio of a Lhotse cut, given as a dictionary. Only a cut that is more than a stretch of one file needs Lhotse."""

from copy import deepcopy

import numpy as np

from k2garb.arrays import Array
from k2garb.audio.files import is_local_file, read_audio
from k2garb.audio.samples import BLOCK, MAX_DURATION, mono_samples, too_long
from k2garb.errors import K2garbError, Place
from k2garb.manifests.jsonl import Entry
from k2garb.manifests.supervisions import duration_of, plain_cuts, supervised_channels


def recording_cut(recording: Entry) -> Entry:
    """Return a whole recording as a cut."""
    channels = recording.get("channel_ids") or sorted(
        channel for source in recording["sources"] for channel in source["channels"]
    )
    return {
        "id": recording["id"],
        "start": 0.0,
        "duration": recording["duration"],
        "channel": channels if len(channels) > 1 else channels[0],
        "supervisions": [],
        "recording": recording,
        "type": "MultiCut" if len(channels) > 1 else "MonoCut",
    }


def has_audio(cut: Entry) -> bool:
    cuts = [each for each, _ in plain_cuts(cut)]
    return bool(cuts) and all(each.get("recording") or each.get("num_samples") is not None for each in cuts)


def used_sources(cut: Entry) -> list[Entry]:
    """Return the sources of a ``MonoCut`` or ``MultiCut`` that hold its supervised channels."""
    wanted = set(supervised_channels(cut))
    return [each for each in (cut.get("recording") or {}).get("sources", ()) if wanted & {*each["channels"]}]


def cut_samples(cut: Entry, sampling_rate: int) -> Array:
    """Return a cut's audio, mixed down and resampled. Channels that no supervision is on are left out."""
    place = Place(str(cut.get("id")))
    if not has_audio(cut):
        raise K2garbError("The cut has neither audio nor posteriors", place, "Give cuts that have recordings")
    if duration_of(cut) > MAX_DURATION:
        raise too_long().placed(place)
    if duration_of(cut) == 0:
        return np.empty(0, np.float32)
    sources, wanted = used_sources(cut), supervised_channels(cut)
    if len(sources) != 1 or not is_local_file(sources[0]) or cut["recording"].get("transforms"):
        return _through_lhotse(cut, sampling_rate, place)
    if missing := {*wanted} - {*sources[0]["channels"]}:
        raise K2garbError(f"The recording has no channel {min(missing)}", place, "Count channels from 0")
    in_file = [sources[0]["channels"].index(channel) for channel in wanted]
    return read_audio(sources[0]["source"], sampling_rate, in_file, cut["start"], cut["duration"])[0]


def _through_lhotse(entry: Entry, sampling_rate: int, place: Place) -> Array:
    from k2garb.audio.through_lhotse import load_cut

    frames, own_rate = load_cut(deepcopy(_audio_alone(entry)), place)
    blocks = (frames[start : start + BLOCK] for start in range(0, len(frames), BLOCK))
    return mono_samples(blocks, own_rate, sampling_rate)


def _audio_alone(cut: Entry) -> Entry:
    """Return a cut with only its supervised channels, and none of the labels that Lhotse could trip over."""
    bare = {name: value for name, value in cut.items() if name != "custom"}
    if "tracks" in cut:
        cuts = [_audio_alone({"type": track.get("type"), **track["cut"]}) for track in cut["tracks"]]
        tracks = [{**track, "cut": each, "type": each["type"]} for track, each in zip(cut["tracks"], cuts, strict=True)]
        return {**bare, "tracks": tracks}
    if "recording" not in cut:
        return bare
    wanted = supervised_channels(cut)
    kind, channel = ("MultiCut", wanted) if len(wanted) > 1 else ("MonoCut", wanted[0])
    return {**bare, "supervisions": [], "channel": channel, "type": kind}
