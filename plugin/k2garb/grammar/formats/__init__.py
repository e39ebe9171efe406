"""Each grammar format to the one syntax tree."""

from k2garb.grammar.formats.loader import read_files, read_string

__all__ = ["read_files", "read_string"]
