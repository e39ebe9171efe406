"""Decode the stored frames of the home commands, by language. Usage: evaluate.py DATA WORK [tune|report]"""

import sys
from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from home_trials import HomeTrial, Meaning, home_grammar, home_trials

from k2garb import Recognizer, Result
from k2garb.acoustic import load_model
from k2garb.acoustic.languages import MULTILINGUAL_MODEL

COLUMNS = (
    "greedy text right",
    "strict grammar right",
    "default right",
    "accepted wrong",
    "template removed, accepted",
    "value removed, accepted",
    "another language, accepted",
)


def meaning(result: Result) -> Meaning:
    return [(command.intent, command.slots) for command in result.commands]


def outcomes(trial: HomeTrial, recognizer: Recognizer) -> Iterator[tuple[str, bool]]:
    """Yield the columns in which a trial counts, each with whether it holds. An error is printed."""
    result = recognizer.recognize(trial.cut)
    if meaning(result) != trial.meaning:
        outcome = f"{result.status} as {result.text!r}, greedy {result.greedy!r}"
        print(f"{trial.locale}, {trial.kind}: {trial.cut.id} {trial.said!r} was {outcome}", file=sys.stderr)
    if trial.kind != "plain":
        yield f"{trial.kind}, accepted", bool(result.commands)
        return
    strict = recognizer.with_settings(garbage=False, reject=False).recognize(trial.cut)
    yield "greedy text right", meaning(recognizer.parse(result.greedy or "")) == trial.meaning
    yield "strict grammar right", meaning(strict) == trial.meaning
    yield "default right", meaning(result) == trial.meaning
    yield "accepted wrong", meaning(result) not in ([], trial.meaning)


def main(data: Path, work: Path, part: str) -> None:
    model = load_model(MULTILINGUAL_MODEL)
    table: dict[str, dict[str, list[bool]]] = defaultdict(lambda: defaultdict(list))
    for grammar, trials in groupby(home_trials(data, work, part), lambda trial: trial.grammar):
        recognizer = Recognizer.from_grammar(home_grammar(grammar), model)
        for trial in trials:
            for column, holds in outcomes(trial, recognizer):
                table[trial.locale][column].append(holds)
    table["all"] = {column: [holds for own in table.values() for holds in own[column]] for column in COLUMNS}
    print(" | ".join(["| language", *COLUMNS]), "|\n" + "| --- " * (1 + len(COLUMNS)) + "|")
    for name, own in table.items():
        print(" | ".join([f"| {name}", *(f"{sum(own[column])}/{len(own[column])}" for column in COLUMNS)]), "|")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3] if len(sys.argv) > 3 else "report")
