"""A batch of log-probs, laid out for the search."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from k2garb.arrays import Array, Scores, array_library, to_numpy
from k2garb.garbage.columns import garbage_columns
from k2garb.garbage.models import GarbageModel
from k2garb.jit import jit

if TYPE_CHECKING:
    import torch


@dataclass(frozen=True, eq=False)
class Frames:
    """Utterances end to end, with no padding.

    :param scores: float32 ``(frames, columns)``: a NumPy array, or a torch tensor on any device.
    :param offsets: utterance ``i`` is the rows ``offsets[i]:offsets[i + 1]``.
    """

    scores: "Array | torch.Tensor"
    offsets: Array

    @classmethod
    def of(cls, log_probs: Sequence[Scores], blank: int = 0, garbage: GarbageModel | None = None) -> "Frames":
        """Join ``(frames, columns)`` matrices of one kind and width, and append the garbage columns."""
        offsets = np.cumsum([0, *(len(matrix) for matrix in log_probs)])
        xp, width = array_library(log_probs[0]), log_probs[0].shape[1]
        shape = (int(offsets[-1]), width + (garbage.num_columns if garbage else 0))
        if xp is np:
            scores: Any = np.empty(shape, np.float32)
            np.concatenate(log_probs, out=scores[:, :width])
        else:  # Into a strided ``out``, torch would launch a copy for each utterance.
            scores = xp.empty(shape, dtype=xp.float32, device=log_probs[0].device)
            scores[:, :width] = xp.cat(list(log_probs)).detach()
        if garbage:
            bounds = offsets[[0, -1]].tolist() if garbage.per_frame else offsets.tolist()
            for begin, end in pairwise(bounds):
                if end > begin:
                    scores[begin:end, width:] = garbage_columns(garbage, scores[None, begin:end, :width], blank)[0]
        return cls(scores, offsets)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def on_gpu(self) -> bool:
        return bool(getattr(self.scores, "is_cuda", False))

    @cached_property
    def array(self) -> Array:
        """``scores`` in host memory."""
        return to_numpy(self.scores)

    def rows(self, utterances: Array, blank: int, blank_skip: float) -> tuple[Array, Array]:
        """Return the rows of ``utterances`` that are worth searching, and where each utterance's begin.

        Of each run of frames where the tokens together have a probability under ``blank_skip``, only the
        least certain is kept. CTC output is mostly such runs, and every likely path reads blank there.
        """
        limit = np.log1p(-blank_skip) if blank_skip else np.inf
        rows: tuple[Array, Array] = _select(to_numpy(self.scores[:, blank]), self.offsets, utterances, limit)
        return rows


@jit
def _select(blank: Array, offsets: Array, utterances: Array, limit: float) -> tuple[Array, Array]:
    rows = np.empty(len(blank), np.int64)
    bounds = np.zeros(len(utterances) + 1, np.int64)
    count = 0
    for index, utterance in enumerate(utterances):
        in_run = False
        for row in range(offsets[utterance], offsets[utterance + 1]):
            certain = blank[row] > limit
            if not (certain and in_run):
                rows[count] = row
                count += 1
            elif blank[row] < blank[rows[count - 1]]:
                rows[count - 1] = row
            in_run = certain
        bounds[index + 1] = count
    return rows[:count], bounds
