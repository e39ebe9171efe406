"""Test-time augmentation: running a CTC network again, half a frame later, and averaging its two outputs."""

import numpy as np

from k2garb.acoustic import AcousticModel
from k2garb.arrays import Array

UNSURE = 0.05  # The greedy output's cost for each frame with a token.
REACH = 2  # Frames between the places where the two passes put one token.
WARP = 0.05  # The cost of pairing a frame twice.


def shift_averaged(model: AcousticModel, samples: Array, first: Array) -> Array:
    """Return the network's output ``first``, averaged with that of a second pass if it is unsure."""
    spoken = (first.argmax(1) != model.tokens.blank).sum()
    if not spoken or -first.max(1).sum() <= UNSURE * spoken:
        return first
    half = round(model.frame_shift * model.sampling_rate) // 2
    second = model.forward(np.pad(samples, (0, half), "reflect")[half:])
    scores = averaged(first, second, model.tokens.blank)
    return scores - np.logaddexp.reduce(scores, 1, keepdims=True)


def averaged(first: Array, second: Array, blank: int) -> Array:
    """Return the mean of two passes' log-probs, unnormalised, on the frames of the first.

    A token is a spike that the passes may put in different frames, so like frames are paired first. A frame that
    has several partners keeps the tokens of them all.
    """
    flattened = (np.exp(each / 4) / np.sqrt(np.exp(each / 2).sum(1, keepdims=True)) for each in (first, second))
    rows, partners = pairs(*flattened)
    means, starts = (first[rows] + second[partners]) / 2, np.flatnonzero(np.diff(rows, prepend=-1))
    scores = np.maximum.reduceat(means, starts)
    scores[:, blank] = np.minimum.reduceat(means[:, blank], starts)
    return scores


def pairs(first: Array, second: Array) -> Array:
    """Return the rows of each that dynamic time warping pairs. The two have one shape, and rows of unit length."""
    size = len(first)
    cost = np.full((size + 1, size + 1), np.inf, np.float32)
    cost[0, 0] = 0
    for i in range(size):
        for j in range(max(0, i - REACH), min(size, i + REACH + 1)):
            unlike = -np.log(first[i] @ second[j] + 1e-9)
            cost[i + 1, j + 1] = unlike + min(cost[i, j], min(cost[i, j + 1], cost[i + 1, j]) + WARP)
    i = j = size - 1
    path = [(i, j)]
    while i or j:
        if cost[i, j] <= min(cost[i, j + 1], cost[i + 1, j]) + WARP:
            i, j = i - 1, j - 1
        elif cost[i, j + 1] <= cost[i + 1, j]:
            i -= 1
        else:
            j -= 1
        path.append((i, j))
    return np.array(path[::-1]).T
