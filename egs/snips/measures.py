"""Reading Snips requests, and the measures that every system is given."""

import json
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from statistics import mean
from typing import Any, NamedTuple

from k2garb.result import Result
from k2garb.scoring import expected_calibration_error
from k2garb.text.spoken import spoken_words


class Meaning(NamedTuple):
    """An intent, and each slot's values as spoken words, so that "5" and "Five" are the same."""

    intent: str | None
    slots: frozenset[tuple[str, str]]

    @classmethod
    def of(cls, intent: str | None, slots: dict[str, Any]) -> "Meaning":
        pairs = (
            (name, each) for name, value in slots.items() for each in (value if isinstance(value, list) else [value])
        )
        return cls(intent, frozenset((name, " ".join(spoken_words(str(value)))) for name, value in pairs))


def read_requests(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


def labels_of(requests: Sequence[dict[str, Any]]) -> list[Meaning]:
    return [Meaning.of(request["intent"], request["slots"]) for request in requests]


def accuracy(labels: Sequence[Meaning], guesses: Sequence[Meaning]) -> dict[str, float]:
    """A value counts only if it is exact. Slots are scored under the true intent, whichever was guessed."""
    counts: dict[str | None, dict[str, Counter[str]]] = defaultdict(lambda: defaultdict(Counter))
    for label, guess in zip(labels, guesses, strict=True):
        for kind, slots in [("both", label.slots & guess.slots), ("label", label.slots), ("guess", guess.slots)]:
            for name, _ in slots:
                counts[label.intent][name][kind] += 1
    return {
        "intent": mean(label.intent == guess.intent for label, guess in zip(labels, guesses, strict=True)),
        "mean F1": mean(mean(_f1(slot) for slot in slots.values() if slot["label"]) for slots in counts.values()),
        "pooled F1": mean(_f1(sum(slots.values(), Counter())) for slots in counts.values()),
        "all right": mean(label == guess for label, guess in zip(labels, guesses, strict=True)),
    }


def judge(labels: Sequence[Meaning], results: Sequence[Result]) -> dict[str, float]:
    """Score each result's command, or else its candidate, and then the decision to accept."""
    best = [result.candidate or result for result in results]
    guesses = [Meaning.of(each.intent, each.slots) for each in best]
    right = [
        label == guess and len(each.commands) == 1 for label, guess, each in zip(labels, guesses, best, strict=True)
    ]
    accepted = [n for n, result in enumerate(results) if result.status == "accepted"]
    confidences = [result.confidence for result in results]
    return {
        **accuracy(labels, guesses),
        "accepted": len(accepted) / len(results),
        "accepted right": mean(right[n] for n in accepted) if accepted else float("nan"),
        "ECE accepted": expected_calibration_error([confidences[n] for n in accepted], [right[n] for n in accepted]),
        "ECE all": expected_calibration_error(confidences, right),
    }


def show(system: str, figures: dict[str, float]) -> None:
    print(f"{system}:", ", ".join(f"{name} {value:.3f}" for name, value in figures.items()), flush=True)


def _f1(counts: Counter[str]) -> float:
    return 2 * counts["both"] / (counts["label"] + counts["guess"])
