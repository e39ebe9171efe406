"""Telling noise from voices as audio arrives, by the rules of the models' front end."""

import numpy as np

from k2garb.acoustic.frontend import vad
from k2garb.arrays import Array
from k2garb.audio.samples import array_samples
from k2garb.live.ring_buffer import RingBuffer
from k2garb.result import Seconds

_MEMORY: Seconds = 5.0
_RESAMPLED_BADLY = 160  # Samples at a window's end.


class NoiseGate:
    """Takes a window of the latest samples every ``step``. It is the only voice detector that a stream runs."""

    def __init__(self, sampling_rate: int, step: Seconds) -> None:
        self._rate, self._step = sampling_rate, step
        self._detector = vad.VoiceDetector()
        self._recent = RingBuffer(np.float32, 2)
        self._since_sure = _MEMORY

    def __call__(self, window: Array, is_steady: bool = False) -> tuple[float, bool]:
        """Return the probability of a voice, and whether the sound is noise without one.

        A doubtful voice counts beside a sure one, or if there has been no sure one of late.

        :param is_steady: the sound is known to be background, so the detector need not run.
        """
        window = window - window.mean()
        self._recent.write([(window.var(), np.abs(window).max())])
        self._recent.forget(self._recent.end - round(_MEMORY / self._step))
        if is_steady:
            self._since_sure += self._step
            return 0.0, True
        energies, peaks = self._recent[:].T
        sound = array_samples(window, self._rate, vad.SAMPLING_RATE)[:-_RESAMPLED_BADLY]
        probability = self._detector(sound[-round(self._step * vad.SAMPLING_RATE) :], peaks.max()).max(initial=0)
        self._since_sure = 0 if probability > vad.SURE else self._since_sure + self._step
        is_voice = probability > vad.POSSIBLE and not vad.BESIDE < self._since_sure < _MEMORY
        return float(probability), not is_voice and vad.is_noisy(energies)
