"""Each grammar format to the one syntax tree."""

from k2garb.grammar.formats.loader import read_file, read_string

__all__ = ["read_file", "read_string"]
