"""Acoustic models: from audio to log-probs, with a file for each family."""

from k2garb.acoustic.function import CallableModel
from k2garb.acoustic.loading import DEFAULT_MODEL, load_model
from k2garb.acoustic.model import AcousticModel

__all__ = ["DEFAULT_MODEL", "AcousticModel", "CallableModel", "load_model"]
