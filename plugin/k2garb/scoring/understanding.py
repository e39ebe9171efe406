"""Intents, slots, and accepting or rejecting."""

import json
import math
import re
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from k2garb.arrays import Array
from k2garb.scoring.comparison import Comparison, Utterance
from k2garb.scoring.fields import CurvePoint, Fields, commands_of
from k2garb.scoring.metric import Metric
from k2garb.scoring.normalise import fold
from k2garb.scoring.symbols import running_total
from k2garb.text.numbers import cardinal

Slots = list[tuple[str, str]]

MOST_CURVE_POINTS = 1_000
_NUMBER_WORDS = frozenset(["oh", *(" ".join(cardinal(number)) for number in range(100))])
_DECIMAL = re.compile(r"-?(?:0|[1-9][0-9]*)\.[0-9]+")


class Meaning(NamedTuple):
    """A command in the form in which it is compared: its intent, and its slots' names and values, sorted."""

    intent: str
    slots: Slots


def meanings(record: Fields) -> list[Meaning]:
    """Return the commands of a label, a result or a candidate."""
    return [Meaning(_plain(command.get("intent")), _slots(command)) for command in commands_of(record)]


def is_accepted(result: Fields) -> bool:
    """Whether a result would be acted on. One with no status is if it has an intent."""
    return bool(result["status"] == "accepted" if result.get("status") else result.get("intent") is not None)


def lacking(wanted: Slots, given: Slots) -> Slots:
    """Return those of ``wanted`` that ``given`` lacks, counting repeats."""
    left = list(wanted)
    for slot in given:
        if slot in left:
            left.remove(slot)
    return left


def _slots(command: Fields) -> Slots:
    slots = command.get("slots") or {}
    return sorted((_plain(name), value) for name, given in slots.items() for value in _values(given))


def _values(given: object) -> list[str]:
    """Return a slot's values. A list of numbers or letters is a code, whose order matters, so it is one value."""
    values = [_plain(value) for value in (given if isinstance(given, list) else [given]) if value is not None]
    is_code = len(values) > 1 and all(value.isdigit() or len(value) == 1 or value in _NUMBER_WORDS for value in values)
    return [" ".join(values)] if is_code else values


def _plain(value: object) -> str:
    """Return a value without differences of case and spacing, or between 2, 2.0 and "2"."""
    if not isinstance(value, str):
        value = json.dumps(value, sort_keys=True, ensure_ascii=False, default=str)
    return _plain_text(value)


@lru_cache(maxsize=1 << 16)
def _plain_text(text: str) -> str:
    text = " ".join(fold(text).split())
    return text.rstrip("0").rstrip(".") if _DECIMAL.fullmatch(text) else text


def applies(comparison: Comparison) -> bool:
    """Whether some reference is labelled, and the hypotheses are of a kind that has intents."""
    results = comparison.hyp.records or ()
    return any("intent" in labels for labels in comparison.ref.records or ()) and (
        not comparison.hyp.ids or any("intent" in result or "status" in result for result in results)
    )


class Understanding(Metric):
    """A reference is a command if it has an ``intent``, off topic if that is null, and otherwise left out."""

    name = "understanding"

    def count_all(self, comparison: Comparison) -> Mapping[str, ArrayLike]:
        return super().count_all(comparison) if applies(comparison) else {}

    def count(self, utterance: Utterance) -> Mapping[str, float]:
        labels, result = utterance.labels, utterance.result
        if "intent" not in labels:
            return {}
        accepted = is_accepted(result)
        wanted = meanings(labels)
        given = meanings(result) if accepted else []
        wanted_slots, given_slots = ([slot for m in side for slot in m.slots] for side in (wanted, given))
        right_intent = bool(wanted and given) and wanted[0].intent == given[0].intent
        covered = len(given) >= len(wanted) > 0 and all(
            want.intent == got.intent and not lacking(want.slots, got.slots)
            for want, got in zip(wanted, given, strict=False)
        )
        return {
            "commands": bool(wanted),
            "right_intents": right_intent,
            "right_commands": bool(wanted) and wanted == given,
            "right_but_for_extras": covered,
            "false_rejects": bool(wanted) and not accepted,
            "off_topic": not wanted,
            "all_wrong_accepts": accepted and not (wanted and wanted == given),
            "wrong_accepts": bool(wanted) and accepted and wanted != given,
            "false_accepts": not wanted and accepted,
            "labelled_slots": len(wanted_slots),
            "given_slots": len(given_slots),
            "right_slots": len(wanted_slots) - len(lacking(wanted_slots, given_slots)),
        }

    def rates(self, totals: Mapping[str, Array]) -> Mapping[str, Array]:
        return {
            "intent_accuracy": totals["right_intents"] / totals["commands"],
            "slot_precision": totals["right_slots"] / totals["given_slots"],
            "slot_recall": totals["right_slots"] / totals["labelled_slots"],
            "command_accuracy": totals["right_commands"] / totals["commands"],
            "lenient_accuracy": totals["right_but_for_extras"] / totals["commands"],
            "false_reject_rate": totals["false_rejects"] / totals["commands"],
            "false_accept_rate": totals["false_accepts"] / totals["off_topic"],
            "any_wrong_accept_rate": totals["all_wrong_accepts"] / (totals["commands"] + totals["off_topic"]),
        }

    def details(self, comparison: Comparison) -> Mapping[str, list[CurvePoint]]:
        return {"curve": trade_off(comparison)}


class Guess(NamedTuple):
    """A result that a threshold up to ``confidence`` accepts, and whether it would be right."""

    confidence: float
    right: bool


def guesses(comparison: Comparison) -> dict[int, Guess]:
    """Return, by utterance index, the labelled results that some threshold accepts.

    Those are the accepted ones, and the candidates that were rejected for their confidence alone. A candidate was
    not if it lacks a slot, has no confidence at all, or has as much as an accepted result.
    """
    results = [utterance.result for utterance in comparison]
    least_accepted = min((_confidence(result) for result in results if is_accepted(result)), default=math.inf)
    found = {}
    for utterance, result in zip(comparison, results, strict=True):
        candidate, confidence = result.get("candidate"), _confidence(result)
        doubted = candidate and not candidate.get("missing") and confidence != 0 and confidence < least_accepted
        if "intent" in utterance.labels and (is_accepted(result) or doubted):
            wanted = meanings(utterance.labels)
            given = meanings(result if is_accepted(result) else candidate or {})
            found[utterance.index] = Guess(confidence, bool(wanted) and given == wanted)
    return found


def _confidence(result: Fields) -> float:
    """Return a result's confidence. One that has none passes every threshold."""
    confidence = result.get("confidence")
    return float(confidence) if confidence is not None and math.isfinite(confidence) else math.inf


def trade_off(comparison: Comparison, most: int = MOST_CURVE_POINTS) -> list[CurvePoint]:
    """Return the rates at each threshold that changes them, from the highest down, thinned to ``most`` points."""
    on_topic = {each.index: each.labels["intent"] is not None for each in comparison if "intent" in each.labels}
    commands = sum(on_topic.values())
    ranked = sorted(((*guess, on_topic[index]) for index, guess in guesses(comparison).items()), reverse=True)
    if not ranked:
        return []
    confidences, is_right, is_command = np.array(ranked).T
    ends = np.flatnonzero(np.append(confidences[1:] != confidences[:-1], True) & np.isfinite(confidences)) + 1
    ends = ends[np.linspace(0, len(ends) - 1, min(most, len(ends))).round().astype(int)]
    columns = confidences[ends - 1], ends, running_total(is_command > 0)[ends], running_total(is_right > 0)[ends]
    return [
        CurvePoint(
            threshold=threshold,
            false_accept_rate=_share(accepted - accepted_commands, len(on_topic) - commands),
            false_reject_rate=_share(commands - accepted_commands, commands),
            wrong_accept_rate=_share(accepted_commands - right, commands),
            any_wrong_accept_rate=_share(accepted - right, len(on_topic)),
            command_accuracy=_share(right, commands),
        )
        for threshold, accepted, accepted_commands, right in zip(*(each.tolist() for each in columns), strict=True)
    ]


def _share(part: int, whole: int) -> float | None:
    return part / whole if whole else None
