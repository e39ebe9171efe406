"""Acoustic models: from audio to log-probs, with a file for each family."""

from k2garb.acoustic.callable import CallableModel
from k2garb.acoustic.families import DEFAULT_MODEL, load_model
from k2garb.acoustic.model import AcousticModel

__all__ = ["DEFAULT_MODEL", "AcousticModel", "CallableModel", "load_model"]
