"""Sparing a model the middle of long, quiet pauses, which are often half of a recording."""

from collections.abc import Callable
from typing import Any

import numpy as np

from k2garb.fsa.ragged import Array
from k2garb.result import Seconds

_SMOOTHING: Seconds = 0.08
_MARGIN: Seconds = 0.32  # Kept on each side of any sound.
_ABOVE_FLOOR = 4.0  # Energy ratios: 6 dB...
_BELOW_PEAK = 1000.0  # ...and 30 dB.
_UNHEARD = -30.0  # Each token's log-prob in a frame that was left out.


def sounding_frames(samples: Array, hop: int, frame_shift: Seconds) -> Array:
    """Return for each frame of ``hop`` samples whether the model should hear it.

    A frame is quiet only if it is both near the recording's noise floor and far below its peak. So faint speech
    beside a loud noise is kept, and so is all of a noisy recording.
    """
    energy = np.pad(samples, (0, -len(samples) % hop), "symmetric").reshape(-1, hop).var(axis=1, dtype=np.float64)
    energy = _around(energy, int(_SMOOTHING / frame_shift) // 2)
    limit = min(np.percentile(energy, 10) * _ABOVE_FLOOR, energy.max() / _BELOW_PEAK)
    return _around(energy > limit, round(_MARGIN / frame_shift)) > 0


def without_pauses(run: Callable[[Array], Any], samples: Array, hop: int, frame_shift: Seconds, blank: int) -> Any:
    """Return the tensor ``run(samples)``, but with certain blank in the pauses, which ``run`` does not hear."""
    heard = sounding_frames(samples, hop, frame_shift)
    if heard.all() or not heard.any():
        return run(samples)
    output = run(samples[np.repeat(heard, hop)[: len(samples)]])
    rows = np.flatnonzero(heard)[: len(output)]
    whole = output.new_full((max(len(samples) // hop, rows[-1] + 1), output.shape[1]), _UNHEARD)
    whole[:, blank] = 0
    whole[rows] = output[: len(rows)]
    return whole


def _around(values: Array, reach: int) -> Array:
    """Return the mean of each value with the ``reach`` on each side of it."""
    return np.convolve(np.pad(values, reach, "edge"), np.full(2 * reach + 1, 1 / (2 * reach + 1)), "valid")
