"""A transducer's frames: the encoder's output, and a last column that places each row on the recording's clock."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from k2garb.acoustic.frontend.prepared import Matrix, Prepared, Window
from k2garb.acoustic.frontend.steps import FrontEnd
from k2garb.arrays import Array, to_numpy

ENCODED, SKIPPED, PADDING = 1, 0, -1
"""A frame of the recording, one that the encoder did not get, and one of added silence, which takes no time."""


class Encoded(NamedTuple):
    """The frames that the encoder gave, and the frame of the recording at which each lies."""

    vectors: Array
    clock: Array

    @classmethod
    def of(cls, frames: Matrix) -> "Encoded":
        rows = np.asarray(to_numpy(frames), np.float32)
        given = rows[:, -1] != SKIPPED
        return cls(rows[given, :-1], clock_of(rows)[given])


def clock_of(frames: Array) -> Array:
    """Return the frame of the recording for each row. Padding lies at the first or the last."""
    return np.maximum(np.cumsum(frames[:, -1] != PADDING) - 1, 0)


class EncoderFrontEnd(FrontEnd):
    """Keeps the frames of padding, since only a search can tell whether a token lies in them."""

    def after(self, prepared: Prepared, outputs: Sequence[Matrix]) -> Matrix:
        parts = [self._restored(to_numpy(each), window) for each, window in zip(outputs, prepared.windows, strict=True)]
        return np.concatenate([self.silence(0), *parts])

    def silence(self, frames: int) -> Array:
        return np.full((frames, self.columns), SKIPPED, np.float32)

    def _restored(self, output: Array, window: Window) -> Array:
        before, after = window.padding
        if before or after:
            output = output.copy()
            output[:before, -1] = output[len(output) - after :, -1] = PADDING
        if window.kept is not None:
            rows = np.append(window.kept, window.kept[-1] + 1 + np.arange(len(output)))[: len(output)]
            whole = self.silence(max(window.length, rows[-1] + 1))
            whole[rows] = output
            output = whole
        return output[slice(*window.own)]
