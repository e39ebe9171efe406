"""Exact expected n-gram counts of a probabilistic automaton, loops included."""

import numpy as np

from k2garb.arrays import Array, ids_in, pair_key, spread
from k2garb.errors import K2garbError
from k2garb.fsa import Fsa
from k2garb.lm.counts import Counts
from k2garb.lm.index import START, NgramIndex
from k2garb.lm.sentences import BOS_ID, EOS_ID, vocabulary

MAX_STEPS = 20_000_000
"""The most pairs of an n-gram and an arc that one order may take."""

_SWEEPS = 200


class TooManyNgrams(K2garbError):
    """The grammar's n-grams of the order asked for would not fit in memory."""


def expected_counts(fsa: Fsa, order: int) -> Counts:
    """Return how often each n-gram occurs in one sentence of an epsilon-free word automaton, on average.

    An n-gram's count is the sum, over the paths that spell it, of the expected visits to the first state,
    times the path's probability, times the chance of finishing from the last state.
    """
    words = vocabulary(fsa.symbols[label] for label in np.unique(fsa.label).tolist())
    prob, final = np.exp(-fsa.cost.astype(np.float64)), np.exp(-fsa.final.astype(np.float64))
    visits = _closure(fsa.src, fsa.dst, prob, (np.arange(fsa.num_states) == 0).astype(np.float64))
    finish = np.append(_closure(fsa.dst, fsa.src, prob, final), 1.0)

    # Ending is one more arc, which reads </s> and enters a new last state.
    ends = np.flatnonzero(final)
    src: Array = np.append(fsa.src, ends)
    arcs: Array = np.argsort(src, kind="stable")
    offsets: Array = np.searchsorted(src[arcs], np.arange(len(finish) + 1))
    dst: Array = np.append(fsa.dst, np.full(len(ends), fsa.num_states))[arcs]
    word: Array = np.append(ids_in(words, fsa.symbols)[fsa.label], np.full(len(ends), EOS_ID))[arcs]
    prob = np.append(prob, final[ends])[arcs]

    # Rows of an n-gram, the state that it ends in, and the expected number of times that it does.
    node: Array = np.append(word, BOS_ID).astype(np.int64) + 1
    state: Array = np.append(dst, 0)
    weight = np.append(visits[src[arcs]] * prob, 1.0) / finish[0]
    node, state, weight = node[weight > 0], state[weight > 0], weight[weight > 0]
    levels, size = [], len(words) + 1
    values = [np.bincount(node, weight * finish[state], size)]
    for length in range(2, order + 1):
        pairs, inverse = np.unique(pair_key(node, state), return_inverse=True)
        node, state, weight = pairs >> 32, pairs & 0xFFFFFFFF, np.bincount(inverse, weight)
        if (offsets[state + 1] - offsets[state]).sum() > MAX_STEPS:
            raise TooManyNgrams(
                f"The grammar has more than about {MAX_STEPS:,} {length}-grams",
                remedy="Make its long lists classes (--class-rule), or lower the order",
            )
        rows, arcs = spread(offsets[state], offsets[state + 1])
        keys, inverse = np.unique(node[rows] * len(words) + word[arcs], return_inverse=True)
        node, state, weight = inverse + size, dst[arcs], weight[rows] * prob[arcs]
        values.append(np.bincount(inverse, weight * finish[state], len(keys)))
        levels.append(keys)
        size += len(keys)
    values[0][START] = 0
    return Counts(NgramIndex.from_levels(words, levels), np.concatenate(values))


def _closure(src: Array, dst: Array, prob: Array, seed: Array) -> Array:
    """Solve ``x[d] = seed[d] + sum of prob * x[s]`` over the arcs from ``s`` to ``d``."""
    total, wave = seed.copy(), seed
    for _ in range(_SWEEPS):
        wave = np.bincount(dst, wave[src] * prob, len(seed))
        if (wave <= 1e-12 * total).all():
            return total
        total += wave
    # Long paths or likely loops. SciPy comes second, since importing it takes longer than most sweeps.
    from scipy.sparse import csc_matrix, identity
    from scipy.sparse.linalg import spsolve

    step = csc_matrix((prob, (dst, src)), shape=(len(seed), len(seed)))
    return np.maximum(spsolve(identity(len(seed), format="csc") - step, seed), 0)
