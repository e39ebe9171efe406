"""Platt scaling: a scale and a shift of the logit, so that confidences are true on a user's own recordings."""

from typing import NamedTuple

import numpy as np

from k2garb.arrays import Array

FEWEST_OF_EACH = 5
"""Right guesses, and wrong ones, without which nothing is fitted."""

_PRIOR_MEAN = np.array([1.0, 0.0])
_PRIOR_PRECISION = np.array([1 / 0.5**2, 1 / 1.0**2])  # The scale is believed to within 0.5, and the shift 1.
_LEAST_GAIN = 2.0  # In nats, over all the held-out guesses.
_SCALES = (0.1, 10.0)
_MARGIN = 1e-4  # Results round their confidences, so none is taken to be nearer than this to 0 or 1.


class Calibration(NamedTuple):
    """The settings ``confidence_scale`` and ``confidence_shift``."""

    scale: float = 1.0
    shift: float = 0.0

    def __call__(self, confidences: Array) -> Array:
        return np.exp(-np.logaddexp(0, -self._logits(confidences)))

    def inverse(self) -> "Calibration":
        return Calibration(1 / self.scale, -self.shift / self.scale)

    def log_loss(self, confidences: Array, right: Array) -> float:
        return float(np.logaddexp(0, np.where(right, -1, 1) * self._logits(confidences)).sum())

    def _logits(self, confidences: Array) -> Array:
        return self.scale * _logit(confidences) + self.shift


def fit(confidences: Array, right: Array) -> Calibration:
    """Return the most probable calibration, under a Gaussian prior around the one that changes nothing."""
    features, weights = np.column_stack([_logit(confidences), np.ones(len(right))]), _PRIOR_MEAN

    def cost(weights: Array) -> float:
        prior = _PRIOR_PRECISION @ (weights - _PRIOR_MEAN) ** 2 / 2
        return Calibration(*weights).log_loss(confidences, right) + float(prior)

    for _ in range(30):  # Newton's method, with the best of several step lengths, since a whole step can overshoot.
        predicted = Calibration(*weights)(confidences)
        gradient = features.T @ (predicted - right) + _PRIOR_PRECISION * (weights - _PRIOR_MEAN)
        hessian = (features.T * predicted * (1 - predicted)) @ features + np.diag(_PRIOR_PRECISION)
        step = np.linalg.solve(hessian, gradient)
        weights = min((weights - step / 4**n for n in range(8)), key=cost)
        if np.abs(step).max() < 1e-4:
            break
    if (scale := float(np.clip(weights[0], *_SCALES))) != weights[0]:  # A higher confidence must stay higher.
        weights = min((np.array([scale, shift]) for shift in np.linspace(-10, 10, 201)), key=cost)
    return Calibration(*(round(float(weight), 2) for weight in weights))


def recalibrated(own: Calibration, confidences: Array, right: Array, folds: Array) -> Calibration:
    """Return a fitted calibration if it predicts held-out guesses better than ``own``, and otherwise that.

    :param confidences: before any calibration.
    """
    if min(right.sum(), (~right).sum()) < FEWEST_OF_EACH or len(np.unique(folds)) < 2:
        return own
    held_out = sum(
        fit(confidences[~tested], right[~tested]).log_loss(confidences[tested], right[tested])
        for tested in folds == np.unique(folds)[:, None]
    )
    return fit(confidences, right) if held_out < own.log_loss(confidences, right) - _LEAST_GAIN else own


def _logit(confidences: Array) -> Array:
    clipped = np.clip(confidences, _MARGIN, 1 - _MARGIN)
    return np.log(clipped / (1 - clipped))
