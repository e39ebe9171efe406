"""What a stream takes: raw PCM, samples or log-probs."""

from typing import Any, TypeAlias

import numpy as np

from k2garb.acoustic import AcousticModel
from k2garb.acoustic.frontend.prepared import Matrix
from k2garb.arrays import Array, to_numpy
from k2garb.audio.samples import MAX_CHANNELS, mono_samples
from k2garb.errors import K2garbError
from k2garb.inputs.inputs import is_audio
from k2garb.inputs.log_probs import checked_output

Chunk: TypeAlias = "bytes | bytearray | memoryview | Matrix"

_RATES = range(4000, 384001)


class Chunks:
    """Reads one stream's chunks. Bytes are 16-bit little-endian PCM, and may end within a sample."""

    def __init__(self, model: AcousticModel, sampling_rate: int, channels: int) -> None:
        if sampling_rate not in _RATES:
            raise K2garbError(f"The sampling rate cannot be {sampling_rate!r}", remedy="Give hertz, such as 16000")
        if channels not in range(1, MAX_CHANNELS + 1):
            raise K2garbError(f"There cannot be {channels!r} channels", remedy=f"Give 1 to {MAX_CHANNELS}")
        self._model, self._channels = model, channels
        self.sampling_rate = int(sampling_rate)
        self._left_over = b""

    def __call__(self, chunk: Chunk) -> Array:
        """Return mono samples at the stream's own rate, or ``(frames, columns)`` log-probs."""
        if isinstance(chunk, bytes | bytearray | memoryview):
            data = self._left_over + bytes(chunk)
            size = len(data) - len(data) % (2 * self._channels)
            self._left_over = data[size:]
            return self._mono(np.frombuffer(data[:size], "<i2").reshape(-1, self._channels))
        if not hasattr(chunk, "shape"):
            raise K2garbError(f"A chunk cannot be a {type(chunk).__name__}", remedy="Give an array, or bytes of PCM")
        given: Any = chunk
        array = to_numpy(given.float() if hasattr(given, "detach") and given.is_floating_point() else given)
        if not is_audio(array, self._model.columns):
            return to_numpy(checked_output(array, self._model))
        if array.ndim == 1:
            return self._mono(array[:, None])
        if array.shape[1] <= MAX_CHANNELS:
            return self._mono(array)
        if len(array) <= max(2, self._channels):
            return self._mono(array.T)
        raise K2garbError(
            f"A chunk has the shape {array.shape}, and the model has {self._model.columns} columns",
            remedy="Give (samples, channels) audio, or (frames, columns) log-probs",
        )

    def _mono(self, channels: Array) -> Array:
        return mono_samples([channels], self.sampling_rate, self.sampling_rate)
