"""One list, for a class or a rule: a member a line, a table, or YAML or JSON. What could mean two things is refused."""

import math
import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from k2garb.config.yaml import Yaml
from k2garb.decimals import decimal_mark, is_number, read_number
from k2garb.errors import K2garbError, Place
from k2garb.files import Pathlike, plain_suffix, read_text
from k2garb.manifests.table import read_cells
from k2garb.text.annotations import refuse_annotations
from k2garb.text.spoken import spoken_words

YAML_SUFFIXES = (".yaml", ".yml", ".json")
TABLE_SUFFIXES = (".csv", ".tsv")

_BRACKETED = re.compile(r"<(.+)>|\[(.+)]|[$@](.+)")
_COMMENT = re.compile(r"#(?!\d)|//")
_JSON = re.compile(r"""\s*[\[{]\s*["']""")
_MEMBER_HEADINGS = ("name", "names", "member", "members", "value", "values", "item", "items", "entry", "entries")
_PERHAPS_HEADING = re.compile(r"(?:choice|keyword|label|option|phrase|product|term|title|word|\w+ name)s?")
_WEIGHT_HEADING = re.compile(r"(?:weight|count|occurrence|freq|prob)s?|(?:frequenc|probabilit)(?:y|ies)", re.IGNORECASE)
_FEWEST_IDS = 4  # Fewer numbers that count up are likely enough as weights.
_TOTAL = re.compile(r"(?:grand |sub)?(?:totals?|sum)\b[\s:=]*[\d.,]*", re.IGNORECASE)
_AS_A_MEMBER = "or put it in quotes if it is a member"


class Members(NamedTuple):
    """A list as it was written: the weight of each member that is possible."""

    name: str
    weights: dict[str, float]
    place: Place

    def add(self, member: str, weight: float | None, place: Place) -> None:
        """A member that is repeated without a weight counts once, and one of weight 0 is left out."""
        member = " ".join(member.split())
        if not member[:1].isalnum() and not spoken_words(member):
            raise K2garbError(f"A member of the class {self.name} has no words", place, "Write them, or remove it")
        if weight is not None and not 0 <= weight < math.inf:
            raise K2garbError(f"{member!r} has the weight {weight:g}", place, "Give one of 0 or more")
        if weight != 0:
            self.weights[member] = 1.0 if weight is None else self.weights.get(member, 0) + weight


class _Row(NamedTuple):
    place: Place
    member: str
    rest: list[str]

    @property
    def is_weighted(self) -> bool:
        return len(self.rest) == 1 and is_number(self.rest[0])


def bare_name(token: str) -> str:
    """Return a class's name without the brackets or sign that a toolkit may put around it."""
    match = _BRACKETED.fullmatch(token)
    return match[match.lastindex or 0] if match else token


def content_lines(text: str, path: Pathlike) -> Iterator[tuple[Place, str]]:
    """Yield the lines that are neither empty nor comments, without separators at their ends."""
    for number, line in enumerate(text.split("\n"), 1):
        line = line.strip().rstrip(",; \t")
        if line and not _COMMENT.match(line):
            yield Place(str(path), number), line


def is_yaml(text: str, path: Pathlike) -> bool:
    """Tell whether a file is named as YAML or JSON, or starts as only JSON does."""
    return plain_suffix(path) in YAML_SUFFIXES or bool(_JSON.match(text))


def read_list(name: str, path: Pathlike) -> Members:
    """Read a list's members, each with its weight if it has one."""
    text, members = read_text(path), Members(bare_name(name), {}, Place(str(path)))
    if not any(content_lines(text, path)):
        return members
    if is_yaml(text, path):
        return from_yaml(name, _list_in(Yaml.parse(text.replace("\t", " "), str(path))))
    is_table = plain_suffix(path) in TABLE_SUFFIXES
    quoted = set(re.findall(r'"([^"\n]*)"', text))
    rows = _table_rows(path) if is_table else _text_rows(text, path)
    all_rows, rows = rows, _without_heading(rows, members.name, is_table, quoted)
    column = "".join(all_rows[-len(rows) - 1].rest) if len(all_rows) > len(rows) else ""
    refuse_annotations([(row.member, row.place) for row in rows if row.member not in quoted])
    mark = decimal_mark(row.rest[0] for row in rows if row.rest)
    for row in rows:
        _check_cells(row, quoted, is_alone=len(rows) == 1)
    _check_weights(rows, column)
    for row in rows:
        weight = read_number(row.rest[0], row.place, "weight", mark) if row.rest else None
        if row is not rows[-1] or not _is_total(row, weight, members, quoted):
            members.add(row.member, weight, row.place)
    return members


def from_yaml(name: str, value: Yaml) -> Members:
    """Read a list of members, a mapping from members to weights, or members between commas."""
    members = Members(bare_name(name), {}, value.place)
    if value.is_mapping:
        for member, weight in value.members().items():
            members.add(member, weight.number(), weight.place)
    elif value.is_scalar:
        for member in filter(str.strip, value.text().split(",")):
            members.add(member, None, value.place)
    else:
        for item in value.items():
            members.add(item.text(), None, item.place)
    return members


def _list_in(document: Yaml) -> Yaml:
    """A file of one list may give it a name of its own."""
    if document.is_scalar:
        raise K2garbError("Expected a list", document.place, "Put each member on a line that begins with '- '")
    values = list(document.members().values()) if document.is_mapping else []
    return values[0] if len(values) == 1 and not values[0].is_scalar else document


def _table_rows(path: Pathlike) -> list[_Row]:
    return [_Row(place, first, rest) for place, (first, *rest) in read_cells(path) if not _COMMENT.match(first)]


def _text_rows(text: str, path: Pathlike) -> list[_Row]:
    rows = []
    for place, line in content_lines(text, path):
        first, *rest = (cell.strip().strip('"') for cell in re.split(r"\t+", re.sub(r"^[-*•]\s+", "", line)))
        rows.append(_Row(place, first, rest))
    return rows


def _without_heading(rows: list[_Row], name: str, is_table: bool, quoted: set[str]) -> list[_Row]:
    """Remove a row of headings, and any title above it."""
    weighted = [row.is_weighted for row in rows]
    for number, row in enumerate(rows[: weighted.index(True) if any(weighted) else 1]):
        if len(row.rest) == 1 and (
            _WEIGHT_HEADING.fullmatch(row.rest[0]) or weighted[number + 1 :][:2] == [True, True]
        ):
            return rows[number + 1 :]
    if len(rows) < 2 or weighted[0]:
        return rows
    first, own = rows[0], name.lower().replace("_", " ")
    names = (own, f"{own}s", f"{own}es", f"{own[:-1]}ies", own.removesuffix("s"), f"{own} name", *_MEMBER_HEADINGS)
    heading = first.member.lower().replace("_", " ")
    is_name = heading in names
    if first.member.endswith(":") or (is_name and is_table):
        return rows[1:]
    is_doubtful = is_name or _PERHAPS_HEADING.fullmatch(heading) or (len(rows) > 2 and all(weighted[1:]))
    if first.member not in quoted and is_doubtful:
        remedy = f"Put # before it if it is a heading, {_AS_A_MEMBER}"
        raise K2garbError(f"{first.member!r} could be a heading or a member", first.place, remedy)
    return rows


def _check_cells(row: _Row, quoted: set[str], is_alone: bool) -> None:
    if row.rest and not row.is_weighted:
        raise K2garbError("Expected a member and perhaps its weight", row.place, "Keep just those two columns")
    if row.rest or row.member in quoted or is_number(row.member):
        return
    *before, last = re.split(r"[,;|]|: ", row.member)
    if before and is_number(last):
        cause = f"{row.member!r} could be a member and its weight, or one member"
        raise K2garbError(cause, row.place, f"Put a tab before a weight, {_AS_A_MEMBER}")
    if before and is_alone:
        cause = f"{row.member!r:.60} could be several members or one"
        raise K2garbError(cause, row.place, f"Write a member a line, {_AS_A_MEMBER}")


def _check_weights(rows: list[_Row], heading: str) -> None:
    """Refuse numbers that could be prices, ids or the like: under another heading, or counting up under none."""
    weighted = [row for row in rows if row.rest]
    if not weighted or _WEIGHT_HEADING.fullmatch(heading):
        return
    if heading:
        cause = f"The column {heading!r} could be weights, or other data"
        raise K2garbError(cause, weighted[0].place, "Call that column 'weight', or remove it")
    numbers = [int(row.rest[0]) for row in weighted if re.fullmatch(r"\d{1,18}", row.rest[0])]
    if len(numbers) == len(rows) >= _FEWEST_IDS and all(later == earlier + 1 for earlier, later in pairwise(numbers)):
        remedy = "Add the headings 'name' and 'weight', or remove the numbers"
        raise K2garbError("The numbers count up, so they could be weights or ids", rows[0].place, remedy)


def _is_total(last: _Row, weight: float | None, others: Members, quoted: set[str]) -> bool:
    if not (others.weights and _TOTAL.fullmatch(last.member)):
        return False
    if weight is not None and math.isclose(weight, sum(others.weights.values()), rel_tol=0.01):
        return True
    if last.member not in quoted:
        remedy = f"Remove it if it is a total, {_AS_A_MEMBER}"
        raise K2garbError(f"{last.member!r} could be a total or a member", last.place, remedy)
    return False
