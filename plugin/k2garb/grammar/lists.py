"""Lists of names as rules, and the context that decides which sentences may use a name."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from k2garb.errors import K2garbError
from k2garb.grammar.tree import VOID, Choice, Condition, Node, Rule, Series, Tag, Token
from k2garb.text.spoken import in_capitals, spoken_words

CONTEXT = "context."
"""The list ``context.area`` holds the caller's area, and likewise for any other key of hassil's context."""

PLACES = ("area", "floor")
HOME_LISTS = ("name", *PLACES)
"""The lists that Home Assistant supplies when it runs."""

_NO_CONTEXT: Mapping[str, Any] = {}


@dataclass(frozen=True, slots=True, eq=False)
class ListEntry:
    """A name in a list. Entries are hashable, and equal if their JSON is, so ``True`` differs from ``1``.

    :param value: what its slot returns, if not the name itself. It is any JSON value.
    :param context: what hassil's sentences may require or exclude, such as ``{"domain": "lock"}``.
    """

    name: str
    value: Any = None
    context: Mapping[str, Any] = field(default_factory=dict)

    def __str__(self) -> str:
        return self.name

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ListEntry) and self._identity() == other._identity()

    def __hash__(self) -> int:
        return hash(self.name)

    def _identity(self) -> tuple[str, str]:
        is_plain = self.value is None and not self.context
        return self.name, "" if is_plain else json.dumps([self.value, dict(self.context)], default=repr)


Entries = Iterable[str | ListEntry | Mapping[str, Any]] | Mapping[str, Any]
"""Names, a mapping from names to their slots' values, or entries as :func:`list_entries` describes them."""


def list_entries(entries: Entries, name: str = "") -> tuple[ListEntry, ...]:
    """Return a list in its one hashable form. ``name`` is what an error calls the list.

    An entry may be a mapping in hassil's form, with ``in``, ``out`` and ``context``, or a Home Assistant entity, with
    ``name``, ``aliases``, ``device_class``, and either ``domain`` or ``entity_id``.
    """
    if isinstance(entries, (str, bytes)) or not isinstance(entries, Iterable):
        raise K2garbError(f"The list {name} is one string or value", remedy='Give a list of names, as in ["tea"]')
    if isinstance(entries, Mapping):
        return tuple(ListEntry(str(key), value) for key, value in entries.items() if key is not None)
    found: list[ListEntry] = []
    for entry in entries:
        if isinstance(entry, str):
            found.append(ListEntry(entry, None, _NO_CONTEXT))
        elif isinstance(entry, ListEntry):
            found.append(entry)
        elif isinstance(entry, Mapping):
            found += _described(entry, name)
        elif entry is not None:
            found.append(ListEntry(str(entry)))
    return tuple(found)


def _described(fields: Mapping[str, Any], list_name: str) -> list[ListEntry]:
    """Return an entry for the name and for each alias."""
    name, context = fields.get("in", fields.get("name")), fields.get("context") or {}
    aliases = fields.get("aliases") or []
    if name is None or not isinstance(context, Mapping) or not isinstance(aliases, (list, tuple, set)):
        remedy = 'Write it like {"name": "Front Door", "domain": "lock", "aliases": ["main door"]}'
        raise K2garbError(f"The list {list_name} has the entry {fields!r:.80}", remedy=remedy)
    context = _entity_context(fields, list_name) | dict(context)
    value = fields.get("out")
    others = (ListEntry(str(alias), str(name) if value is None else value, context) for alias in aliases)
    return [ListEntry(str(name), value, context), *others]


def _entity_context(fields: Mapping[str, Any], list_name: str) -> dict[str, str]:
    """Return an entity's domain and device class in lower case, so that sentences which exclude lock exclude Lock."""
    domain, dot, _ = str(fields.get("entity_id") or fields.get("id")).partition(".")
    stated = {"domain": fields.get("domain") or (dot and domain), "device_class": fields.get("device_class") or ""}
    for key, value in stated.items():
        if not isinstance(value, str):
            raise K2garbError(f"The list {list_name} has the {key} {value!r:.80}", remedy="Give one word")
    return {key: value.strip().lower() for key, value in stated.items() if value.strip()}


def list_rule(rule: Rule, entries: Iterable[ListEntry]) -> Rule:
    """Return ``rule`` as an even choice of the names that its condition allows, without blank and repeated ones."""
    if rule.condition and rule.name.startswith(CONTEXT):
        return replace(rule, body=context_body(rule.name, rule.condition, entries))
    items: dict[str, Node] = {}
    for entry in entries:
        text = " ".join(entry.name.split())
        if text in items or not (text[:1].isalnum() or spoken_words(text, rule.language)):
            continue
        if rule.condition is None:
            items[text] = list_item(text, entry.value, rule.prefix, rule.suffix)
            continue
        _check_domain(entry, rule.name, rule.condition)
        if allows(rule.condition, entry.context):
            item = list_item(text, entry.value, rule.prefix, rule.suffix)
            items[text] = with_copied_context(item, rule.condition, entry.context)
    return replace(rule, body=Choice(tuple(items.values())), capitals=in_capitals(items))


def _check_domain(entry: ListEntry, list_name: str, condition: Condition) -> None:
    """The same intent turns off a lamp and unlocks a door, so a name's domain is never assumed."""
    if not _value_of(entry.context, "domain") and "domain" in condition.required | condition.excluded:
        raise K2garbError(
            f"{entry.name!r:.80} in the list {list_name} has no domain, and the sentences depend on it",
            remedy='Write each entry like {"name": "Front Door", "domain": "lock"}, in Python, YAML or JSON, '
            "or give a table with the columns name and domain",
        )


def list_item(text: str, value: Any, prefix: str = "", suffix: str = "") -> Node:
    """Return a name with letters joined to it. Its value is ``value`` or, if that is None, the bare name."""
    if value is None and not prefix and not suffix:
        return Token(text)
    return Series((Token(prefix + text + suffix), Tag(text if value is None else value, "literal")))


def allows(condition: Condition, context: Mapping[str, Any]) -> bool:
    """Tell whether a context has every required key, with a required value, and no excluded value."""
    for key, values in condition.required.items():
        if (given := _value_of(context, key)) is None or (values is not None and given not in values):
            return False
    return not any(key in context and _value_of(context, key) in values for key, values in condition.excluded.items())


def with_copied_context(item: Node, condition: Condition, context: Mapping[str, Any]) -> Node:
    """Return an item that also fills the slots which a condition takes from the context."""
    if not condition.slots:
        return item
    return Series((item, Tag({slot: _value_of(context, key) for key, slot in condition.slots.items()}, "default")))


def context_body(name: str, condition: Condition, entries: Iterable[ListEntry] = ()) -> Node:
    """Return a node that matches silence if the caller's context meets a condition, and otherwise never matches."""
    values = [entry.name if entry.value is None else entry.value for entry in entries]
    if len(values) > 1:
        raise K2garbError(f"{name} has {len(values)} values", remedy="Give one, or none")
    context = {name.removeprefix(CONTEXT): value for value in values}
    return with_copied_context(Series(()), condition, context) if allows(condition, context) else VOID


def context_lists(context: Mapping[str, Any]) -> dict[str, tuple[ListEntry, ...]]:
    """Return the caller's context, such as ``{"area": "Kitchen"}``, as lists."""
    for key, value in context.items():
        if isinstance(value, (list, tuple)):
            raise K2garbError(f"The context's {key} is a list", remedy='Give one value, as in {"area": "Kitchen"}')
    return {CONTEXT + key: () if value is None else (ListEntry(str(value), value),) for key, value in context.items()}


def _value_of(context: Mapping[str, Any], key: str) -> Any:
    value = context.get(key)
    return value.get("value") if isinstance(value, Mapping) else value
