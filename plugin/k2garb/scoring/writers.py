"""A comparison in other tools' formats. Words are written as they were scored."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby

import numpy as np

from k2garb.errors import K2garbError
from k2garb.scoring.alignment import UNIT, Step
from k2garb.scoring.comparison import Comparison
from k2garb.scoring.findings import word_pairs
from k2garb.scoring.kernel import CORRECT, DELETION, INSERTION, SUBSTITUTION
from k2garb.scoring.readers import Side
from k2garb.scoring.records import words_of
from k2garb.scoring.tables import one_line
from k2garb.scoring.transcripts import Record, name_ids


def to_trn(comparison: Comparison, side: Side = "hyp") -> str:
    """Return one side as NIST trn, with a line for every transcribed reference, so that sclite drops none."""
    symbols = comparison.symbols
    texts = symbols.texts[side == "hyp"]
    words = np.array([word.replace(";", r"\;") for word in symbols.words], object)
    tokens, starts = words[texts.symbols].tolist(), texts.starts.tolist()
    return "".join(
        f"{' '.join(tokens[starts[n] : starts[n + 1]])} ({_field(comparison.ids[n])})\n"
        for n in np.flatnonzero(comparison.transcribed)
    )


def to_ctm(comparison: Comparison) -> str:
    """Return the hypotheses as NIST ctm, in their recordings' time if the references are segments."""
    lines = []
    untimed = []
    for utterance in comparison:
        words = words_of(comparison.result(utterance.index), comparison.hyp.place())
        if not all(map(_is_timed, words)) or (not words and comparison.hyp_text(utterance.index).strip()):
            untimed.append(utterance.id)
            continue
        # A ctm's times are already the recording's; a result's count from the start of its cut.
        source = (comparison.result if comparison.hyp.format == "ctm" else comparison.ref.record)(utterance.index)
        recording = (source.get("recording") or {}).get("id") or source.get("recording_id")
        offset = (source.get("start") or 0.0) if recording else 0.0
        channel = source.get("channel")
        track = f"{_field(str(recording or utterance.id))} {channel if isinstance(channel, str | int) else 1}"
        for word in words:
            start, confidence = offset + word["start"], word.get("confidence")
            line = f"{track} {start:.3f} {word['end'] - word['start']:.3f} {word['word']}"
            lines.append((track, start, line if confidence is None else f"{line} {confidence:.4f}"))
    if untimed:
        cause = f"There are no word times for the {name_ids(untimed)}"
        raise K2garbError(cause, comparison.hyp.place(), "A ctm can be made from k2garb's results or from a ctm")
    return "".join(line + "\n" for *_, line in sorted(lines, key=lambda entry: entry[:2]))


def to_recogs(comparison: Comparison) -> str:
    """Return icefall's ``recogs-*``."""
    return "".join(
        f"{name}:\tref={_side(steps, 'ref')}\n{name}:\thyp={_side(steps, 'hyp')}\n"
        for name, steps in ((one_line(comparison.ids[n]), comparison.nist[n]) for n in _sorted(comparison))
    )


def to_errs(comparison: Comparison) -> str:
    """Return icefall's ``errs-*``. As there, all edits cost 1, so its WER can be a little below sclite's."""
    alignment = comparison.align(UNIT)
    correct, substitutions, deletions, insertions = np.bincount(alignment.edits, minlength=4).tolist()
    words = correct + substitutions + deletions
    wer = f"{100 * (substitutions + deletions + insertions) / words:.2f}" if words else "nan"
    lines = [
        f"%WER = {wer}",
        f"Errors: {insertions} insertions, {deletions} deletions, {substitutions} substitutions, "
        f"over {words} reference words ({correct} correct)",
        "",
        "PER-UTT DETAILS: corr or (ref->hyp)",
        *(f"{one_line(comparison.ids[n])}:\t{' '.join(_merged(alignment[n]))}" for n in _sorted(comparison)),
    ]
    pairs = word_pairs(alignment).most_common()
    lines += ["", "SUBSTITUTIONS: count ref -> hyp"]
    lines += [f"{n}   {ref} -> {hyp}" for (edit, ref, hyp), n in pairs if edit == SUBSTITUTION]
    lines += ["", "DELETIONS: count ref"]
    lines += [f"{n}   {ref}" for (edit, ref, _), n in pairs if edit == DELETION]
    lines += ["", "INSERTIONS: count hyp"]
    lines += [f"{n}   {hyp}" for (edit, _, hyp), n in pairs if edit == INSERTION]

    right: Counter[str] = Counter()
    wrong: Counter[str] = Counter()
    said: Counter[str | None] = Counter()
    written: Counter[str | None] = Counter()
    for (edit, ref, hyp), n in pairs:
        said[ref] += n
        written[hyp] += n
        for word in filter(None, {ref, hyp}):
            (right if edit == CORRECT else wrong)[word] += n
    lines += ["", "PER-WORD STATS: word  corr tot_errs count_in_ref count_in_hyp"]
    for word in sorted(right | wrong, key=lambda word: (-wrong[word], word)):
        lines.append(f"{word}   {right[word]} {wrong[word]} {said[word]} {written[word]}")
    return "\n".join(lines) + "\n"


def _field(name: str) -> str:
    """Return an id without the spaces and brackets that NIST's formats cannot hold."""
    return one_line(re.sub(r"[\s()]", "_", name))


def _is_timed(word: Record) -> bool:
    return all(word.get(name) is not None for name in ("word", "start", "end"))


def _sorted(comparison: Comparison) -> list[int]:
    return sorted(np.flatnonzero(comparison.transcribed).tolist(), key=comparison.ids.__getitem__)


def _side(steps: list[Step], side: Side) -> list[str]:
    return [word for step in steps if (word := getattr(step, side)) is not None]


def _merged(steps: list[Step]) -> Iterator[str]:
    """Yield the correct words, and each stretch of errors as ``(REF->HYP)``."""
    for correct, run in groupby(steps, lambda step: step.edit == "C"):
        stretch = list(run)
        if correct:
            yield from (step.ref or step.hyp or "" for step in stretch)
        else:
            yield f"({' '.join(_side(stretch, 'ref')) or '*'}->{' '.join(_side(stretch, 'hyp')) or '*'})"
