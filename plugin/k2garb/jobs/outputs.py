"""What a job may replace: earlier results of its own kind, and never with nothing."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from k2garb.audio.files import AUDIO_SUFFIXES
from k2garb.errors import K2garbError, Place
from k2garb.files import other_kind, read_lines
from k2garb.inputs.inputs import Input
from k2garb.jobs.shards import Shard
from k2garb.jobs.tasks import Task, failure
from k2garb.manifests.jsonl import Entry, Row, read_json_rows

_FIRST_LINES = 20
_TURN_NUMBER = re.compile(r"-\d+$")


def check_replaceable(task: Task, target: Path) -> None:
    """Refuse to replace a folder, audio, or any other file that this task does not write."""
    if target.is_dir():
        raise K2garbError("This is a folder", Place(str(target)), "Give the name of a file")
    if not target.is_file() or not target.stat().st_size:
        return
    is_text = all(isinstance(line, str) for line in islice(read_lines(target), _FIRST_LINES))
    first = next(read_json_rows(target), None) if is_text else None
    is_foreign = first is not None and not (isinstance(first, Row) and task.wrote(first.cells))
    if is_foreign or not is_text or target.suffix.lower() in AUDIO_SUFFIXES:
        raise other_kind(target, "results")


def check_own_shard(target: Path, items: Iterable[Input], shard: Shard) -> None:
    """Refuse to replace the results of the inputs that this shard leaves to others."""
    if not (earlier := {str(entry.get("id")) for entry in _entries(target)}):
        return
    recordings = {_TURN_NUMBER.sub("", id) for id in earlier}
    for index, item in enumerate(items):
        if index % shard.total != shard.first and (item.id in earlier or item.id in recordings):
            cause = f"This file has the results of shard {index % shard.total}/{shard.total}"
            raise K2garbError(cause, Place(str(target)), "Give each shard its own output")


def loses_results(target: Path, entries: Iterable[Entry]) -> bool:
    """Return whether the entries are all errors, and the file that they would replace is not."""
    return all(map(failure, entries)) and not all(map(failure, _entries(target)))


def _entries(path: Path) -> Iterator[Entry]:
    return (row.cells for row in read_json_rows(path) if isinstance(row, Row))
