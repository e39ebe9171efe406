"""Linear scores from named features and dense vectors, and fitting them. The classifier and the tagger share this."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from k2garb.arrays import Array
from k2garb.nlu.parser import GetArray, PutArray

BIAS = "bias"
"""The feature that every row must have."""

_MAX_ITERATIONS = 60
_TOLERANCE = 1e-4

Loss = Callable[[Array, Array], tuple[float, Array, Array]]
"""From scores and further parameters to a loss and its gradients by both."""


class Rows(NamedTuple):
    """The things to score: for each, the names of its features and a vector, which may have no dimensions."""

    features: Sequence[Sequence[str]]
    vectors: Array

    @classmethod
    def concatenate(cls, parts: Sequence["Rows"]) -> "Rows":
        return cls([row for part in parts for row in part.features], np.concatenate([part.vectors for part in parts]))


@dataclass(frozen=True, eq=False)
class Linear:
    """A weight for each label and each feature, and for each label and each dimension of the vectors."""

    ids: Mapping[str, int]
    sparse: Array
    dense: Array

    def scores(self, rows: Rows) -> Array:
        """Return a score for each row and label."""
        known = ([self.ids[name] for name in names if name in self.ids] for names in rows.features)
        return np.array([self.sparse[ids].sum(0) for ids in known], float) + rows.vectors @ self.dense

    def to_json(self, put: PutArray) -> dict[str, Any]:
        """Store only the weights that are not zero, which are few."""
        at = np.flatnonzero(self.sparse)
        return {
            "features": list(self.ids),
            "at": put(at),
            "sparse": put(self.sparse.flat[at]),
            "dense": put(self.dense),
        }

    @classmethod
    def from_json(cls, data: Mapping[str, Any], get: GetArray) -> "Linear":
        dense = get(data["dense"])
        sparse = np.zeros((len(data["features"]), dense.shape[1]), np.float32)
        sparse.flat[get(data["at"])] = get(data["sparse"])
        return cls(_numbered(data["features"]), sparse, dense)


def fit_linear(rows: Rows, related: Array, loss: Loss, penalty: float, extra: int = 0) -> tuple[Linear, Array]:
    """Minimise a loss with L-BFGS, and return the scorer and the further parameters.

    :param related: for each row and label, whether the row's features may have a weight for that label.
    :param penalty: the precision of the Gaussian prior on every parameter.
    :param extra: how many further parameters the loss has.
    """
    from scipy.optimize import minimize
    from scipy.sparse import csr_array

    ids = _numbered(name for names in rows.features for name in names)
    columns = np.array([ids[name] for names in rows.features for name in names], np.int32)
    offsets = np.cumsum([0, *map(len, rows.features)], dtype=np.int32)
    counts = csr_array((np.ones(len(columns), np.float32), columns, offsets), (len(rows.features), len(ids)))
    free = np.flatnonzero(counts.T @ related.astype(np.float32))
    # Vectors far from the origin would make the problem ill-conditioned. Their mean goes into the bias.
    centre = rows.vectors.mean(0)
    vectors = rows.vectors - centre
    sparse = np.zeros((len(ids), related.shape[1]), np.float32)
    cuts = np.cumsum([len(free), vectors.shape[1] * related.shape[1]])

    def unpack(parameters: Array) -> tuple[Array, Array]:
        sparse.flat[free], dense, further = np.split(parameters, cuts)
        return dense.reshape(-1, related.shape[1]).astype(np.float32), further

    def objective(parameters: Array) -> tuple[float, Array]:
        dense, further = unpack(parameters)
        value, by_scores, by_further = loss(counts @ sparse + vectors @ dense, further)
        by_scores = by_scores.astype(np.float32, copy=False)
        gradient = np.concatenate([(counts.T @ by_scores).flat[free], (vectors.T @ by_scores).ravel(), by_further])
        return value + penalty / 2 * (parameters @ parameters), gradient + penalty * parameters

    options = {"maxiter": _MAX_ITERATIONS, "ftol": _TOLERANCE, "maxcor": 6}
    dense, further = unpack(
        minimize(objective, np.zeros(cuts[1] + extra), jac=True, method="L-BFGS-B", options=options).x
    )
    sparse[ids[BIAS]] -= centre @ dense
    return Linear(ids, sparse, dense), further


def _numbered(names: Iterable[str]) -> dict[str, int]:
    return {name: number for number, name in enumerate(dict.fromkeys(names))}
