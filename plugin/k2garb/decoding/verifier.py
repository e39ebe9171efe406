"""The model of whether a command is right. ``egs/contrast/fit.py`` fits its weights.

A command is right if each of several *factors* holds: each word that the greedy reading also has was really said, each
difference from the greedy reading is only the acoustic model's error, and no rival value or meaning was said instead.
Each kind of factor has a logistic regression from its features to its probability, and the probabilities multiply.
"""

import json
import math
import operator
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from typing import NamedTuple, get_args

from k2garb.decoding.hypothesis import Family
from k2garb.settings import Settings

WEIGHTS_FILE = "verifier.json"
_MAX_LOGIT = 30.0


class WordFeatures(NamedTuple):
    """Of a word that the greedy reading has too.

    :param doubt: the root of the word's negative log-prob.
    :param noise: the same for each letter of the words around it, which says how unclear the audio is.
    """

    doubt: float
    noise: float
    in_slot: bool
    shortness: float


class DifferenceFeatures(NamedTuple):
    """Of a place where the greedy reading has other words than the expected ones. Counts are on a log scale.

    :param ratio: the log-likelihood ratio against the expected words.
    :param peak: the most that they lose at one frame or step.
    :param other_errors: how many words nearby differ too. A model that is wrong there is easily wrong here.
    :param sound_edits: the phone edits between the two sides, and ``sound_distance`` their share of the phones.
    :param added_sounds: the phones that only the greedy words have. A model drops sounds more than it invents them.
    :param letter_edits: the edits in spelling, if both sides have words. They are many where the model lacks one.
    :param surprisal: how implausible the greedy words are as language, by their frequencies.
    :param familiarity: how common the expected words are. A model seldom misses a common word.
    :param is_harmless: whether the expected words are only harmless ones.
    :param has_prefix: whether the greedy words end with the expected ones, and ``has_suffix`` whether they start so.
    """

    ratio: float
    peak: float
    log_peak: float
    noise: float
    other_errors: float
    sound_edits: float
    sound_distance: float
    added_sounds: float
    more_syllables: bool
    letter_edits: float
    surprisal: float
    familiarity: float
    is_insertion: bool
    in_slot: bool
    is_harmless: bool
    has_prefix: bool
    has_suffix: bool
    is_other_number: bool


class RivalFeatures(NamedTuple):
    """Of a slot's value, or of a command's intent and set of slots.

    :param posterior: the share of the n-best list's probability that goes to other values.
    :param closeness: how near the best of those came, from 0 to 1.
    """

    posterior: float
    closeness: float
    noise: float
    in_slot: bool


class CommandFeatures(NamedTuple):
    """Of a command as a whole. Chance finds a short one in other talk and in noise.

    :param support: the share of its letters that are in words which the greedy reading has too.
    """

    shortness: float
    noise: float
    support: float
    short_amid_talk: float
    short_in_noise: float


Features = WordFeatures | DifferenceFeatures | RivalFeatures | CommandFeatures


class Verifier:
    """The regressions for one kind of acoustic model. A feature that has no weight yet counts for nothing."""

    def __init__(self, weights: Mapping[str, Mapping[str, float]]) -> None:
        self._regressions = {
            kind: (weights[kind.__name__]["bias"], [weights[kind.__name__].get(name, 0.0) for name in kind._fields])
            for kind in get_args(Features)
        }

    def probability(self, features: Features) -> float:
        bias, weights = self._regressions[type(features)]
        return ceiling(features) * _sigmoid(bias + sum(map(operator.mul, weights, features)))


def ceiling(features: Features) -> float:
    """A value is no likelier than its own posterior. The regression only says how far to trust that."""
    return 1 - features.posterior if isinstance(features, RivalFeatures) else 1.0


@cache
def load_verifier(family: Family) -> Verifier:
    return Verifier(json.loads((files(__package__) / WEIGHTS_FILE).read_text("utf-8"))[family])


def recalibrated(probability: float, settings: Settings) -> float:
    """Apply the Platt scaling that ``k2garb tune`` chose. What is certain stays so."""
    if not 0 < probability < 1:
        return probability
    return _sigmoid(settings.confidence_scale * math.log(probability / (1 - probability)) + settings.confidence_shift)


def _sigmoid(logit: float) -> float:
    return 1 / (1 + math.exp(min(-logit, _MAX_LOGIT)))
