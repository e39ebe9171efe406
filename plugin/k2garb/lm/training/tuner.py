"""Coordinate descent, and the folds to cross-validate it on. They choose an n-gram's recipe and a decoder's weights."""

from collections import Counter
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any, TypeVar

import numpy as np

from k2garb.arrays import Array

FOLDS = 5

_T = TypeVar("_T")


def descend(
    start: _T,
    candidates: Mapping[str, Sequence[Any]],
    cost: Callable[[_T], float],
    changed: Callable[..., _T],
    least_gain: float = 0.0,
) -> _T:
    """Change one field at a time, with ``changed(best, field=value)``, until no candidate costs less.

    :param least_gain: a change must lower the cost by at least this.
    """
    before, best = None, start
    while best != before and any(len(values) > 1 for values in candidates.values()):
        before = best
        for name, values in candidates.items():
            rival = min([best, *(changed(best, **{name: value}) for value in values)], key=cost)
            if cost(rival) <= cost(best) - least_gain:
                best = rival
    return best


def runs_of_neighbours(count: int) -> Array:
    """Number the items in runs. Where no speaker is named, neighbours are the likeliest to share one."""
    return np.arange(count) // np.clip(count // (2 * FOLDS), 1, 100)


def folds_by_speaker(speakers: Sequence[Hashable]) -> Array:
    """Return each item's fold, so that a speaker is in only one and the folds are about equal in size.

    Items whose speaker is None, and all items if there is only one speaker, are dealt out in runs.

    >>> folds_by_speaker(["ann", "bob", "ann", "cy"]).tolist()
    [0, 1, 0, 2]
    """
    is_alone = len(set(speakers)) == 1
    groups = [
        ("run", run) if speaker is None or is_alone else ("speaker", speaker)
        for speaker, run in zip(speakers, runs_of_neighbours(len(speakers)).tolist(), strict=True)
    ]
    sizes, fold_of = np.zeros(FOLDS, int), {}
    for group, size in Counter(groups).most_common():
        fold_of[group] = fold = sizes.argmin()
        sizes[fold] += size
    return np.array([fold_of[group] for group in groups], int)
