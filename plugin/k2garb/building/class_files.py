"""Classes from files: SRILM's format, plain lists, and YAML or JSON."""

import csv
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import yaml

from k2garb.config.yaml import Yaml
from k2garb.errors import K2garbError, Place
from k2garb.files import Pathlike, read_text
from k2garb.grammar.tree import BUILTIN
from k2garb.lm.classes import Classes, WordClass
from k2garb.text.spoken import spoken_words

_NUMBER = re.compile(r"[-+]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:[eE][-+]?\d+)?")
_BRACKETED = re.compile(r"<(.+)>|\[(.+)]|[$@](.+)")


class Members(NamedTuple):
    """A class as it was written: the weight of each member."""

    name: str
    weights: dict[str, float]
    place: Place

    def add(self, member: str, weight: float | None, place: Place) -> None:
        """A member that is repeated without a weight counts once."""
        member = " ".join(member.split())
        if not member[:1].isalnum() and not spoken_words(member):
            raise K2garbError(f"A member of the class {self.name} has no words", place, "Write them, or remove it")
        if weight is not None and not 0 <= weight < float("inf"):
            raise K2garbError(f"{member!r} has the weight {weight:g}", place, "Give one of 0 or more")
        self.weights[member] = 1.0 if weight is None else self.weights.get(member, 0) + weight


def bare_name(token: str) -> str:
    """Return a class's name without the brackets or sign that a toolkit may put around it."""
    match = _BRACKETED.fullmatch(token)
    return match[match.lastindex or 0] if match else token


def read_classes(sources: Iterable[Pathlike | Members], language: str = "en") -> Classes:
    """Read classes. A source is a file, ``NAME=FILE`` for a plain list, or a folder of plain lists."""
    classes: dict[str, Members] = {}
    for members in (each for source in sources for each in read_members(source)):
        name, weights, place = members
        if name in classes:
            raise K2garbError(f"The class {name} is already defined at {classes[name].place}", place, "Keep one")
        if not any(weights.values()):
            raise K2garbError(f"The class {name} is empty", place, "Give it a member, or remove it")
        if name in ("s", "/s", "unk") or len(name.split()) != 1:
            raise K2garbError(f"A class cannot be named {name!r}", place, "Use another name, of one word")
        classes[name] = members
    return Classes(_word_class(members, language) for members in classes.values())


def _word_class(members: Members, language: str) -> WordClass:
    name, weights, place = members
    rules = [member for member in weights if bare_name(member).startswith(BUILTIN)]
    if rules and len(weights) > 1:
        raise K2garbError(f"The class {name} has {rules[0]} among other members", place, "Give it a class of its own")
    return WordClass.of_builtin(bare_name(rules[0]), name, place) if rules else WordClass.of(*members, language)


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
    if path.suffix.lower() == ".csv":
        return [read_list(_stem(path), path)]
    text = read_text(path)
    lines = list(_lines(text, path))
    if not lines:
        raise K2garbError("The file defines no class", Place(str(path)), "List the members, one a line")
    if path.suffix.lower() in (".yaml", ".yml", ".json") or lines[0][0].split()[0].endswith(":"):
        return [from_yaml(*pair) for pair in Yaml.parse(text.replace("\t", " "), str(path)).members().items()]
    return _srilm(lines) if _is_srilm(lines) else [read_list(_stem(path), path)]


def read_list(name: str, path: Pathlike) -> Members:
    """Read a member a line. A weight may follow it, after a tab."""
    members = Members(bare_name(name), {}, Place(str(path)))
    if Path(path).suffix.lower() == ".csv":
        return _with_rows(members, path)
    for line, place in _lines(read_text(path), path):
        member, _, weight = line.rpartition("\t")
        if member and _NUMBER.fullmatch(weight.strip()):
            members.add(member.strip('"'), _number(weight), place)
        else:
            members.add(line.strip('"'), None, place)
    return members


def _with_rows(members: Members, path: Pathlike) -> Members:
    """Read a spreadsheet of members and perhaps their weights, under a heading or not."""
    lines = list(_lines(read_text(path), path))
    separator = ";" if any(";" in line for line, _ in lines) else ","
    headings = {members.name.lower(), f"{members.name.lower()}s", "name", "member", "value"}
    for number, (line, place) in enumerate(lines):
        member, *rest = (cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True)))
        weighted = len(rest) == 1 and _NUMBER.fullmatch(rest[0])
        if number == 0 and not weighted and (member.lower() in headings or rest in (["weight"], ["count"])):
            continue
        if rest and not weighted:
            raise K2garbError("Expected a member and perhaps its weight", place, "Keep just those two columns")
        members.add(member, _number(rest[0]) if rest else None, place)
    return members


def from_yaml(name: str, value: Yaml) -> Members:
    """Read a list of members, a mapping from members to weights, or members between commas."""
    members = Members(bare_name(name), {}, value.place)
    if is_mapping(value):
        for member, weight in value.members().items():
            members.add(member, weight.number(), weight.place)
    elif value.is_scalar:
        for member in filter(str.strip, value.text().split(",")):
            members.add(member, None, value.place)
    else:
        for item in value.items():
            members.add(item.text(), None, item.place)
    return members


def is_mapping(value: Yaml) -> bool:
    return isinstance(value.node, yaml.MappingNode)


def _stem(path: Path) -> str:
    return "_".join(path.name.split(".")[0].split())


def _number(text: str) -> float:
    return float(text.replace(",", "."))


def _lines(text: str, path: Pathlike) -> Iterator[tuple[str, Place]]:
    for number, line in enumerate(text.split("\n"), 1):
        line = line.strip().rstrip(",; \t")
        if line and not re.match(r"#(?!\d)", line):
            yield line, Place(str(path), number)


def _is_srilm(lines: list[tuple[str, Place]]) -> bool:
    """Tell ``CITY new york`` from ``new york``: by probabilities, or by first words that look like names."""
    rows = [line.split() for line, _ in lines]
    long = [row for row in rows if len(row) > 1]
    if 2 * len(long) < len(rows) or all(_NUMBER.fullmatch(line.partition("\t")[2]) for line, _ in lines):
        return False
    weighted = sum(bool(_NUMBER.fullmatch(row[1])) and not row[1].isdigit() for row in long)
    named = sum(
        bare_name(name) != name or "_" in name or (name.isupper() and not " ".join(rest).isupper())
        for name, *rest in long
    )
    firsts = {row[0] for row in rows}
    if 2 * max(weighted, named) > len(long) or (1 < len(firsts) <= len(rows) / 2 and long == rows):
        return True
    if len(long) < len(rows) and len(firsts) > len(rows) / 2:
        return False
    if len(firsts) == 1 and long == rows:
        return True
    raise K2garbError(
        "This could be a plain list, or SRILM classes with a name first on each line",
        lines[0][1],
        "Give a plain list as NAME=FILE, or write SRILM lines with probabilities, as in 'city 1.0 new york'",
    )


def _srilm(lines: list[tuple[str, Place]]) -> list[Members]:
    classes: dict[str, Members] = {}
    for line, place in lines:
        name, *words = line.split()
        members = classes.setdefault(bare_name(name), Members(bare_name(name), {}, place))
        weight = None
        if words and _NUMBER.fullmatch(words[0]) and not (len(words) == 1 and words[0].isdigit()):
            if words[0].isdigit() and int(words[0]) > 1:
                remedy = f"Write {words[0]}.0 for a weight, or put 1.0 before a member"
                raise K2garbError(f"{words[0]} could be a weight or a word", place, remedy)
            weight = _number(words.pop(0))
        members.add(" ".join(words), weight, place)
    return list(classes.values())
