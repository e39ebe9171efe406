"""How well confidences agree with how often the guesses are right."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from k2garb.arrays import Array


class Reliability(NamedTuple):
    """The points of a reliability diagram: the size, mean confidence and accuracy of each bin that has a guess."""

    sizes: Array
    confidence: Array
    accuracy: Array


def reliability(confidences: ArrayLike, right: ArrayLike, bins: int = 10) -> Reliability:
    """Sort guesses into bins of equal width by their confidence.

    :param confidences: each guess's confidence, from 0 to 1.
    :param right: whether each guess was right.
    """
    claimed, outcomes = np.asarray(confidences, float), np.asarray(right, float)
    if claimed.ndim != 1 or claimed.shape != outcomes.shape:
        raise ValueError("Give one confidence and one outcome for each guess")
    if not ((claimed >= 0) & (claimed <= 1)).all():
        raise ValueError("Confidences must be from 0 to 1")
    numbers = np.minimum((claimed * bins).astype(int), bins - 1)
    _, members, sizes = np.unique(numbers, return_inverse=True, return_counts=True)
    return Reliability(sizes, np.bincount(members, claimed) / sizes, np.bincount(members, outcomes) / sizes)


def expected_calibration_error(confidences: ArrayLike, right: ArrayLike, bins: int = 10) -> float:
    """Return the gap between confidence and accuracy in the bins of :func:`reliability`, averaged over the guesses.

    It is NaN if there are no guesses.
    """
    sizes, confidence, accuracy = reliability(confidences, right, bins)
    return float(np.average(abs(confidence - accuracy), weights=sizes)) if len(sizes) else float("nan")
