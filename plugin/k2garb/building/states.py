"""A configuration's grammars as one, and the dialogue states that own its sentences."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

from k2garb.building.config import Config, Scope
from k2garb.config.schema import locale_code
from k2garb.errors import K2garbError, Place
from k2garb.files import Pathlike, plain_suffix
from k2garb.grammar import Grammar, load_grammar
from k2garb.lm.states import PEN

Roots = Mapping[str, tuple[str, ...]]
"""For each state, the rules at which its sentences and the global commands start; none if it has no grammar."""

MAX_STATES = 1000
_COMMON = "_common.yaml"
_PEN_TURNS = 5  # A state's text makes a pen variant if it has this many turns with a gesture, and some without.


def read_grammars(config: Config, loaded: Grammar | None) -> tuple[Grammar | None, Roots]:
    """Return the grammar of all sentences, with the configuration's lists in it, and each state's part of it."""
    commands = config.global_ or Scope()
    groups = _loaded_together([config.grammar, *(scope.grammar for scope in (*config.states.values(), commands))])
    locale = config.locale and locale_code(config.locale)
    parts = [*([loaded] if loaded else ()), *(load_grammar(*paths, locale=locale) for paths in groups)]
    grammar = Grammar.union(parts) if parts else None
    keys = iter(grammar.tree.roots if grammar else ())
    owned = [[next(keys) for _ in part.tree.roots] for part in parts]
    by_file = {Path(paths[0]).resolve(): own for paths, own in zip(groups, owned[bool(loaded) :], strict=True)}

    def roots_of(scope: Scope) -> list[str]:
        named = [_rule(grammar, name, place) for name, place in scope.rules.items()]
        return [*(key for path in scope.grammar for key in by_file.get(Path(path).resolve(), ())), *named]

    own, always = {name: roots_of(scope) for name, scope in config.states.items()}, roots_of(commands)
    own = {name: [*keys, *own.get(name.removesuffix(PEN), ())] for name, keys in own.items()}
    if grammar:
        every = dict.fromkeys([*grammar.tree.roots, *(key for keys in own.values() for key in keys), *always])
        grammar = grammar.with_roots(every) if len(every) > len(grammar.tree.roots) else grammar
    for name, entries, place in config.lists:
        if grammar is None or not (name in grammar.rule_names or grammar.ignores_list(name)):
            remedy = "Name one of its rules, or put the list under 'classes'"
            raise K2garbError(f"No grammar has a rule or list named {name!r}", place, remedy)
        try:
            grammar = grammar.with_lists({name: entries})
        except K2garbError as error:
            raise error.placed(place) from None
    return grammar, {name: tuple(dict.fromkeys([*keys, *always])) if keys else () for name, keys in own.items()}


def _loaded_together(scopes: Sequence[Sequence[Pathlike]]) -> list[list[Pathlike]]:
    """Group the files that the same scopes name, since hassil's share their rules and lists.

    Each is in one group, but Home Assistant's ``_common.yaml``, which has no sentences, is last in all that use YAML.
    """
    users: dict[Path, set[int]] = {}
    written: dict[Path, Pathlike] = {}
    for number, paths in enumerate(scopes):
        for path in paths:
            written.setdefault(Path(path).resolve(), path)
            users.setdefault(Path(path).resolve(), set()).add(number)
    common = [path for path in written.values() if Path(path).name == _COMMON]
    groups: dict[frozenset[int], list[Pathlike]] = {}
    for key, path in written.items():
        if path not in common:
            groups.setdefault(frozenset(users[key]), []).append(path)
    if common and not groups:
        return [common]
    return [
        [*paths, *common] if any(plain_suffix(path) == ".yaml" for path in paths) else paths
        for paths in groups.values()
    ]


def _rule(grammar: Grammar | None, name: str, place: Place | None) -> str:
    rules = grammar.tree.rules if grammar else {}
    keys = [key for key, rule in rules.items() if name in (key, rule.name)]
    if not keys:
        raise K2garbError(f"No grammar has a rule named {name!r}", place, "Name a rule of a file under 'grammar'")
    if len(keys) > 1:
        places = " and ".join(str(rules[key].place) for key in keys[:2])
        raise K2garbError(f"The rule {name} is defined at {places}", place, "Rename one, or name its file instead")
    return keys[0]


def with_labels(roots: Roots, labels: Sequence[str | None]) -> Roots:
    """Add the states that label the training sentences. A new pen variant takes its state's grammar."""
    turns, states = Counter(labels), dict(roots)
    for label in sorted(filter(None, turns)):
        state = label.removesuffix(PEN)
        states.setdefault(state, ())
        if turns[label] >= _PEN_TURNS and turns[state]:
            states.setdefault(label, states[state])
    if len(states) > MAX_STATES:
        raise K2garbError(
            f"There are {len(states):,} dialogue states; the limit is {MAX_STATES:,}",
            remedy="Give turns that follow the same question the same state, or use --no-by-state",
        )
    return states
