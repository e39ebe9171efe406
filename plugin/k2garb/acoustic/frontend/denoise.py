"""Taking steady noise out of speech, mildly."""

import numpy as np

from k2garb.arrays import Array
from k2garb.result import Seconds

_HOP: Seconds = 0.008
_HOPS_A_WINDOW = 4
_SMOOTHING = (5, 3)  # Frames and bands.
_NOISE_PERCENTILE = 30
_OVERSUBTRACTION = 1.5
_LEAST_GAIN = 0.3  # Taking out more of the noise takes speech with it.


def denoised(samples: Array, rate: int) -> Array:
    """Return the samples after mild spectral subtraction. The noise is each band's 30th percentile of power.

    The transform is written out in float32, since SciPy's ``stft`` and ``istft`` would cost most of a GPU job's time.
    """
    from scipy.fft import irfft, rfft

    hop = round(_HOP * rate)
    size = _HOPS_A_WINDOW * hop
    window = np.hanning(size + 1)[:-1].astype(np.float32)
    padded = np.pad(samples, (size // 2, size // 2 + -len(samples) % hop))
    spectra = rfft(np.lib.stride_tricks.sliding_window_view(padded, size)[::hop] * window)
    power = np.maximum(_local_sum(np.square(spectra.real) + np.square(spectra.imag)), 1e-30)
    spectra *= np.maximum(1 - _OVERSUBTRACTION * _noise(power) / power, _LEAST_GAIN)
    frames, kept = irfft(spectra) * window, slice(size // 2, size // 2 + len(samples))
    return _overlap_add(frames)[kept] / _overlap_add(np.broadcast_to(window**2, frames.shape))[kept]


def _local_sum(power: Array) -> Array:
    frames, bands = power.shape
    padded = np.pad(power, [(width // 2,) * 2 for width in _SMOOTHING], "symmetric")
    over_frames = sum((padded[first : first + frames] for first in range(1, _SMOOTHING[0])), padded[:frames])
    return sum((over_frames[:, first : first + bands] for first in range(1, _SMOOTHING[1])), over_frames[:, :bands])


def _noise(power: Array) -> Array:
    """Return each band's percentile. NumPy sorts float32 several times faster than ``percentile`` selects."""
    ordered = np.sort(np.ascontiguousarray(power.T))
    below, share = divmod((len(power) - 1) * _NOISE_PERCENTILE / 100, 1)
    return (1 - share) * ordered[:, int(below)] + share * ordered[:, int(below) + 1]


def _overlap_add(frames: Array) -> Array:
    hops = frames.reshape(len(frames), _HOPS_A_WINDOW, -1)
    total = np.zeros((len(frames) + _HOPS_A_WINDOW - 1, hops.shape[2]), np.float32)
    for first in range(_HOPS_A_WINDOW):
        total[first : first + len(frames)] += hops[:, first]
    return total.ravel()
