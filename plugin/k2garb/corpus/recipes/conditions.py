"""Harder copies of a corpus: in noise, or with side talk. Each cut's copy depends only on its id and the seed."""

import zlib
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import numpy as np
import soundfile
from lhotse import CutSet, MonoCut

from k2garb.arrays import Array
from k2garb.audio.files import labelled_cut
from k2garb.files import atomic_path

_LEVEL_WINDOW = 2048


def with_noise(cuts: Iterable[MonoCut], noise: MonoCut, snr: float, folder: Path, seed: int = 0) -> CutSet:
    """Add a random stretch of ``noise``, by the protocol of the coffee benchmark.

    :param snr: decibels between the loudest 2,048-sample frames of the speech and of the noise.
    """
    samples = noise.load_audio()[0]

    def change(speech: Array, rate: int, rng: np.random.Generator) -> Array:
        start = rng.integers(max(1, len(samples) - len(speech)))
        stretch = np.resize(samples[start:], len(speech))
        return speech + stretch * _level(speech) / _level(stretch) / 10 ** (snr / 20)

    return _copies(cuts, change, f"snr{snr:g}", folder, seed)


def with_side_talk(cuts: Iterable[MonoCut], asides: Sequence[MonoCut], folder: Path, seed: int = 0) -> CutSet:
    """Join one of ``asides``, as loud as the cut, before it, after it or on both sides, with equal chances."""

    def change(speech: Array, rate: int, rng: np.random.Generator) -> Array:
        before, after = (asides[i].resample(rate).load_audio()[0] for i in rng.choice(len(asides), 2, False))
        before, after = (aside * _level(speech) / _level(aside) for aside in (before, after))
        return np.concatenate([(before, speech), (speech, after), (before, speech, after)][rng.integers(3)])

    return _copies(cuts, change, "side", folder, seed)


def _level(samples: Array) -> float:
    frames = np.pad(samples, (0, -len(samples) % _LEVEL_WINDOW)).reshape(-1, _LEVEL_WINDOW)
    return float(np.sqrt(np.square(frames).sum(axis=1).max()))


def _copies(
    cuts: Iterable[MonoCut],
    change: Callable[[Array, int, np.random.Generator], Array],
    suffix: str,
    folder: Path,
    seed: int,
) -> CutSet:
    copies = []
    for cut in cuts:
        rng = np.random.default_rng([seed, zlib.crc32(cut.id.encode())])
        samples = change(cut.load_audio()[0], cut.sampling_rate, rng)
        path = folder / f"{cut.id}-{suffix}.flac"
        with atomic_path(path) as scratch:
            soundfile.write(scratch, samples / (2 * np.abs(samples).max()), cut.sampling_rate)
        copies.append(labelled_cut(path, **(cut.supervisions[0].custom or {})))
    return CutSet.from_cuts(copies)
