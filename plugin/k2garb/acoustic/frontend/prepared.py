"""What the front end hands to a network, with the record of where its frames belong in the recording."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeAlias

from k2garb.arrays import Array

if TYPE_CHECKING:
    import torch

Matrix: TypeAlias = "Array | torch.Tensor"
"""Samples or a network's ``(frames, columns)`` output, as a NumPy array or as a tensor on any device."""


@dataclass(frozen=True)
class Window:
    """The layout of one input of the network. All numbers are frames.

    :param length: of the stretch of the recording that it was made from.
    :param kept: the frames of that stretch which the network gets, joined, or None for all.
    :param padding: the frames that were added before and after those.
    :param own: the frames of the stretch that are not just context for its neighbours' sake.
    """

    length: int
    kept: Array | None = None
    padding: tuple[int, int] = (0, 0)
    own: tuple[int, int | None] = (0, None)


@dataclass(frozen=True)
class Prepared:
    """A recording as the network's inputs: none for digital silence, several for long audio, and otherwise one."""

    pieces: list[Array]
    windows: list[Window]
