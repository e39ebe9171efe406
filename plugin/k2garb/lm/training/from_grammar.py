"""What an n-gram takes from a grammar: classes from its rules, and its phrase boundaries."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from k2garb.errors import K2garbError
from k2garb.fsa import Fsa
from k2garb.grammar import Grammar
from k2garb.grammar.lists import Entries, list_entries
from k2garb.grammar.tree import Choice, Node, Ref, Rule, Series, Slot, Token, Tree, rewrite
from k2garb.lm.classes import Classes, WordClass
from k2garb.lm.training.garbage import BOUNDARY
from k2garb.result import GARB
from k2garb.text.spoken import spoken_words

LONG_LIST = 30
"""A rule with this many alternatives is a list, even if it fills no slot."""


def rule_class(grammar: Grammar, name: str) -> WordClass:
    """Return a rule as a class. It may be empty."""
    fsa = grammar.rule_fsa(name)
    if np.isfinite(fsa.final[0]):
        place = next(rule.place for key, rule in grammar.tree.rules.items() if name in (key, rule.name))
        raise K2garbError(
            f"The rule {name} can match no words at all, so it cannot be a class",
            place,
            "Make it optional where it is used instead",
        )
    return WordClass(name, fsa)


def list_classes(grammar: Grammar) -> list[WordClass]:
    """Return the rules that make good classes: those that are just what fills a slot, and long lists."""
    program, rules = grammar.program, grammar.tree.rules
    reached = list(program.reached(grammar.tree.roots))
    fillers = {slot.item.key for key in reached for slot in program.outlines[key].slots if isinstance(slot.item, Ref)}
    namesakes = defaultdict(list)
    for key, rule in rules.items():
        namesakes[rule.name].append(key)
    classes = {}
    for key in reached:
        body, name = rules[key].body, rules[key].name
        long = isinstance(body, Choice) and len(body.items) >= LONG_LIST and not program.uses(key)
        wanted = long or key in fillers or isinstance(body, Slot)
        if wanted and name not in classes and set(namesakes[name]).isdisjoint(grammar.tree.roots):
            fsa, *others = map(grammar.rule_fsa, namesakes[name])
            if not np.isfinite(fsa.final[0]) and GARB not in fsa.symbols and all(_same(fsa, each) for each in others):
                classes[name] = WordClass(name, fsa)
    return list(classes.values())


def _same(fsa: Fsa, other: Fsa) -> bool:
    """Whether two rules of one name, as in the grammars of two dialogue states, were written alike."""
    names = ("symbols", "src", "dst", "label", "cost", "final")
    return all(np.array_equal(getattr(fsa, name), getattr(other, name)) for name in names)


def renewed_classes(
    classes: Classes, lists: Mapping[str, Entries], grammar: Grammar | None, mixed: bool, locale: str
) -> Classes:
    """Return the classes that new lists change.

    :param grammar: if it has rules with their names, the grammar that already holds them.
    :param mixed: whether the grammar is itself a part of the model, so that a rule need not be a class.
    """
    names = [each.name for each in classes.values()]
    rules = {rule.name: key for key, rule in grammar.tree.rules.items()} if grammar else {}
    renewed, reached = [], set()
    for name in names:
        if grammar and name in rules:
            used = lists.keys() & {grammar.tree.rules[key].name for key in grammar.program.reached([rules[name]])}
            renewed += [rule_class(grammar, name)] if used else []
            reached |= used
        elif name in lists:
            renewed.append(_class_of_entries(name, lists[name], locale))
            reached.add(name)
    for name in lists.keys() - reached - (rules.keys() if mixed else set()):
        remedy = f"Name one of its classes ({', '.join(names) or 'it has none'}), or build with --class-rule"
        raise K2garbError(f"The language has no class {name!r} to replace", remedy=remedy)
    return Classes(renewed)


def _class_of_entries(name: str, entries: Entries, locale: str) -> WordClass:
    values = {" ".join(entry.name.split()): entry.value for entry in list_entries(entries, name)}
    each = WordClass.of(name, [member for member in values if spoken_words(member, locale)], language=locale)
    written = each.values or {}
    return replace(each, values={said: m if values[m] is None else values[m] for said, m in written.items()})


def fsa_with_boundaries(grammar: Grammar, classes: Sequence[str]) -> Fsa:
    """Return the grammar's automaton with a ``BOUNDARY`` arc on either side of each slot and rule."""
    name = BOUNDARY[1:-1]

    def bounded(node: Node) -> Node:
        # Nothing may follow a recursive use of a rule, or the grammar would not be finite-state.
        phrase = node.item if isinstance(node, Slot) else node
        if isinstance(phrase, Ref) and phrase.key in grammar.program.loops:
            return node
        return Series((Ref(name), node, Ref(name))) if isinstance(node, Ref | Slot) else node

    rules = {key: replace(rule, body=rewrite(rule.body, bounded)) for key, rule in grammar.tree.rules.items()}
    rules[name] = Rule(name, Token("boundary"), grammar.main_rule.place)
    return Grammar(Tree(rules, grammar.tree.roots)).to_fsa([*classes, name])
