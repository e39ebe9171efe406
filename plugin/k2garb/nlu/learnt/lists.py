"""Finding the members of a domain's lists among words."""

from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from k2garb.grammar import Grammar, builtin_grammar
from k2garb.grammar.tree import Ref
from k2garb.nlu.parser import Domain

_LONGEST_MEMBER = 12

builtin_rule = cache(builtin_grammar)
_by_intent: WeakKeyDictionary[Grammar, dict[str | None, Grammar]] = WeakKeyDictionary()


class Listed(NamedTuple):
    """Words that are in a list, which is named ``slot NAME`` if the grammar has it and otherwise ``class NAME``."""

    source: str
    value: Any
    start: int
    end: int


def find_listed(words: Sequence[str], domain: Domain) -> list[Listed]:
    """Return every stretch of words that is in one of the domain's lists."""
    found = _slot_values(words, domain.grammar) if domain.grammar else []
    phrases = phrases_in(words) if domain.classes else []
    for each in domain.classes:
        source, members = f"class {each.name}", each.values or {}
        if each.builtin:
            rule = builtin_rule(each.builtin, each.locale)
            found += [Listed(source, *rest) for _, *rest in rule.find_values(words)]
        found += [Listed(source, members[text], start, end) for text, start, end in phrases if text in members]
    return found


def listed_for(intent: str | None, words: Sequence[str], listed: Sequence[Listed], domain: Domain) -> Sequence[Listed]:
    """Narrow what is listed to one intent's own rules, since a slot of one name may have two ranges."""
    grammar = domain.grammar
    roots = [key for key in grammar.tree.roots if grammar.tree.rules[key].intent == intent] if grammar else []
    if not grammar or not listed or len(roots) in (0, len(grammar.tree.roots)):
        return listed
    parts = _by_intent.setdefault(grammar, {})
    part = parts.get(intent) or parts.setdefault(intent, grammar.with_roots(roots))
    own = {f"slot {name}" for name in part.slot_names}
    return [*_slot_values(words, part), *(each for each in listed if each.source not in own)]


def replaced_sources(domain: Domain) -> set[str]:
    """Return the lists that were given at run time, and the grammar's slots that they fill."""
    sources = {f"class {name}" for name in domain.replaced}
    if grammar := domain.grammar:
        program, rules = grammar.program, grammar.tree.rules
        for key in program.reached(grammar.tree.roots):
            for slot in program.outlines[key].slots:
                fillers = program.reached([slot.item.key]) if isinstance(slot.item, Ref) else ()
                if any(rules[each].name in domain.replaced for each in (key, *fillers)):
                    sources.add(f"slot {slot.name}")
    return sources


def phrases_in(words: Sequence[str]) -> list[tuple[str, int, int]]:
    """Return each stretch that is short enough to be a member of a list: its text, start and end."""
    spans = ((start, end) for end in range(len(words) + 1) for start in range(max(0, end - _LONGEST_MEMBER), end))
    return [(" ".join(words[start:end]), start, end) for start, end in spans]


def _slot_values(words: Sequence[str], grammar: Grammar) -> list[Listed]:
    return [Listed(f"slot {name}", *rest) for name, *rest in grammar.find_values(words)]
