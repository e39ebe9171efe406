"""The forward algorithm for an automaton over CTC tokens. The topology is implicit, so no frame graph is built."""

import numpy as np

from k2garb.arrays import Array
from k2garb.jit import jit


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
    order = np.argsort(dst)
    bounds = np.searchsorted(dst[order], np.arange(num_states + 1))
    alpha = np.full((len(log_probs) + 1, num_states + len(src)), -np.inf)
    alpha[0, 0] = 0.0
    for frame in range(len(log_probs)):
        before, after = alpha[frame], alpha[frame + 1]
        after[:num_states] = before[:num_states]
        for arc in range(len(src)):
            entering = before[src[arc]]
            for other in order[bounds[src[arc]] : bounds[src[arc] + 1]]:
                if label[other] != label[arc]:
                    entering = _log_add(entering, before[num_states + other])
            within = before[num_states + arc]
            after[num_states + arc] = _log_add(within, entering - cost[arc]) + log_probs[frame, label[arc]]
            after[dst[arc]] = _log_add(after[dst[arc]], within)
        after[:num_states] += log_probs[frame, blank]
    total = -np.inf
    for state in range(num_states):
        total = _log_add(total, alpha[-1, state] - final[state])
    for arc in range(len(src)):
        total = _log_add(total, alpha[-1, num_states + arc] - final[dst[arc]])
    return total, alpha


@jit
def _log_add(first: float, second: float) -> float:
    high, low = max(first, second), min(first, second)
    return high if low == -np.inf else high + np.log1p(np.exp(low - high))
