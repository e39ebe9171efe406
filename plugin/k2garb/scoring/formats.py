"""Telling a file's format. A guess stands only if no other format reads the same lines; otherwise it is an error."""

import re
from dataclasses import replace
from itertools import islice, zip_longest
from pathlib import Path

from k2garb.errors import K2garbError, Place
from k2garb.scoring.timed import CTM_LINE, STM_LINE
from k2garb.scoring.transcripts import NIST_FORMATS, Transcripts, name_ids

COMMENTS = (";;", "**")
RECOGS_LINE = re.compile(r"(.*?):\s+(timestamp_)?(ref|hyp)=(.*)", re.IGNORECASE)

_SAMPLE_LINES = 500
_SHAPES = {
    "json": re.compile(r'\[?\s*\{\s*"[^"]*"\s*:|\[$|"[^"]*":\s|\},?$'),
    "recogs": RECOGS_LINE,
    "ctm": CTM_LINE,
    "stm": STM_LINE,
    "trn": re.compile(r".*\([^(\s][^(]*\)$"),
}
_CHANNEL = re.compile(r"[A-Za-z]|\d+|<?NA>?")
_NOT_A_WORD = re.compile(r"_|[^\W\d]\W?\d|\d\W?[^\W\d]|\d-\d+-\d")
_SEPARATOR = re.compile("[,;|]")


def tell_format(path: str, lines: list[str]) -> str | None:
    """Go by the name's ending, or else by the lines' shape. Return None for Kaldi text or plain sentences.

    The shape that most lines have only chooses a reader, which refuses any line of another shape.
    """
    name = Path(path.lower().removesuffix(".gz"))
    if name.suffix[1:] in (*NIST_FORMATS, "json", "jsonl"):
        return name.suffix[1:].removesuffix("l")
    sample = list(islice((line for line in lines if line and line[:2] not in COMMENTS), _SAMPLE_LINES))
    for format, shape in _SHAPES.items():
        if sum(bool(shape.match(line)) for line in sample) > len(sample) / 2:
            return _unless_kaldi(format, sample, path) if format in NIST_FORMATS else format
    return None


def _unless_kaldi(format: str, sample: list[str], path: str) -> str | None:
    """Kaldi text has trn's shape if it ends in "(laughs)", and stm's or ctm's if it holds numbers."""
    firsts = [line.split()[0] for line in sample]
    if len(set(firsts)) < len(firsts) or not _are_ids(firsts):
        return format
    if not all(map(_SHAPES[format].match, sample)):
        return "kaldi"
    if format == "trn":
        ends = [line.rpartition("(")[2][:-1] for line in sample]
        if len(set(ends)) < len(ends):
            return "kaldi"
        if _are_ids(ends) or not any(map(_NOT_A_WORD.search, firsts)):
            return format
    elif all(_CHANNEL.fullmatch(line.split()[1]) for line in sample):
        return format
    remedy = f"Give --ref-format or --hyp-format, with {format} or kaldi"
    raise K2garbError(f"The lines can be read as NIST {format}, or as an id and its words", Place(path), remedy)


def _are_ids(tokens: list[str]) -> bool:
    """Whether tokens are too unlike words to start sentences: some are codes, or all are numbers or letters."""
    return (
        any(map(_NOT_A_WORD.search, tokens))
        or all(token.replace("-", "").isdigit() for token in tokens)
        or all(len(token) == 1 and token.isascii() for token in tokens)
    )


def ids_or_sentences(ref: Transcripts, hyp: Transcripts) -> tuple[Transcripts, Transcripts]:
    """Decide whether the first word of each line is its id. The other side's ids settle it if it has any."""
    undecided = ref.format == hyp.format == "kaldi" and ref.plain_lines is not None and hyp.plain_lines is not None
    if "sentences" in (ref.format, hyp.format) or (undecided and _are_sentences(ref)):
        return _pair_lines(ref, hyp)
    for side in (ref, hyp):
        if side.format == "kaldi" and side.ids and all(map(_SEPARATOR.search, side.ids)):
            remedy = "Put a space or a tab after each id, or give --ref-format sentences if there are no ids"
            raise K2garbError("The lines look like CSV, not an id and its words", side.place(0), remedy)
    return ref, hyp


def _are_sentences(ref: Transcripts) -> bool:
    lines = [line for line in ref.plain_lines or () if line]
    marked = Path(ref.path or "").name in ("text", "text.gz") or all(re.match(r"\S+\t", line) for line in lines)
    if marked or _are_ids(ref.ids) or all(map(_SEPARATOR.search, ref.ids)):
        return False
    if len(set(ref.ids)) < len(ref.ids) and not any(map(_SHAPES["trn"].match, lines)):
        return True
    cause = f"The lines may be plain sentences, or may start with the {name_ids(ref.ids, 3)}"
    remedy = "Give --ref-format sentences to pair the files line by line, or --ref-format kaldi to pair them by id"
    raise K2garbError(cause, ref.place(0), remedy)


def _pair_lines(ref: Transcripts, hyp: Transcripts) -> tuple[Transcripts, Transcripts]:
    """Return both sides named by line number. A line that is empty in only one is an utterance with no words."""
    if ref.plain_lines is None or hyp.plain_lines is None:
        named, plain = (ref, hyp) if ref.plain_lines is None else (hyp, ref)
        cause = f"Sentences without ids cannot be paired with {named.path or 'utterances'} by id"
        raise K2garbError(cause, plain.place(), "Start each line with its utterance's id")
    sides = ref.plain_lines, hyp.plain_lines
    numbers = [number for number, pair in enumerate(zip_longest(*sides), 1) if any(pair)]
    if numbers and numbers[-1] > min(map(len, sides)):
        cause = f"Sentences without ids are paired by line, but there are {len(sides[1]):,} for {len(sides[0]):,}"
        raise K2garbError(cause, hyp.place(), "Give each reference a line, which is empty if nothing was recognised")
    ids = list(map(str, numbers))
    refs, hyps = (
        replace(side, ids=ids, texts=[lines[n - 1] for n in numbers], format="sentences", lines=numbers)
        for side, lines in zip((ref, hyp), sides, strict=True)
    )
    return refs, hyps
