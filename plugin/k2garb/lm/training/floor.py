"""HLStats' probability floor, which makes a model dense."""

import numpy as np

from k2garb.arrays import Array
from k2garb.errors import K2garbError
from k2garb.lm.index import NgramIndex
from k2garb.lm.ngram import NgramModel
from k2garb.lm.sentences import BOS_ID

MAX_FLOORED_NGRAMS = 5_000_000


def with_floor(model: NgramModel, floor: float) -> NgramModel:
    """Give every word at least ``floor`` after every history. The others share the rest as they did."""
    index = model.index
    words = np.arange(BOS_ID + 1, len(index.words), dtype=np.int32)
    if not 0 < floor * len(words) < 1:
        raise K2garbError(
            f"A floor of {floor:g} for each of {len(words)} words does not fit in a probability of 1",
            remedy=f"Give one between 0 and {1 / len(words):.2g}",
        )
    histories = np.unique(index.parent)
    if len(histories) * len(words) > MAX_FLOORED_NGRAMS:
        raise K2garbError(
            f"A floor needs {len(histories) * len(words):,} n-grams; the limit is {MAX_FLOORED_NGRAMS:,}",
            remedy="Leave the floor out: no word has probability 0 without it",
        )
    tables, floored = [], []
    for length in range(index.order):
        level = index.level(length)
        nodes = histories[(histories >= level.start) & (histories < level.stop)]
        before, after = np.repeat(nodes, len(words)), np.tile(words, len(nodes))
        tables.append(np.column_stack([index.rows(length)[before - level.start], after]))
        prob = np.exp(model.step(before, after)[0]).reshape(-1, len(words))
        floored.append(_raised(prob, floor).ravel())
    dense, nodes = NgramIndex.of_rows(index.words, tables)
    logprob = np.full(len(dense), -np.inf, np.float32)
    logprob[nodes] = np.log(np.concatenate(floored))
    return NgramModel(dense, logprob, np.zeros(len(dense), np.float32))


def _raised(prob: Array, floor: float) -> Array:
    """Scaling the others down can push more of them under the floor, so repeat until none is."""
    low = np.zeros(prob.shape, bool)
    while (prob[~low] < floor).any():
        low |= prob < floor
        scale = (1 - floor * low.sum(1)) / (prob * ~low).sum(1)
        prob = np.where(low, floor, prob * scale[:, None])
    return prob
