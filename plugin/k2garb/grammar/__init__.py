"""Grammars: each format to one syntax tree, the tree to an automaton, and words to an intent and slots."""

from k2garb.grammar.grammar import Grammar, load_grammar
from k2garb.grammar.meaning import Match, SlotSpan

__all__ = ["Grammar", "Match", "SlotSpan", "load_grammar"]
