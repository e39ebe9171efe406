"""Reading a grammar and the local files that it refers to into one tree."""

import os
from importlib import import_module

from k2garb.errors import K2garbError, Place
from k2garb.files import Pathlike, read_bytes
from k2garb.grammar.bulk import in_bulk
from k2garb.grammar.formats.detect import decode_grammar, detect_format
from k2garb.grammar.formats.grammar_file import GrammarFile
from k2garb.grammar.tree import Token, Tree, walk
from k2garb.text.spoken import in_capitals

MAX_IMPORT_DEPTH = 30

_READERS = {"xml": "grxml", "yaml": "yaml_formats"}
"""A format's reader is ``read`` in the module of its name, or this one. Only those needed are imported."""


def read_file(path: Pathlike) -> Tree:
    """Read a grammar file. Its references may still be undefined."""
    return read_string(decode_grammar(read_bytes(path), str(path)), path)


@in_bulk()
def read_string(text: str, path: Pathlike) -> Tree:
    """Read a grammar's text, as though it were the file ``path``."""
    library = _Library()
    main = library.read(text.removeprefix("\ufeff").replace("\r\n", "\n"), str(path), "")
    if not main.roots:
        remedy = "Make public the rule that holds whole sentences" if main.rules else "Add a sentence or a rule"
        raise K2garbError("The grammar has no rule at which a sentence may start", Place(str(path), 1, 1), remedy)
    rules = {unit.prefix + name: rule for unit in library.units.values() for name, rule in unit.rules.items()}
    return Tree(rules, main.roots, main.skip_words, main.silences, main.locale)


class _Library:
    def __init__(self) -> None:
        self.units: dict[str, GrammarFile] = {}
        self.reading: list[GrammarFile] = []

    def read(self, text: str, path: str, prefix: str) -> GrammarFile:
        unit = self.units[os.path.realpath(path)] = GrammarFile(path, prefix, detect_format(text))
        self.reading.append(unit)
        module = import_module(f"k2garb.grammar.formats.{_READERS.get(unit.format, unit.format)}")
        module.read(text, unit, self.open)
        self.reading.pop()
        tokens = (node for rule in unit.rules.values() for node in walk(rule.body) if isinstance(node, Token))
        capitals = in_capitals(token.text for token in tokens)
        for rule in unit.rules.values():
            rule.capitals = capitals
        return unit

    def open(self, path: str, prefix: str, place: Place) -> GrammarFile:
        if not os.path.isfile(path):
            raise K2garbError(f"There is no file {path}", place, "Put the grammar there, or correct its name")
        known = self.units.get(os.path.realpath(path))
        if any(known is unit for unit in self.reading[:-1]):
            circle = " -> ".join([*(unit.path for unit in self.reading), path])
            raise K2garbError(f"The imports are circular: {circle}", place, "Move the shared rules to one file")
        if known:
            return known
        if len(self.reading) >= MAX_IMPORT_DEPTH:
            raise K2garbError(f"Imports are nested more than {MAX_IMPORT_DEPTH} deep", place, "Join some files")
        text = decode_grammar(read_bytes(path), path)
        family = ("jsgf",) if self.reading[-1].format == "jsgf" else ("abnf", "xml")
        if detect_format(text) not in family:
            raise K2garbError(f"{path} is not in the format of this grammar", place, "Check the file's name")
        while any(unit.prefix == prefix for unit in self.units.values()):
            prefix = "~" + prefix
        return self.read(text, path, prefix)
