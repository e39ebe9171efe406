"""What recognition returns, and its JSON form."""

from dataclasses import dataclass, field
from typing import Any, Literal

from k2garb.shielding import shielded

Seconds = float
Status = Literal["accepted", "rejected", "no_speech", "error"]

GARB = "GARB"
"""The garbage word. All other words are lower case, so it cannot collide with one."""


@dataclass(slots=True)
class Word:
    """A recognised word. ``heard`` is what the model heard under a ``GARB``."""

    word: str
    start: Seconds
    end: Seconds
    confidence: float
    heard: str | None = None

    def to_dict(self) -> dict[str, Any]:
        heard = {} if self.heard is None else {"heard": self.heard}
        return {
            "word": self.word,
            **heard,
            "start": self.start,
            "end": self.end,
            "confidence": self.confidence,
        }


@dataclass(slots=True)
class Command:
    """One sentence of the grammar within a turn. A slot that it fills several times holds a list."""

    intent: str | None
    slots: dict[str, Any]
    slot_confidence: dict[str, float]
    start: Seconds
    end: Seconds
    confidence: float = 1.0

    def to_dict(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}


@dataclass(slots=True)
class Result:
    """The outcome for one input. Only an accepted result has ``commands``, an ``intent`` and ``slots``.

    :param reason: why the result was not accepted.
    :param text: the words, with ``GARB`` for garbage.
    :param transcript: ``text`` with each ``GARB`` replaced by what was heard.
    :param candidate: the best guess of a rejected result, with the keys ``intent``, ``slots`` and ``commands``.
    :param alternatives: the n-best list, best first; each has ``text``, ``score``, ``intent`` and ``slots``.
    :param gestures: the turn's gestures, each with the ``words`` that were spoken during it.
    """

    id: str
    status: Status
    reason: str | None = None
    confidence: float = 0.0
    in_grammar: bool = False
    text: str = ""
    transcript: str = ""
    commands: list[Command] = field(default_factory=list)
    words: list[Word] = field(default_factory=list)
    candidate: dict[str, Any] | None = None
    alternatives: list[dict[str, Any]] = field(default_factory=list)
    gestures: list[dict[str, Any]] = field(default_factory=list)

    @property
    def intent(self) -> str | None:
        """The first command's intent."""
        return self.commands[0].intent if self.commands else None

    @property
    def slots(self) -> dict[str, Any]:
        """The first command's slots."""
        return self.commands[0].slots if self.commands else {}

    def withhold(self, reason: str) -> None:
        """Reject an accepted result, so that its commands are only a ``candidate``."""
        if self.commands:
            self.candidate = {
                "intent": self.intent,
                "slots": self.slots,
                "commands": [command.to_dict() for command in self.commands],
            }
        self.status, self.reason, self.commands = "rejected", reason, []

    def to_dict(self) -> dict[str, Any]:
        """Return the JSON object that ``k2garb decode`` prints."""
        return {
            "id": self.id,
            "status": self.status,
            "reason": self.reason,
            "confidence": self.confidence,
            "in_grammar": self.in_grammar,
            "text": self.text,
            "transcript": self.transcript,
            "intent": self.intent,
            "slots": self.slots,
            "commands": [command.to_dict() for command in self.commands],
            "words": [word.to_dict() for word in self.words],
            "candidate": self.candidate,
            "alternatives": self.alternatives,
            "gestures": self.gestures,
        }

    def to_supervision_dict(
        self, recording_id: str | None = None, offset: Seconds = 0.0, channel: Any = 0
    ) -> dict[str, Any]:
        """Return what ``lhotse.SupervisionSegment.from_dict`` reads: the words' span, with their alignment.

        :param offset: where the input starts in its recording.
        """
        start, end = (self.words[0].start, self.words[-1].end) if self.words else (0.0, 0.001)
        items = [[w.word, round(offset + w.start, 3), round(w.end - w.start, 3), w.confidence] for w in self.words]
        fields = self.to_dict()
        kept = ("status", "reason", "confidence", "transcript", "intent", "slots")
        custom = {name: shielded(fields[name]) for name in kept}
        return {
            "id": self.id,
            "recording_id": recording_id or self.id,
            "start": round(offset + start, 3),
            "duration": round(end - start, 3),
            "channel": channel,
            "text": self.text,
            "alignment": {"word": items},
            "custom": custom,
        }

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> "Result":
        """Invert :meth:`to_dict`."""
        fields = {name: data[name] for name in cls.__dataclass_fields__ if name in data}
        fields["commands"] = [Command(**command) for command in data.get("commands", ())]
        fields["words"] = [Word(**word) for word in data.get("words", ())]
        return cls(**fields)
