"""What each rule refers to, and the limits on a tree's size."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import NamedTuple, TypeVar

from k2garb.errors import K2garbError
from k2garb.grammar.tree import Node, Ref, Repeat, Rule, Slot, Tag, Token, Wildcard, children

MAX_NESTING = 100
MAX_REPEAT = 1000
MAX_ITEMS = 5_000_000
"""Of all rules together, with repeats written out."""

Key = TypeVar("Key", bound=Hashable)


class Outline(NamedTuple):
    """What one rule holds. ``size`` counts items with repeats written out."""

    refs: list[Ref]
    slots: list[Slot]
    tags: list[Tag]
    has_words: bool
    has_wildcard: bool
    size: int


def outline(rule: Rule) -> Outline:
    """Survey a rule, refusing one that is past a limit."""
    refs, slots, tags = [], [], []
    has_words = has_wildcard = False
    size = 0
    stack: list[tuple[Iterable[Node], int, int]] = [((rule.body,), 1, 0)]
    while stack:
        nodes, copies, depth = stack.pop()
        if depth > 2 * MAX_NESTING + 10:
            raise K2garbError(f"The rule {rule.name} is nested too deeply", rule.place, "Split it into rules")
        for node in nodes:
            size += copies
            if isinstance(node, Token):
                has_words = True
            elif isinstance(node, Ref):
                refs.append(node)
            elif isinstance(node, Tag):
                tags.append(node)
            elif isinstance(node, Wildcard):
                has_wildcard = True
            else:
                if isinstance(node, Slot):
                    slots.append(node)
                times = max(node.high or node.low, 1) if isinstance(node, Repeat) else 1
                stack.append((children(node), copies * times, depth + 1))
        check_size(size, rule)
    return Outline(refs, slots, tags, has_words, has_wildcard, size)


def check_size(size: int, rule: Rule) -> None:
    if size > MAX_ITEMS:
        cause = f"With its repeats written out, the rule {rule.name} takes the grammar past {MAX_ITEMS:,} items"
        raise K2garbError(cause, rule.place, "Lower the repeat counts, or repeat without an upper limit")


def components(starts: Iterable[Key], following: Callable[[Key], Iterable[Key]]) -> Iterator[list[Key]]:
    """Yield the strongly connected components reached from ``starts``, each after those that it leads to."""
    low: dict[Key, float] = {}
    open_keys: list[Key] = []
    for start in starts:
        if start in low:
            continue
        low[start] = 0
        open_keys.append(start)
        path = [(start, 0, iter(following(start)))]
        while path:
            key, position, rest = path[-1]
            for child in rest:
                if child not in low:
                    low[child] = len(open_keys)
                    path.append((child, len(open_keys), iter(following(child))))
                    open_keys.append(child)
                    break
                low[key] = min(low[key], low[child])
            else:
                path.pop()
                if low[key] < position:
                    low[path[-1][0]] = min(low[path[-1][0]], low[key])
                else:
                    group = open_keys[position:]
                    del open_keys[position:]
                    low.update(dict.fromkeys(group, float("inf")))
                    yield group
