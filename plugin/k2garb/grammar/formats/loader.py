"""Reading grammars, and the local files that they refer to, into trees."""

import os
from collections.abc import Mapping, Sequence
from importlib import import_module

from k2garb.errors import K2garbError, Place
from k2garb.files import Pathlike
from k2garb.grammar.formats.detect import detect_format, is_hassil, read_grammar_text
from k2garb.grammar.formats.grammar_file import GrammarFile
from k2garb.grammar.tree import Choice, Node, Repeat, Series, Slot, Tag, Token, Tree, walk
from k2garb.text.spoken import in_capitals, spoken_words

MAX_IMPORT_DEPTH = 30

_READERS = {"xml": "grxml", "yaml": "yaml_formats"}
"""A format's reader is ``read`` in the module of its name, or this one. Only those needed are imported."""


def read_files(paths: Sequence[Pathlike], locale: str | None = None) -> list[Tree]:
    """Return a tree for each file, but one for all hassil files and folders. References may still be undefined."""
    texts = {path: None if os.path.isdir(path) else read_grammar_text(path) for path in paths}
    hassil = [path for path, text in texts.items() if text is None or is_hassil(text, path)]
    trees = []
    for path, text in texts.items():
        if text is not None and path not in hassil:
            trees.append(read_string(text, path, locale))
        elif path is hassil[0]:
            trees.append(_read_hassil_set({each: texts[each] for each in hassil}, locale))
    return trees


def read_string(text: str, path: Pathlike, locale: str | None = None) -> Tree:
    """Read a grammar's text, as though it were the file ``path``."""
    importer = _Importer(locale)
    main = importer.read(text.removeprefix("\ufeff").replace("\r\n", "\n"), str(path), "")
    return _tree(main, list(importer.units.values()))


def _read_hassil_set(sources: Mapping[Pathlike, str | None], locale: str | None) -> Tree:
    from k2garb.grammar.formats.hassil import read_hassil
    from k2garb.grammar.formats.home_assistant import read_intent_set

    unit = GrammarFile(str(next(iter(sources))), "", "yaml")
    unit.declare_locale(locale, Place(unit.path))
    read_hassil(read_intent_set(sources, locale), unit)
    _finish(unit)
    return _tree(unit, [unit])


def _tree(main: GrammarFile, units: list[GrammarFile]) -> Tree:
    if not main.roots:
        remedy = "Make public the rule that holds whole sentences" if main.rules else "Add a sentence or a rule"
        raise K2garbError("The grammar has no rule at which a sentence may start", Place(main.path, 1, 1), remedy)
    rules = {unit.prefix + name: rule for unit in units for name, rule in unit.rules.items()}
    return Tree(rules, main.roots, main.skip_words, main.silences, main.locale, main.name)


def _finish(unit: GrammarFile) -> None:
    """Tell the rules whether their file is in capitals, and refuse alternatives that cannot be said."""
    texts = []
    for rule in unit.rules.values():
        # In hassil's templates, punctuation is an alternative by design, as in "(-| )".
        is_template = unit.is_hassil and rule.role not in ("name", "list")
        for node in walk(rule.body):
            if isinstance(node, Token):
                texts.append(node.text)
            elif isinstance(node, Choice) and not is_template and (node is rule.body or not unit.is_hassil):
                for item in node.items:
                    if token := _wordless(item, unit.language):
                        cause = f"The alternative {token.text!r} has no words to say"
                        remedy = "Write its words, or remove it and make the choice optional"
                        raise K2garbError(cause, token.place or rule.place, remedy)
    capitals = in_capitals(texts)
    for rule in unit.rules.values():
        rule.capitals = capitals


def _wordless(node: Node, language: str) -> Token | None:
    """Return the first token of a node that holds only tags and tokens with no spoken form."""
    if isinstance(node, Token):
        return None if node.text[:1].isalnum() or spoken_words(node.text, language) else node
    if isinstance(node, (Slot, Repeat)):
        return _wordless(node.item, language)
    if not isinstance(node, Series):
        return None
    said = [item for item in node.items if not isinstance(item, Tag)]
    return _wordless(said[0], language) if said and all(_wordless(item, language) for item in said) else None


class _Importer:
    def __init__(self, locale: str | None) -> None:
        self.locale = locale
        self.units: dict[str, GrammarFile] = {}
        self.reading: list[GrammarFile] = []

    def read(self, text: str, path: str, prefix: str) -> GrammarFile:
        unit = self.units[os.path.realpath(path)] = GrammarFile(path, prefix, detect_format(text, path))
        unit.declare_locale(self.locale, Place(path))
        self.reading.append(unit)
        module = import_module(f"k2garb.grammar.formats.{_READERS.get(unit.format, unit.format)}")
        module.read(text, unit, self.open)
        self.reading.pop()
        _finish(unit)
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
        text = read_grammar_text(path)
        family = ("jsgf",) if self.reading[-1].format == "jsgf" else ("abnf", "xml")
        if detect_format(text, path) not in family:
            raise K2garbError(f"{path} is not in the format of this grammar", place, "Check the file's name")
        while any(unit.prefix == prefix for unit in self.units.values()):
            prefix = "~" + prefix
        return self.read(text, path, prefix)
