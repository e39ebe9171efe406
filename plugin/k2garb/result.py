"""What recognition returns, and its JSON form."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal, TypeVar

from k2garb.shielding import shielded

Seconds = float
Status = Literal["accepted", "rejected", "no_speech", "error"]

GARB = "GARB"
"""The garbage word. All other words are lower case, so it cannot collide with one."""

_Timed = TypeVar("_Timed", "Word", "Command", "PairedGesture")


@dataclass(slots=True)
class Word:
    """A recognised word.

    :param heard: the greedy words under a ``GARB``.
    :param said: False for a word of an aligned transcript that was not said. It has no duration.
    """

    word: str
    start: Seconds
    end: Seconds
    confidence: float
    heard: str | None = None
    said: bool = True

    def to_dict(self) -> dict[str, Any]:
        heard = {} if self.heard is None else {"heard": self.heard}
        return {
            "word": self.word,
            **heard,
            "start": self.start,
            "end": self.end,
            "confidence": self.confidence,
            **({} if self.said else {"said": False}),
        }


@dataclass(slots=True)
class Command:
    """One sentence of the grammar within a turn. A slot that it fills several times holds a list.

    :param response: the key of the answer, where a Home Assistant grammar gives one.
    :param sentence: the command as text, without side talk, harmless words or what a self-correction took back.
    """

    intent: str | None
    slots: dict[str, Any]
    slot_confidence: dict[str, float]
    start: Seconds
    end: Seconds
    confidence: float = 1.0
    response: str | None = None
    sentence: str = ""

    def to_dict(self) -> dict[str, Any]:
        names = [name for name in self.__dataclass_fields__ if name != "response" or self.response is not None]
        return {name: getattr(self, name) for name in names}


class _Record(Mapping[str, Any]):
    """A part of a result that can also be read by the keys of its JSON form."""

    def to_dict(self) -> dict[str, Any]:
        return dict(vars(self))

    def __getitem__(self, key: str) -> Any:
        return self.to_dict()[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self.to_dict())

    def __len__(self) -> int:
        return len(self.to_dict())


@dataclass(eq=False)
class Candidate(_Record):
    """The best guess of a rejected result. A program may ask about it, and must not act on it.

    :param missing: the slots that its intent needs and that were not given.
    """

    commands: list[Command]
    missing: list[str] = field(default_factory=list)

    @property
    def intent(self) -> str | None:
        return self.commands[0].intent

    @property
    def slots(self) -> dict[str, Any]:
        return self.commands[0].slots

    def to_dict(self) -> dict[str, Any]:
        commands = [command.to_dict() for command in self.commands]
        missing = {"missing": self.missing} if self.missing else {}
        return {"intent": self.intent, "slots": self.slots, "commands": commands, **missing}


@dataclass(eq=False)
class Alternative(_Record):
    """One entry of the n-best list. It is not verified, and a higher ``score`` is better."""

    text: str
    score: float
    intent: str | None
    slots: dict[str, Any]


@dataclass(eq=False)
class PairedGesture(_Record):
    """A gesture, with the ``words`` that were spoken during it and their positions in ``Result.words``.

    :param details: whatever else the user recorded. In the JSON form its keys stand beside the others.
    """

    type: str
    start: Seconds
    end: Seconds
    target: Any
    words: list[str]
    word_indices: list[int]
    details: Mapping[str, Any] = field(default_factory=dict)

    def to_dict(self) -> dict[str, Any]:
        event = {"type": self.type, "start": self.start, "end": self.end, "target": self.target}
        return {**event, **self.details, "words": self.words, "word_indices": self.word_indices}

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> "PairedGesture":
        details = dict(data)
        own = {name: details.pop(name) for name in cls.__dataclass_fields__ if name != "details"}
        return cls(**own, details=details)


@dataclass(slots=True)
class Result:
    """The outcome for one input. Only an accepted result has ``commands``, an ``intent`` and ``slots``.

    :param reason: why the result was not accepted.
    :param text: the words, with ``GARB`` for garbage.
    :param transcript: ``text`` with each ``GARB`` replaced by what was heard.
    :param alternatives: the n-best list, best first.
    :param greedy: the acoustic model's own reading, with no grammar or language model.
    :param unexplained: the extra words that stopped a command.
    :param state: the dialogue state that was searched; None for the general language.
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
    candidate: Candidate | None = None
    alternatives: list[Alternative] = field(default_factory=list)
    gestures: list[PairedGesture] = field(default_factory=list)
    greedy: str = ""
    unexplained: list[str] = field(default_factory=list)
    state: str | None = None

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
            self.candidate = Candidate(self.commands)
        self.status, self.reason, self.commands = "rejected", reason, []

    def shifted(self, offset: Seconds) -> "Result":
        """Return a copy whose times are ``offset`` later."""
        candidate = self.candidate and replace(self.candidate, commands=_later(self.candidate.commands, offset))
        return replace(
            self,
            commands=_later(self.commands, offset),
            words=_later(self.words, offset),
            gestures=_later(self.gestures, offset),
            candidate=candidate,
        )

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
            "greedy": self.greedy,
            "unexplained": self.unexplained,
            "state": self.state,
            "intent": self.intent,
            "slots": self.slots,
            "commands": [command.to_dict() for command in self.commands],
            "words": [word.to_dict() for word in self.words],
            "candidate": self.candidate and self.candidate.to_dict(),
            "alternatives": [alternative.to_dict() for alternative in self.alternatives],
            "gestures": [gesture.to_dict() for gesture in self.gestures],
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
        fields["alternatives"] = [Alternative(**alternative) for alternative in data.get("alternatives", ())]
        fields["gestures"] = [PairedGesture.from_dict(gesture) for gesture in data.get("gestures", ())]
        if guess := data.get("candidate"):
            fields["candidate"] = Candidate([Command(**each) for each in guess["commands"]], guess.get("missing", []))
        return cls(**fields)


def _later(items: list[_Timed], offset: Seconds) -> list[_Timed]:
    return [replace(item, start=round(item.start + offset, 3), end=round(item.end + offset, 3)) for item in items]
