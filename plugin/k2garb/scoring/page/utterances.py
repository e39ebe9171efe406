"""What the page's script knows of each utterance: the lines that it shows, and the values that it filters by."""

import math
from collections.abc import Callable

import numpy as np

from k2garb.arrays import Array
from k2garb.scoring.comparison import Utterance
from k2garb.scoring.fields import Fields, Json, commands_of
from k2garb.scoring.findings import OFF_TOPIC
from k2garb.scoring.outcomes import Outcome
from k2garb.scoring.report import Report
from k2garb.scoring.subsets import NONE
from k2garb.scoring.understanding import Guess, is_accepted


def worst_first(report: Report, outcomes: list[Outcome | None], word_errors: Array) -> list[int]:
    """Return the utterances' indices: wrong accepts, the most confident first, then false rejects, then word errors."""
    wrong = (Outcome.WRONG_COMMAND, Outcome.FALSE_ACCEPT)
    ranks = {**dict.fromkeys(wrong, 0), Outcome.ACCEPTED_WITH_ERRORS: 1, Outcome.FALSE_REJECT: 2}
    confidences = [
        each.result.get("confidence") or 0 if outcomes[each.index] in wrong else 0 for each in report.comparison
    ]
    rank = [ranks.get(outcome, 3) if outcome else 3 for outcome in outcomes]
    return list(np.lexsort((-word_errors, -np.array(confidences, float), np.array(rank))).tolist())


def describe(utterance: Utterance, outcome: Outcome | None, guess: Guess | None) -> dict[str, Json]:
    """Return an utterance's fields. Those that are empty, or would only repeat another, are left out."""
    result, labels = utterance.result, utterance.labels
    text = utterance.comparison.hyp_text(utterance.index)
    transcript = result.get("transcript") or text
    confidence = result.get("confidence") if result.get("status") not in ("error", "no_speech") else None
    candidate = result.get("candidate") or {}
    missing = ", ".join(map(str, candidate.get("missing") or ()))
    fields: dict[str, Json] = {
        "id": utterance.id,
        "outcome": outcome and outcome.value,
        "confidence": confidence if confidence is not None and math.isfinite(confidence) else None,
        "guess": None if guess is None or math.isinf(guess.confidence) else "right" if guess.right else "wrong",
        "recognised": text if utterance.written is None else None,
        "transcript": transcript if transcript != text else None,
        "greedy": result.get("greedy") if result.get("greedy") != transcript else None,
        "label": (_commands(labels) or "no command") if "intent" in labels else None,
        "accepted": _commands(result) if is_accepted(result) else None,
        "candidate": _commands(candidate) + (f", which lacks {missing}" if missing else ""),
        "unexplained": " ".join(result.get("unexplained") or ()),
        "reason": None if is_accepted(result) else str(result.get("reason") or result.get("status") or ""),
    }
    return {name: value for name, value in fields.items() if value not in (None, "")}


def facets(report: Report) -> list[dict[str, Json]]:
    """Return each filter's name, its values, and the numbers of every utterance's values."""
    columns = {name: [values(each) or [NONE] for each in report.comparison] for name, values in _FACETS.items()}
    columns = {name: column for name, column in columns.items() if any(values != [NONE] for values in column)}
    for name, parts in report.subsets.items():
        if name not in columns:
            subset = {index: value for value, rows in parts.items() for index in rows.tolist()}
            columns[name] = [[subset[index]] for index in range(len(subset))]
    return [_facet(name, column) for name, column in columns.items()]


def _facet(name: str, column: list[list[str]]) -> dict[str, Json]:
    values = sorted({value for own in column for value in own}, key=lambda value: (value.startswith("("), value))
    numbers = {value: number for number, value in enumerate(values)}
    return {"name": name, "values": values, "members": [[numbers[value] for value in own] for own in column]}


def _speakers(utterance: Utterance) -> list[str]:
    labels = utterance.comparison.ref.record(utterance.index)
    return [str(each) for each in labels.get("speakers") or [labels.get("speaker")] if each is not None]


def _labelled_intents(utterance: Utterance) -> list[str]:
    return (_intents(utterance.labels) or [OFF_TOPIC]) if "intent" in utterance.labels else []


def _recognised_intents(utterance: Utterance) -> list[str]:
    return _intents(utterance.result) or _intents(utterance.result.get("candidate") or {})


def _states(utterance: Utterance) -> list[str]:
    state = utterance.labels.get("state") or utterance.result.get("state")
    return [str(state)] if state else []


_FACETS: dict[str, Callable[[Utterance], list[str]]] = {
    "speaker": _speakers,
    "intent": _labelled_intents,
    "recognised intent": _recognised_intents,
    "state": _states,
}


def _intents(record: Fields) -> list[str]:
    return [str(command.get("intent")) for command in commands_of(record)]


def _commands(record: Fields) -> str:
    """Return commands as ``order(drink=latte, size=large)``."""
    shown = []
    for command in commands_of(record):
        slots = sorted((command.get("slots") or {}).items(), key=lambda slot: str(slot[0]))
        shown.append(f"{command.get('intent')}({', '.join(f'{k}={_value(v)}' for k, v in slots if v is not None)})")
    return "; ".join(shown)


def _value(value: object) -> str:
    return f"[{', '.join(map(_value, value))}]" if isinstance(value, list) else str(value).strip()
