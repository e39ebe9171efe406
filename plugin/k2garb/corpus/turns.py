"""A corpus in memory: its turns, each with the row that it came from."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from k2garb.corpus.dialogue import context, turn_gestures
from k2garb.errors import K2garbError, Place
from k2garb.gestures import Gesture
from k2garb.manifests.jsonl import Entry, Row
from k2garb.manifests.supervisions import channels, check_entry, plain_cuts, segments
from k2garb.result import GARB, Seconds
from k2garb.text.marks import without_marks

ROUNDING: Seconds = 0.05
"""A turn that ends no further than this past its recording is taken to end with it."""


@dataclass(slots=True)
class Turn:
    """A supervision, timed from the start of its recording.

    :param recording: None if the corpus has no audio, or this turn's is missing.
    :param gestures: timed from the start of the turn.
    """

    place: Place
    supervision: Entry
    recording: Entry | None = None
    gestures: list[Gesture] = field(default_factory=list)

    @property
    def start(self) -> Seconds:
        return float(self.supervision["start"])

    @property
    def end(self) -> Seconds:
        return self.start + float(self.supervision["duration"])

    @property
    def channels(self) -> list[int]:
        return channels(self.supervision)

    @property
    def is_in_place(self) -> bool:
        """Whether its times are in a whole recording. Shar keeps only each cut's own audio."""
        return bool(self.recording and all(source.get("type") != "shar" for source in self.recording["sources"]))

    @property
    def silent(self) -> bool:
        flag = self.get("silent")
        return is_silent(self.get("text")) if flag is None else bool(flag)

    def get(self, name: str) -> Any:
        """Return a field of the supervision or of its ``custom``."""
        fields = self.supervision
        return fields[name] if name in fields else (fields.get("custom") or fields).get(name)

    def to_cut(self) -> Entry:
        """Return the cut that Lhotse's ``trim_to_supervisions`` would give, without its neighbours."""
        return {
            **{name: self.supervision[name] for name in ("id", "start", "duration", "channel")},
            "supervisions": [{**self.supervision, "start": 0.0}],
            "recording": self.recording,
            "type": "MultiCut" if isinstance(self.supervision["channel"], list) else "MonoCut",
        }


@dataclass
class Corpus:
    """The turns that could be read, and what is wrong with the others.

    :param notes: what the reader assumed, for the user to see.
    """

    name: str
    turns: list[Turn] = field(default_factory=list)
    problems: list[K2garbError] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def is_silent(text: str | None) -> bool:
    """Return whether a transcript shows that nothing was said. Sounds are not speech; fragments and pauses are."""
    return text is not None and not any(map(str.isalnum, without_marks(text, GARB)))


def is_manifest_row(cells: Entry) -> bool:
    """Return whether this is a Lhotse cut or supervision, and not a row of a user's table."""
    return "supervisions" in cells or "tracks" in cells or {"recording_id", "start", "duration"} <= cells.keys()


def manifest_corpus(name: str, rows: Iterable[Row | K2garbError], recordings: dict[str, Entry] | None = None) -> Corpus:
    """Return the turns of cuts or supervisions. A turn that several cuts overlap is taken once.

    :param recordings: those of the supervisions, by id.
    """
    corpus = Corpus(name)
    cut_places: dict[str, Place] = {}
    seen: dict[tuple[Any, ...], Place] = {}
    for row in rows:
        try:
            if isinstance(row, K2garbError):
                raise row
            is_cut, id = "recording_id" not in row.cells, str(row.cells["id"])
            if is_cut and cut_places.setdefault(id, row.place) is not row.place:
                raise duplicate(f"id {id!r}", row.place, cut_places[id])
            for turn in _checked_turns(row, recordings):
                key = (turn.get("id"), turn.get("recording_id"), turn.is_in_place and round(turn.start, 3))
                if not is_cut or seen.setdefault(key, row.place) is row.place:
                    corpus.turns.append(turn)
        except K2garbError as error:
            corpus.problems.append(error if isinstance(row, K2garbError) else at_row(error, row.place))
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            cause = f"The entry has no {error}" if isinstance(error, KeyError) else "A field has the wrong type"
            corpus.problems.append(K2garbError(cause, getattr(row, "place", None), "Give Lhotse cuts or supervisions"))
    return corpus


def _checked_turns(row: Row, recordings: dict[str, Entry] | None) -> Iterator[Turn]:
    check_entry(row.cells, row.place)
    context(row.cells)
    for cut, _ in plain_cuts(row.cells):
        if others := [each for each in cut.get("supervisions") or () if not {*channels(each)} & {*channels(cut)}]:
            raise K2garbError(f"The cut lacks the channel of {others[0]['id']!r}", remedy="Put both on one channel")
    for segment in segments(row.cells):
        supervision, recording = {**segment.supervision, "start": segment.start_in_recording}, segment.recording
        id = supervision["recording_id"]
        if segment.cut is None and recordings is not None:
            if id not in recordings:
                raise K2garbError(f"There is no recording {id!r}", remedy="Add it to the recording manifest")
            recording = recordings[id]
        turn = Turn(row.place, supervision, recording, turn_gestures(segment))
        _check_types(turn)
        yield turn


def _check_types(turn: Turn) -> None:
    supervision, recording = turn.supervision, turn.recording or {"duration": 0, "sources": []}
    sources = [each["source"] for each in recording["sources"]]
    texts = [supervision["id"], supervision["recording_id"], turn.get("text") or "", *sources]
    numbers = [supervision["duration"], recording["duration"]]
    if not all(isinstance(each, str) for each in texts) or not all(isinstance(each, int | float) for each in numbers):
        raise TypeError


def at_row(error: K2garbError, place: Place) -> K2garbError:
    """Return the same error, placed at a row. If it was about an audio file, the cause names that."""
    about = error.place and error.place.line is None and Path(error.place.path).is_absolute()
    return K2garbError(f"{error.place}: {error.cause}" if about else error.cause, place, error.remedy)


def duplicate(what: str, place: Place, first: Place) -> K2garbError:
    return K2garbError(f"Duplicate {what}, first on {row_name(first, place)}", place, "Give each turn its own")


def row_name(other: Place, here: Place) -> str:
    return f"row {other.line}" if other.path == here.path else str(other)
