"""How far the sound stands out from the background. That says when to run the model, never what is speech."""

import numpy as np

from k2garb.arrays import Array
from k2garb.live.ring_buffer import RingBuffer
from k2garb.result import Seconds

WINDOW: Seconds = 0.1

_BANDS = (100, 400, 1000, 2000, 4000)  # Hertz.
_MEMORY: Seconds = 5.0
_AUDIBLE = 6.0  # Decibels over the background, in any band.
_LOUD = 30.0  # Loud sound is within so many decibels of the peak...
_LOUD_SHARE = 0.5  # ...and this far up from the background to it.


class Meter:
    """Takes the last ``WINDOW`` of samples every ``step``. The background is the quietest recent twentieth."""

    def __init__(self, sampling_rate: int, step: Seconds) -> None:
        self._window = np.hanning(round(WINDOW * sampling_rate))
        self._edges = np.round(np.array(_BANDS) * WINDOW).astype(int)
        self._memory = round(_MEMORY / step)
        self._levels = RingBuffer(np.float32, len(_BANDS) - 1)

    def __call__(self, samples: Array) -> tuple[bool, bool]:
        """Return whether there is any sound but a steady background, and whether it is as loud as recent speech."""
        samples = np.pad(samples, (len(self._window) - len(samples), 0), "reflect")
        power = np.abs(np.fft.rfft((samples - samples.mean()) * self._window)[: self._edges[-1]]) ** 2
        self._levels.write([10 * np.log10(np.add.reduceat(power, self._edges[:-1]) + 1e-9)])
        self._levels.forget(self._levels.end - self._memory)
        levels = self._levels[:]
        heights = (levels - np.sort(levels, axis=0)[len(levels) // 20]).max(axis=1)
        peak = heights.max()
        return heights[-1] > _AUDIBLE, heights[-1] > max(_AUDIBLE, peak * _LOUD_SHARE, peak - _LOUD)
