"""Where there is a voice, by Silero VAD.

Its own ONNX network takes many steps in one call. The library's Python wrapper is not used, since importing it
imports torch and puts that on one thread, and since it cannot carry its state from one chunk of a stream to the next.
"""

from functools import cache
from importlib.metadata import distribution
from typing import Any

import numpy as np

from k2garb.arrays import Array
from k2garb.extras import import_extra
from k2garb.result import Seconds

SAMPLING_RATE = 16000
STEP: Seconds = 0.032
SURE = 0.6
"""The probability above which there is a voice. Clatter often passes a half."""
POSSIBLE = 0.3
"""The same, within ``BESIDE`` of a sure one: the soft end of a sentence seldom gets more."""
BESIDE: Seconds = 0.5
QUIET = 1000.0
"""An energy ratio: 30 dB under the peak."""

_NETWORK = "silero_vad/data/silero_vad_16k_sequence.onnx"
_HOP, _CONTEXT, _STATE = 512, 64, (1, 1, 128)
_PEAK = 0.5  # The network misses faint speech, so all is scaled to this.


def is_noisy(energy: Array) -> bool:
    """Whether frames of these energies are so near their floor that loudness cannot tell speech from pauses."""
    return bool(np.percentile(energy, 10) * QUIET > energy.max())


def is_voiced(probabilities: Array, step: Seconds) -> Array:
    """Return whether there is a voice at each step: a sure one, or a possible one beside that."""
    is_beside = moving_mean(probabilities > SURE, round(BESIDE / step)) > 0
    return is_beside & (probabilities > POSSIBLE)


def moving_mean(values: Array, reach: int) -> Array:
    """Return the mean of each value with the ``reach`` on each side of it."""
    return np.convolve(np.pad(values, reach, "edge"), np.full(2 * reach + 1, 1 / (2 * reach + 1)), "valid")


class VoiceDetector:
    """Follows one stream of mono samples at ``SAMPLING_RATE``."""

    def __init__(self) -> None:
        self._waiting = np.zeros(_CONTEXT, np.float32)
        self._hidden = self._cell = np.zeros(_STATE, np.float32)

    def __call__(self, samples: Array, peak: float) -> Array:
        """Return the probability of a voice in each ``STEP`` that the samples complete.

        :param peak: the greatest amplitude of these samples and of those around them.
        """
        samples = np.concatenate([self._waiting, samples * (_PEAK / max(peak, 1e-9))], dtype=np.float32)
        steps = (len(samples) - _CONTEXT) // _HOP
        self._waiting = samples[steps * _HOP :]
        if not steps:
            return np.zeros(0, np.float32)
        frames = np.lib.stride_tricks.sliding_window_view(samples, _CONTEXT + _HOP)[::_HOP]
        inputs = {"input": np.ascontiguousarray(frames), "h": self._hidden, "c": self._cell}
        probabilities, self._hidden, self._cell = _session().run(["speech_probs", "hn", "cn"], inputs)
        return np.ravel(probabilities)


@cache
def _session() -> Any:
    """It has no threads of its own, so callers' threads run it side by side, and it survives a fork."""
    runtime = import_extra("onnxruntime", "Install it with: pip install onnxruntime")
    options = runtime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    path = distribution("silero-vad").locate_file(_NETWORK)
    return runtime.InferenceSession(str(path), options, ["CPUExecutionProvider"])
