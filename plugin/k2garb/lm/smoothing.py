"""From counts to probabilities: absolute discounting, Katz, Witten-Bell and modified Kneser-Ney.

A fractional count stands for the whole counts on either side of it: 0.3 is an n-gram that was seen once with
chance 0.3, and otherwise not at all. Discounts, numbers of types and counts of counts are expectations under
that reading, so each method is exactly the usual one on whole counts.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from k2garb.arrays import Array
from k2garb.errors import K2garbError
from k2garb.lm.counts import Counts
from k2garb.lm.index import ROOT, START
from k2garb.lm.ngram import NgramModel

_KATZ_MAX_COUNT = 7
_KATZ_EPSILON = 3e-6
_FALLBACK_DISCOUNTS = (0.5, 1.0, 1.5)


class _Shares(NamedTuple):
    """How the n-grams of one length divide their histories' mass. What they leave goes to the lower order.

    :param kept: each n-gram's share.
    :param claimed: what it adds to its history's total.
    :param seen: how far it is shut out of the lower order's mass; None if that is interpolated.
    """

    kept: Array
    claimed: Array
    seen: Array | None = None


@dataclass(frozen=True)
class Smoothing:
    """A method, by name or alias.

    :param discount: for ``absolute``, the discount, 0.5 by default. For ``kneser-ney``, one discount for all
        counts, in place of the three that are estimated.
    """

    method: str = "kneser-ney"
    discount: float | None = None

    def __post_init__(self) -> None:
        name = self.method.lower().replace("_", "-")
        object.__setattr__(self, "method", _ALIASES.get(name, name))
        if self.method not in _METHODS:
            raise K2garbError(f"Unknown smoothing {name!r}", remedy=f"Use one of {', '.join(_METHODS)}")
        if self.discount is not None and self.method not in ("absolute", "kneser-ney"):
            raise K2garbError(f"{self.method} takes no discount", remedy="Use absolute or kneser-ney with it")
        if self.discount is not None and not 0 < self.discount < 1:
            raise K2garbError(f"The discount is {self.discount}", remedy="Give one between 0 and 1")

    def __str__(self) -> str:
        return self.method + ("" if self.discount is None else f" (discount {self.discount:g})")


def estimate(counts: Counts, smoothing: Smoothing) -> NgramModel:
    """Return a model in which every history sums to 1 and every word of the index is possible."""
    prob, backoff, informative = probabilities(counts, smoothing)
    with np.errstate(divide="ignore"):
        model = NgramModel(counts.index, np.log(prob, dtype=np.float32), np.log(backoff, dtype=np.float32))
    return model.subset(informative)


def probabilities(counts: Counts, smoothing: Smoothing) -> tuple[Array, Array, Array]:
    """Return each node's probability and back-off weight, and whether backing off would not give the same.

    N-grams with a count of 0 get their probabilities too, so held-out text can be scored by look-up.
    """
    index = counts.index
    predicted = len(index.words) - 1
    prob, backoff = np.zeros(len(index)), np.ones(len(index))
    informative = np.zeros(len(index), bool)
    prob[ROOT] = 1 / predicted
    for length in range(1, index.order + 1):
        at, histories = index.level(length), index.level(length - 1)
        parent = index.parent[at].astype(np.intp) - histories.start
        size = histories.stop - histories.start
        lower = prob[index.suffix[at]]
        kept, claimed, seen = _METHODS[smoothing.method](counts, length, smoothing.discount)
        total, used = np.bincount(parent, claimed, size), np.bincount(parent, kept, size)
        free: Array | float = 1.0
        if seen is not None:
            full = np.bincount(parent, seen, size) > predicted - 1e-9
            total = np.where(full, used, total + (total - used < _KATZ_EPSILON * total))
            free = np.maximum(1 - np.bincount(parent, seen * lower, size), 1e-15)
            lower = lower * (1 - seen)
        total = np.where(total > 0, total, 1.0)
        weight = (total - used) / total / free
        prob[at] = kept / total[parent] + weight[parent] * lower
        backoff[histories] = np.where(weight > 0, weight, 1.0)
        informative[at] = kept > 0
        prob[START] = 0
    backoff[ROOT] = 1
    return prob, backoff, informative


def counts_of_counts(values: Array, highest: int) -> Array:
    """Return how many n-grams occur 0, 1, ... ``highest`` times."""
    values = values[values < highest + 1]
    whole = values.astype(np.intp)
    moved = np.bincount(whole, values - whole, highest + 1)
    return np.bincount(whole, minlength=highest + 1) - moved + np.append(0, moved[:-1])


def _absolute(counts: Counts, length: int, discount: float | None) -> _Shares:
    """HLStats' back-off bigram, at any order. Unigram counts have a floor of 1 and no discount."""
    values = counts.values[counts.index.level(length)]
    if length == 1:
        values = np.append(0, np.maximum(values[1:], 1))
        return _Shares(values, values)
    seen = np.minimum(values, 1)
    return _Shares(values - (discount or 0.5) * seen, values, seen)


def _witten_bell(counts: Counts, length: int, discount: float | None) -> _Shares:
    values = counts.values[counts.index.level(length)]
    return _Shares(values, values + np.minimum(values, 1))


def _katz(counts: Counts, length: int, discount: float | None) -> _Shares:
    """Good-Turing with SRILM's defaults, but a history with unseen words always leaves them something."""
    values = counts.values[counts.index.level(length)]
    n = counts_of_counts(values, _KATZ_MAX_COUNT + 1)
    top = _KATZ_MAX_COUNT if length > 1 and n[1] > 0 else 0
    while top and not n[top + 1] > 0:
        top -= 1
    lost = np.zeros(_KATZ_MAX_COUNT + 2)
    for r in range(1, top + 1):
        common = (top + 1) * n[top + 1] / n[1]
        ratio = (r + 1) * n[r + 1] / (r * n[r]) if n[r] > 0 else np.inf
        factor = (ratio - common) / (1 - common) if ratio <= 1 and common != 1 else 1.0
        lost[r] = r * (1 - factor) if _KATZ_EPSILON < factor <= 1 else 0
    cutoff = int(length > 2)  # Longer n-grams that occur once are dropped.
    lost[1] = max(lost[1], cutoff)
    kept = values - np.interp(values, np.arange(len(lost)), lost)
    return _Shares(kept, values, np.clip(values - cutoff, 0, 1))


def continuation_counts(counts: Counts, length: int) -> Array:
    """Return Kneser and Ney's counts of one length: below the order, how many words each n-gram follows."""
    index = counts.index
    at, above = index.level(length), index.level(length + 1)
    if length == index.order:
        return counts.values[at]
    extensions = np.bincount(index.suffix[above], np.minimum(counts.values[above], 1), at.stop)[at]
    return np.where(index.initial[at], counts.values[at], extensions)


def _kneser_ney(counts: Counts, length: int, discount: float | None) -> _Shares:
    values = continuation_counts(counts, length)
    discounts = (discount,) * 3 if discount else _kneser_ney_discounts(counts_of_counts(values, 4))
    return _Shares(values - np.interp(values, (0, 1, 2, 3), (0, *discounts)), values)


def _kneser_ney_discounts(n: Array) -> tuple[float, ...]:
    """Chen and Goodman's estimates or, where the counts of counts give none, KenLM's fallback."""
    if not n[1:4].all():
        return _FALLBACK_DISCOUNTS
    y = n[1] / (n[1] + 2 * n[2])
    discounts = tuple(float(j - (j + 1) * y * n[j + 1] / n[j]) for j in (1, 2, 3))
    return discounts if all(0 < d <= j for j, d in enumerate(discounts, 1)) else _FALLBACK_DISCOUNTS


_METHODS: dict[str, Callable[[Counts, int, float | None], _Shares]] = {
    "kneser-ney": _kneser_ney,
    "witten-bell": _witten_bell,
    "katz": _katz,
    "absolute": _absolute,
}
_ALIASES = {
    **dict.fromkeys(("kn", "mkn", "modified-kneser-ney"), "kneser-ney"),
    **dict.fromkeys(("gt", "good-turing"), "katz"),
    **dict.fromkeys(("abs", "htk", "hlstats"), "absolute"),
    "wb": "witten-bell",
}
METHODS = tuple(_METHODS)
