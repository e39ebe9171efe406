"""What a network hears of a recording: its speech without the long pauses, and in noise with less of that."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from k2garb.acoustic.frontend import vad
from k2garb.acoustic.frontend.denoise import denoised
from k2garb.acoustic.frontend.shift_average import shift_averaged
from k2garb.acoustic.model import AcousticModel
from k2garb.arrays import Array
from k2garb.result import Seconds

_FAINT = 0.01  # A lower peak is raised to this, or it would sink under the floor of a model's log spectra.
_SMOOTHING: Seconds = 0.08
_MARGIN: Seconds = 0.32  # Kept on each side of any sound.
_ABOVE_FLOOR = 4.0  # An energy ratio: 6 dB.
_UNHEARD = -30.0  # Each token's log-prob in a frame that was left out.


def through_front_end(
    run: Callable[[Array], Any], samples: Array, model: AcousticModel, spectral: bool, may_look_again: bool = True
) -> Any:
    """Return the tensor of log-probs that ``run`` gives the prepared audio, with certain blank in the pauses.

    In a noisy recording, a pause is where there is no voice. In a quiet one, it is both near the noise floor and far
    below the peak, so faint speech beside a loud noise is kept.

    :param spectral: whether the network reads spectra. One that reads samples, as wav2vec2 does, gains nothing from
        less noise or a second look, and is a little less accurate without its quiet pauses.
    """
    samples = samples * np.float32(max(1, _FAINT / np.abs(samples).max(initial=1e-9)))
    frame_shift, rate = model.frame_shift, model.sampling_rate
    hop = round(frame_shift * rate)
    energy = np.pad(samples, (0, -len(samples) % hop), "symmetric").reshape(-1, hop).var(axis=1, dtype=np.float64)
    energy = _around(energy, int(_SMOOTHING / frame_shift) // 2)
    if vad.is_noisy(energy) and rate == vad.SAMPLING_RATE:
        sound = _voiced(samples - samples.mean(), (np.arange(len(energy)) + 0.5) * frame_shift)
        if spectral and sound.any():
            run = partial(shift_averaged, run, model=model) if may_look_again else run
            if (~sound).sum() * frame_shift >= _MARGIN:  # Or speech would pass for the noise.
                samples = denoised(samples, rate)
    elif spectral:
        sound = energy > min(np.percentile(energy, 10) * _ABOVE_FLOOR, energy.max() / vad.QUIET)
    else:
        return run(samples)
    return _without_pauses(run, samples, model, _around(sound, round(_MARGIN / frame_shift)) > 0)


def _without_pauses(run: Callable[[Array], Any], samples: Array, model: AcousticModel, heard: Array) -> Any:
    """Run the frames that are to be ``heard``, joined. If none is, they may have been misjudged, so all are."""
    if heard.all() or not heard.any():
        return run(samples)
    hop = round(model.frame_shift * model.sampling_rate)
    output = run(samples[np.repeat(heard, hop)[: len(samples)]])
    rows = np.flatnonzero(heard)[: len(output)]
    whole = output.new_full((max(len(samples) // hop, rows[-1] + 1), output.shape[1]), _UNHEARD)
    whole[:, model.tokens.blank] = 0
    whole[rows] = output[: len(rows)]
    return whole


def _voiced(samples: Array, times: Array) -> Array:
    found = vad.VoiceDetector()(samples, float(np.abs(samples).max()))
    is_beside = _around(found > vad.SURE, round(vad.BESIDE / vad.STEP)) > 0
    return (is_beside & (found > vad.POSSIBLE)).take((times / vad.STEP).astype(int), mode="clip")


def _around(values: Array, reach: int) -> Array:
    """Return the mean of each value with the ``reach`` on each side of it."""
    return np.convolve(np.pad(values, reach, "edge"), np.full(2 * reach + 1, 1 / (2 * reach + 1)), "valid")
