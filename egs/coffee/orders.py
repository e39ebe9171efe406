"""What the scripts that score coffee orders share: the stored cuts, their labels, and publishing tables."""

from collections.abc import Iterable
from pathlib import Path

from scipy.stats import binomtest

from k2garb import Recognizer, Result
from k2garb.experiments.compare import Findings
from k2garb.experiments.sections import Exhibit, format_cell
from k2garb.inputs.inputs import Input
from k2garb.inputs.listing import read_inputs

HERE = Path(__file__).parent
GRAMMAR = HERE / "coffee.jsgf"
CTC_MODELS = {"parakeet": "nvidia/parakeet-ctc-0.6b", "wav2vec2": "facebook/wav2vec2-base-960h"}
MODELS = CTC_MODELS | {"tdt": "nvidia/parakeet-tdt-0.6b-v3"}
NO_ORDERS = ("offtopic", "an4")

Conditions = dict[str, list[Input]]


def conditions(work: Path, model: str, part: str) -> Conditions:
    """Return one part of each condition that has this model's posteriors, with noise from the least."""
    found = {
        manifest.parent.name: [cut for cut in read_inputs([manifest]) if supervision(cut)["custom"]["part"] == part]
        for manifest in work.glob(f"exp/{model}/*/cuts.jsonl.gz")
    }
    return dict(sorted(found.items(), key=lambda item: (item[0] != "clean", -(snr(item[0]) or -99), item[0])))


def snr(condition: str) -> float | None:
    return float(condition.removeprefix("kitchen")) if condition.startswith("kitchen") else None


def supervision(cut: Input) -> dict:
    return cut.entry()["supervisions"][0]


def slots(cut: Input) -> dict | None:
    return supervision(cut)["custom"].get("slots")


def is_right(cut: Input, result: Result) -> bool:
    return [command.slots for command in result.commands] == [slots(cut)]


def accepted_without_drink(cuts: list[Input], recognizer: Recognizer) -> list[bool]:
    """Decode each order with its own drink taken out of the grammar, so that any command is wrong."""
    drinks, accepted = sorted({slots(cut)["coffeeDrink"] for cut in cuts}), []
    for drink in drinks:
        own = [cut for cut in cuts if slots(cut)["coffeeDrink"] == drink]
        lists = {"coffeeDrink": [other for other in drinks if other != drink]}
        accepted += [bool(result.commands) for result in recognizer.recognize(own, lists=lists)]
    return accepted


def interval(outcomes: list[bool]) -> tuple[float, float]:
    return binomtest(sum(outcomes), len(outcomes)).proportion_ci(method="wilson")


def share(outcomes: list[bool]) -> str:
    count, total = sum(outcomes), len(outcomes)
    return f"{count}/{total} = {format_cell(count / total, interval(outcomes), percent=True)}"


def publish(exhibits: Iterable[Exhibit], page: Path) -> None:
    """Print the tables, and put them and the plots into their places on the page."""
    findings = Findings({exhibit.name: exhibit for exhibit in exhibits}, {})
    print(findings)
    findings.update(page)
