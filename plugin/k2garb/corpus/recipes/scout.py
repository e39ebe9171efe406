"""ARL SCOUT: people's spontaneous instructions to a remote robot. Only the transcripts are public."""

import csv
import re
from collections.abc import Iterator
from pathlib import Path

from k2garb.corpus.dialogue import turn_fields
from k2garb.errors import K2garbError, Place
from k2garb.files import Pathlike, read_text
from k2garb.manifests.jsonl import Entry

_REMEDY = "Give the top folder of ARL-SCOUT"
_DEV = ("p2.01", "p2.02", "p2.03")
_NOTE = re.compile(r"<[^<>]*(?:>|$)|\([^()]*\)")


def prepare_scout(corpus_dir: Pathlike) -> dict[str, list[Entry]]:
    """Split by participant: ``train`` is experiment 1, ``dev`` the first three of experiment 2, ``test`` the rest."""
    parts: dict[str, list[Entry]] = {"train": [], "dev": [], "test": []}
    for turn in read_scout(corpus_dir):
        speaker = turn["speaker"]
        parts["train" if speaker.startswith("p1.") else "dev" if speaker in _DEV else "test"].append(turn)
    return parts


def read_scout(corpus_dir: Pathlike) -> list[Entry]:
    """Return the participants' turns as supervision entries, in order of file name and time.

    The speaker is the participant. A line in which the participant says nothing is left out.
    There is no audio, so the entries' times mean nothing.
    """
    files = sorted(Path(corpus_dir).glob("**/tab-delimited/*_transcript.txt"))
    if not files:
        raise K2garbError("No SCOUT transcripts are here", Place(str(corpus_dir)), _REMEDY)
    return [turn for path in files for turn in _turns(path)]


def _turns(path: Path) -> Iterator[Entry]:
    dialogue = path.name.removesuffix("_transcript.txt")
    rows = csv.DictReader(read_text(path).split("\n"), delimiter="\t", restval="")
    if not {"stream", "text"} <= set(rows.fieldnames or ()):
        raise K2garbError("The columns stream and text are missing", Place(str(path), 1), _REMEDY)
    for number, row in enumerate(row for row in rows if row["stream"] == "CMD"):
        text = _said(row["text"])
        if text.replace("[pause]", "").strip():
            id = f"{dialogue}-{number:03}"
            yield {
                "id": id,
                "recording_id": id,
                "start": 0.0,
                "duration": 1.0,
                "channel": 0,
                "text": text,
                "speaker": dialogue.partition("_")[0],
                "custom": turn_fields(dialogue=dialogue, turn=number),
            }


def _said(line: str) -> str:
    """Keep pauses and unclear speech as marks. Other notes are sounds, comments, or the experimenter's speech."""

    def mark(note: re.Match[str]) -> str:
        return next((f" [{name}] " for name in ("unintelligible", "pause") if name in note[0]), " ")

    while _NOTE.search(line):  # Notes nest, and some are never closed.
        line = _NOTE.sub(mark, line)
    return " ".join(line.replace(">", " ").split())
