"""Filling the page's template. Jinja escapes the tables, and the script sets alignments only as text."""

import base64
import hashlib
from importlib.resources import files
from pathlib import Path

import jinja2
import numpy as np

from k2garb.arrays import Array
from k2garb.files import Pathlike
from k2garb.result import GARB
from k2garb.scoring import findings
from k2garb.scoring.alignment import Alignment
from k2garb.scoring.comparison import Utterance
from k2garb.scoring.kernel import CORRECT
from k2garb.scoring.metric import Figures
from k2garb.scoring.page.audio import MOST_SECONDS, clips
from k2garb.scoring.report import Report
from k2garb.scoring.subsets import subset_numbers
from k2garb.scoring.symbols import GARBAGE
from k2garb.scoring.tables import Table, label, notes, percent, tables
from k2garb.scoring.transcripts import Record
from k2garb.scoring.understanding import is_accepted

MOST_ROWS = 20
_HEADLINES = ("wer", "command_accuracy", "false_accept_rate", "false_reject_rate")
_OUTCOMES = {
    "right_commands": "right command",
    "wrong_accepts": "wrong command",
    "false_rejects": "false reject",
    "off_topic": "rightly rejected",
    "false_accepts": "false accept",  # After off_topic, which it overrides.
}
_FAULTS = ("wrong command", "false reject", "false accept")


def to_html(report: Report, audio: bool = True, audio_dir: Pathlike | None = None) -> str:
    """Return the page.

    :param audio: whether to embed audio, the worst utterances' first.
    :param audio_dir: a folder of audio files named for their recordings, for references that are not cuts.
    """
    comparison = report.comparison
    outcomes = _outcomes(report)
    errors = comparison.garb.count(comparison.garb.edits != CORRECT)
    order = np.lexsort((-errors, ~np.isin(outcomes, _FAULTS))).tolist()
    sounds, left_out = clips((Utterance(comparison, n) for n in order), audio_dir) if audio else ({}, 0)
    remarks = notes(report)
    if left_out:
        remarks.append(f"Audio is left out for {left_out:,}: unreadable, or past {MOST_SECONDS // 60} minutes in all.")

    missing = set(comparison.missing)
    data = {
        "words": comparison.symbols.words,
        "garbage": GARBAGE,
        "alignments": {"garb": _columns(comparison.garb), "nist": _columns(comparison.nist)},
        "utterances": [_describe(u, outcomes[u.index], u.id in missing) for u in comparison],
        "worstFirst": order,
        "faults": _FAULTS,
        "subsets": [[name, list(parts), subset_numbers(parts).tolist()] for name, parts in report.subsets.items()],
        "audio": sounds,
        "curve": report.figures.get("understanding", {}).get("curve", []),
    }
    template, style, script = (
        files("k2garb.scoring.page").joinpath(name).read_text("utf-8")
        for name in ("report.html", "report.css", "report.js")
    )
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "default": str}
    return environment.from_string(template).render(
        title=" against ".join(Path(side.path).name for side in (comparison.hyp, comparison.ref) if side.path),
        notes=remarks,
        headlines=_headlines(report),
        tables=list(tables(report)),
        findings=_findings(report),
        data=data,
        style=style,
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _headlines(report: Report) -> list[tuple[str, str]]:
    return [
        (percent(report[name][rate]), f"WER, {name}" if rate == "wer" else label(rate))
        for rate in _HEADLINES
        for name in report.counts
        if report[name].get(rate) is not None
    ]


def _outcomes(report: Report) -> Array:
    outcomes = np.full(len(report.comparison), "", object)
    if counts := report.counts.get("understanding"):
        columns = dict(zip(counts.names, counts.table.T, strict=True))
        for name in filter(columns.__contains__, _OUTCOMES):
            outcomes[columns[name] > 0] = _OUTCOMES[name]
    return outcomes


def _columns(alignment: Alignment) -> Figures:
    return {name: getattr(alignment, name).tolist() for name in ("edits", "ref", "hyp", "starts")}


def _describe(utterance: Utterance, outcome: str, missing: bool) -> Figures:
    result, labels = utterance.result, utterance.labels
    text = utterance.comparison.hyp_text(utterance.index)
    status = "no hypothesis" if missing else result.get("status")
    confidence = result.get("confidence")
    fields = {
        "id": utterance.id,
        "outcome": outcome,
        "status": ": ".join(str(part) for part in (status, result.get("reason")) if part),
        "confidence": None if confidence is None or status in ("error", "no_speech") else f"{confidence:.2f}",
        "text": text if utterance.written is None else None,
        "heard": result.get("transcript") if result.get("transcript") != text else None,
        "label": (_commands(labels) or "off topic") if "intent" in labels else None,
        "result": _commands(result) if is_accepted(result) else None,
        "candidate": _commands(result.get("candidate") or {}),
    }
    return {name: value for name, value in fields.items() if value}


def _commands(record: Record) -> str:
    """Return commands as ``order(drink=latte, size=large)``."""
    if record.get("intent") is None:
        return ""
    shown = []
    for command in [record, *(record.get("commands") or ())[1:]]:
        slots = sorted((command.get("slots") or {}).items())
        shown.append(f"{command.get('intent')}({', '.join(f'{k}={str(v).strip()}' for k, v in slots)})")
    return "; ".join(shown)


def _findings(report: Report) -> list[tuple[str, Table]]:
    comparison = report.comparison
    pairs = findings.word_pairs(comparison.garb).most_common()
    confusions = [((ref, hyp), n) for (edit, ref, hyp), n in pairs if edit != CORRECT and hyp != GARB]
    lists = (
        ("Heard under GARB", ["heard"], findings.heard_under_garbage(comparison).most_common(MOST_ROWS)),
        (
            "Reference words under GARB",
            ["said"],
            findings.said_under_garbage(comparison).most_common(MOST_ROWS),
        ),
        ("Word confusions", ["said", "recognised"], confusions[:MOST_ROWS]),
        (
            "Slot confusions",
            ["slot", "label", "result"],
            findings.slot_confusions(comparison).most_common(MOST_ROWS),
        ),
    )
    return [
        (title, Table([*header, "times"], [[*_cells(key), f"{n:,}"] for key, n in counts], len(header)))
        for title, header, counts in lists
        if counts
    ]


def _cells(key: str | tuple[str | None, ...]) -> list[str]:
    return [key] if isinstance(key, str) else [part or "" for part in key]
