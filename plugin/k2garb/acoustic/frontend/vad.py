"""Where there is a voice, by Silero VAD.

Its weights are run here, a whole recording at a time. The library's own ways are a Python loop over frames, which is
slow, or ONNX Runtime; and importing it would put all of torch on one thread.
"""

from functools import cache
from importlib.metadata import distribution
from typing import Any

import numpy as np

from k2garb.arrays import Array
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

_HOP, _CONTEXT = 512, 64
_PEAK = 0.5  # The network misses faint speech, so all is scaled to this.


def is_noisy(energy: Array) -> bool:
    """Whether frames of these energies are so near their floor that loudness cannot tell speech from pauses."""
    return bool(np.percentile(energy, 10) * QUIET > energy.max())


class VoiceDetector:
    """Follows one stream of mono samples at ``SAMPLING_RATE``."""

    def __init__(self) -> None:
        self._waiting = np.zeros(_CONTEXT, np.float32)
        self._state: Any = None

    def __call__(self, samples: Array, peak: float) -> Array:
        """Return the probability of a voice in each ``STEP`` that the samples complete.

        :param peak: the greatest amplitude of these samples and of those around them.
        """
        import torch
        from torch.nn import functional

        samples = np.concatenate([self._waiting, samples * (_PEAK / max(peak, 1e-9))], dtype=np.float32)
        steps = (len(samples) - _CONTEXT) // _HOP
        self._waiting = samples[steps * _HOP :]
        if not steps:
            return np.zeros(0, np.float32)
        weights, lstm = _network()

        def layer(name: str, values: Any, **options: int) -> Any:
            return functional.conv1d(values, weights[f"{name}.weight"], weights.get(f"{name}.bias"), **options)

        with torch.inference_mode():
            frames = torch.from_numpy(samples).unfold(0, _CONTEXT + _HOP, _HOP)[:, None]
            values = layer("stft_conv", functional.pad(frames, (0, _CONTEXT), "reflect"), stride=128)
            values = torch.hypot(*values.chunk(2, 1))
            for number, stride in enumerate((1, 2, 2, 1), 1):
                values = layer(f"conv{number}", values, stride=stride, padding=1).relu()
            values, self._state = lstm(values[..., 0], self._state)
            return np.asarray(layer("final_conv", values.relu()[..., None]).sigmoid().flatten())


@cache
def _network() -> tuple[dict[str, Any], Any]:
    import torch
    from safetensors.torch import load_file

    weights = load_file(str(distribution("silero-vad").locate_file("silero_vad/data/silero_vad_16k.safetensors")))
    lstm = torch.nn.LSTM(128, 128, device="meta")
    own = {name: weights[f"lstm_cell.{name.removesuffix('_l0')}"] for name in lstm.state_dict()}
    lstm.load_state_dict(own, assign=True)
    return weights, lstm.eval()
