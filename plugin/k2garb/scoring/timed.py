"""NIST's timed formats: stm segments, ctm words, and the dealing of words into segments."""

import math
import re
from collections import Counter, defaultdict
from itertools import chain
from typing import NamedTuple

import numpy as np

from k2garb.errors import K2garbError, Place
from k2garb.scoring.markup import CLOSE, NOTHING, OPEN, OR, parse_markup
from k2garb.scoring.transcripts import Record, Transcripts, name_ids

_TIME = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?"
CTM_LINE = re.compile(r"\S+\s+\S+\s+(?:\d*\.\d+\s+\d*\.\d+|\*\s+\*)\s+(?!\d+\.\d+$)\S+(?:\s+[-\d.e]+|\s+NA)?$")
STM_LINE = re.compile(rf"\S+\s+\S+\s+\S+\s+{_TIME}\s+\d*\.\d+(?:\s|$)")
_IGNORED = re.compile("IGNORE_?TIME_?SEGMENT_?IN_?SCORING", re.IGNORECASE)
# In "<O,F> words" the first token is a list of labels, whatever it holds.
_LABELS = re.compile(r"<(\S*)>(?:\s|$)")


class Piece(NamedTuple):
    """A word of a ctm file, or a whole alternation, with the time that decides its segment."""

    middle: float
    text: str
    words: list[Record]


def read_stm(path: str, numbers: list[int], lines: list[str]) -> Transcripts:
    """Read segments, named as sclite names them: the speaker and a count. Ignored ones have no text."""
    ids, records = [], []
    texts: list[str | None] = []
    said: Counter[str] = Counter()
    for number, line in zip(numbers, lines, strict=True):
        place = Place(path, number)
        fields = line.split(None, 5)
        start, end = _times(fields[3:5], place, "file channel speaker start end words")
        if end < start:
            raise K2garbError("The segment ends before it starts", place, "Give its start, then its end")
        text = "".join(fields[5:])
        record = {"recording_id": fields[0], "channel": fields[1], "speaker": fields[2]}
        if labels := _LABELS.match(text):
            record["labels"] = labels[1]
            text = text[labels.end() :]
        records.append({**record, "start": start, "duration": end - start, "end": end})
        if _IGNORED.search(text):
            ids.append(f"ignored at line {number}")
            texts.append(None)
        else:
            ids.append(f"{fields[2]}-{said[fields[2]]:03d}")
            texts.append(parse_markup(text, place))
            said[fields[2]] += 1
    return Transcripts(ids, texts, "stm", records, path, numbers)


def read_ctm(path: str, numbers: list[int], lines: list[str]) -> Transcripts:
    """Read an utterance for each file, or for each channel of a file that has several."""
    channels: dict[tuple[str, str], list[Piece]] = defaultdict(list)
    first_line: dict[tuple[str, str], int] = {}
    branches: list[list[Piece]] = []
    for number, line in zip(numbers, lines, strict=True):
        fields = line.split()
        mark = fields[4].upper() if len(fields) > 4 else ""
        if mark in ("<ALT_BEGIN>", "<ALT>", "<ALT_END>"):
            if (mark == "<ALT_BEGIN>") == bool(branches):
                raise K2garbError(f"{mark} is out of place", Place(path, number), _ALTERNATION_REMEDY)
            if mark != "<ALT_END>":
                branches.append([])
                continue
            piece, branches = _alternation(branches), []
        else:
            start, duration = _times(fields[2:4] if mark else [], Place(path, number), _CTM_LAYOUT)
            word = {"word": fields[4], "start": start, "end": start + duration}
            piece = Piece(start + duration / 2, fields[4], [word])
        if branches:
            branches[-1].append(piece)
        else:
            channels[fields[0], fields[1]].append(piece)
            first_line.setdefault((fields[0], fields[1]), number)
    if branches:
        raise K2garbError("An <ALT_BEGIN> is not closed", Place(path, numbers[-1]), _ALTERNATION_REMEDY)

    tracks = Counter(file for file, _ in channels)
    ids = [file if tracks[file] == 1 else f"{file}-{channel}" for file, channel in channels]
    records: list[Record] = []
    texts: list[str | None] = []
    for (file, channel), pieces in channels.items():
        pieces.sort(key=lambda piece: piece.words[0]["start"] if piece.words else 0.0)
        text, record = _join(pieces)
        texts.append(text)
        records.append({**record, "recording_id": file, "channel": channel, "pieces": pieces})
    return Transcripts(ids, texts, "ctm", records, path, list(first_line.values()))


_CTM_LAYOUT = "file channel start duration word"
_ALTERNATION_REMEDY = "Write <ALT_BEGIN>, the branches with <ALT> between them, and <ALT_END>"


def deal_into_segments(ctm: Transcripts, stm: Transcripts) -> Transcripts:
    """Return a hypothesis for each segment of every channel that ``ctm`` has.

    As in sclite, a word goes to the first segment that ends after its middle, or else to the last.
    """
    segments: dict[tuple[str, str], list[int]] = defaultdict(list)
    for index in sorted(range(len(stm.ids)), key=lambda index: stm.record(index)["start"]):
        segments[_channel(stm.record(index))].append(index)
    tracks: dict[tuple[str, str], list[Piece]] = defaultdict(list)
    unknown = []
    for index, record in enumerate(ctm.records or ()):
        tracks[_channel(record)] += record["pieces"]
        if _channel(record) not in segments:
            unknown.append(index)
    if unknown:
        names = [" ".join(_channel(ctm.record(index))) for index in unknown]
        remedy = "Use the same file names and channels in the stm and the ctm"
        raise K2garbError(f"No reference has the {name_ids(names)}", ctm.place(unknown[0]), remedy)

    ids, records = [], []
    texts: list[str | None] = []
    for channel, pieces in tracks.items():
        at = 0
        for index in segments[channel]:
            # sclite holds a segment's end in single precision, which decides a word centred on it.
            end = math.inf if index == segments[channel][-1] else float(np.float32(stm.record(index)["end"]))
            begin = at
            while at < len(pieces) and pieces[at].middle < end:
                at += 1
            text, record = _join(pieces[begin:at])
            ids.append(stm.ids[index])
            texts.append(text)
            records.append({**record, "recording_id": stm.record(index)["recording_id"]})
            records[-1]["channel"] = stm.record(index)["channel"]
    return Transcripts(ids, texts, "ctm", records, ctm.path)


def _channel(record: Record) -> tuple[str, str]:
    return record["recording_id"].lower(), record["channel"].lower()


def _times(fields: list[str], place: Place, layout: str) -> tuple[float, float]:
    try:
        first, second = map(float, fields)
    except ValueError:
        first = second = math.nan
    if not math.isfinite(first + second):
        raise K2garbError("The line lacks a field or a time in seconds", place, f"Write: {layout}")
    return first, second


def _join(pieces: list[Piece]) -> tuple[str, Record]:
    return " ".join(piece.text for piece in pieces), {"words": [w for piece in pieces for w in piece.words]}


def _alternation(branches: list[list[Piece]]) -> Piece:
    middle = max((piece.middle for piece in chain(*branches)), default=0.0)
    choices = f" {OR} ".join(_join(branch)[0] or NOTHING for branch in branches)
    return Piece(middle, f"{OPEN} {choices} {CLOSE}", _join(max(branches, key=bool))[1]["words"])
