"""A garbage model that knows which tokens are common, and which follow which."""

from collections.abc import Iterable
from itertools import pairwise
from os import PathLike

import numpy as np

from k2garb.arrays import Array, Scores, array_library, like
from k2garb.errors import K2garbError
from k2garb.fsa.fsa import Fsa
from k2garb.garbage.models import GarbageModel
from k2garb.tokens.tokens import Tokens

_SMOOTHING = 0.5  # Added to the count of every token, and of every pair of classes.
_MAX_SWEEPS = 10


class TokenBigram(GarbageModel):
    """A class bigram over tokens: P(token | previous) = P(class | previous class) P(token | class).

    A full bigram would copy a state for every token to every word boundary of the graph. Here the sub-graph has a
    state for each class, and the choice of a token within its class is made once a frame, in that class's column.
    The costs are scaled so that an average token of the text costs what a frame of the default model does.

    :param sentences: text like the side talk that is expected. Words that cannot be spelt are passed over.
    :param num_classes: the graph grows with the square of this.
    """

    per_frame = True

    def __init__(self, tokens: Tokens, sentences: Iterable[str], num_classes: int = 2) -> None:
        if isinstance(sentences, str | PathLike):
            raise K2garbError("The sentences are one string or path", remedy="Give a list, such as a file's lines")
        if num_classes < 1:
            raise K2garbError(f"num_classes is {num_classes}", remedy="Give 1 or more")
        first, second = _pairs(tokens, sentences)
        if num_classes > len(np.unique(second)):
            cause = f"The text has too few tokens for {num_classes} classes"
            raise K2garbError(cause, remedy="Give more sentences, in the model's alphabet")
        classes = _cluster(first, second, len(tokens), num_classes)
        counts = np.bincount(second, minlength=len(tokens)) + _SMOOTHING
        in_class = -np.log(counts / np.bincount(classes, counts)[classes])
        pairs = _class_pairs(classes[first], classes[second], num_classes) + _SMOOTHING
        onward = -np.log(pairs / pairs.sum(1, keepdims=True))
        scale = super().penalty(tokens) / np.mean(onward[classes[first], classes[second]] + in_class[second])

        classes[tokens.blank] = -1
        self.num_columns = num_classes
        self._symbols = tokens.symbols
        self._members = [np.flatnonzero(classes == number) for number in range(num_classes)]
        self._costs = [(scale * in_class[members]).astype(np.float32) for members in self._members]
        self._transitions = scale * np.vstack([-np.log(pairs.sum(0) / pairs.sum()), onward])

    def __call__(self, log_probs: Scores, blank: int) -> Scores:
        xp = array_library(log_probs)
        best = [
            xp.amax(log_probs[..., members] - like(log_probs, costs), -1)
            for members, costs in zip(self._members, self._costs, strict=True)
        ]
        return xp.stack(best, -1)

    def penalty(self, tokens: Tokens) -> float:
        return 0.0  # The columns and the sub-graph hold the costs.

    def subgraph(self, tokens: Tokens) -> Fsa:
        """State 0 starts, and state ``k + 1`` follows a token of class ``k``. Garbage may end after any token."""
        if tokens.symbols != self._symbols:
            raise K2garbError("This TokenBigram is for other tokens", remedy="Make it from this model's tokens")
        src, column = np.indices(self._transitions.shape).reshape(2, -1)
        final = [np.inf] + [0.0] * self.num_columns
        return Fsa.from_arrays(src, column + 1, len(tokens) + column, self._transitions.ravel(), final)


def _pairs(tokens: Tokens, sentences: Iterable[str]) -> Array:
    """Return the two rows of each token and the token after it."""
    separator = () if tokens.separator is None else (tokens.separator,)
    pairs: list[tuple[int, int]] = []
    for sentence in sentences:
        spellings = (tokens.spell(word) for word in sentence.lower().split())
        spelt = [token for ways in spellings if ways for token in (*ways[0], *separator)]
        pairs += pairwise(spelt)
    return np.array(pairs, np.int64).reshape(-1, 2).T


def _class_pairs(first: Array, second: Array, size: int) -> Array:
    return np.bincount(first * size + second, minlength=size * size).reshape(size, size)


def _cluster(first: Array, second: Array, num_tokens: int, num_classes: int) -> Array:
    """Return each token's class, by Kneser and Ney's exchange algorithm: each moves to where the text is likeliest."""
    by_count = np.argsort(-np.bincount(second, minlength=num_tokens), kind="stable")
    classes = np.argsort(by_count) % num_classes
    keys, counts = np.unique(first * num_tokens + second, return_counts=True)
    first, second = np.divmod(keys, num_tokens)
    one_hot = np.eye(num_classes)
    pairs = one_hot[classes[first]].T @ (counts[:, None] * one_hot[classes[second]])
    own_pairs = {token: np.flatnonzero((first == token) | (second == token)) for token in by_count}
    for _ in range(_MAX_SWEEPS):
        before = classes.copy()
        for token, own in own_pairs.items():
            if not len(own) or np.count_nonzero(classes[second] == classes[token]) <= len(own):
                continue  # An unseen token stays where it is, and no class is emptied.
            current, shares = classes[token], []
            for trial in range(num_classes):
                classes[token] = trial
                shares.append(one_hot[classes[first[own]]].T @ (counts[own, None] * one_hot[classes[second[own]]]))
            options = [pairs - shares[current] + share for share in shares]
            classes[token] = np.argmax([_log_likelihood(option) for option in options])
            pairs = options[classes[token]]
        if np.array_equal(classes, before):
            break
    return classes


def _log_likelihood(pairs: Array) -> float:
    """Return the part of the text's log-likelihood that depends on the classes."""
    joint, left, right = (float(np.sum(n * np.log(np.maximum(n, 1)))) for n in (pairs, pairs.sum(1), pairs.sum(0)))
    return joint - left - right
