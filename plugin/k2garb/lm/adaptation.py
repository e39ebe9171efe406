"""Moving a general n-gram towards the few counts of one dialogue state. The result is one back-off n-gram.

After each history the state's discounted counts are mixed with the general model's prediction. That prediction
is first tilted by how the state has changed each word after the next shorter history, so a word that the state
favours also gains after histories that the state never saw.
"""

from typing import NamedTuple

import numpy as np

from k2garb.arrays import Array
from k2garb.lm.counts import Counts
from k2garb.lm.index import ROOT, NgramIndex
from k2garb.lm.ngram import NgramModel
from k2garb.lm.smoothing import continuation_counts


class Adaptation(NamedTuple):
    """How far to move.

    :param strength: what the general model counts for after each history, in tokens.
    :param discount: what each n-gram of the state gives to the general model besides.
    :param tilt: from 0, which leaves the general model's own n-grams as they are, to 1.
    """

    strength: float = 3.0
    discount: float = 0.7
    tilt: float = 0.5


def adapt(general: NgramModel, counts: Counts, adaptation: Adaptation) -> NgramModel:
    """Return a model of the general one's order and words, in which every history still sums to 1."""
    counts = counts.truncated(general.order)
    index, (own, theirs) = NgramIndex.union([general.index, counts.index])
    prob, backoff, listed = np.zeros(len(index)), np.ones(len(index)), np.zeros(len(index), bool)
    prob[own], backoff[own], listed[own] = np.exp(general.logprob), np.exp(general.backoff), True
    counts = Counts(index, np.bincount(theirs, counts.values, len(index)))
    prob, backoff = adapted_probabilities((prob, backoff, listed), counts, adaptation)
    with np.errstate(divide="ignore"):
        return NgramModel(index, np.log(prob, dtype=np.float32), np.log(backoff, dtype=np.float32))


def adapted_probabilities(
    general: tuple[Array, Array, Array], counts: Counts, adaptation: Adaptation
) -> tuple[Array, Array]:
    """Return each node's probability and back-off weight.

    :param general: over the index of ``counts``, the probabilities, the back-off weights, and which n-grams
        have a probability of their own.
    """
    index, (old, old_backoff, listed) = counts.index, general
    prob, backoff = np.ones(len(index)), np.ones(len(index))
    for length in range(1, index.order + 1):
        at, histories = index.level(length), index.level(length - 1)
        parent = index.parent[at].astype(np.intp) - histories.start
        size = histories.stop - histories.start
        base, rest = old[at], np.zeros(size)
        if length > 1:
            lower = prob[index.suffix[at]]
            ratio = np.divide(lower, old[index.suffix[at]], out=np.ones(len(lower)), where=listed[at])
            base = np.where(listed[at], base * ratio**adaptation.tilt, old_backoff[index.parent[at]] * lower)
            rest = old_backoff[histories] * np.maximum(1 - np.bincount(parent, lower, size), 0)
        values = continuation_counts(counts, length)
        kept = values - adaptation.discount * np.minimum(values, 1)
        total = np.bincount(parent, values, size) + adaptation.strength
        weight = (1 - np.bincount(parent, kept, size) / total) / (np.bincount(parent, base, size) + rest)
        prob[at] = kept / total[parent] + weight[parent] * base
        backoff[histories] = weight * old_backoff[histories]
    backoff[ROOT] = 1
    return prob, backoff
