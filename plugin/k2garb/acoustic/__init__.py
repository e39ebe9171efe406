"""Acoustic models: from audio to log-probs."""

from k2garb.acoustic.model import DEFAULT_MODEL, AcousticModel, load_model

__all__ = ["DEFAULT_MODEL", "AcousticModel", "load_model"]
