"""A user's table of turns, and its audio, as a corpus."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from k2garb.audio.files import file_ids
from k2garb.corpus.cells import TIME_COLUMNS, Clock, count_in, flag_in, gestures_in, name_in, slots_in
from k2garb.corpus.dialogue import turn_fields
from k2garb.corpus.recordings import HEADERLESS, RAW_RATE, AudioFolder, recording_entry
from k2garb.corpus.turns import ROUNDING, Corpus, Turn, at_row, is_silent
from k2garb.errors import K2garbError, Place
from k2garb.files import Pathlike
from k2garb.gestures import Gesture
from k2garb.manifests.jsonl import Entry, Row
from k2garb.manifests.table import column_names, read_table
from k2garb.result import Seconds

_TIMES = {"start": "start_time begin onset offset", "end": "end_time stop", "duration": "dur"}
_ID = "utterance_id utt_id utt uttid"
TURN_COLUMNS = column_names(
    id=_ID,
    audio="audio_file audio_path audio_filepath file filename file_name filepath file_path path wav wav_file recording",
    **_TIMES,
    channel="",
    text="transcript transcription sentence utterance",
    speaker="speaker_id spk subject participant",
    gender="",
    language="",
    dialogue="dialog dialogue_id dialog_id session session_id",
    turn="turn_index turn_number turn_no",
    state="dialogue_state dialog_state",
    prompt="system_prompt",
    expertise="speaker_expertise",
    silent="is_silent",
    off_topic="offtopic is_off_topic",
    intent="",
    slots="",
    gestures="gesture pen_events",
    database="",
    part="split",
)
GESTURE_COLUMNS = column_names(
    id=f"{_ID} utterance turn_id", **_TIMES | {"start": f"{_TIMES['start']} time"}, target="", type="kind"
)

_T = TypeVar("_T")


@dataclass(frozen=True)
class TableOptions:
    """Where a table's audio and gestures are.

    :param audio_dir: the folder that file names start from, if it is not the table's. With it, a table that has no
        ``audio`` column names its files by ``id``.
    :param gestures: a second table, with a gesture a row and the ``id`` of its turn.
    :param raw_rate: the sampling rate of headerless PCM.
    """

    audio_dir: Pathlike | None = None
    gestures: Pathlike | None = None
    raw_rate: int = RAW_RATE


def table_corpus(path: Pathlike, options: TableOptions) -> Corpus:
    """Read every row that can be read. A bad cell is a problem of the corpus, and spoils no other."""
    return _TableReader(Path(path), options).corpus


class _TableReader:
    def __init__(self, path: Path, options: TableOptions) -> None:
        self.corpus = Corpus(path.name.split(".")[0])
        self._rows = rows = self._read(path, TURN_COLUMNS)
        self._clock = Clock(rows)
        self._has_text = any(row.cells.get("text") for row in rows)
        columns = dict.fromkeys(name for row in rows for name in row.cells)
        if rows and not {"audio", "text"} & columns.keys() and not (options.audio_dir and "id" in columns):
            raise K2garbError("The table has no audio or text column", Place(str(path)), "Add a heading for one")
        known = {*TURN_COLUMNS.values(), *TIME_COLUMNS, "gesture_span"}
        self._others = [name for name in columns if name not in known and not name.startswith("slot.")]
        if self._others:
            self.corpus.notes.append(f"Kept as they are, with no meaning: the columns {', '.join(self._others)}.")
        if "audio" in columns or options.audio_dir:
            folder = AudioFolder(Path(options.audio_dir or path.parent))
            recordings = self._recordings("audio" if "audio" in columns else "id", folder, options.raw_rate)
        else:
            recordings = [None] * len(rows)
            self.corpus.notes.append("The table has no audio column, so the corpus is text alone.")
        ids = self._ids(recordings)
        gestures = self._gesture_table(options.gestures, set(ids)) if options.gestures else {}
        for row, id, recording in zip(rows, ids, recordings, strict=True):
            self.corpus.turns.append(self._turn(row, id, recording, gestures.get(id, [])))

    def _read(self, path: Pathlike, names: Mapping[str, str]) -> list[Row]:
        found = list(read_table(path, names))
        self.corpus.problems += [row for row in found if isinstance(row, K2garbError)]
        return [row for row in found if isinstance(row, Row)]

    def _try(self, read: Callable[..., _T], row: Row, *arguments: Any) -> _T | None:
        try:
            return read(row, *arguments)
        except K2garbError as error:
            self.corpus.problems.append(at_row(error, row.place))
        except (OSError, ValueError) as error:
            self.corpus.problems.append(K2garbError(f"Cannot read the file: {error}", row.place, "Check its name"))
        return None

    def _recordings(self, column: str, folder: AudioFolder, raw_rate: int) -> list[Entry | None]:
        def find(row: Row) -> Path:
            if name_in(row, column) is None:
                raise K2garbError("The row names no audio file", remedy=f"Fill in its {column}, or remove the row")
            return find_file(str(row.cells[column]).strip())

        def entry(row: Row, path: Path) -> Entry:
            if path not in entries:
                entries[path] = recording_entry(path, ids[path], raw_rate)
            return entries[path]

        find_file = cache(folder.find)
        paths = [self._try(find, row) for row in self._rows]
        ids = file_ids(filter(None, paths))
        entries: dict[Path, Entry] = {}
        found = [self._try(entry, row, path) if path else None for row, path in zip(self._rows, paths, strict=True)]
        if raw := sum(each["sources"][0]["type"] == HEADERLESS for each in entries.values()):
            self.corpus.notes.append(f"Headerless files, read as 16-bit little-endian mono at {raw_rate} Hz: {raw:,}.")
        return found

    def _ids(self, recordings: list[Entry | None]) -> list[str]:
        """A turn with no id is named after its recording, with a number if that has several turns."""
        names = [recording["id"] if recording else self.corpus.name for recording in recordings]
        totals, so_far, ids = Counter(names), Counter[str](), []
        for row, name in zip(self._rows, names, strict=True):
            so_far[name] += 1
            ids.append(self._try(name_in, row, "id") or (name if totals[name] == 1 else f"{name}-{so_far[name]:03}"))
        return ids

    def _gesture_table(self, path: Pathlike, ids: set[str]) -> dict[str, list[Gesture]]:
        def add(row: Row) -> None:
            if (id := name_in(row, "id")) not in ids or id is None:
                raise K2garbError(f"No turn has the id {id or ''!r}", remedy="Give its turn's id in the column id")
            start, end = clock.span(row)
            rest = {k: v for k, v in row.cells.items() if k not in ("id", *TIME_COLUMNS) and v != ""}
            found.setdefault(id, []).append(Gesture.from_dict({**rest, "start": start, "end": end}))

        rows = self._read(path, GESTURE_COLUMNS)
        clock = Clock(rows)
        found: dict[str, list[Gesture]] = {}
        for row in rows:
            self._try(add, row)
        return found

    def _turn(self, row: Row, id: str, recording: Entry | None, gestures: list[Gesture]) -> Turn:
        span = self._try(self._clock.span, row)
        gestures = sorted([*(self._try(gestures_in, row) or ()), *gestures], key=lambda gesture: gesture.start)
        start, duration = _place_in_recording(*span or (None, None), recording, gestures)
        channel = self._channel(row, recording)
        text, silent = self._speech(row)
        fields = {"text": text, **self._names(row, "language", "speaker", "gender")}
        gestures = [gesture.shifted(-start) for gesture in gestures]
        supervision = {
            "id": id,
            "recording_id": recording["id"] if recording else id,
            "start": start,
            "duration": duration,
            "channel": channel,
            **{name: value for name, value in fields.items() if value is not None},
            "custom": turn_fields(gestures, (start, duration), **self._labels(row), silent=silent),
        }
        return Turn(row.place, supervision, recording if span else None, gestures)

    def _names(self, row: Row, *columns: str) -> dict[str, str | None]:
        return {column: self._try(name_in, row, column) for column in columns if column in row.cells}

    def _channel(self, row: Row, recording: Entry | None) -> int | list[int]:
        if (channel := self._try(count_in, row, "channel")) is not None:
            return channel
        return recording["channel_ids"] if recording and len(recording["channel_ids"]) > 1 else 0

    def _speech(self, row: Row) -> tuple[str | None, bool | None]:
        """Return a turn's text and whether it is silent. An empty cell is silence only in a transcribed table."""
        text, silent = self._try(name_in, row, "text"), self._try(flag_in, row, "silent")
        if silent is not None:
            return text or ("" if silent else None), silent
        if text is None and self._has_text and row.cells.get("text") is not None:
            text = ""
        return text, None if text is None else is_silent(text)

    def _labels(self, row: Row) -> dict[str, Any]:
        labels = {name: row.cells[name] for name in self._others if row.cells.get(name) not in ("", None)}
        labels |= self._names(row, "dialogue", "state", "prompt", "expertise", "intent", "database", "part")
        labels["turn"] = self._try(count_in, row, "turn")
        labels["off_topic"] = bool(self._try(flag_in, row, "off_topic")) if "off_topic" in row.cells else None
        labels["slots"] = self._try(slots_in, row)
        if labels["slots"] is None and labels.get("intent") and any(name.startswith("slot") for name in row.cells):
            labels["slots"] = {}
        return labels


def _place_in_recording(
    start: Seconds | None, end: Seconds | None, recording: Entry | None, gestures: list[Gesture]
) -> tuple[Seconds, Seconds]:
    """Return a turn's start and duration."""
    start = start or 0.0
    if recording and (end is None or 0 < end - recording["duration"] <= ROUNDING):
        end = recording["duration"]
    if end is None:  # With no audio the times mean nothing, but Lhotse needs a duration.
        end = max([start + 1.0, *(gesture.end for gesture in gestures)])
    return start, round(end - start, 8)
