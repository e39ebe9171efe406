"""Grammars: each format to one syntax tree, the tree to an automaton, and words to an intent and slots."""

from k2garb.grammar.grammar import Grammar, builtin_grammar, load_grammar
from k2garb.grammar.list_files import read_entries
from k2garb.grammar.lists import Entries, ListEntry, context_lists, list_entries
from k2garb.grammar.semantics.meaning import Match, SlotSpan
from k2garb.grammar.semantics.written_text import Miss

__all__ = [
    "Entries",
    "Grammar",
    "ListEntry",
    "Match",
    "Miss",
    "SlotSpan",
    "builtin_grammar",
    "context_lists",
    "list_entries",
    "load_grammar",
    "read_entries",
]
