"""Intents, slots, and accepting or rejecting."""

import json
import math
import re
from collections.abc import Mapping
from decimal import Decimal
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from k2garb.arrays import Array
from k2garb.scoring.comparison import Comparison, Utterance
from k2garb.scoring.metric import Figures, Metric, or_none
from k2garb.scoring.normalise import fold
from k2garb.scoring.symbols import running_total
from k2garb.scoring.transcripts import Record

Slots = list[tuple[str, str]]

MOST_CURVE_POINTS = 1_000
_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]{0,20})(?:\.[0-9]{1,20})?")


class Meaning(NamedTuple):
    """A command in the form in which it is compared: its intent, and its slots' names and values, sorted."""

    intent: str
    slots: Slots


def meanings(record: Record) -> list[Meaning]:
    """Return the commands of a label, a result or a candidate."""
    if record.get("intent") is None:
        return []
    commands = [record, *(record.get("commands") or ())[1:]]
    return [Meaning(_plain(command.get("intent")), _slots(command)) for command in commands]


def is_accepted(result: Record) -> bool:
    """Whether a result would be acted on. One with no status is if it has an intent."""
    return bool(result["status"] == "accepted" if result.get("status") else result.get("intent") is not None)


def lacking(wanted: Slots, given: Slots) -> Slots:
    """Return those of ``wanted`` that ``given`` lacks, counting repeats."""
    left = list(wanted)
    for slot in given:
        if slot in left:
            left.remove(slot)
    return left


def _slots(command: Record) -> Slots:
    return sorted(
        (_plain(name), _plain(value))
        for name, values in (command.get("slots") or {}).items()
        for value in (values if isinstance(values, list) else [values])
        if value is not None
    )


def _plain(value: Any) -> str:
    """Return a value without differences of case and spacing, or between 2, 2.0 and "2"."""
    if not isinstance(value, str):
        value = json.dumps(value, sort_keys=True, ensure_ascii=False, default=str)
    return _plain_text(value)


@lru_cache(maxsize=1 << 16)
def _plain_text(text: str) -> str:
    text = " ".join(fold(text).split())
    return str(Decimal(text).normalize()) if _NUMBER.fullmatch(text) else text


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
            "wrong_accepts": bool(wanted) and accepted and wanted != given,
            "off_topic": not wanted,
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
        }

    def details(self, comparison: Comparison) -> Figures:
        return {"curve": trade_off(comparison)}


def trade_off(comparison: Comparison, most: int = MOST_CURVE_POINTS) -> list[Figures]:
    """Return what would happen if every guess with at least some confidence were accepted.

    A guess is an accepted result or a rejected one's candidate. There is a point for each confidence, from
    the highest down, or ``most`` points spread evenly over them.
    """
    guesses = []
    commands = off_topic = 0
    for utterance in comparison:
        if "intent" not in utterance.labels:
            continue
        wanted, result = meanings(utterance.labels), utterance.result
        commands += bool(wanted)
        off_topic += not wanted
        guess = result if is_accepted(result) else result.get("candidate")
        confidence = result.get("confidence")
        if guess and confidence is not None and math.isfinite(confidence):
            guesses.append((confidence, bool(wanted), bool(wanted) and meanings(guess) == wanted))
    if not guesses:
        return []
    confidences, is_command, is_right = np.array(sorted(guesses, reverse=True)).T
    ends = np.flatnonzero(np.append(np.diff(confidences) != 0, True)) + 1
    ends = ends[np.linspace(0, len(ends) - 1, min(most, len(ends))).round().astype(int)]
    taken, right = running_total(is_command > 0)[ends], running_total(is_right > 0)[ends]
    with np.errstate(invalid="ignore"):
        columns = {
            "threshold": confidences[ends - 1],
            "false_accept_rate": (ends - taken) / off_topic,
            "false_reject_rate": (commands - taken) / commands,
            "wrong_accept_rate": (taken - right) / commands,
            "command_accuracy": right / commands,
        }
    return [{name: or_none(column[n]) for name, column in columns.items()} for n in range(len(ends))]
