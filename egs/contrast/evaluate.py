"""Decode the ``report`` trials with default settings, and put the tables into RESULTS.md."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import click
from trials import EGS, MODELS, Trial, grammar_of, labels, trials

from k2garb import Language, Recognizer, Result
from k2garb.acoustic import load_model
from k2garb.building.build import build_language
from k2garb.building.config import Config
from k2garb.experiments.compare import Findings
from k2garb.experiments.sections import Exhibit, Table
from k2garb.scoring import expected_calibration_error

LANGUAGES = {"--grammar": Language.from_grammar, "build": lambda grammar: build_language(Config(), grammar)}
COLUMNS = [(name, how) for name in MODELS for how in LANGUAGES if (name, how) != ("tdt", "build")]
TO_ACCEPT = ("plain", "harmless", "repair")


class Outcome(NamedTuple):
    trial: Trial
    result: Result

    @property
    def is_right(self) -> bool:
        return self.trial.is_meant([(command.intent, command.slots) for command in self.result.commands])

    @property
    def is_wrong_accept(self) -> bool:
        return bool(self.result.commands) and not self.is_right

    @property
    def guess_is_right(self) -> bool:
        """Of the commands that the confidence is about, whether or not they were accepted."""
        guess = (self.result.candidate or self.result).commands
        return bool(guess) and self.trial.is_meant([(command.intent, command.slots) for command in guess])


def decode(own: list[Trial], model: str, make_language: Callable) -> Iterator[Outcome]:
    acoustic = load_model(model)
    for grammar, group in groupby(sorted(own, key=lambda trial: trial.grammar), lambda trial: trial.grammar):
        batch, recognizer = list(group), Recognizer(make_language(grammar_of(grammar)), acoustic)
        yield from map(Outcome, batch, recognizer.recognize([trial.cut for trial in batch]))


def synthetic_rows(outcome: Outcome) -> Iterator[tuple[str, bool]]:
    kind, condition = outcome.trial.kind, labels(outcome.trial.cut)["condition"]
    if kind in TO_ACCEPT:
        yield f"right: {kind}", outcome.is_right
        yield f"accepted wrong: {kind}", outcome.is_wrong_accept
    else:
        yield "accepted: all that must be refused", outcome.is_wrong_accept
        yield f"accepted: kind {kind}", outcome.is_wrong_accept
        yield f"accepted: to be refused, {condition}", outcome.is_wrong_accept
    if kind == "plain":
        yield f"right: plain, {condition}", outcome.is_right
        yield "best guess right: plain", outcome.guess_is_right


def real_rows(outcome: Outcome) -> Iterator[tuple[str, bool]]:
    trial = outcome.trial
    if trial.kind == "plain":
        yield f"right: {trial.set}", outcome.is_right
        yield f"accepted wrong: {trial.set}", outcome.is_wrong_accept
        if trial.domain == "coffee":
            yield f"best guess right: {trial.set}", outcome.guess_is_right
    else:
        yield f"accepted: {trial.set}, all", outcome.is_wrong_accept
    if trial.set == "real negatives":
        yield f"accepted: {trial.set}, {trial.kind}", outcome.is_wrong_accept


def shares(outcomes: list[Outcome], rows: Callable) -> dict[str, str]:
    found = defaultdict(list)
    for outcome in outcomes:
        for row, holds in rows(outcome):
            found[row].append(holds)
    return {row: f"{sum(own)}/{len(own)} = {100 * sum(own) / len(own):.1f}" for row, own in found.items()}


def calibration(outcomes: list[Outcome]) -> dict[str, str]:
    sets = defaultdict(list)
    for outcome in outcomes:
        sets[outcome.trial.set].append((outcome.result.confidence, outcome.guess_is_right))
    return {name: f"{expected_calibration_error(*zip(*own, strict=True)):.3f}" for name, own in sets.items()}


def table(name: str, columns: dict[str, dict[str, str]]) -> Exhibit:
    rows = sorted({row for column in columns.values() for row in column})
    return Exhibit(
        name, Table(["", *columns], [[row, *(own.get(row, "") for own in columns.values())] for row in rows])
    )


def publish(columns: dict[str, list[Outcome]]) -> None:
    def tabulate(name: str, is_synthetic: bool, rows: Callable) -> Exhibit:
        own = {c: [o for o in found if (o.trial.set == "contrast") == is_synthetic] for c, found in columns.items()}
        return table(name, {column: shares(outcomes, rows) for column, outcomes in own.items()})

    errors = table("calibration", {column: calibration(outcomes) for column, outcomes in columns.items()})
    exhibits = [tabulate("synthetic", True, synthetic_rows), tabulate("real", False, real_rows), errors]
    findings = Findings({exhibit.name: exhibit for exhibit in exhibits}, {})
    print(findings)
    findings.update(Path(__file__).parent / "RESULTS.md")


@click.command()
@click.option("--work", type=Path, default=Path(__file__).parent)
@click.option("--coffee-work", type=Path, default=EGS / "coffee", help="The coffee recipe's, after its stage 2.")
def main(work: Path, coffee_work: Path) -> None:
    columns = {}
    for name, how in COLUMNS:
        own = trials(work, coffee_work, name, "report")
        columns[f"{name}, {how}"] = list(decode(own, MODELS[name], LANGUAGES[how]))
    publish(columns)


if __name__ == "__main__":
    main()
