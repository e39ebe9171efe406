"""Garbage-aware speech recognition from a grammar and any CTC model.

The larger names are imported when they are first used, so that the command line starts quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from k2garb.errors import K2garbError
from k2garb.result import Command, Result, Word
from k2garb.settings import Settings

if TYPE_CHECKING:
    from k2garb.acoustic import AcousticModel
    from k2garb.garbage import GarbageModel
    from k2garb.grammar import Grammar, load_grammar
    from k2garb.language.language import Language
    from k2garb.recognizer import Recognizer
    from k2garb.tokens.tokens import Tokens

_MODULES = {
    "AcousticModel": "acoustic",
    "GarbageModel": "garbage",
    "Grammar": "grammar",
    "Language": "language.language",
    "Recognizer": "recognizer",
    "Tokens": "tokens.tokens",
    "load_grammar": "grammar",
}

__all__ = [
    "AcousticModel",
    "Command",
    "GarbageModel",
    "Grammar",
    "K2garbError",
    "Language",
    "Recognizer",
    "Result",
    "Settings",
    "Tokens",
    "Word",
    "load_grammar",
]


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'k2garb' has no attribute {name!r}")
    return getattr(import_module(f"k2garb.{_MODULES[name]}"), name)
