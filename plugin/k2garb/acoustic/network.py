"""What the model families share: weights that load once, at the first audio, and are checked then."""

import threading
from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from k2garb.acoustic.model import AcousticModel
from k2garb.arrays import Array
from k2garb.errors import K2garbError, Place
from k2garb.extras import summary

_LOADING = threading.RLock()


class Network(AcousticModel, ABC):
    """A model that stored posteriors can stand in for, so that its weights may never be needed."""

    _loaded = False

    @abstractmethod
    def load(self) -> None:
        """Load the weights, or say why they cannot be used."""

    @abstractmethod
    def run(self, samples: Array) -> Any:
        """Do the work of :meth:`forward`, with the weights loaded."""

    def prepare(self) -> None:
        if not self._loaded:
            with _LOADING:
                if not self._loaded:
                    self.load()
                    self._loaded = True

    def forward(self, samples: Array) -> Any:
        self.prepare()
        output = self.run(samples)
        return output.numpy() if hasattr(output, "is_cuda") and output.device.type == "cpu" else output

    def noise(self, seconds: float) -> Array:
        """Return samples to try the model on."""
        return np.random.default_rng(0).normal(0, 0.01, round(seconds * self.sampling_rate)).astype(np.float32)

    def check_output(self, output: Any, place: Place | None) -> None:
        """Refuse a network whose columns are not ``tokens``: a graph of those would give wrong words."""
        shape = tuple(getattr(output, "shape", ()))
        if len(shape) != 2:
            found = f"the shape {shape}" if shape else f"a {type(output).__name__}"
            raise K2garbError(f"The model returned {found}", place, "Give one that returns (frames, columns)")
        if shape[1] != len(self.tokens):
            raise K2garbError(
                f"The model has {shape[1]} columns, and its tokens are {len(self.tokens)}",
                place,
                "Give the tokens that it was trained with",
            )


def torch_device(name: str) -> Any:
    """Return the torch device of that name, after checking that it works. ``auto`` prefers a GPU."""
    import torch

    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    try:
        return torch.empty(0, device=name).device
    except (RuntimeError, AssertionError) as error:
        cause = f"Cannot use the device {name!r}: {summary(error)}"
        raise K2garbError(cause, remedy="Use --device cpu, or install a torch build for your GPU") from error
