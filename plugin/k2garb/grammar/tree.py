"""The syntax tree that every grammar format is read into."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple

from k2garb.errors import Place


@dataclass(slots=True, eq=False)
class Token:
    """Text as the user wrote it, of one word or several. It matches each of its spoken readings."""

    text: str
    place: Place | None = None


@dataclass(slots=True, eq=False)
class Wildcard:
    """Any words, or none. Where it is all that fills a slot it needs at least one."""

    optional: bool = True


@dataclass(slots=True, eq=False)
class Ref:
    """A use of the rule stored under ``key``. ``label`` is how a parse shows a rule of another file.

    :param joined: hassil's template lets the next word follow this wildcard without a space.
    """

    key: str
    place: Place | None = None
    label: str | None = None
    joined: bool = False


@dataclass(slots=True, eq=False)
class Tag:
    """Sets the value of the rule around it.

    A ``literal`` is the value itself, and a ``script`` is SISR source. ``number`` reads the rule's words as a
    number and multiplies it by ``content``. An ``opaque`` tag is not understood, and does nothing. The last two
    kinds concern the whole sentence: ``default`` holds slots to add unless they are filled, and ``response`` is
    hassil's key of the answer.
    """

    content: Any
    kind: Literal["literal", "script", "number", "opaque", "default", "response"]
    place: Place | None = None


@dataclass(slots=True, eq=False)
class Series:
    """Items one after another. With none, it matches silence."""

    items: tuple["Node", ...]


@dataclass(slots=True, eq=False)
class Choice:
    """One of the items, in proportion to ``weights`` or else evenly. With none, it never matches."""

    items: tuple["Node", ...]
    weights: tuple[float, ...] | None = None


@dataclass(slots=True, eq=False)
class Repeat:
    """From ``low`` to ``high`` times, or without end. Past ``low``, each has the probability ``again``."""

    item: "Node"
    low: int
    high: int | None
    again: float = 0.5


@dataclass(slots=True, eq=False)
class Slot:
    """Fills a slot with ``value`` or, if that is None, with what the item matched.

    :param scripted: a script sets the slot, and this node only shows which words it came from.
    """

    item: "Node"
    name: str
    value: Any = None
    scripted: bool = False


@dataclass(slots=True, eq=False)
class Network:
    """A graph from state 0 to state 1. Item ``i`` is on the link ``(src, dst, probability) = links[i]``."""

    items: tuple["Node", ...]
    links: tuple[tuple[int, int, float], ...]


Node = Token | Wildcard | Ref | Tag | Series | Choice | Repeat | Slot | Network

NULL = Series(())
VOID = Choice(())
BUILTIN = "builtin."
"""What the key of every built-in rule begins with."""


Role = Literal["name", "list", "wildcard", "custom"]
"""What a hassil rule is, if no plain template: the list ``name``, another list, or the user's own sentences."""


class Condition(NamedTuple):
    """What hassil's sentences ask of the context, by key.

    :param required: the values that a key may have, or None if any will do.
    :param excluded: the values that it may not have.
    :param slots: the slot to which a key's value is copied.
    """

    required: dict[str, list[Any] | None]
    excluded: dict[str, list[Any]]
    slots: dict[str, str]


@dataclass(slots=True, eq=False)
class Rule:
    """A named expansion.

    :param name: its name in its own file; lists and classes are addressed by it.
    :param intent: the intent of a sentence that starts at this rule.
    :param capitals: its file is written in capitals, which therefore mark no initialism.
    :param prefix: with ``suffix``, letters that this copy of a list joins to each of its names.
    :param condition: this copy of a list holds only the names whose context meets it.
    :param rank: a hassil intent's place in alphabetical order, from 1, which settles ties between parses.
    """

    name: str
    body: Node
    place: Place
    intent: str | None = None
    language: str = "en"
    capitals: bool = False
    prefix: str = ""
    suffix: str = ""
    condition: Condition | None = None
    role: Role | None = None
    rank: int = 0


@dataclass(slots=True)
class Tree:
    """Rules by key, and the keys of those at which a sentence may start.

    :param skip_words: phrases that a sentence may hold anywhere, with no meaning.
    :param silences: HTK's marks of silence, which typed sentences may hold too.
    :param locale: the language that the grammar declares, such as ``de``.
    :param name: the name that a JSGF file gives itself, without its package.
    """

    rules: dict[str, Rule]
    roots: list[str]
    skip_words: list[str] = field(default_factory=list)
    silences: list[str] = field(default_factory=list)
    locale: str | None = None
    name: str | None = None


def series(items: Iterable[Node]) -> Node:
    """Return the items in series, or the only one."""
    parts = tuple(items)
    return parts[0] if len(parts) == 1 else Series(parts)


def choice(items: Iterable[Node], weights: Iterable[float] | None = None) -> Node:
    """Return a choice of the items, or the only one."""
    parts = tuple(items)
    if weights is None:
        return parts[0] if len(parts) == 1 else Choice(parts)
    return Choice(parts, tuple(weights))


def optional(item: Node) -> Repeat:
    return Repeat(item, 0, 1)


def children(node: Node) -> tuple[Node, ...]:
    if isinstance(node, (Series, Choice, Network)):
        return node.items
    return (node.item,) if isinstance(node, (Repeat, Slot)) else ()


def walk(node: Node) -> Iterator[Node]:
    """Yield a node and all below it, in written order."""
    stack = [node]
    while stack:
        node = stack.pop()
        yield node
        if not isinstance(node, Token):
            stack.extend(reversed(children(node)))


def rewrite(node: Node, change: Callable[[Node], Node]) -> Node:
    """Return a copy in which each node, from the leaves up, is replaced by ``change(node)``."""
    if isinstance(node, (Series, Choice, Network)):
        node = replace(node, items=tuple(rewrite(item, change) for item in node.items))
    elif isinstance(node, (Repeat, Slot)):
        node = replace(node, item=rewrite(node.item, change))
    return change(node)


def rekey(rule: Rule, keys: Mapping[str, str]) -> Rule:
    """Return a rule whose references follow a change of keys."""

    def change(node: Node) -> Node:
        return replace(node, key=keys[node.key]) if isinstance(node, Ref) and node.key in keys else node

    return replace(rule, body=rewrite(rule.body, change))
