"""What a network hears of a recording.

A quiet one loses the middle of its long pauses, which are often half of it. A noisy one may get a second look.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from k2garb.acoustic.model import AcousticModel
from k2garb.acoustic.second_look import with_second_look
from k2garb.fsa.ragged import Array
from k2garb.result import Seconds

_FAINT = 0.01  # A lower peak is raised to this, or it would sink under the floor of a model's log spectra.
_SMOOTHING: Seconds = 0.08
_MARGIN: Seconds = 0.32  # Kept on each side of any sound.
_ABOVE_FLOOR = 4.0  # Energy ratios: 6 dB...
_QUIET = 1000.0  # ...and 30 dB under the peak.
_UNHEARD = -30.0  # Each token's log-prob in a frame that was left out.


def through_front_end(run: Callable[[Array], Any], samples: Array, model: AcousticModel, spectral: bool) -> Any:
    """Return the tensor of log-probs that ``run`` gives the prepared audio, with certain blank in the pauses.

    A frame is a pause only if it is both near the recording's noise floor and far below its peak, so faint speech
    beside a loud noise is kept.

    :param spectral: whether the network reads spectra. One that reads samples, as wav2vec2 does, is a little less
        accurate without its pauses, and gains nothing from less noise.
    """
    samples = samples * np.float32(max(1, _FAINT / np.abs(samples).max(initial=1e-9)))
    frame_shift, rate = model.frame_shift, model.sampling_rate
    hop = round(frame_shift * rate)
    energy = np.pad(samples, (0, -len(samples) % hop), "symmetric").reshape(-1, hop).var(axis=1, dtype=np.float64)
    energy = _around(energy, int(_SMOOTHING / frame_shift) // 2)
    floor, quiet = np.percentile(energy, 10), energy.max() / _QUIET
    if floor > quiet:
        return with_second_look(run, samples, model, denoise=spectral)
    if not spectral:
        return run(samples)
    heard = _around(energy > min(floor * _ABOVE_FLOOR, quiet), round(_MARGIN / frame_shift)) > 0
    if heard.all() or not heard.any():
        return run(samples)
    output = run(samples[np.repeat(heard, hop)[: len(samples)]])
    rows = np.flatnonzero(heard)[: len(output)]
    whole = output.new_full((max(len(samples) // hop, rows[-1] + 1), output.shape[1]), _UNHEARD)
    whole[:, model.tokens.blank] = 0
    whole[rows] = output[: len(rows)]
    return whole


def _around(values: Array, reach: int) -> Array:
    """Return the mean of each value with the ``reach`` on each side of it."""
    return np.convolve(np.pad(values, reach, "edge"), np.full(2 * reach + 1, 1 / (2 * reach + 1)), "valid")
