"""Lists of names as rules."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from k2garb.errors import K2garbError
from k2garb.grammar.bulk import in_bulk
from k2garb.grammar.tree import Choice, Node, Rule, Series, Tag, Token
from k2garb.text.spoken import in_capitals, spoken_words

Entries = Iterable[str] | Mapping[str, Any]
"""Names, or a mapping from each name to the value that its slot returns."""


@in_bulk()
def list_rule(rule: Rule, entries: Entries) -> Rule:
    """Return ``rule`` as an even choice of names. Blank and repeated ones are left out."""
    if isinstance(entries, (str, bytes)):
        raise K2garbError(f"The list {rule.name} is one string", remedy="Give a list of names")
    values = entries if isinstance(entries, Mapping) else dict.fromkeys(entries)
    items: dict[str, Node] = {}
    for name, value in values.items():
        text = " ".join(str(name).split())
        if name is not None and (text[:1].isalnum() or spoken_words(text, rule.language)):
            items.setdefault(text, list_item(text, value, rule.prefix, rule.suffix))
    return replace(rule, body=Choice(tuple(items.values())), capitals=in_capitals(items))


def list_item(text: str, value: Any, prefix: str = "", suffix: str = "") -> Node:
    """Return a name with letters joined to it. Its value is ``value`` or, if that is None, the bare name."""
    if value is None and not prefix and not suffix:
        return Token(text)
    return Series((Token(prefix + text + suffix), Tag(text if value is None else value, "literal")))
