"""An input's two steps to checked log-probs: reading it, and the acoustic model."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from k2garb.acoustic import AcousticModel, TransducerModel
from k2garb.acoustic.frontend.prepared import Matrix
from k2garb.acoustic.transducer.frames import ENCODED, PADDING, SKIPPED
from k2garb.arrays import Array, array_library, to_numpy
from k2garb.errors import K2garbError
from k2garb.gestures import Gesture
from k2garb.inputs.inputs import Input

_NORMALISED = 0.02  # How far from 1 a frame's probabilities may sum, as they do in half precision.


@dataclass(slots=True)
class Loaded:
    """An input with its log-probs, its error, or the samples that the model has yet to be run on."""

    item: Input
    log_probs: "Matrix | None" = None
    error: K2garbError | None = None
    samples: Array | None = None
    state: str | None = None
    gestures: Sequence[Gesture] = ()


def read(item: Input, model: AcousticModel, keep_gradients: bool = False) -> Loaded:
    """Read the input's stored log-probs if it has this model's, and otherwise its audio.

    :param keep_gradients: leave a tensor that requires gradients attached to them.
    """
    try:
        stored = item.stored(model)
        if stored is None:
            return Loaded(item, None, None, item.samples(model.sampling_rate), *item.context())
        return Loaded(item, checked_output(stored, model, keep_gradients), None, None, *item.context())
    except K2garbError as error:
        return Loaded(item, error=error)


def checked_output(output: Matrix, model: AcousticModel, keep_gradients: bool = False) -> Matrix:
    """Return a CTC model's log-probs or a transducer's frames, or say what is wrong with them."""
    if not isinstance(model, TransducerModel):
        return checked_log_probs(output, model.columns, keep_gradients)
    frames = to_numpy(_detached(output))
    if frames.shape[1:] != (model.columns,) or not np.isin(frames[:, -1], (ENCODED, PADDING, SKIPPED)).all():
        raise K2garbError(
            f"The posteriors, of the shape {frames.shape}, are not this transducer's frames",
            remedy="Give audio, or what k2garb posteriors stored with the same --model",
        )
    if not np.isfinite(frames).all():
        raise K2garbError("The encoder's frames hold NaN or infinity", remedy="Compute them again, with --exact")
    return frames


def checked_log_probs(log_probs: Matrix, width: int, keep_gradients: bool = False) -> Matrix:
    """Return a ``(frames, width)`` matrix of log-probs, or say what is wrong with it. Logits are normalised."""
    if len(log_probs.shape) == 3 and len(log_probs) == 1:
        log_probs = log_probs[0]
    values, shape = _detached(log_probs), tuple(log_probs.shape)
    if shape[:1] == (0,):
        return values.reshape(0, width)
    if len(shape) != 2 or shape[1] != width:
        raise K2garbError(
            f"The posteriors have the shape {shape}, and the model has {width} columns",
            remedy="Give (frames, columns) log-probs, with the --model or --tokens that made them",
        )
    is_attached = keep_gradients and not isinstance(log_probs, np.ndarray) and log_probs.requires_grad
    kept = log_probs.float() if is_attached else values  # type: ignore[union-attr]
    if _is_normalised(values):
        return kept
    xp = array_library(kept)
    shifted = kept - xp.amax(kept, -1)[:, None]
    return shifted - xp.log(xp.exp(shifted).sum(-1))[:, None]


def _detached(log_probs: Matrix) -> Matrix:
    """Return an array or, from a GPU, a float32 tensor."""
    if isinstance(log_probs, np.ndarray):
        if log_probs.dtype.kind not in "fiu":
            raise K2garbError(f"The posteriors are of type {log_probs.dtype}", remedy="Give floating-point numbers")
        return log_probs
    tensor = log_probs.detach().float()
    return tensor.numpy() if tensor.device.type == "cpu" else tensor


def _is_normalised(values: Matrix) -> bool:
    """Tell log-probs from logits, and refuse what is neither."""
    highest = float(values.max())
    if not abs(highest) < np.inf:
        raise K2garbError("The posteriors hold NaN or infinity", remedy="Compute them again, in float32")
    if highest <= _NORMALISED and abs(float(array_library(values).exp(values[0]).sum()) - 1) <= _NORMALISED:
        return True
    if float(values.min()) >= 0 and highest <= 1 + _NORMALISED:
        raise K2garbError("The posteriors look like probabilities", remedy="Give their natural logarithms")
    return False
