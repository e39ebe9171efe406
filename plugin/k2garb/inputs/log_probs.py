"""An input's two steps to checked log-probs: reading it, and the acoustic model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from k2garb.acoustic import AcousticModel
from k2garb.arrays import Array, array_library
from k2garb.errors import K2garbError
from k2garb.gestures import Gesture
from k2garb.inputs.inputs import Input

_NORMALISED = 0.02  # How far from 1 a frame's probabilities may sum, as they do in half precision.


@dataclass(slots=True)
class Loaded:
    """An input with its log-probs, its error, or the samples that the model has yet to hear."""

    item: Input
    log_probs: Any = None
    error: K2garbError | None = None
    samples: Array | None = None
    state: str | None = None
    gestures: Sequence[Gesture] = ()


def read(item: Input, model: AcousticModel) -> Loaded:
    """Read the input's stored log-probs if it has this model's, and otherwise its audio."""
    try:
        stored = item.stored(model)
        if stored is None:
            return Loaded(item, None, None, item.samples(model.sampling_rate), *item.context())
        return Loaded(item, _checked(stored, len(model.tokens)), None, None, *item.context())
    except K2garbError as error:
        return Loaded(item, error=error)


def run_model(loaded: Loaded, model: AcousticModel) -> Loaded:
    """Turn samples into log-probs. A model that cannot be loaded is raised, since no input is to blame."""
    if loaded.samples is None:
        return loaded
    model.prepare()
    try:
        return replace(loaded, log_probs=_checked(model.log_probs(loaded.samples), len(model.tokens)), samples=None)
    except K2garbError as error:
        return Loaded(loaded.item, error=error)


def _checked(log_probs: Any, width: int) -> Any:
    """Return a ``(frames, width)`` matrix of log-probs, or say what is wrong with it. Logits are normalised."""
    xp, shape = array_library(log_probs), tuple(log_probs.shape)
    if len(shape) == 3 and shape[0] == 1:
        log_probs, shape = log_probs[0], shape[1:]
    if xp is not np:
        log_probs = log_probs.detach().float()
        log_probs = log_probs.numpy() if log_probs.device.type == "cpu" else log_probs
        xp = array_library(log_probs)
    elif log_probs.dtype.kind not in "fiu":
        raise K2garbError(f"The posteriors are of type {log_probs.dtype}", remedy="Give floating-point numbers")
    if shape[:1] == (0,):
        return log_probs.reshape(0, width)
    if len(shape) != 2 or shape[1] != width:
        raise K2garbError(
            f"The posteriors have the shape {shape}, and the model has {width} columns",
            remedy="Give (frames, columns) log-probs, with the --model or --tokens that made them",
        )
    highest = float(log_probs.max())
    if not abs(highest) < np.inf:
        raise K2garbError("The posteriors hold NaN or infinity", remedy="Compute them again, in float32")
    if highest <= _NORMALISED and abs(float(xp.exp(log_probs[0]).sum()) - 1) <= _NORMALISED:
        return log_probs
    if float(log_probs.min()) >= 0 and highest <= 1 + _NORMALISED:
        raise K2garbError("The posteriors look like probabilities", remedy="Give their natural logarithms")
    shifted = log_probs - xp.amax(log_probs, -1)[:, None]
    return shifted - xp.log(xp.exp(shifted).sum(-1))[:, None]
