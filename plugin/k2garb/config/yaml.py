"""YAML with places. A scalar is text unless a value is asked for, so the words "on" and "no" stay words."""

import json
from typing import Any, cast

import yaml

from k2garb.decimals import read_number
from k2garb.errors import K2garbError, Place

MAX_DEPTH = 100
MAX_NODES = 10_000_000

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


class Yaml:
    """A node of a YAML file. Each accessor refuses a node of another shape, naming its place."""

    __slots__ = ("node", "path")

    def __init__(self, node: yaml.Node, path: str) -> None:
        self.node, self.path = node, path

    @classmethod
    def parse(cls, text: str, path: str) -> "Yaml":
        """Read a text that holds more than comments."""
        try:
            _check_limits(text, path)
            return cls(cast(yaml.Node, yaml.compose(text, _LOADER)), path)
        except yaml.YAMLError as error:
            mark = getattr(error, "problem_mark", None)
            cause = f"The YAML is not well formed: {getattr(error, 'problem', None) or error}"
            remedy = "Indent with spaces, and put quotes around each sentence"
            raise K2garbError(cause, _place(mark, path) if mark else Place(path, 1, 1), remedy) from error

    @property
    def place(self) -> Place:
        """Where the node's content starts, inside any quotes."""
        return _place(self.node.start_mark, self.path, getattr(self.node, "style", None) in ("'", '"'))

    @property
    def is_scalar(self) -> bool:
        return isinstance(self.node, yaml.ScalarNode)

    @property
    def is_mapping(self) -> bool:
        return isinstance(self.node, yaml.MappingNode)

    def text(self) -> str:
        if not self.is_scalar:
            raise K2garbError("Expected text", self.place, "Put quotes around it if it begins with [ or {")
        return str(self.node.value)

    def items(self) -> list["Yaml"]:
        if isinstance(self.node, yaml.SequenceNode):
            return [Yaml(item, self.path) for item in self.node.value]
        if self.node.value:
            raise K2garbError("Expected a list", self.place, "Put each item on a line that begins with '- '")
        return []

    def members(self) -> dict[str, "Yaml"]:
        if not isinstance(self.node, yaml.MappingNode):
            if self.node.value:
                raise K2garbError("Expected names with values", self.place, "Write each as name: value")
            return {}
        merged, own = {}, {}
        for pair in self.node.value:
            key, value = Yaml(pair[0], self.path), Yaml(pair[1], self.path)
            if key.text() == "<<":
                for other in reversed(value.items()) if isinstance(pair[1], yaml.SequenceNode) else [value]:
                    merged.update(other.members())
            elif key.text() in own:
                raise K2garbError(f"{key.text()} is given twice", key.place, "Join the two, or rename one")
            else:
                own[key.text()] = value
        return merged | own

    def member(self, name: str) -> "Yaml":
        if (found := self.members().get(name)) is None:
            raise K2garbError(f"There is no {name} here", self.place, f"Add '{name}:', or check the indentation")
        return found

    def section(self, name: str) -> dict[str, "Yaml"]:
        """Return the members of an optional member."""
        members = self.members()
        return members[name].members() if name in members else {}

    def value(self) -> Any:
        """Return the node as JSON, with YAML's own types."""
        try:
            data = yaml.constructor.SafeConstructor().construct_document(self.node)
            return data if isinstance(data, str) else json.loads(json.dumps(data, default=str, allow_nan=False))
        except (yaml.YAMLError, ValueError, TypeError, LookupError, AttributeError) as error:
            raise K2garbError("This value cannot be read", self.place, "Put quotes around it") from error

    def number(self) -> float:
        if abs(number := read_number(self.text(), self.place)) >= 1e15:
            raise K2garbError(f"{self.text()[:40]!r} is not a number below 10^15", self.place, "Write a smaller one")
        return number


def _place(mark: Any, path: str, shift: int = 0) -> Place:
    return Place(path, mark.line + 1, mark.column + 1 + shift)


def _check_limits(text: str, path: str) -> None:
    """Refuse deep nesting and aliases that multiply, before anything recursive sees them."""
    sizes: dict[str | None, tuple[int, int]] = {}  # Nodes and depth, by anchor.
    opened: list[list[Any]] = [[None, 0, 0]]  # Anchor, nodes before it, and the greatest depth inside.
    total = 0
    for event in yaml.parse(text, _LOADER):
        total += 1
        if isinstance(event, yaml.ScalarEvent):
            total += len(event.value) // 16
            sizes[event.anchor] = (len(event.value) // 16, 0)
            continue
        if isinstance(event, yaml.CollectionStartEvent):
            sizes.pop(event.anchor, None)
            opened.append([event.anchor, total, len(opened)])
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before, deepest = opened.pop()
            sizes[anchor] = (total - before, deepest - len(opened) + 1)
            opened[-1][2] = max(opened[-1][2], deepest)
        elif isinstance(event, yaml.AliasEvent):
            if event.anchor not in sizes:
                cause = f"The alias *{event.anchor} comes before its anchor is complete"
                raise K2garbError(cause, _place(event.start_mark, path), "Define it first, or use quotes")
            total += sizes[event.anchor][0]
            opened[-1][2] = max(opened[-1][2], len(opened) + sizes[event.anchor][1])
        if opened[-1][2] > MAX_DEPTH or total > MAX_NODES:
            cause = f"The YAML is over {MAX_DEPTH} deep, or over {MAX_NODES:,} nodes with its aliases"
            raise K2garbError(cause, _place(event.start_mark, path), "Flatten it, and use rules for shared parts")
