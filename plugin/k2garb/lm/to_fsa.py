"""An n-gram model as a word automaton, with epsilon arcs for its back-offs."""

from math import log

import numpy as np

from k2garb.arrays import Array
from k2garb.fsa import EPSILON, Fsa
from k2garb.lm.index import ROOT, START
from k2garb.lm.ngram import NgramModel
from k2garb.lm.sentences import BOS_ID, EOS_ID

_IMPOSSIBLE = 98 * log(10)  # ARPA files write -99 for the log of zero.


def history_states(model: NgramModel) -> tuple[Array, Array]:
    """Return, for each n-gram, the longest suffix that is a history, and the cost of backing off to it."""
    index = model.index
    history = np.zeros(len(index), bool)
    history[index.parent] = history[START] = True
    target, cost = np.arange(len(index), dtype=np.int32), np.zeros(len(index), np.float32)
    for length in range(1, index.order + 1):
        at = index.level(length)
        target[at] = np.where(history[at], target[at], target[index.suffix[at]])
        cost[at] = np.where(history[at], 0, cost[index.suffix[at]] - model.backoff[at])
    return target, cost


def ngram_fsa(model: NgramModel) -> Fsa:
    """Return a state for each history, an arc for each n-gram, and an epsilon arc for each back-off."""
    index = model.index
    target, backoff_cost = history_states(model)
    histories = np.flatnonzero(target == np.arange(len(index)))
    state = np.zeros(len(index), np.int32)
    state[histories] = np.arange(len(histories))
    state[[START, ROOT]] = 0, 1

    nodes = np.flatnonzero((model.logprob > -_IMPOSSIBLE) & (index.word != BOS_ID))
    nodes = nodes[nodes != ROOT]
    ends, nodes = nodes[index.word[nodes] == EOS_ID], nodes[index.word[nodes] != EOS_ID]
    final = np.full(len(histories), np.inf, np.float32)
    final[state[index.parent[ends]]] = -model.logprob[ends]
    backs = histories[(histories != ROOT) & (model.backoff[histories] > -_IMPOSSIBLE)]
    shorter = index.suffix[backs]
    return Fsa.from_arrays(
        state[np.append(index.parent[nodes], backs)],
        state[target[np.append(nodes, shorter)]],
        np.append(index.word[nodes] - EOS_ID, np.zeros(len(backs), np.int32)),
        np.append(backoff_cost[nodes] - model.logprob[nodes], backoff_cost[shorter] - model.backoff[backs]),
        final,
        (EPSILON, *model.words[EOS_ID + 1 :]),
    )
