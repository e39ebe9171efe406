"""Reading references and hypotheses: any source, and the formats with an utterance a line."""

import ast
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Literal

from k2garb.errors import K2garbError, Place
from k2garb.files import Pathlike, read_text
from k2garb.scoring.formats import COMMENTS, RECOGS_LINE, tell_format
from k2garb.scoring.markup import parse_markup
from k2garb.scoring.records import Recorded, from_objects, read_json
from k2garb.scoring.timed import read_ctm, read_stm
from k2garb.scoring.transcripts import FORMATS, Transcripts

Side = Literal["ref", "hyp"]
Source = Pathlike | Transcripts | Mapping[str, str | Sequence[str] | Recorded] | Iterable[Recorded]

_PLAIN_LIST = re.compile(r"\[(?:'[^'\\]*'(?:, |(?=\])))*\]")
_NESTED_ID = re.compile(r"(.*)\(([^()]*(?:\([^()]*\)[^()]*)+)\)")
_KALDI_HEADER = re.compile(r"(?:\w*_)?id\s+(?:text|transcript\w*|ref(?:erence)?|hyp(?:othesis)?)", re.IGNORECASE)


def load(source: Source, side: Side) -> Transcripts:
    """Return the transcripts of a file, a mapping from id to text, or results, supervisions or cuts."""
    if isinstance(source, Transcripts):
        return source
    if isinstance(source, str | os.PathLike):
        return read_transcripts(source, side)
    return from_objects(source)


def read_transcripts(path: Pathlike, side: Side = "ref", format: str | None = None) -> Transcripts:
    """Read a file in one of ``FORMATS``. ``side`` says which lines of icefall's ``recogs-*`` are wanted."""
    if format not in (None, *FORMATS):
        raise K2garbError(f"Unknown format {format!r}", remedy=f"Choose one of: {', '.join(FORMATS)}")
    name, text = str(path), read_text(path).replace("\ufeff", "")
    every_line = list(map(str.strip, text.removesuffix("\n").split("\n")))
    format = format or tell_format(name, every_line)
    if format == "json":
        return read_json(name, text)
    numbers = [number for number, line in enumerate(every_line, 1) if line and line[:2] not in COMMENTS]
    lines = every_line if len(numbers) == len(every_line) else [every_line[number - 1] for number in numbers]
    if format is None:
        return replace(_read_kaldi(name, numbers, lines), plain_lines=every_line)
    if format == "sentences":
        return Transcripts(list(map(str, numbers)), list(lines), format, None, name, numbers, every_line)
    if format == "recogs":
        return _read_recogs(name, numbers, lines, side)
    readers = {"kaldi": _read_kaldi, "trn": _read_trn, "stm": read_stm, "ctm": read_ctm}
    return readers[format](name, numbers, lines)


def _read_kaldi(path: str, numbers: list[int], lines: list[str]) -> Transcripts:
    if lines and _KALDI_HEADER.fullmatch(lines[0]):
        numbers, lines = numbers[1:], lines[1:]
    ids = [line.split(None, 1)[0] for line in lines]
    texts: list[str | None] = [line[len(name) :] for name, line in zip(ids, lines, strict=True)]
    return Transcripts(ids, texts, "kaldi", path=path, lines=numbers)


def _read_trn(path: str, numbers: list[int], lines: list[str]) -> Transcripts:
    ids: list[str] = []
    texts: list[str | None] = []
    for number, line in zip(numbers, lines, strict=True):
        text, bracket, name = line.rpartition("(")
        name = name[:-1].strip()
        if ")" in name and (nested := _NESTED_ID.fullmatch(line)):
            text, name = nested.groups()
        if not (bracket and name and line[-1] == ")"):
            remedy = "A trn line reads: words (id). Start a comment with ;;"
            raise K2garbError("The line does not end with an id", Place(path, number), remedy)
        ids.append(name)
        texts.append(parse_markup(text, Place(path, number)) if "{" in text else text)
    return Transcripts(ids, texts, "trn", path=path, lines=numbers)


def _read_recogs(path: str, numbers: list[int], lines: list[str], side: Side) -> Transcripts:
    ids: list[str] = []
    texts: list[str | None] = []
    kept = []
    for number, line in zip(numbers, lines, strict=True):
        found = RECOGS_LINE.fullmatch(line)
        if found and (found[2] or found[3].lower() != side):
            continue
        text = _list_text(found[4]) if found else None
        if found is None or text is None:
            remedy = "icefall writes id:<tab>ref=['A', 'B'], and the same with hyp="
            raise K2garbError("The line is not an id and a list of words", Place(path, number), remedy)
        ids.append(found[1])
        texts.append(text)
        kept.append(number)
    return Transcripts(ids, texts, "recogs", path=path, lines=kept)


def _list_text(literal: str) -> str | None:
    """Return the words of a Python list of strings, or None if it is something else."""
    if _PLAIN_LIST.fullmatch(literal):
        return literal[2:-2].replace("', '", " ")
    try:
        words = ast.literal_eval(literal)
        return " ".join(words).replace("\0", " ") if isinstance(words, list) else None
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return None
