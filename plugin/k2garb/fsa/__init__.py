"""The array-backed weighted automaton that languages and decoding graphs are made of."""

from k2garb.fsa.determinize import determinize, optimize
from k2garb.fsa.epsilon import remove_epsilons_log
from k2garb.fsa.fsa import EPSILON, Fsa
from k2garb.fsa.paths import count_paths, sample
from k2garb.fsa.trim import trim
from k2garb.fsa.walk import arcs_leaving, states_after

__all__ = [
    "EPSILON",
    "Fsa",
    "arcs_leaving",
    "count_paths",
    "determinize",
    "optimize",
    "remove_epsilons_log",
    "sample",
    "states_after",
    "trim",
]
