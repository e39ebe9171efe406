"""What the model families share: weights that load once, at the first audio, and are checked then."""

import os
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from k2garb.acoustic.frontend.prepared import Matrix
from k2garb.acoustic.model import AcousticModel
from k2garb.arrays import Array
from k2garb.errors import K2garbError, Place

Network = Callable[[Sequence[Array]], Sequence[Matrix]]
"""From the samples of some utterances to the log-probs of each."""

_LOADING: dict[int, threading.RLock] = {}  # By process, since a fork may copy a lock that is held.


class LazyModel(AcousticModel, ABC):
    """A model that stored posteriors can stand in for, so that its weights may never be needed.

    It is pickled without them.
    """

    _network: Network | None = None

    @abstractmethod
    def load(self) -> Network:
        """Load the weights, or say why they cannot be used."""

    def prepare(self) -> None:
        if self._network is None:
            with _LOADING.setdefault(os.getpid(), threading.RLock()):
                if self._network is None:
                    self._network = self.load()

    def forward(self, samples: Array) -> Matrix:
        return self.forward_batch([samples])[0]

    def forward_batch(self, utterances: Sequence[Array]) -> list[Matrix]:
        """Return arrays from a network on the CPU. From one on a GPU, return tensors, without waiting for them."""
        self.prepare()
        assert self._network
        together = [utterances] if len(utterances) > 1 and self.batches else [[samples] for samples in utterances]
        outputs: list[Any] = [output for batch in together for output in self._network(batch)]
        return [output.numpy() if getattr(output, "is_cpu", False) else output for output in outputs]

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_network": None}


def check_columns(network: Network, model: AcousticModel, place: Place | None, seconds: float = 1.0) -> int:
    """Try a network on noise, and return how many frames it gave.

    It is refused if its columns are not the model's tokens, since a graph of those would give wrong words.
    """
    noise = np.random.default_rng(0).normal(0, 0.01, round(seconds * model.sampling_rate)).astype(np.float32)
    (output,) = network([noise])
    shape = tuple(getattr(output, "shape", ()))
    if len(shape) != 2:
        found = f"the shape {shape}" if shape else f"a {type(output).__name__}"
        raise K2garbError(f"The model returned {found}", place, "Give one that returns (frames, columns)")
    if shape[1] != model.columns:
        raise K2garbError(
            f"The model has {shape[1]} columns, and its tokens are {model.columns}",
            place,
            "Give the tokens that it was trained with",
        )
    return int(shape[0])
