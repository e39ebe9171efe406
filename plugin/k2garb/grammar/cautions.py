"""What may make a grammar mean less, or something else, than its writer intended. Loading logs these."""

import logging
from collections.abc import Iterator
from typing import NamedTuple

from k2garb.errors import Place
from k2garb.grammar.net import Call
from k2garb.grammar.program import Program

_ENGLISH = frozenset(("and", "for", "my", "of", "please", "set", "the", "turn", "with"))


class Caution(NamedTuple):
    kind: str
    place: Place
    message: str


def find_cautions(program: Program, roots: list[str], locale: str | None) -> Iterator[Caution]:
    """Yield each tag that does nothing, and Rhino's numbers if they may be in the wrong language."""
    keys = list(program.reached(roots))
    for key in keys:
        for tag in program.outlines[key].tags:
            if tag.kind == "opaque":
                text = " ".join(tag.content.split())[:60]
                message = f"The tag {{{text}}} is not understood, and does nothing. Assign to out instead."
                yield Caution("tag", tag.place or program.rules[key].place, message)
    numbers = [ref for key in keys for ref in program.outlines[key].refs if (ref.label or "").startswith("pv.")]
    if numbers and locale is None and not any(_has_english(program, key) for key in keys):
        message = "A Rhino context does not name its language, so its numbers are English. Name it with --locale."
        yield Caution("locale", numbers[0].place or program.rules[roots[0]].place, message)


def log_cautions(cautions: list[Caution]) -> None:
    if cautions:
        more = f" `k2garb grammar check` lists {len(cautions) - 1} more." if cautions[1:] else ""
        logging.getLogger("k2garb").warning("%s: warning: %s%s", cautions[0].place, cautions[0].message, more)


def _has_english(program: Program, key: str) -> bool:
    net = program.net(Call(key))
    return not net.is_builtin and not _ENGLISH.isdisjoint(net.places)
