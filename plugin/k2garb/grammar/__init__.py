"""Grammars: each format to one syntax tree, the tree to an automaton, and words to an intent and slots."""

from k2garb.grammar.grammar import Grammar, builtin_grammar, load_grammar
from k2garb.grammar.meaning import Match, SlotSpan
from k2garb.grammar.typed import Miss

__all__ = ["Grammar", "Match", "Miss", "SlotSpan", "builtin_grammar", "load_grammar"]
