"""YAML values that know their place. Words stay as typed: ``no`` and ``007`` are only text."""

from typing import Any, NamedTuple

import yaml

from k2garb.errors import K2garbError, Place


class Value(NamedTuple):
    """A node of a YAML or JSON file."""

    node: yaml.Node
    path: str

    @classmethod
    def parse(cls, text: str, path: str) -> "Value":
        try:
            node = yaml.compose(text, yaml.SafeLoader)
        except (yaml.YAMLError, RecursionError) as error:
            mark = getattr(error, "problem_mark", None)
            cause = f"This is not YAML: {getattr(error, 'problem', None) or 'it cannot be read'}"
            raise K2garbError(
                cause, Place(path, mark and mark.line + 1), "Check its indents and quotes"
            ) from error
        if node is None:
            raise K2garbError("The file is empty", Place(path), "Write 'name: value' lines in it")
        return cls(node, path)

    @property
    def place(self) -> Place:
        return Place(self.path, self.node.start_mark.line + 1)

    @property
    def is_mapping(self) -> bool:
        return isinstance(self.node, yaml.MappingNode)

    @property
    def is_scalar(self) -> bool:
        return isinstance(self.node, yaml.ScalarNode)

    def text(self) -> str:
        if not self.is_scalar:
            raise K2garbError("Expected one value here", self.place, "Put it in quotes if it has a colon")
        return str(self.node.value)

    def typed(self) -> Any:
        """Return a number, boolean, string or None."""
        text = self.text()
        try:
            value = yaml.constructor.SafeConstructor().construct_object(self.node)
            return float(text) if isinstance(value, str) else value  # YAML takes 1e-3 for a string.
        except (ValueError, yaml.YAMLError):
            return text

    def items(self) -> list["Value"]:
        """Return a list's items. One value is a list of one, and nothing is an empty list."""
        if isinstance(self.node, yaml.SequenceNode):
            return [Value(node, self.path) for node in self.node.value]
        return [self] if self.node.value else []

    def pairs(self) -> list[tuple["Value", "Value"]]:
        """Return a mapping's keys and values."""
        if not self.is_mapping and self.node.value:
            raise K2garbError("Expected 'name: value' lines here", self.place, "Check the colons and indents")
        pairs: dict[str, tuple[Value, Value]] = {}
        for key, value in (tuple(Value(node, self.path) for node in pair) for pair in self.node.value):
            if key.text() in pairs:
                raise K2garbError(f"{key.text()} is given twice", key.place, "Keep one")
            pairs[key.text()] = key, value
        return list(pairs.values())
