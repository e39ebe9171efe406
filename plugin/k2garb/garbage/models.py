"""The garbage hook, and the two models that come with it."""

import math
from abc import ABC, abstractmethod

import numpy as np

from k2garb.arrays import Scores, array_library, like
from k2garb.fsa.fsa import Fsa
from k2garb.plugins import find_plugin
from k2garb.tokens.tokens import Tokens


class GarbageModel(ABC):
    """Adds columns to a model's log-probs, for the garbage arcs to read.

    Pass an instance as ``garbage_model``, or register the class in the entry-point group ``k2garb.garbage``.
    """

    num_columns: int = 1
    """How many columns ``__call__`` returns."""

    per_frame: bool = False
    """Whether each frame's output depends on that frame alone, so that utterances can be joined in one call."""

    @abstractmethod
    def __call__(self, log_probs: Scores, blank: int) -> Scores:
        """Map ``(batch, frames, columns)`` log-probs to ``(batch, frames, num_columns)`` log-scores.

        ``log_probs`` is a NumPy array or a torch tensor on any device, and has no padding.
        """

    def penalty(self, tokens: Tokens) -> float:
        """Return the cost of a frame of garbage, where the user sets none.

        It stands for the cost that a general language model would give a token, so a subword's is higher.
        """
        return 4.0 if tokens.subword else 2.5

    def subgraph(self, tokens: Tokens) -> Fsa:
        """Return the acceptor of one stretch of garbage; by default, any sequence of the extra columns.

        Label ``len(tokens) + k`` reads extra column ``k``, and a lower one reads that token. There are no
        epsilons. As for words, each arc may last several frames, and blanks may come between arcs.
        """
        labels = np.tile(len(tokens) + np.arange(self.num_columns), 2)
        src = np.repeat([0, 1], self.num_columns)
        return Fsa.from_arrays(src, np.ones_like(src), labels, np.zeros(len(src)), [np.inf, 0.0])


class BestToken(GarbageModel):
    """The log-prob of the likeliest token other than blank."""

    per_frame = True

    def __call__(self, log_probs: Scores, blank: int) -> Scores:
        return array_library(log_probs).amax(_without(log_probs, blank), -1)[..., None]


class MeanToken(GarbageModel):
    """The mean probability of the tokens other than blank: the "star" of icefall's OTC recipe."""

    per_frame = True

    def __call__(self, log_probs: Scores, blank: int) -> Scores:
        xp, width = array_library(log_probs), log_probs.shape[-1]
        mask = like(log_probs, np.where(np.arange(width) == blank, -1e4, 0))  # A slice's gradient takes longer.
        return xp.log(xp.exp(log_probs + mask).sum(-1) + 1e-30)[..., None] - math.log(width - 1)

    def penalty(self, tokens: Tokens) -> float:
        return 0.0  # Taking the mean already costs the log of the number of tokens.


def find_garbage_model(name: str) -> GarbageModel:
    """Return the built-in or installed garbage model of that name."""
    model: GarbageModel = find_plugin("k2garb.garbage", name, {"best": BestToken, "star": MeanToken})
    return model


def _without(log_probs: Scores, blank: int) -> Scores:
    if blank == 0:
        return log_probs[..., 1:]
    if blank == log_probs.shape[-1] - 1:
        return log_probs[..., :-1]
    return array_library(log_probs).concatenate([log_probs[..., :blank], log_probs[..., blank + 1 :]], -1)
