"""Decode the stored posteriors with default settings, with and without garbage. Usage: evaluate.py WORK [PART]"""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from orders import (
    GRAMMAR,
    HERE,
    MODELS,
    NO_ORDERS,
    Conditions,
    accepted_without_drink,
    conditions,
    is_right,
    publish,
    share,
    slots,
    snr,
    supervision,
)

from k2garb import Recognizer
from k2garb.experiments.sections import Exhibit, Panel, Series, Table
from k2garb.scoring import align, reliability

SYSTEMS = {"default": {}, "no garbage": {"garbage": False}, "strict": {"garbage": False, "reject": False}}

Rows = Iterator[tuple[str, list[bool]]]
Guesses = list[tuple[float, bool]]


def orders(data: Conditions, recognizer: Recognizer) -> Rows:
    results = {name: recognizer.recognize(cuts) for name, cuts in data.items() if name not in NO_ORDERS}
    pairs = {name: list(zip(data[name], found, strict=True)) for name, found in results.items()}
    noisy = [pair for name in pairs if snr(name) is not None for pair in pairs[name]]
    for name, own in pairs.items():
        yield f"right: {name}", [is_right(*pair) for pair in own]
    if len(noisy) > len(data["clean"]):
        yield "right: all kitchen noise", [is_right(*pair) for pair in noisy]
        yield "the same, extra slots not counted", [slots(c).items() <= r.slots.items() for c, r in noisy]
    for name in ("clean", "kitchen6", "side_talk"):
        if name in pairs:
            yield f"accepted but wrong: {name}", [bool(r.commands) and not is_right(c, r) for c, r in pairs[name]]

    yield "accepted: drink removed", accepted_without_drink(data["clean"], recognizer)


def others(data: Conditions, coffee: Recognizer, control: Recognizer) -> Rows:
    words, an4 = control.language.places, data.get("an4", [])
    commands = [cut for cut in an4 if supervision(cut)["text"] in words]
    rest = [cut for cut in an4 if supervision(cut)["text"] not in words]
    for label, recognizer, cuts in (
        ("accepted: sentences and noises", coffee, data.get("offtopic")),
        ("accepted: AN4", coffee, an4),
        ("one-word grammar, accepted: sentences and noises", control, data.get("offtopic")),
        ("one-word grammar, accepted: other AN4, and orders", control, rest + data["clean"]),
    ):
        if cuts:
            yield label, [bool(result.commands) for result in recognizer.recognize(cuts)]
    if commands:
        pairs = zip(commands, control.recognize(commands), strict=True)
        yield "one-word grammar, right: its commands", [r.slots == {"word": supervision(c)["text"]} for c, r in pairs]


def accuracy(name: str, data: Conditions) -> Exhibit:
    columns = []
    for settings in SYSTEMS.values():
        coffee, control = (
            Recognizer.from_grammar(path, MODELS[name], **settings) for path in (GRAMMAR, HERE / "one_word.jsgf")
        )
        columns.append(dict([*orders(data, coffee), *others(data, coffee, control)]))
    return Exhibit(name, Table(["", *SYSTEMS], [[row, *(share(c[row]) for c in columns)] for row in columns[0]]))


def guesses(name: str, data: Conditions) -> dict[str, Guesses]:
    """Return the confidence of each best guess, accepted or not, and whether it was right."""
    recognizer = Recognizer.from_grammar(GRAMMAR, MODELS[name])
    found: dict[str, Guesses] = {"utterances": [], "slots": []}
    for condition in [each for each in ("clean", "kitchen6", "side_talk", "offtopic") if each in data]:
        for cut, result in zip(data[condition], recognizer.recognize(data[condition]), strict=True):
            commands = result.candidate["commands"] if result.candidate else result.to_dict()["commands"]
            guess, wanted = (result.confidence, [each["slots"] for each in commands] == [slots(cut)]), slots(cut) or {}
            found["utterances"].append(guess)
            if condition in ("clean", "kitchen6"):
                found.setdefault(f"utterances: {condition}", []).append(guess)
            for each in commands:
                found["slots"] += [(p, each["slots"][s] == wanted.get(s)) for s, p in each["slot_confidence"].items()]
    census = Recognizer.from_grammar(HERE / "../an4/census.jsgf", MODELS[name])
    for cut, result in zip(data.get("an4", []), census.recognize(data.get("an4", [])), strict=True):
        steps = [step for step in align(supervision(cut)["text"], result.text) if step.hyp]
        words = zip(result.words, steps, strict=True)
        found.setdefault("words: AN4", []).extend((w.confidence, s.edit == "C") for w, s in words if w.heard is None)
    return found


def calibration(data: dict[str, Conditions]) -> Exhibit:
    found = {name: guesses(name, own) for name, own in data.items()}
    rows, lines = {}, [Series("calibrated", [0, 1], [0, 1])]
    for name, kinds in found.items():
        for kind, own in kinds.items():
            sizes, confidence, right = reliability(*zip(*own, strict=True))
            error = np.average(abs(confidence - right), weights=sizes)
            rows.setdefault(kind, dict.fromkeys(found, ""))[name] = f"{error:.3f} of {len(own):,}"
            if kind == "utterances" and sizes.max() >= 5:
                lines.append(Series(name, confidence[sizes >= 5].tolist(), right[sizes >= 5].tolist()))
    panel = Panel("Utterances, in bins of five or more", "confidence", "share right", lines)
    return Exhibit("calibration", Table(["", *found], [[kind, *own.values()] for kind, own in rows.items()]), [panel])


def main(work: str, part: str = "report") -> None:
    data = {name: own for name in MODELS if (own := conditions(Path(work), name, part))}
    exhibits = [*(accuracy(name, own) for name, own in data.items()), calibration(data)]
    publish(exhibits, HERE / "RESULTS.md")


if __name__ == "__main__":
    main(*sys.argv[1:])
