"""The types of what a metric reads and a report holds. At run time they are plain dictionaries."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias, TypedDict

from k2garb.result import Seconds, Status

Json: TypeAlias = "bool | float | str | Sequence[Json] | Mapping[str, object] | None"
Fields = Mapping[str, Any]
"""Any of the records below, or a part of one."""


class CommandFields(TypedDict, total=False):
    intent: str | None
    slots: dict[str, Json]


class Labels(CommandFields, total=False):
    """The usual fields of a reference. ``get`` reads any other."""

    id: str
    text: str | None
    speaker: str | None
    state: str | None
    commands: list[CommandFields]


class WordFields(TypedDict, total=False):
    word: str
    heard: str
    start: Seconds
    end: Seconds
    confidence: float


class CandidateFields(CommandFields, total=False):
    commands: list[CommandFields]
    missing: list[str]


class ResultFields(CommandFields, total=False):
    """The fields of :class:`k2garb.Result` that a hypothesis has. Other tools' and older files have fewer."""

    id: str
    status: Status
    reason: str | None
    confidence: float
    in_grammar: bool
    text: str
    transcript: str
    greedy: str
    unexplained: list[str]
    state: str | None
    commands: list[CommandFields]
    words: list[WordFields]
    candidate: CandidateFields | None


class PairedTest(TypedDict):
    baseline: float | None
    difference: float | None
    interval: list[float] | None
    p_value: float | None


class _Resampled(TypedDict, total=False):
    intervals: dict[str, list[float] | None]
    paired: dict[str, PairedTest]


class WordFigures(_Resampled):
    """The figures of ``nist``, ``garb`` and ``transcript``."""

    sentences: int
    words: int
    correct: int
    substitutions: int
    deletions: int
    insertions: int
    errors: int
    wrong_sentences: int
    word_correct: float | None
    word_accuracy: float | None
    wer: float | None
    sentence_error: float | None


class CurvePoint(TypedDict):
    threshold: float
    false_accept_rate: float | None
    false_reject_rate: float | None
    wrong_accept_rate: float | None
    any_wrong_accept_rate: float | None
    command_accuracy: float | None


class UnderstandingFigures(_Resampled):
    """The figures of ``understanding``."""

    commands: int
    right_intents: int
    right_commands: int
    right_but_for_extras: int
    false_rejects: int
    off_topic: int
    all_wrong_accepts: int
    wrong_accepts: int
    false_accepts: int
    labelled_slots: int
    given_slots: int
    right_slots: int
    intent_accuracy: float | None
    slot_precision: float | None
    slot_recall: float | None
    command_accuracy: float | None
    lenient_accuracy: float | None
    false_reject_rate: float | None
    false_accept_rate: float | None
    any_wrong_accept_rate: float | None
    curve: list[CurvePoint]


def commands_of(record: Fields) -> list[Fields]:
    """Return the commands of a label, a result or a candidate. The first one's fields are the record's own."""
    return [] if record.get("intent") is None else [record, *(record.get("commands") or ())[1:]]
