"""Garbage models: what the log-probs say about speech that is none of the language's words."""

from k2garb.garbage.bigram import TokenBigram
from k2garb.garbage.models import BestToken, GarbageModel, MeanToken, find_garbage_model

__all__ = ["BestToken", "GarbageModel", "MeanToken", "TokenBigram", "find_garbage_model"]
