"""The forward-backward algorithm for an automaton over CTC tokens. No frame graph is built."""

import numpy as np

from k2garb.arrays import Array
from k2garb.jit import jit

_NEGLIGIBLE = 24.0  # A term this far below another, in logs, adds less than 1e-10 of it.
_STEPS = 32


def _taylor_table() -> Array:
    """Return the cubic of ``log(1 + exp(-gap))`` around the middle of each step of ``gap``, and last a row of zeros."""
    gap = (np.arange(_NEGLIGIBLE * _STEPS) + 0.5) / _STEPS
    p = 1 / (1 + np.exp(gap))
    terms = np.stack([np.log1p(np.exp(-gap)), -p, p * (1 - p) / 2, p * (1 - p) * (2 * p - 1) / 6], axis=1)
    return np.vstack([terms / _STEPS ** np.arange(4), np.zeros(4)])


_TAYLOR = _taylor_table()


@jit
def ctc_forward(
    src: Array, dst: Array, label: Array, cost: Array, final: Array, log_probs: Array, blank: int
) -> tuple[float, Array]:
    """Return the log-sum over all paths from state 0 and all their CTC alignments, and the forward scores.

    Each arc reads the column ``label`` for one frame or more. Blanks may come at any state, and must come between
    equal labels. There are no epsilons.

    Row ``t`` of the forward scores holds, after ``t`` frames, each state's score of resting in blank and then each
    arc's score of being within its token.
    """
    num_states = len(final)
    start = np.full(num_states, -np.inf)
    start[0] = 0.0
    alpha = _sweep(src, dst, label, cost, start, log_probs, blank)
    total = -np.inf
    for state in range(num_states):
        total = _log_add(total, alpha[-1, state] - final[state])
    for arc in range(len(src)):
        total = _log_add(total, alpha[-1, num_states + arc] - final[dst[arc]])
    return total, alpha


@jit
def ctc_occupancy(
    src: Array, dst: Array, label: Array, cost: Array, final: Array, log_probs: Array, blank: int
) -> tuple[float, Array]:
    """Return the log-sum of :func:`ctc_forward` and its gradient: the probability that each frame reads each column.

    Where there is no path, the gradient is 0.
    """
    total, alpha = ctc_forward(src, dst, label, cost, final, log_probs, blank)
    occupancy = np.zeros(log_probs.shape)
    if total == -np.inf:
        return total, occupancy
    # The backward scores are the forward scores of the reversed automaton on the reversed frames. Both directions
    # include the frame's own log-prob and the arc's own cost, so one of each is taken out again.
    beta = _sweep(dst, src, label, cost, -final.astype(np.float64), log_probs[::-1].copy(), blank)
    columns = np.concatenate((np.full(len(final), blank), label.astype(np.int64))).astype(np.uint64)
    offset = np.concatenate((np.zeros(len(final)), cost.astype(np.float64))) - total
    for frame in range(len(log_probs)):
        forward, backward = alpha[frame + 1], beta[len(log_probs) - frame]
        for index, column in enumerate(columns):
            share = forward[index] + backward[index] + offset[index] - log_probs[frame, column]
            if share > -_NEGLIGIBLE:  # It is NaN where the log-prob is minus infinity.
                occupancy[frame, column] += np.exp(share)
    return total, occupancy


@jit
def _sweep(src: Array, dst: Array, label: Array, cost: Array, start: Array, log_probs: Array, blank: int) -> Array:
    """Return the forward scores, from each state's score before the first frame."""
    num_states = len(start)
    incoming = np.argsort(dst)
    bounds = np.searchsorted(dst[incoming], np.arange(num_states + 1))
    follows_its_label = np.zeros(len(src), np.bool_)
    for arc in range(len(src)):
        for index in range(bounds[src[arc]], bounds[src[arc] + 1]):
            follows_its_label[arc] |= label[incoming[index]] == label[arc]

    source, target, column = src.astype(np.uint64), dst.astype(np.uint64), label.astype(np.uint64)  # Quicker indices.
    alpha = np.empty((len(log_probs) + 1, num_states + len(src)))
    alpha[0, :num_states], alpha[0, num_states:] = start, -np.inf
    reached = np.empty(num_states)
    for frame in range(len(log_probs)):
        resting, within, scores = alpha[frame, :num_states], alpha[frame, num_states:], log_probs[frame]
        next_resting, next_within = alpha[frame + 1, :num_states], alpha[frame + 1, num_states:]
        for state in range(num_states):
            reached[state] = resting[state]
        for arc in range(len(src)):
            reached[target[arc]] = _log_add(reached[target[arc]], within[arc])
        for arc in range(len(src)):
            entering = reached[source[arc]]
            if follows_its_label[arc]:
                entering = resting[source[arc]]
                for index in range(bounds[src[arc]], bounds[src[arc] + 1]):
                    if label[incoming[index]] != label[arc]:
                        entering = _log_add(entering, within[incoming[index]])
            next_within[arc] = _log_add(within[arc], entering - cost[arc]) + scores[column[arc]]
        for state in range(num_states):
            next_resting[state] = reached[state] + scores[blank]
    return alpha


@jit
def _log_add(first: float, second: float) -> float:
    """Return ``log(exp(first) + exp(second))`` to within 1e-9. The table is several times quicker than the logs."""
    gap = abs(first - second)
    position = (gap if gap < _NEGLIGIBLE else _NEGLIGIBLE) * _STEPS  # Two infinities have a gap of NaN.
    row = np.uint64(np.int64(position))
    x = position - np.int64(position) - 0.5
    return max(first, second) + (
        _TAYLOR[row, 0] + x * _TAYLOR[row, 1] + x * x * (_TAYLOR[row, 2] + x * _TAYLOR[row, 3])
    )
