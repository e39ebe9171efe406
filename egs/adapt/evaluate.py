"""Decode each model's stored posteriors, and put the table into RESULTS.md. Usage: evaluate.py WORK

It needs egs/coffee on PYTHONPATH.
"""

import sys
from collections.abc import Iterator
from pathlib import Path

from orders import GRAMMAR, accepted_without_drink, is_right, publish, share, supervision
from select_tests import is_test

from k2garb import Recognizer
from k2garb.experiments.sections import Exhibit, Table
from k2garb.inputs.inputs import Input
from k2garb.inputs.listing import read_inputs
from k2garb.scoring import score

MODELS = {"base": "before", "labels": "slot labels", "greedy": "greedy transcripts"}
CONDITIONS = {"kitchen6": "6 dB", "clean": "clean"}

Rows = Iterator[tuple[str, str]]


def orders(label: str, cuts: list[Input], recognizer: Recognizer) -> Rows:
    pairs = list(zip(cuts, recognizer.recognize(cuts), strict=True))
    yield f"{label}: right", share([is_right(*pair) for pair in pairs])
    yield (
        f"{label}: accepted wrong",
        share([bool(result.commands) and not is_right(cut, result) for cut, result in pairs]),
    )


def rows(folder: Path) -> Rows:
    tests = {
        name: [cut for cut in read_inputs([folder / name / "cuts.jsonl.gz"]) if is_test(name, cut.entry())]
        for name in (*CONDITIONS, "an4")
    }
    recognizer = Recognizer.from_grammar(GRAMMAR, tests["an4"][0].entry()["custom"]["posteriors_model"])
    for name, label in CONDITIONS.items():
        yield from orders(label, tests[name], recognizer)
    for name, label in CONDITIONS.items():
        yield from orders(f"no rejection, {label}", tests[name], recognizer.with_settings(garbage=False, reject=False))
    yield "drink removed, clean: accepted", share(accepted_without_drink(tests["clean"], recognizer))
    results = recognizer.recognize(tests["an4"])
    yield "AN4: accepted as an order", share([bool(result.commands) for result in results])
    references = {cut.id: supervision(cut)["text"] for cut in tests["an4"]}
    report = score(references, {result.id: result.greedy or "" for result in results})
    yield "AN4: greedy WER", f"{100 * report['nist']['wer']:.1f}"


def main(work: str) -> None:
    columns = [dict(rows(Path(work, "exp", name))) for name in MODELS]
    table = Table(["", *MODELS.values()], [[row, *(column[row] for column in columns)] for row in columns[0]])
    publish([Exhibit("adaptation", table)], Path(__file__).parent / "RESULTS.md")


if __name__ == "__main__":
    main(*sys.argv[1:])
