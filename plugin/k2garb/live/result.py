"""The result of one turn among many."""

from dataclasses import dataclass, fields
from typing import Any, Literal

from k2garb.result import Result, Seconds

Ending = Literal["pause", "complete", "longest", "no_input", "end"]


@dataclass(slots=True, eq=False)
class TurnResult(Result):
    """A :class:`Result` whose times count from the start of the stream or recording.

    It equals a plain result that has the same fields.

    :param partial: whether the turn is still going on. Such a result is never accepted.
    :param start: with ``end``, the span of the turn's speech, or of the wait if there was none.
    :param ended_by: why the turn ended; None while it is partial.
    """

    partial: bool = False
    start: Seconds = 0.0
    end: Seconds = 0.0
    ended_by: Ending | None = None

    @classmethod
    def of(cls, result: Result, offset: Seconds, **more: Any) -> "TurnResult":
        """Return ``result`` with its times ``offset`` later."""
        later = result.shifted(offset) if offset else result
        return cls(**{each.name: getattr(later, each.name) for each in fields(Result)} | more)

    def __eq__(self, other: object) -> bool:
        names = fields(TurnResult if isinstance(other, TurnResult) else Result)
        return isinstance(other, Result) and all(getattr(self, n.name) == getattr(other, n.name) for n in names)

    def to_dict(self) -> dict[str, Any]:
        own = {"partial": self.partial, "start": self.start, "end": self.end, "ended_by": self.ended_by}
        return Result.to_dict(self) | own
