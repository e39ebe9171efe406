"""Grammars: each format to one syntax tree, the tree to an automaton, and words to an intent and slots."""

from k2garb.grammar.grammar import Grammar, builtin_grammar, load_grammar
from k2garb.grammar.semantics.meaning import Match, SlotSpan
from k2garb.grammar.semantics.written_text import Miss

__all__ = ["Grammar", "Match", "Miss", "SlotSpan", "builtin_grammar", "load_grammar"]
