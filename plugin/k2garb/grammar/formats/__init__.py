"""Each grammar format to the one syntax tree."""

from k2garb.files import Pathlike, read_text
from k2garb.grammar.formats.jsgf import read_jsgf
from k2garb.grammar.tree import Tree


def read_file(path: Pathlike) -> Tree:
    return read_string(read_text(path), path)


def read_string(text: str, path: Pathlike) -> Tree:
    return read_jsgf(text, str(path))
