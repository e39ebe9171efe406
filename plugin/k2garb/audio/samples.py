"""Audio from a file, a cut or an array, through Lhotse, as mono samples at a model's rate."""

import re
from pathlib import Path
from typing import Any

import numpy as np

from k2garb.arrays import Array
from k2garb.errors import K2garbError, Place
from k2garb.manifests.jsonl import Entry
from k2garb.result import Seconds

MAX_DURATION: Seconds = 2 * 3600.0

# libsndfile reads a file that was cut short as if it were whole, and only logs it.
_SHORT_CHUNK = re.compile(r"(?:data|SSND|Data Size) *: (\d+) \(should be (\d+)\)")
_OPEN_ENDED = 0x7F000000  # Programs that stream to a file leave a huge size in its header.
_UNFINISHED_OGG = "lacks an end-of-stream"


def file_recording(path: Path) -> Entry:
    """Return an audio file's line of a recording manifest. Lhotse is imported only for what libsndfile cannot read."""
    import soundfile

    place = Place(str(path))
    if not path.is_file():
        raise K2garbError("There is no such file", place, "Check its name")
    try:
        info = soundfile.info(path)
    except (RuntimeError, UnicodeError):
        return _through_lhotse(path)
    log = info.extra_info
    short = any(int(actual) < int(declared) < _OPEN_ENDED for declared, actual in _SHORT_CHUNK.findall(log))
    if short or _UNFINISHED_OGG in log:
        raise K2garbError("The audio file is truncated", place, "Copy or record it again")
    if info.format not in ("WAV", "WAVEX", "FLAC"):  # For others, Lhotse may choose a reader that counts otherwise.
        return _through_lhotse(path)
    channels = list(range(info.channels))
    return {
        "id": path.stem,
        "sources": [{"type": "file", "channels": channels, "source": str(path.absolute())}],
        "sampling_rate": info.samplerate,
        "num_samples": info.frames,
        "duration": info.duration,
        "channel_ids": channels,
    }


def _through_lhotse(path: Path) -> Entry:
    from lhotse import Recording

    try:
        return dict(Recording.from_file(path.absolute()).to_dict())
    except Exception as error:  # Each of Lhotse's readers fails in its own way.
        raise K2garbError("Cannot read this as audio", Place(str(path)), "Convert it to WAV or FLAC") from error


def file_cut(path: Path) -> Any:
    """Return a whole audio file as a cut."""
    from lhotse import Recording

    return Recording.from_dict(file_recording(path)).to_cut()


def cut_samples(cut: Any, sampling_rate: int, place: Place) -> Array:
    """Return a cut's audio, mixed down and resampled."""
    if not cut.has_recording:
        raise K2garbError("The cut has no audio, nor this model's posteriors", place, "Check --model")
    if cut.duration > MAX_DURATION:
        raise K2garbError(f"The audio is over {MAX_DURATION / 3600:g} hours long", place, "Split it")
    if cut.num_samples == 0:
        return np.empty(0, np.float32)
    try:
        channels = cut.load_audio()
    except Exception as error:  # Each of Lhotse's readers fails in its own way.
        raise K2garbError("Cannot read the audio", place, "Check that its file is there, and whole") from error
    return array_samples(channels, cut.sampling_rate, sampling_rate)


def array_samples(samples: Array, source_rate: int, sampling_rate: int) -> Array:
    """Return samples mixed down and resampled. The shorter of two axes is the channels; integers are PCM."""
    if samples.dtype.kind in "iu":
        limits = np.iinfo(samples.dtype)
        samples = (samples.astype(np.float32) - limits.min) / (limits.max / 2 - limits.min / 2) - 1
    if not samples.size:
        return np.empty(0, np.float32)
    if samples.ndim == 2:
        samples = samples.mean(axis=int(np.argmin(samples.shape)))
    if not np.isfinite(samples).all():
        raise K2garbError("The audio holds NaN or infinity", remedy="Check what made it")
    samples = samples.astype(np.float32, copy=False)
    if source_rate == sampling_rate:
        return samples
    from lhotse.augmentation import Resample

    return np.asarray(Resample(source_rate, sampling_rate)(samples[None])[0], np.float32)
