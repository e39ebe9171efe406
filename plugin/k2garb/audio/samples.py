"""Mixing audio down to one channel at a model's sampling rate."""

from collections.abc import Iterable, Iterator

import numpy as np

from k2garb.arrays import Array
from k2garb.errors import K2garbError
from k2garb.result import Seconds

MAX_DURATION: Seconds = 2 * 3600.0
MAX_CHANNELS = 16
BLOCK = 1 << 18
"""How many samples of each channel are held at a time."""

_INVERTED = -0.5  # A channel that correlates less than this with the loudest one would cancel it.


def array_samples(samples: Array, source_rate: int, sampling_rate: int) -> Array:
    """Return samples mixed down and resampled. The shorter of two axes is the channels; integers are PCM."""
    if not samples.size:
        return np.empty(0, np.float32)
    if samples.ndim == 1 and source_rate == sampling_rate:
        return _as_float(samples)
    frames = samples.reshape(-1, 1) if samples.ndim == 1 else samples.T if len(samples) < samples.shape[1] else samples
    blocks = (frames[start : start + BLOCK] for start in range(0, len(frames), BLOCK))
    return mono_samples(blocks, source_rate, sampling_rate)


def mono_samples(blocks: Iterable[Array], source_rate: int, sampling_rate: int) -> Array:
    """Join ``(samples, channels)`` blocks, mixed down and resampled one by one so that only the result is held."""
    mono = _mixed_down(map(_as_float, blocks))
    joined = bytearray()
    for block in mono if source_rate == sampling_rate else _resampled(mono, source_rate, sampling_rate):
        joined += block.tobytes()
    return np.frombuffer(joined, np.float32)


def too_long() -> K2garbError:
    return K2garbError(f"The audio is over {MAX_DURATION / 3600:g} hours long", remedy="Split it")


def _as_float(samples: Array) -> Array:
    if samples.dtype.kind in "iu":
        limits = np.iinfo(samples.dtype)
        samples = (samples.astype(np.float32) - limits.min) / (limits.max / 2 - limits.min / 2) - 1
    if not np.isfinite(samples).all():
        raise K2garbError("The audio holds NaN or infinity", remedy="Check what made it")
    return samples.astype(np.float32, copy=False)


def _mixed_down(blocks: Iterable[Array]) -> Iterator[Array]:
    """Yield the mean of the channels, with any that is wired in reverse turned over."""
    covariance = np.zeros((1, 1))
    for block in filter(len, blocks):
        if block.shape[1] == 1:
            yield np.ascontiguousarray(block[:, 0])
            continue
        covariance = covariance + len(block) * np.cov(block, rowvar=False, bias=True)
        power = covariance.diagonal()
        loudest = power.argmax()
        signs = np.where(covariance[loudest] < _INVERTED * np.sqrt(power * power[loudest]), -1, 1)
        yield block @ (signs * signs[0] / len(signs)).astype(np.float32)


def _resampled(blocks: Iterable[Array], source_rate: int, sampling_rate: int) -> Iterator[Array]:
    import soxr

    if not source_rate >= 1000:
        raise K2garbError(f"The sampling rate cannot be {source_rate!r}", remedy="Give hertz, such as 16000")
    resampler = soxr.ResampleStream(source_rate, sampling_rate, 1)
    yield from map(resampler.resample_chunk, blocks)
    yield resampler.resample_chunk(np.empty(0, np.float32), last=True)
