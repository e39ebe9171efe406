"""HTK's Standard Lattice Format. As in HSGen, a node's links are taken in proportion to their LM scores."""

import math
import re
from collections import defaultdict
from typing import NamedTuple

from k2garb.decimals import is_number, read_number
from k2garb.errors import K2garbError, Place
from k2garb.grammar.formats.grammar_file import GrammarFile, Opener
from k2garb.grammar.formats.htk import define_main, word_node
from k2garb.grammar.formats.scanner import builtin_slot
from k2garb.grammar.tree import BUILTIN, NULL, Network, Node

_FIELD = re.compile(r"""(\w+)=("(?:[^"\\]|\\.)*"|(?:[^\s\\]|\\.)+)|\S+""")
_SHORT = {"NODES": "N", "LINKS": "L", "WORD": "W", "START": "S", "END": "E", "language": "l", "SUBLAT": "S"}


class _Line(NamedTuple):
    """A line's values, and their places, by short field name."""

    values: dict[str, str]
    places: dict[str, Place]
    place: Place

    def number(self, name: str, default: float | None = None) -> float:
        if name not in self.values and default is not None:
            return default
        place = self.places.get(name, self.place)
        if is_number(self.values.get(name, "")):
            return read_number(self.values[name], place, f"field {name}")
        raise K2garbError(f"The field {name} is missing or is not a number", place, f"Write it like {name}=1")


def read(text: str, unit: GrammarFile, opener: Opener) -> None:
    header, nodes, links = _sections(text, unit.path)
    for name, found, what in (("N", nodes, "nodes"), ("L", links, "links")):
        if (count := header.number(name)) != len(found):
            cause = f"The header promises {count:g} {what}, but there are {len(found)}"
            raise K2garbError(cause, header.places[name], "Check that the file is whole")
    # A node is two states, with its word between them.
    state = {number: 2 * index + 2 for index, number in enumerate(nodes)}

    def node_at(line: _Line, name: str) -> int:
        if (number := line.number(name)) not in state:
            raise K2garbError(f"There is no node {number:g}", line.places[name], "Define it with an I= line")
        return state[number]

    leaving: dict[int, list[_Line]] = defaultdict(list)
    for line in links:
        leaving[node_at(line, "S")].append(line)
    entered = {node_at(line, "E") for line in links}
    ends = []
    for name, others in (("start", entered), ("end", leaving.keys())):
        free = [node_at(header, name)] if name in header.values else [s for s in state.values() if s not in others]
        if len(free) != 1:
            cause = f"The network has {len(free)} nodes that could be its {name}"
            raise K2garbError(cause, header.places["N"], f"Name one in the header: {name}=0")
        ends.append(free[0])

    arcs = [(0, ends[0], 1.0, NULL), *((s, s + 1, 1.0, _word(nodes[n], unit)) for n, s in state.items())]
    for src in state.values():
        scores = [_score(line, header) for line in leaving[src]] + [0.0] * (src == ends[1])
        best = max(scores, default=0.0)
        shares = [0.0 if score == -math.inf else math.exp(max(score - best, -600)) for score in scores]
        total = sum(shares) or 1.0
        targets = [(node_at(line, "E"), _word(line, unit)) for line in leaving[src]] + [(1, NULL)]
        arcs += [(src + 1, dst, share / total, item) for share, (dst, item) in zip(shares, targets, strict=False)]
    define_main(Network(tuple(arc[3] for arc in arcs), tuple(arc[:3] for arc in arcs)), header.place, unit)


def _sections(text: str, path: str) -> tuple[_Line, dict[float, _Line], list[_Line]]:
    header = _Line({}, {}, Place(path, 1, 1))
    nodes: dict[float, _Line] = {}
    links = []
    for number, row in enumerate(text.split("\n"), 1):
        line = _Line({}, {}, Place(path, number, 1))
        for found in _FIELD.finditer(row):
            place = Place(path, number, found.start() + 1)
            if found[0].startswith("#"):
                break
            if not found[1]:
                raise K2garbError(f"{found[0][:40]!r} is not a field", place, "Write name=value, with no spaces")
            name = _SHORT.get(found[1], found[1])
            line.values[name], line.places[name] = found[2], place
        if "J" in line.values:
            links.append(line)
        elif ("L" if "I" in line.values else "S") in line.values:
            raise K2garbError("Sub-lattices are not supported", line.place, "Expand them with HBuild -x")
        elif "I" not in line.values:
            header.values.update(line.values)
            header.places.update(line.places)
        elif nodes.setdefault(line.number("I"), line) is not line:
            raise K2garbError(f"The node {line.values['I']} is defined twice", line.place, "Renumber one")
    return header, nodes, links


def _word(line: _Line, unit: GrammarFile) -> Node:
    if "W" not in line.values:
        return NULL
    # HTK writes each byte outside ASCII in octal, and a pronunciation's number in brackets.
    written = re.sub(r"\(\d+\)$", "", line.values["W"].strip('"')).encode()
    data = re.sub(rb"\\(?:([0-3][0-7]{2})|(.))", lambda m: bytes([int(m[1], 8)]) if m[1] else m[2], written)
    try:
        word = data.decode()
    except UnicodeDecodeError as error:
        raise K2garbError("The word is not UTF-8", line.places["W"], "Write its letters in UTF-8") from error
    if word.lstrip("$").startswith(BUILTIN):
        return builtin_slot(word.lstrip("$"), line.places["W"])
    return word_node(word, line.places["W"], unit)


def _score(link: _Line, header: _Line) -> float:
    """Return a link's LM score as a natural logarithm."""
    base = header.number("base", math.e)
    if base > 0:
        return max(min(link.number("l", 0.0) * math.log(base), 1e300), -1e300)
    chance = link.number("l", 1.0)
    return math.log(chance) if chance > 0 else -math.inf
