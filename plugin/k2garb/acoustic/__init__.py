"""Acoustic models: from audio to log-probs, with a file for each family."""

from k2garb.acoustic.callable import CallableModel
from k2garb.acoustic.families import load_model
from k2garb.acoustic.languages import DEFAULT_MODEL
from k2garb.acoustic.model import AcousticModel
from k2garb.acoustic.transducer.model import TransducerModel

__all__ = ["DEFAULT_MODEL", "AcousticModel", "CallableModel", "TransducerModel", "load_model"]
