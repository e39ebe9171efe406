"""Calling a garbage model on a padded batch."""

from collections.abc import Iterable

from k2garb.arrays import Scores, array_library, like
from k2garb.errors import K2garbError
from k2garb.garbage.models import GarbageModel


def garbage_columns(
    garbage: GarbageModel, log_probs: Scores, blank: int, lengths: Iterable[int] | None = None
) -> Scores:
    """Map ``(batch, frames, columns)`` log-probs to the garbage model's columns, keeping any gradients.

    :param lengths: each row's number of frames, so that a model that looks across frames never reads padding.
    """
    if garbage.per_frame or (lengths is None and len(log_probs) == 1):
        return _checked(garbage, log_probs, blank)
    if lengths is None:
        cause = f"{type(garbage).__name__} looks across frames, and would read the padding"
        raise K2garbError(cause, remedy="Pass each utterance's number of frames as lengths")
    columns = array_library(log_probs).zeros_like(log_probs[..., [0] * garbage.num_columns])
    for row, (own, length) in enumerate(zip(log_probs, map(int, lengths), strict=True)):
        if length:
            columns[row, :length] = _checked(garbage, own[None, :length], blank)[0]
    return columns


def _checked(garbage: GarbageModel, log_probs: Scores, blank: int) -> Scores:
    values, shape = garbage(log_probs, blank), (*log_probs.shape[:2], garbage.num_columns)
    if tuple(values.shape) != shape:
        cause = f"{type(garbage).__name__} returned the shape {tuple(values.shape)}"
        raise K2garbError(cause, remedy=f"Return (batch, frames, num_columns), here {shape}")
    return like(log_probs, values)
