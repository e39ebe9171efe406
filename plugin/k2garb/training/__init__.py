"""Learning from recordings with poor transcripts or none: a loss over graphs, fine-tuning and forced alignment."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from k2garb.training.aligner import Aligner
    from k2garb.training.fine_tuning import Example, FineTuner
    from k2garb.training.loss import BatchLoss, GraphLoss

__all__ = ["Aligner", "BatchLoss", "Example", "FineTuner", "GraphLoss"]

_MODULES = {
    "Aligner": "aligner",
    "BatchLoss": "loss",
    "Example": "fine_tuning",
    "FineTuner": "fine_tuning",
    "GraphLoss": "loss",
}


def __getattr__(name: str) -> type:
    """Import on first use, since the aligner needs no torch and the loss no transformers."""
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    found: type = getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
    return found
