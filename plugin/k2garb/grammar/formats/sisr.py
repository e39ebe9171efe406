"""Finding which words a script's slots come from.

In ``$size {out.size = rules.size}`` and ``large {out.size = "L"}`` that is plain from the text. Those words
are wrapped in a scripted slot, so that the slot gets its own times and confidence. Any other slot is taken
to come from the whole sentence.
"""

import re
from dataclasses import replace

from k2garb.grammar.formats.grammar_file import GrammarFile
from k2garb.grammar.references import outline
from k2garb.grammar.semantics.script import Statement, read_script
from k2garb.grammar.semantics.values import Scope, plain
from k2garb.grammar.tree import Node, Ref, Series, Slot, Tag, Token, rewrite, series, walk

_COPY = re.compile(r"(?:rules|meta)\.(?:latest\(\)|(\w+))(?:\.text)?|\$(?:\$|(\w+))")
_CONSTANT = re.compile(r""""[^"]*"|'[^']*'|-?[\d.]+|true|false""")


def mark_slots(unit: GrammarFile) -> None:
    for rule in unit.rules.values():
        if any(tag.kind == "script" for tag in outline(rule).tags):
            rule.body = rewrite(rule.body, _mark)


def _mark(node: Node) -> Node:
    if not isinstance(node, Series):
        return node
    items: list[Node] = []
    for item in node.items:
        if isinstance(item, Tag) and item.kind == "script":
            for statement in read_script(item.content):
                if len(statement.target) == 2 and statement.target[0] == "out":
                    _mark_source(items, statement)
        items.append(item)
    return Series(tuple(items))


def _mark_source(items: list[Node], statement: Statement) -> None:
    """Wrap, in place, the items before a tag that one of its statements takes its value from."""
    slot = statement.target[1]
    if slot == "intent":
        return
    if _CONSTANT.fullmatch(statement.source):
        start = len(items)
        while start and not isinstance(items[start - 1], Tag):
            start -= 1
        nodes = list(walk(Series(tuple(items[start:]))))
        if any(isinstance(node, Token) for node in nodes) and not any(isinstance(n, (Ref, Slot)) for n in nodes):
            value = plain(statement.value(Scope(lambda name: "")))
            items[start:] = [Slot(series(items[start:]), slot, value, scripted=True)]
    elif copy := _COPY.fullmatch(statement.source):
        name = copy[1] or copy[2]

        def is_source(node: Node) -> bool:
            return isinstance(node, Ref) and name in (None, re.split("[#.]", node.key)[-1])

        def wrap(node: Node) -> Node:
            return Slot(replace(node), slot, scripted=True) if is_source(node) else node

        for index in range(len(items) - 1, max(len(items) - 100, 0) - 1, -1):
            nodes = list(walk(items[index]))
            if any(map(is_source, nodes)):
                if sum(isinstance(node, Slot) for node in nodes) < 20:
                    items[index] = rewrite(items[index], wrap)
                return
