"""The trials of the home commands. Each is a clip's stored frames, a grammar, and the commands that must come out."""

import csv
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

import yaml

from k2garb import Grammar
from k2garb.inputs.inputs import Input
from k2garb.inputs.listing import read_inputs

PARTS = ("tune", "report")
FOREIGN_CLIPS = 5  # Of each other language.

Meaning = list[tuple[str | None, dict]]


@dataclass(frozen=True)
class HomeTrial:
    """:param kind: plain, template removed, value removed or another language.

    :param grammar: its text, for :func:`home_grammar`.
    """

    locale: str
    kind: str
    grammar: str
    cut: Input
    meaning: Meaning
    said: str


@lru_cache(maxsize=8)
def home_grammar(text: str) -> Grammar:
    return Grammar.from_text(text, "grammar.yaml")


def plain(folder: Path, cuts: dict[str, Input], part: str) -> list[HomeTrial]:
    """Return every second command of a language. Its label is the meaning of its text."""
    grammar, found = (folder / "grammar.yaml").read_text("utf-8"), []
    with (folder / "turns.csv").open(encoding="utf-8") as table:
        rows = [row for row in csv.DictReader(table) if row["text"]][PARTS.index(part) :: 2]
    for row in rows:
        match = home_grammar(grammar).match_text(row["text"])
        if match is None:
            raise SystemExit(f"{folder}: the grammar does not cover {row['text']!r}")
        meaning = [(match.intent, match.slots)]
        found.append(HomeTrial(folder.name, "plain", grammar, cuts[row["id"]], meaning, row["text"]))
    return found


def reduced(trial: HomeTrial, document: dict) -> Iterator[HomeTrial]:
    """Yield the trial without its template, and without its first value that is one of several in a list.

    One that the reduced grammar still covers is left out.
    """
    ((intent, slots),) = trial.meaning
    changes = {"template removed": {"intents": {n: own for n, own in document["intents"].items() if n != intent}}}
    for name, value in slots.items():
        values = document.get("lists", {}).get(name, {}).get("values", [])
        if value in values and len(values) > 1:
            others = {"values": [other for other in values if other != value]}
            changes["value removed"] = {"lists": document["lists"] | {name: others}}
            break
    for kind, change in changes.items():
        grammar = yaml.dump(document | change, Dumper=yaml.CSafeDumper, allow_unicode=True)
        if not home_grammar(grammar).match_text(trial.said):
            yield replace(trial, kind=kind, grammar=grammar, meaning=[])


def home_trials(data: Path, work: Path, part: str) -> Iterator[HomeTrial]:
    """Yield the trials of the part ``tune`` or ``report``, whose frames are stored in ``work``."""
    cuts = {cut.id: cut for cut in read_inputs([work / "cuts.jsonl.gz"])}
    languages = [plain(path.parent, cuts, part) for path in sorted(data.glob("*/turns.csv"))]
    for own in languages:
        yield from own
        for foreign in (trial for other in languages if other is not own for trial in other[:FOREIGN_CLIPS]):
            yield replace(foreign, locale=own[0].locale, kind="another language", grammar=own[0].grammar, meaning=[])
        document = yaml.safe_load(own[0].grammar)
        for trial in own:
            yield from reduced(trial, document)
