"""The JSON form of a syntax tree. A node is a list: its type, then its fields in order."""

from dataclasses import fields
from typing import Any, get_args

from k2garb.errors import K2garbError, Place
from k2garb.grammar.formats.htk import is_silence
from k2garb.grammar.tree import Condition, Node, Rule, Tree

VERSION = 2
_TYPES = {kind.__name__: kind for kind in (*get_args(Node), Rule)}
_FIELDS = {name: [field.name for field in fields(kind)] for name, kind in _TYPES.items()}


def tree_to_dict(tree: Tree) -> dict[str, Any]:
    files: dict[str, int] = {}

    def store(name: str, value: Any) -> Any:
        if name in ("item", "body"):
            kind = type(value).__name__
            return [kind, *[store(field, getattr(value, field)) for field in _FIELDS[kind]]]
        if name == "items":
            return [store("item", item) for item in value]
        if name == "place" and value:
            return [files.setdefault(value.path, len(files)), value.line, value.column]
        if name == "links":
            return [list(link) for link in value]
        return list(value) if name in ("weights", "condition") and value else value

    rules = {key: store("item", rule) for key, rule in tree.rules.items()}
    return {
        "version": VERSION,
        "roots": tree.roots,
        "skip_words": tree.skip_words,
        "silences": tree.silences,
        "locale": tree.locale,
        "name": tree.name,
        "files": list(files),
        "rules": rules,
    }


def tree_from_dict(data: dict[str, Any]) -> Tree:
    def restore(name: str, value: Any) -> Any:
        if name in ("item", "body"):
            return _TYPES[value[0]](*map(restore, _FIELDS[value[0]], value[1:]))
        if name == "items":
            return tuple([restore("item", item) for item in value])
        if name == "place" and value:
            return Place(data["files"][value[0]], value[1], value[2])
        if name == "condition" and value:
            return Condition(*value)
        return tuple(value) if name in ("links", "weights") and value is not None else value

    try:
        if data["version"] not in (1, VERSION):
            raise K2garbError(f"The stored grammar has version {data['version']}", remedy="Build it again")
        rules = {key: restore("item", rule) for key, rule in data["rules"].items()}
        if data["version"] == 1:
            return _from_version_1(rules, data)
        roots, skip_words, silences = (list(data[name]) for name in ("roots", "skip_words", "silences"))
        return Tree(rules, roots, skip_words, silences, data["locale"], data.get("name"))
    except (LookupError, TypeError, AttributeError, RecursionError) as error:
        raise K2garbError("The stored grammar is damaged", remedy="Build it again") from error


def _from_version_1(rules: dict[str, Rule], data: dict[str, Any]) -> Tree:
    """Version 1 kept HTK's silences among the skip words, and did not tell declared English from none."""
    language = rules[data["roots"][0]].language
    return Tree(
        rules,
        list(data["roots"]),
        [text for text in data["skip_words"] if not is_silence(text)],
        [text for text in data["skip_words"] if is_silence(text)],
        None if language == "en" else language,
    )
