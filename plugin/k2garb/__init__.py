"""Garbage-aware speech recognition from a grammar and any CTC model."""

from k2garb.errors import K2garbError
from k2garb.result import Command, Result, Word

__all__ = ["Command", "K2garbError", "Result", "Word"]
