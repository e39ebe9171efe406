"""Taking steady noise out of speech, mildly."""

import numpy as np

from k2garb.arrays import Array
from k2garb.result import Seconds

_SPECTRUM: Seconds = 0.032
_OVERSUBTRACTION = 1.5
_LEAST_GAIN = 0.3  # Taking out more of the noise takes speech with it.


def denoised(samples: Array, rate: int) -> Array:
    """Return the samples after mild spectral subtraction. The noise is each band's 30th percentile of power."""
    from scipy.ndimage import uniform_filter
    from scipy.signal import istft, stft

    size = round(_SPECTRUM * rate)
    window = {"nperseg": size, "noverlap": 3 * size // 4}
    spectrum = stft(samples, **window)[2]
    power = np.maximum(uniform_filter(np.abs(spectrum).astype(np.float64) ** 2, (3, 5)), 1e-30)
    gain = np.maximum(1 - _OVERSUBTRACTION * np.percentile(power, 30, axis=1, keepdims=True) / power, _LEAST_GAIN)
    return istft(spectrum * gain, **window)[1][: len(samples)].astype(np.float32)
