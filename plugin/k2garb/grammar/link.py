"""Making trees whole: checking references, and joining several."""

from collections.abc import Sequence
from dataclasses import replace
from difflib import get_close_matches

from k2garb.errors import K2garbError, Place
from k2garb.grammar.net import Call
from k2garb.grammar.program import Program
from k2garb.grammar.references import outline
from k2garb.grammar.tree import BUILTIN, Ref, Rule, Tree, rekey


def link(tree: Tree, earlier: Program | None = None) -> tuple[Tree, Program]:
    """Return a tree and its program, or refuse undefined rules and self-embedding."""
    tree, program = with_builtins(tree, earlier)
    if missing := undefined(program):
        raise undefined_error(missing, tree)
    for key in program.reached(tree.roots):
        if key in program.loops and key == program.loops[key][0]:
            program.net(Call(key))
    return tree, program


def with_builtins(tree: Tree, earlier: Program | None = None) -> tuple[Tree, Program]:
    """Return a tree with the built-in rules that it uses, and its program."""
    program = Program(tree, earlier)
    waiting = [
        (ref, tree.rules[key].language)
        for key, each in program.outlines.items()
        for ref in each.refs
        if ref.key.startswith(BUILTIN) and ref.key not in tree.rules
    ]
    if not waiting:
        return tree, program
    from k2garb.grammar.builtin import builtin_rule

    waiting.sort(key=lambda use: use[0].place or ())
    rules = dict(tree.rules)
    for ref, language in waiting:
        if ref.key in rules:
            _check_language(rules[ref.key], language, ref.place)
        elif rule := builtin_rule(ref.key, ref.place or Place("<builtin>"), language):
            rules[ref.key] = rule
            waiting += [(inner, language) for inner in outline(rule).refs]
    tree = replace(tree, rules=rules)
    return tree, Program(tree, program)


def _check_language(rule: Rule, language: str, place: Place | None) -> None:
    if rule.language != language:
        cause = f"{rule.name} is used in two languages, {rule.language} and {language}"
        raise K2garbError(cause, place, "Give each language a grammar of its own")


def undefined(program: Program) -> list[Ref]:
    """Return the first use of each rule that is not defined."""
    refs = [ref for each in program.outlines.values() for ref in each.refs if ref.key not in program.rules]
    first: dict[str, Ref] = {}
    for ref in sorted(refs, key=lambda ref: ref.place or ()):
        first.setdefault(ref.key, ref)
    return list(first.values())


def undefined_error(missing: Sequence[Ref], tree: Tree) -> K2garbError:
    first, *others = missing
    cause = f"The rule {first.key} is not defined"
    if others:
        cause += ", nor " + ", ".join(f"{ref.key} ({ref.place})" for ref in others[:20])
    from k2garb.grammar.builtin import builtin_names

    language = tree.rules[tree.roots[0]].language if tree.roots else "en"
    names = builtin_names(language)
    if first.key.startswith(BUILTIN):
        whose = "The built-in rules" if language == "en" else f"The built-in rules of the language {language}"
        ranges = "ranges such as builtin.number.1..9"
        remedy = f"{whose} are {', '.join(names)}, and {ranges}" if names else f"{whose} are {ranges}"
    elif near := get_close_matches(first.key.strip("<>"), tree.rules, 1):
        remedy = f"Define it, or correct it to {near[0]}"
    elif BUILTIN + first.key in names:
        remedy = f"Define it, or use {BUILTIN}{first.key}"
    else:
        remedy = "Define it"
    return K2garbError(cause, first.place, remedy)


def unite(trees: Sequence[Tree]) -> Tree:
    """Return one tree with the rules and roots of all."""
    if not trees:
        raise K2garbError("There is no grammar to join", remedy="Give at least one")
    whole = Tree({}, [])
    for number, tree in enumerate(trees, 1):
        keys = {}
        for key in tree.rules.keys() & whole.rules.keys():
            keys[key] = f"{key}~{number}"
            while keys[key] in whole.rules or keys[key] in tree.rules:
                keys[key] += "~"
        whole.rules |= {keys.get(k, k): rekey(rule, keys) if keys else rule for k, rule in tree.rules.items()}
        whole.roots += [keys.get(key, key) for key in tree.roots]
        whole.skip_words += tree.skip_words
        whole.silences += tree.silences
        whole.locale = whole.locale or tree.locale
        whole.name = whole.name or tree.name
    return whole
