"""What the recogniser asks of an acoustic model."""

import hashlib
import json
from typing import Any

import numpy as np

from k2garb.arrays import Array, array_library
from k2garb.errors import K2garbError
from k2garb.result import Seconds
from k2garb.tokens.tokens import Tokens

_FRONT_END_VERSION = 1
_SHORTEST: Seconds = 0.05
_SILENCE = 1e-4  # Peak to peak: about three steps of 16-bit audio.
_WINDOW: Seconds = 32.0
_CONTEXT: Seconds = 4.0


class AcousticModel:
    """A CTC model's tokens and frame rate, which is all that stored posteriors need.

    To take audio, a subclass implements :meth:`forward`.

    :param name: recorded with stored posteriors, to tell whose they are.
    """

    exact = True
    """Whether the network hears the audio as it is, at its full precision."""

    def __init__(
        self, tokens: Tokens, frame_shift: Seconds, name: str | None = None, sampling_rate: int = 16000
    ) -> None:
        if not 0 < frame_shift <= 1:
            raise K2garbError(f"The frame shift cannot be {frame_shift}", remedy="Give it in seconds, such as 0.04")
        self.tokens = tokens
        self.frame_shift = frame_shift
        self.name = name
        self.sampling_rate = sampling_rate

    @property
    def weights_id(self) -> str | None:
        """Text that changes whenever the network's output does: by default, the ``name``."""
        return self.name

    @property
    def fingerprint(self) -> str | None:
        """The identity of :meth:`log_probs`: a digest of the weights, the tokens and the front end.

        It needs no weights loaded, and is the same wherever they lie. A model with no name has none.
        """
        if self.weights_id is None:
            return None
        front_end = None if self.exact else _FRONT_END_VERSION
        timing = float(self.frame_shift), int(self.sampling_rate)
        parts = self.weights_id, self.tokens.symbols, int(self.tokens.blank), timing, front_end
        return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:16]

    def prepare(self) -> None:
        """Load the weights, if that is not done."""

    def hurried(self) -> "AcousticModel":
        """Return this model, or a quicker form of it with the same frames, for results that will be revised."""
        return self

    def forward(self, samples: Array) -> Any:
        """Map mono float32 samples to ``(frames, len(tokens))`` log-probs, as an array or a tensor."""
        raise K2garbError("Tokens alone cannot decode audio", remedy="Give --model, or give posteriors")

    def log_probs(self, samples: Array) -> Any:
        """Return :meth:`forward` of any audio. Digital silence, in which models hear things, has no frames.

        Attention costs the square of the length, so long audio is cut into windows that overlap.
        """
        if len(samples) < _SHORTEST * self.sampling_rate or np.ptp(samples) < _SILENCE:
            return np.empty((0, len(self.tokens)), np.float32)
        hop = round(self.frame_shift * self.sampling_rate)
        window, context = round(_WINDOW / self.frame_shift), round(_CONTEXT / self.frame_shift)
        if len(samples) <= (window + 2 * context) * hop:
            return self.forward(samples)
        pieces = []
        for frame in range(0, len(samples) // hop, window):
            before = min(frame, context)
            piece = self.forward(samples[(frame - before) * hop : (frame + window + context) * hop])
            pieces.append(piece[before : before + window])
        return array_library(pieces[0]).concatenate(pieces)
