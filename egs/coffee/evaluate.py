"""Decode the stored posteriors with default settings, with and without garbage, and print RESULTS.md."""

import sys
from collections.abc import Iterator
from pathlib import Path

from scipy.stats import binomtest

from k2garb import Recognizer, Result
from k2garb.corpus.inputs import Input
from k2garb.corpus.listing import read_inputs

HERE = Path(__file__).parent
MODELS = {"wav2vec2": "facebook/wav2vec2-base-960h", "parakeet": "nvidia/parakeet-ctc-0.6b"}
SYSTEMS = {"garbage": {}, "no garbage": {"garbage": False}, "strict": {"garbage": False, "reject": False}}
INTRODUCTION = """# Coffee orders: results

Made by `egs/coffee/run.sh --coffee DIR --offtopic DIR --an4 DIR`. The data, the conditions and the split are in
[README.md](README.md). Each cell is a count, its percentage and a 95% Wilson interval. An order is right when it is
accepted as one command, with every slot right and none extra.

`garbage` is the default system. `no garbage` is `--no-garbage`, and `strict` adds `--no-reject`. The defaults were
chosen on the `tune` part.
"""


def supervision(cut: Input) -> dict:
    return cut.entry()["supervisions"][0]


def slots(cut: Input) -> dict:
    return supervision(cut)["custom"]["slots"]


def is_right(cut: Input, result: Result) -> bool:
    return [command.slots for command in result.commands] == [slots(cut)]


def share(outcomes: list[bool]) -> str:
    count, total = sum(outcomes), len(outcomes)
    low, high = binomtest(count, total).proportion_ci(method="wilson")
    return f"{count}/{total} = {100 * count / total:.1f} ({100 * low:.1f}-{100 * high:.1f})"


def measure(data: dict[str, list[Input]], model: str, settings: dict) -> Iterator[tuple[str, list[bool]]]:
    coffee, control = (Recognizer.from_grammar(HERE / f"{n}.jsgf", model, **settings) for n in ("coffee", "one_word"))
    for name, cuts in data.items():
        if name not in ("offtopic", "an4"):
            results = coffee.recognize(cuts)
            right = list(map(is_right, cuts, results))
            yield f"{name}: right", right
            yield (
                f"{name}: accepted, but wrong",
                [bool(r.commands) and not ok for r, ok in zip(results, right, strict=True)],
            )

    drinks = sorted({slots(cut)["coffeeDrink"] for cut in data["clean"]})
    yield (
        "drink removed: accepted as another",
        [
            bool(result.commands)
            for drink in drinks
            for result in coffee.recognize(
                [cut for cut in data["clean"] if slots(cut)["coffeeDrink"] == drink],
                lists={"coffeeDrink": [other for other in drinks if other != drink]},
            )
        ],
    )

    words = control.language.places
    spoken = [cut for cut in data.get("an4", ()) if supervision(cut)["text"] in words]
    others = [cut for cut in data.get("an4", ()) if supervision(cut)["text"] not in words]
    for label, recognizer, cuts in (
        ("sentences and noises: accepted", coffee, data.get("offtopic")),
        ("AN4: accepted", coffee, data.get("an4")),
        ("one-word grammar, sentences and noises: accepted", control, data.get("offtopic")),
        ("one-word grammar, other AN4 and orders: accepted", control, others + data["clean"]),
    ):
        if cuts:
            yield label, [bool(result.commands) for result in recognizer.recognize(cuts)]
    if spoken:
        results = zip(spoken, control.recognize(spoken), strict=True)
        yield (
            "one-word grammar, its AN4 commands: right",
            [r.slots == {"word": supervision(c)["text"]} for c, r in results],
        )


def main(work: Path) -> None:
    print(INTRODUCTION, end="")
    for part in ("report", "tune"):
        for name, model in MODELS.items():
            data = {
                manifest.parent.name: [c for c in read_inputs([manifest]) if supervision(c)["custom"]["part"] == part]
                for manifest in sorted(work.glob(f"exp/{name}/*/cuts.jsonl.gz"))
            }
            if not data:
                continue
            columns = [dict(measure(data, model, settings)) for settings in SYSTEMS.values()]
            print(f"\n## {model}, `{part}` part\n\n| | {' | '.join(SYSTEMS)} |\n|{' --- |' * (1 + len(SYSTEMS))}")
            for row in columns[0]:
                print(f"| {row} | {' | '.join(share(column[row]) for column in columns)} |")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
