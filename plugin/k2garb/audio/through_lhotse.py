"""A cut's tracks and transforms, applied by Lhotse to files that k2garb reads, since Lhotse reads fewer formats."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from lhotse import AudioSource, Recording
from lhotse.augmentation import AudioTransform, Resample
from lhotse.cut import Cut, MixedCut
from lhotse.cut.set import deserialize_cut

from k2garb.arrays import Array
from k2garb.audio.files import blocks_between, is_local_file
from k2garb.audio.readers import open_audio
from k2garb.errors import K2garbError, Place
from k2garb.manifests.jsonl import Entry
from k2garb.result import Seconds


@dataclass
class _File(AudioSource):
    """A local file, which is read at the ``sampling_rate`` that its recording has before any transform."""

    sampling_rate: int = 0

    def load_audio(self, offset: Seconds = 0.0, duration: Seconds | None = None, **_: object) -> Array:
        import soxr

        with open_audio(Path(self.source)) as reader:
            nothing = np.empty((0, reader.channels), np.float32)
            frames = np.concatenate([nothing, *blocks_between(reader, offset, duration)])
        if reader.sampling_rate != self.sampling_rate:  # As with Opus, which has no rate of its own.
            frames = soxr.resample(frames, reader.sampling_rate, self.sampling_rate)
        return np.ascontiguousarray(frames.T)


def load_cut(entry: Entry, place: Place) -> tuple[Array, int]:
    """Return a cut's ``(samples, channels)`` and their rate. The entry is used up."""
    try:
        cut = deserialize_cut(entry)
        _replace_sources(cut)
    except Exception as error:  # Lhotse checks with assertions and constructors.
        raise K2garbError(f"This is not a Lhotse cut: {error}", place, "Give a cut manifest") from error
    try:
        return np.atleast_2d(cut.load_audio()).T, cut.sampling_rate
    except Exception as error:  # Each of Lhotse's sources and transforms fails in its own way.
        raise _explained(error, place) from error


def _replace_sources(cut: Cut) -> None:
    if isinstance(cut, MixedCut):
        for track in cut.tracks:
            _replace_sources(track.cut)
    elif recording := getattr(cut, "recording", None):
        rate = _untransformed_rate(recording)
        recording.sources = [
            _File(**vars(source), sampling_rate=rate) if is_local_file(vars(source)) else source
            for source in recording.sources
        ]


def _untransformed_rate(recording: Recording) -> int:
    transforms = (AudioTransform.from_dict(t) if isinstance(t, dict) else t for t in recording.transforms or ())
    return next((t.source_sampling_rate for t in transforms if isinstance(t, Resample)), recording.sampling_rate)


def _explained(error: BaseException, place: Place) -> K2garbError:
    """Lhotse raises an error again at each level, with that level's arguments added to its text."""
    while type(error.__context__) is type(error) and "[extra info]" in str(error):
        error = error.__context__ or error
    if isinstance(error, K2garbError):
        return error
    cause = str(error).strip().partition("\n")[0][:300].rstrip(".")
    return K2garbError(f"Lhotse cannot load the audio: {cause}", place, "Check the cut's sources and transforms")
