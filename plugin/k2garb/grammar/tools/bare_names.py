"""Finding hassil templates that a name alone matches, so that any mention of it would be a command."""

from collections import defaultdict
from collections.abc import Iterator

from k2garb.errors import Place
from k2garb.grammar.lists import CONTEXT, HOME_LISTS
from k2garb.grammar.net import END, START, Arc, Call
from k2garb.grammar.program import Program
from k2garb.grammar.references import components


def find_bare_names(program: Program, roots: list[str]) -> Iterator[tuple[Place, str]]:
    """Yield the place of each such template, and the list that it comes down to."""
    silent: set[str] = set()
    bare: dict[str, str] = {}
    for key, *others in components([key for key in roots if program.rules[key].rank], program.uses):
        rule = program.rules[key]
        if rule.name.startswith(CONTEXT):
            silent.add(key)
        elif rule.role == "wildcard" or (rule.role and rule.name in HOME_LISTS):
            bare[key] = rule.name
        elif rule.role != "list" and not others:
            arcs = program.net(Call(key)).arcs
            quiet = [arc for arc in arcs if arc[2] is None or _callee(arc) in silent]
            before, after = _reached(quiet, START, 0), _reached(quiet, END, 1)
            if END in before:
                silent.add(key)
            for arc in arcs:
                if (callee := _callee(arc)) in bare and arc[0] in before and arc[1] in after:
                    if rule.rank or rule.role == "custom":
                        _, ref, _ = arc[4][0]  # The mark that opens the call.
                        yield ref.place or rule.place, bare[callee]
                    else:
                        bare[key] = bare[callee]


def _callee(arc: Arc) -> str:
    return arc[2].key if isinstance(arc[2], Call) else ""


def _reached(arcs: list[Arc], state: int, side: int) -> set[int]:
    """Return the states that the arcs lead to from ``state``, entering each at its source (0) or destination (1)."""
    following = defaultdict(list)
    for arc in arcs:
        ends = arc[:2]
        following[ends[side]].append(ends[1 - side])
    return {each for group in components([state], following.__getitem__) for each in group}
