"""Random graphs and scores that keep a search busy. With ``whole`` numbers, they are full of ties."""

import numpy as np

from k2garb.fsa import Fsa

COLUMNS = 4


def tangle(seed, states, whole=False):
    """Return a frame automaton with four arcs from each state."""
    rng, arcs = np.random.default_rng(seed), 4 * states
    cost, final = 3 * rng.random(arcs), np.where(np.arange(states) % 3, np.inf, 2 * rng.random(states))
    return Fsa.from_arrays(
        np.arange(arcs) // 4,
        rng.integers(states, size=arcs),
        rng.integers(COLUMNS, size=arcs),
        *((np.floor(cost), np.floor(final)) if whole else (cost, final)),
        ("<eps>", "a", "b"),
        rng.choice(3, arcs, p=[0.6, 0.2, 0.2]),
    )


def scores_of(seed, lengths, whole=False):
    """Return a matrix of each length, with no frame that is certainly blank."""
    rng = np.random.default_rng(seed)
    batch = [-0.1 - 2 * rng.random((length, COLUMNS), np.float32) for length in lengths]
    return [np.floor(scores) for scores in batch] if whole else batch
