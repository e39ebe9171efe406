"""From a frame's raw scores to the probability that it is right, fitted to frames of held-out turns."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from k2garb.arrays import Array
from k2garb.nlu.learnt.reader import Frame

_PRIOR_PRECISION = 2.0
_NEWTON_STEPS = 25
_PRIOR_FRAMES = 5


class Calibration(NamedTuple):
    """Two logistic regressions. The defaults are the prior, which decides where there are few turns.

    :param command: the weights of :func:`_command_evidence`.
    :param slot: those of :func:`_slot_evidence`.
    :param skipping: how far to believe a frame's probability when it skips words: 0 if no held-out frame did.
    """

    command: Sequence[float] = (0.0, 0.5, -0.5, -1.0, -1.0)
    slot: Sequence[float] = (0.5, 0.5, -0.5)
    skipping: float = 0.0

    @classmethod
    def fit(
        cls, frames: Sequence[Frame], unexplained: Sequence[int], right: Sequence[bool], slots_right: Sequence[bool]
    ) -> "Calibration":
        """Fit to held-out frames. ``slots_right`` has a verdict on each span of each frame."""
        prior = cls()
        commands = [_command_evidence(*each) for each in zip(frames, unexplained, strict=True)]
        slots = [row for frame in frames for row in _slot_evidence(frame)]
        skipping = (count := sum(map(bool, unexplained))) / (count + _PRIOR_FRAMES)
        return cls(_fit(commands, right, prior.command), _fit(slots, slots_right, prior.slot), skipping)

    def probabilities(self, frame: Frame, unexplained: int) -> tuple[float, dict[str, float]]:
        """Return the probability of the whole command, and of each slot.

        :param unexplained: how many words it skips that are not harmless.
        """
        whole = float(_sigmoid(np.dot(_command_evidence(frame, unexplained), self.command)))
        slots: dict[str, float] = {}
        for span, row in zip(frame.spans, _slot_evidence(frame), strict=True):
            slots[span.name] = slots.get(span.name, 1.0) * float(_sigmoid(np.dot(row, self.slot)))
        return whole, {name: max(probability, whole) for name, probability in slots.items()}


def _command_evidence(frame: Frame, unexplained: int) -> list[float]:
    joint = frame.intent_probability * frame.tagging_probability
    return [1, _log_odds(joint), sum(frame.new), np.log1p(unexplained), bool(frame.missing or frame.objection)]


def _slot_evidence(frame: Frame) -> list[list[float]]:
    pairs = zip(frame.marginals, frame.new, strict=True)
    return [[1, _log_odds(frame.intent_probability * marginal), new] for marginal, new in pairs]


def _fit(rows: Sequence[Sequence[float]], right: Sequence[bool], prior: Sequence[float]) -> list[float]:
    """Newton's method, in half steps so that it cannot overshoot."""
    evidence, weights = np.array(rows, float).reshape(-1, len(prior)), np.array(prior)
    for _ in range(_NEWTON_STEPS):
        guessed = _sigmoid(evidence @ weights)
        gradient = evidence.T @ (guessed - np.array(right, float)) + _PRIOR_PRECISION * (weights - prior)
        hessian = evidence.T * (guessed * (1 - guessed)) @ evidence + _PRIOR_PRECISION * np.eye(len(prior))
        weights -= np.linalg.solve(hessian, gradient) / 2
    return weights.tolist()


def _log_odds(probability: float) -> float:
    return float(np.log(probability + 1e-4) - np.log(1 - probability + 1e-4))


def _sigmoid(x: ArrayLike) -> Array:
    return (1 + np.tanh(np.asarray(x) / 2)) / 2
