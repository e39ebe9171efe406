"""The array-backed weighted automaton that languages and decoding graphs are made of."""

from k2garb.fsa.fsa import EPSILON, Fsa

__all__ = ["EPSILON", "Fsa"]
