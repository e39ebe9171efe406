"""Features with which a linear model over word vectors acts like a kernel machine (the Nyström method)."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from k2garb.arrays import Array
from k2garb.nlu.parser import GetArray, PutArray

_FEWEST_LANDMARKS, _MOST_LANDMARKS = 400, 1000
_WORDS_A_LANDMARK = 16
_SHARPNESS = 1.5
_NEIGHBOUR_WEIGHT = 0.5
_LINEAR_SCALE, _KERNEL_SCALE = 0.25, 6.0
_JITTER = 1e-3


@dataclass(frozen=True, eq=False)
class Kernel:
    """Compares a word and its two neighbours with landmarks, which are words of the training sentences.

    :param whitening: the inverse square root of the landmarks' similarities to each other.
    """

    centre: Array
    landmarks: Array
    whitening: Array

    @classmethod
    def fit(cls, sentences: Sequence[Array]) -> "Kernel":
        """Draw the landmarks from sentences that have a vector for each word."""
        words = [(number, position) for number, each in enumerate(sentences) for position in range(len(each))]
        count = min(max(len(words) // _WORDS_A_LANDMARK, _FEWEST_LANDMARKS), _MOST_LANDMARKS)
        drawn = (words[row] for row in np.random.default_rng(0).permutation(len(words))[:count])
        centre = np.concatenate(sentences).mean(0)
        landmarks = _rounded(np.array([_windows(sentences[number] - centre)[position] for number, position in drawn]))
        sizes, axes = np.linalg.eigh(_similarities(landmarks, landmarks))
        return cls(centre, landmarks, _rounded(axes / np.sqrt(sizes.clip(0) + _JITTER)))

    def features(self, sentences: Sequence[Array]) -> list[Array]:
        """Return each word's vector, and after it the kernel's features."""
        windows = np.concatenate([_windows(vectors - self.centre) for vectors in sentences])
        mapped = _similarities(windows, self.landmarks) @ self.whitening
        both = np.hstack([np.concatenate(sentences) * _LINEAR_SCALE, mapped * _KERNEL_SCALE])
        return np.split(both, np.cumsum([len(vectors) for vectors in sentences[:-1]], dtype=int))

    def to_json(self, put: PutArray) -> dict[str, Any]:
        halves = {"landmarks": self.landmarks, "whitening": self.whitening}
        return {"centre": put(self.centre), **{name: put(each.astype(np.float16)) for name, each in halves.items()}}

    @classmethod
    def from_json(cls, data: Mapping[str, Any], get: GetArray) -> "Kernel":
        return cls(**{name: get(key).astype(np.float32) for name, key in data.items()})


def _windows(vectors: Array) -> Array:
    own, edge = _unit(vectors), np.zeros_like(vectors[:1])
    padded = np.vstack([edge, own * _NEIGHBOUR_WEIGHT, edge])
    return _unit(np.hstack([own, padded[:-2], padded[2:]]))


def _similarities(windows: Array, landmarks: Array) -> Array:
    return np.exp(_SHARPNESS * ((landmarks @ windows.T).T - 1))


def _unit(rows: Array) -> Array:
    return rows / np.linalg.norm(rows, axis=1, keepdims=True).clip(1e-6)


def _rounded(array: Array) -> Array:
    """Train with the precision that is stored."""
    return array.astype(np.float16).astype(np.float32)
