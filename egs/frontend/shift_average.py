"""Hearing noisy speech again, half a frame later, where the network is unsure: two looks seldom make one mistake."""

from collections.abc import Callable
from typing import Any

import numpy as np

from k2garb.acoustic.model import AcousticModel
from k2garb.arrays import Array

_UNSURE = 0.05  # The greedy output's cost for each frame with a token.
_REACH = 2  # Frames between the places where the two looks put one token.
_WARP = 0.05  # The cost of pairing a frame twice.


def shift_averaged(run: Callable[[Array], Any], samples: Array, model: AcousticModel) -> Any:
    """Return the tensor of log-probs ``run(samples)``, joined if it is unsure with those of a second look."""
    first = run(samples)
    scores, best = first.max(-1)
    spoken = int((best != model.tokens.blank).sum())
    if not spoken or -float(scores.sum()) <= _UNSURE * spoken:
        return first
    half = round(model.frame_shift * model.sampling_rate) // 2
    second = run(np.pad(samples, (0, half), "reflect")[half:])
    if not (first.isfinite().all() and second.isfinite().all()):
        return first
    return first.new_tensor(joined(first.cpu().numpy(), second.cpu().numpy(), model.tokens.blank)).log_softmax(-1)


def joined(first: Array, second: Array, blank: int) -> Array:
    """Return the mean of two looks' log-probs, unnormalised, on the frames of the first.

    A token is a spike that the looks may put in different frames, so like frames are paired first. A frame that
    has several partners keeps the tokens of them all.
    """
    flattened = (np.exp(look / 4) / np.sqrt(np.exp(look / 2).sum(1, keepdims=True)) for look in (first, second))
    rows, partners = _pairs(*flattened)
    means, starts = (first[rows] + second[partners]) / 2, np.flatnonzero(np.diff(rows, prepend=-1))
    scores = np.maximum.reduceat(means, starts)
    scores[:, blank] = np.minimum.reduceat(means[:, blank], starts)
    return scores


def _pairs(first: Array, second: Array) -> Array:
    """Return the rows of each that dynamic time warping pairs. The two have one shape, and rows of unit length."""
    size = len(first)
    cost = np.full((size + 1, size + 1), np.inf, np.float32)
    cost[0, 0] = 0
    for i in range(size):
        for j in range(max(0, i - _REACH), min(size, i + _REACH + 1)):
            unlike = -np.log(first[i] @ second[j] + 1e-9)
            cost[i + 1, j + 1] = unlike + min(cost[i, j], min(cost[i, j + 1], cost[i + 1, j]) + _WARP)
    i = j = size - 1
    pairs = [(i, j)]
    while i or j:
        if cost[i, j] <= min(cost[i, j + 1], cost[i + 1, j]) + _WARP:
            i, j = i - 1, j - 1
        elif cost[i, j + 1] <= cost[i + 1, j]:
            i -= 1
        else:
            j -= 1
        pairs.append((i, j))
    return np.array(pairs[::-1]).T
