"""Learning from recordings with poor transcripts or none: a loss over graphs, and forced alignment."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from k2garb.training.aligner import Aligner
    from k2garb.training.loss import BatchLoss, GraphLoss

__all__ = ["Aligner", "BatchLoss", "GraphLoss"]


def __getattr__(name: str) -> type:
    """Import on first use, since the loss needs torch and the aligner does not."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    found: type = getattr(import_module(f"{__name__}.{'aligner' if name == 'Aligner' else 'loss'}"), name)
    return found
