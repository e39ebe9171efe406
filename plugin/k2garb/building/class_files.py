"""Classes from files: SRILM's format, plain lists, and YAML or JSON."""

import re
from collections.abc import Iterable
from pathlib import Path

from k2garb.building.list_files import (
    TABLE_SUFFIXES,
    Members,
    bare_name,
    content_lines,
    from_yaml,
    is_yaml,
    read_list,
)
from k2garb.config.yaml import Yaml
from k2garb.decimals import is_number, read_number
from k2garb.errors import K2garbError, Place
from k2garb.files import Pathlike, plain_suffix, read_text
from k2garb.grammar.tree import BUILTIN
from k2garb.lm.classes import RESERVED_NAMES, Classes, WordClass
from k2garb.text.spoken import spoken_words

_YAML_LINE = re.compile(r"[^\s:]+:(?:\s|$)|- ")

Lines = list[tuple[Place, str]]


def read_classes(sources: Iterable[Pathlike | Members], locale: str = "en") -> Classes:
    """Read classes. A source is a file, ``NAME=FILE`` for a plain list, or a folder of plain lists."""
    classes: dict[str, Members] = {}
    for members in (each for source in sources for each in read_members(source)):
        name, weights, place = members
        if name in classes:
            raise K2garbError(f"The class {name} is already defined at {classes[name].place}", place, "Keep one")
        if not weights:
            raise K2garbError(f"The class {name} is empty", place, "Give it a member, or remove it")
        if name in RESERVED_NAMES or len(name.split()) != 1:
            raise K2garbError(f"A class cannot be named {name!r}", place, "Use another name, of one word")
        classes[name] = members
    return Classes(_word_class(members, locale) for members in classes.values())


def _word_class(members: Members, locale: str) -> WordClass:
    name, weights, place = members
    rules = [member for member in weights if bare_name(member).startswith(BUILTIN)]
    if rules and len(weights) > 1:
        raise K2garbError(f"The class {name} has {rules[0]} among other members", place, "Give it a class of its own")
    return WordClass.of_builtin(bare_name(rules[0]), name, place, locale) if rules else WordClass.of(*members, locale)


def read_members(source: Pathlike | Members) -> list[Members]:
    """Return the classes of one source, as written."""
    if isinstance(source, Members):
        return [source]
    path = Path(source)
    if "=" in str(source) and not path.exists():
        return [read_list(*str(source).split("=", 1))]
    if path.is_dir():
        files = sorted(file for file in path.iterdir() if file.is_file() and not file.name.startswith("."))
        if not files:
            raise K2garbError("The folder has no lists", Place(str(path)), "Put a file in it for each class")
        return [read_list(_stem(file), file) for file in files]
    text = read_text(path)
    lines = list(content_lines(text, path))
    if not lines:
        raise K2garbError("The file defines no class", Place(str(path)), "List the members, one a line")
    if plain_suffix(path) in TABLE_SUFFIXES:
        return [read_list(_stem(path), path)]
    if is_yaml(text, path) or all(_YAML_LINE.match(line) for _, line in lines):
        return _from_document(Yaml.parse(text.replace("\t", " "), str(path)), path)
    return _srilm(lines) if _is_srilm(lines, path) else [read_list(_stem(path), path)]


def _from_document(document: Yaml, path: Path) -> list[Members]:
    """Read each name with its members or their file; or else one list, which is named after the file."""
    named = document.members() if document.is_mapping else {}
    if all(value.is_scalar and is_number(value.text()) for value in named.values()):
        return [read_list(_stem(path), path)]
    return [
        read_list(name, path.parent / value.text()) if _names_a_file(value) else from_yaml(name, value)
        for name, value in named.items()
    ]


def _names_a_file(value: Yaml) -> bool:
    return value.is_scalar and plain_suffix(value.text()) in (".txt", *TABLE_SUFFIXES)


def _stem(path: Path) -> str:
    return "_".join(path.name.split(".")[0].split())


def _is_srilm(lines: Lines, path: Path) -> bool:
    """Tell ``CITY new york`` from ``new york`` by what the file says of itself, never by which words repeat."""
    rows = [line.split() for _, line in lines]
    if all(is_number(line.partition("\t")[2]) for _, line in lines):
        return False
    marked = sum(map(_starts_with_a_class, rows))
    if any(len(row) == 1 for row in rows):
        return marked >= max(sum(len(row) > 1 for row in rows), len(rows) / 2)
    if marked == len(rows) or plain_suffix(path) in (".classes", ".defs") or _stem(path).lower() == "classes":
        return True
    raise K2garbError(
        "This could be a plain list, or SRILM classes with a name first on each line",
        lines[0][0],
        "Give a plain list as NAME=FILE, and end the name of a file in SRILM's format with .classes",
    )


def _starts_with_a_class(row: list[str]) -> bool:
    """Whether a probability follows the first word, or it is written as no member's first word is."""
    name, *rest = row
    if not rest:
        return False
    has_probability = is_number(rest[0]) and not rest[0].isdigit()
    is_capitals = name.isupper() and not " ".join(rest).isupper() and spoken_words(name) == [name.lower()]
    return (has_probability and len(rest) > 1) or is_capitals or bare_name(name) != name or "_" in name


def _srilm(lines: Lines) -> list[Members]:
    classes: dict[str, Members] = {}
    for place, line in lines:
        name, *words = line.split()
        members = classes.setdefault(bare_name(name), Members(bare_name(name), {}, place))
        weight = None
        if words and is_number(words[0]) and not (len(words) == 1 and words[0].isdigit()):
            if words[0].isdigit() and int(words[0]) > 1:
                remedy = f"Write {words[0]}.0 for a weight, or put 1.0 before a member"
                raise K2garbError(f"{words[0]} could be a weight or a word", place, remedy)
            weight = read_number(words.pop(0), place, "weight")
        members.add(" ".join(words), weight, place)
    return list(classes.values())
