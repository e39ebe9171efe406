"""What is wrong with a grammar."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Literal, NamedTuple

from k2garb.errors import K2garbError, Place
from k2garb.grammar.grammar import Grammar
from k2garb.grammar.link import undefined, undefined_error, with_builtins
from k2garb.grammar.lists import CONTEXT
from k2garb.grammar.net import END, START, Call, build_net
from k2garb.grammar.program import Program
from k2garb.grammar.references import components
from k2garb.grammar.semantics.meaning import Match
from k2garb.grammar.tools.ambiguity import find_ambiguities
from k2garb.grammar.tools.bare_names import find_bare_names
from k2garb.grammar.tree import BUILTIN, VOID, Choice, Rule, Tree


class Finding(NamedTuple):
    """An ``error`` stops a build. A ``warning`` does not."""

    severity: Literal["error", "warning"]
    kind: str
    place: Place
    message: str

    def __str__(self) -> str:
        return f"{self.place}: {self.severity}: {self.message} [{self.kind}]"


def link_leniently(tree: Tree) -> tuple[Grammar, list[Finding]]:
    """Return a grammar in which undefined rules never match, and a finding for each."""
    tree, program = with_builtins(tree)
    rules = dict(tree.rules)
    findings: list[Finding] = []
    for ref in undefined(program):
        place = ref.place or tree.rules[tree.roots[0]].place
        rules[ref.key] = Rule(ref.key, VOID, place)
        # Suggesting a name compares with every rule, so only the first few get one.
        error = undefined_error([ref], tree if len(findings) < 20 else Tree({}, []))
        findings.append(_error("undefined", error, place))
    return Grammar(replace(tree, rules=rules), program), findings


def check_grammar(grammar: Grammar, can_spell: Callable[[str], bool] | None = None) -> list[Finding]:
    """Find unused, unreachable and dead rules, unread tags, unspellable words and double meanings."""
    main = grammar.main_rule
    findings = [*_idle_rules(grammar), *_dead_rules(grammar), *_bare_names(grammar)]
    findings += [Finding("warning", *caution) for caution in grammar.cautions]
    for word, place in grammar.words.items():
        if can_spell and not can_spell(word):
            message = f"The model cannot spell {word!r}. Write it as it sounds, or add it to a lexicon."
            findings.append(Finding("error", "unspellable", place, message))
    try:
        grammar.to_fsa()
        findings += _double_meanings(grammar)
    except K2garbError as error:
        findings.append(_error("too-large", error, main.place))
    return findings


def in_order(findings: Iterable[Finding]) -> list[Finding]:
    """Sort findings by place, dropping repeats."""
    return sorted(set(findings), key=lambda f: (f.place.path, f.place.line or 0, f.place.column or 0, f.message))


def _error(kind: str, error: K2garbError, place: Place) -> Finding:
    return Finding("error", kind, error.place or place, f"{error.cause}. {error.remedy}.")


def _idle_rules(grammar: Grammar) -> Iterator[Finding]:
    """Rules of other files are left alone, since a library need not be used in full."""
    program, rules = grammar.program, grammar.tree.rules
    reached = {(rules[key].name, rules[key].place) for key in program.reached(grammar.tree.roots)}
    used = {name for key in rules for name in program.uses(key) if name != key}
    for key, rule in rules.items():
        if (rule.name, rule.place) in reached or rule.place.path != grammar.main_rule.place.path:
            continue
        if key not in used:
            yield Finding("warning", "unused", rule.place, f"The rule {rule.name} is unused. Use it or remove it.")
        elif not key.startswith(BUILTIN):
            message = f"The rule {rule.name} is unreachable: only rules outside every sentence refer to it."
            yield Finding("warning", "unreachable", rule.place, message)


def _dead_rules(grammar: Grammar) -> Iterator[Finding]:
    program, roots = grammar.program, grammar.tree.roots
    alive: set[str] = set()
    filled = {rule.name for rule in program.rules.values() if rule.condition and _is_filled(rule)}
    for group in components(roots, program.uses):
        waiting = {key: _links(program, key) for key in group}
        while done := [key for key, links in waiting.items() if _gets_through(links, alive)]:
            alive.update(done)
            waiting = {key: links for key, links in waiting.items() if key not in alive}
        for key in waiting:
            rule = program.rules[key]
            if rule.prefix or rule.suffix:
                continue
            if rule.name.startswith(CONTEXT):
                message = f"Some sentences need the caller's {rule.name.removeprefix(CONTEXT)}. Give it with --context."
                yield from [Finding("warning", "empty", rule.place, message)] if rule.name not in filled else ()
            elif not program.uses(key):
                if rule.name in filled:
                    continue  # Only this copy of the list is empty: no name has the domain that it needs.
                message = f"The rule {rule.name} is empty, so what needs it cannot be said. Fill it with --list."
                yield Finding("warning", "empty", rule.place, message)
            else:
                why = "its recursion never ends" if key in program.loops else "it needs an empty rule"
                yield Finding("warning", "dead", rule.place, f"The rule {rule.name} can never be said: {why}.")


def _is_filled(rule: Rule) -> bool:
    return not isinstance(rule.body, Choice) or bool(rule.body.items)


def _links(program: Program, key: str) -> Mapping[int, list[tuple[int, str | None]]]:
    """Return each state's ways on in a rule as it was written, with the rule that each needs."""
    net = build_net(program.rules[key], False, ()) if key in program.loops else program.net(Call(key))
    links: dict[int, list[tuple[int, str | None]]] = {}
    for src, dst, label, _, _ in net.arcs:
        links.setdefault(src, []).append((dst, label.key if isinstance(label, Call) else None))
    return links


def _gets_through(links: Mapping[int, list[tuple[int, str | None]]], alive: set[str]) -> bool:
    def following(state: int) -> list[int]:
        return [dst for dst, needed in links.get(state, ()) if needed is None or needed in alive]

    return any(END in group for group in components([START], following))


def _bare_names(grammar: Grammar) -> Iterator[Finding]:
    for place, name in find_bare_names(grammar.program, grammar.tree.roots):
        message = f"The template can be only {{{name}}}, so merely saying one is a command. Make another word required."
        yield Finding("warning", "bare-name", place, message)


def _double_meanings(grammar: Grammar) -> Iterator[Finding]:
    def show(match: Match) -> str:
        return f"{match.intent or ''} {json.dumps(match.slots, ensure_ascii=False)}".strip()

    places = {grammar.tree.rules[key].intent: grammar.tree.rules[key].place for key in grammar.tree.roots}
    clashes, whole = find_ambiguities(grammar)
    for words, chosen, other in clashes:
        message = f'"{" ".join(words)}" is ambiguous: it is read as {show(chosen)}, but could be {show(other)}.'
        yield Finding("warning", "ambiguous", places.get(other.intent, grammar.main_rule.place), message)
    if not whole:
        message = "The search for sentences with two meanings stopped early. Check parts of it with --rule."
        yield Finding("warning", "unfinished", grammar.main_rule.place, message)
