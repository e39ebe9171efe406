"""Decode the stored frames of the home commands, by language. Usage: evaluate.py DATA WORK [tune|report]"""

import csv
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import yaml

from k2garb import Grammar, Recognizer, Result, load_grammar
from k2garb.acoustic import AcousticModel, load_model
from k2garb.acoustic.languages import MULTILINGUAL_MODEL
from k2garb.inputs.inputs import Input
from k2garb.inputs.listing import read_inputs

PARTS = ("tune", "report")
COLUMNS = (
    "greedy text right",
    "strict grammar right",
    "default right",
    "accepted wrong",
    "template removed, accepted",
    "value removed, accepted",
    "another language, accepted",
)

Turn = tuple[Input, str]


def turns(folder: Path, cuts: dict[str, Input], part: str) -> list[Turn]:
    """Return every second command, with its text."""
    with (folder / "turns.csv").open(encoding="utf-8") as table:
        rows = [row for row in csv.DictReader(table) if row["text"]][PARTS.index(part) :: 2]
    return [(cuts[row["id"]], row["text"]) for row in rows if row["id"] in cuts]


def meaning(result: Result) -> list[tuple[str | None, dict]]:
    return [(command.intent, command.slots) for command in result.commands]


def edited(document: dict, **changes: dict) -> Grammar:
    with TemporaryDirectory() as folder:
        path = Path(folder, "grammar.yaml")
        path.write_text(yaml.safe_dump(document | changes, allow_unicode=True), "utf-8")
        return load_grammar(path)


def without_template(document: dict, label: Result) -> Iterator[Grammar]:
    yield edited(document, intents={name: own for name, own in document["intents"].items() if name != label.intent})


def without_value(document: dict, label: Result) -> Iterator[Grammar]:
    """Yield the grammar without the command's first value that is one of several in a list."""
    for name, value in label.slots.items():
        values = document.get("lists", {}).get(name, {}).get("values", [])
        if value in values and len(values) > 1:
            others = {"values": [other for other in values if other != value]}
            yield edited(document, lists=document["lists"] | {name: others})
            return


def outcomes(folder: Path, own: list[Turn], foreign: list[Turn], model: AcousticModel) -> list[list[bool]]:
    """A command's label is the meaning of its text. One that a reduced grammar still covers is not counted there."""
    document = yaml.safe_load((folder / "grammar.yaml").read_text("utf-8"))
    default = Recognizer.from_grammar(folder / "grammar.yaml", model)
    strict = default.with_settings(garbage=False, reject=False)
    cuts, labels = [cut for cut, _ in own], [default.parse(text) for _, text in own]
    results = default.recognize(cuts)

    def right(found: list[Result]) -> list[bool]:
        return [bool(one.commands) and meaning(one) == meaning(label) for one, label in zip(found, labels, strict=True)]

    def accepted(reduce) -> Iterator[bool]:
        for (cut, text), label in zip(own, labels, strict=True):
            for grammar in reduce(document, label):
                if not grammar.match_text(text):
                    yield bool(Recognizer.from_grammar(grammar, model).recognize(cut).commands)

    return [
        right([default.parse(result.greedy or "") for result in results]),
        right(strict.recognize(cuts)),
        right(results),
        [bool(result.commands) and not is_right for result, is_right in zip(results, right(results), strict=True)],
        list(accepted(without_template)),
        list(accepted(without_value)),
        [bool(result.commands) for result in default.recognize([cut for cut, _ in foreign])],
    ]


def row(name: str, columns: list[list[bool]]) -> str:
    return " | ".join([f"| {name}", *(f"{sum(column)}/{len(column)}" for column in columns)]) + " |"


def main(data: Path, work: Path, part: str) -> None:
    model, cuts = load_model(MULTILINGUAL_MODEL), {cut.id: cut for cut in read_inputs([work / "cuts.jsonl.gz"])}
    languages = {path.parent: turns(path.parent, cuts, part) for path in sorted(data.glob("*/turns.csv"))}
    print(" | ".join(["| language", *COLUMNS]), "|\n" + "| --- " * (1 + len(COLUMNS)) + "|")
    totals: list[list[bool]] = [[] for _ in COLUMNS]
    for folder, own in languages.items():
        foreign = [turn for other, theirs in languages.items() if other != folder for turn in theirs[:5]]
        columns = outcomes(folder, own, foreign, model)
        totals = [earlier + column for earlier, column in zip(totals, columns, strict=True)]
        print(row(folder.name, columns), flush=True)
    print(row("all", totals))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3] if len(sys.argv) > 3 else "report")
