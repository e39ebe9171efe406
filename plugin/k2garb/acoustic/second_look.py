"""Hearing noisy speech again where the network is unsure: two looks seldom drop the same word."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from k2garb.acoustic.model import AcousticModel
from k2garb.fsa.ragged import Array
from k2garb.result import Seconds

_UNSURE = {True: 0.08, False: 0.25}  # The greedy output's cost for each frame with a token, by whether it is a subword.
_BEFORE: Seconds = 0.5
_AFTER: Seconds = 1.5  # It is the last words that are most often lost.
_SHARE = 0.4  # Under a half, so that the greedy output stays the first look's wherever that was sure.

_SPECTRUM: Seconds = 0.032
_OVERSUBTRACTION = 1.5
_LEAST_GAIN = 0.3  # Taking out more of the noise takes speech with it.


def with_second_look(run: Callable[[Array], Any], samples: Array, model: AcousticModel, denoise: bool) -> Any:
    """Return the tensor of log-probs ``run(samples)``, mixed if it is unsure with those of a second look.

    That hears only the stretch with speech, half a frame later and, if ``denoise``, with less noise.
    """
    output = run(samples)
    scores, best = output.max(-1)
    spoken = (best != model.tokens.blank).nonzero()[:, 0].tolist()
    if not spoken or -float(scores.sum()) <= _UNSURE[model.tokens.subword] * len(spoken):
        return output
    shift, rate = model.frame_shift, model.sampling_rate
    begin, end = max(0, spoken[0] - round(_BEFORE / shift)), spoken[-1] + 1 + round(_AFTER / shift)
    hop = round(shift * rate)
    stretch = samples[begin * hop + hop // 2 : end * hop]
    if len(stretch) < _BEFORE * rate:
        return output
    second = run(denoised(stretch, rate) if denoise else stretch)[: min(end, len(output)) - begin]
    rows = slice(begin, begin + len(second))
    output[rows] = (output[rows] + math.log(1 - _SHARE)).logaddexp(second + math.log(_SHARE))
    return output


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
