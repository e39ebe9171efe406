"""Filling the page's template. Jinja escapes the tables, and the script sets everything else only as text."""

import base64
import hashlib
from collections import Counter
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

import jinja2

from k2garb.files import Pathlike
from k2garb.scoring import summary
from k2garb.scoring.alignment import Alignment
from k2garb.scoring.comparison import Comparison
from k2garb.scoring.fields import Json
from k2garb.scoring.findings import Finding, commonest
from k2garb.scoring.kernel import CORRECT
from k2garb.scoring.outcomes import Outcome, outcomes
from k2garb.scoring.page import terms
from k2garb.scoring.page.audio import clips
from k2garb.scoring.page.utterances import describe, facets, worst_first
from k2garb.scoring.report import Report
from k2garb.scoring.symbols import GARBAGE
from k2garb.scoring.tables import Table, one_line, percent
from k2garb.scoring.understanding import applies, guesses

MOST_FINDINGS = 30
_SCRIPTS = ("view.js", "utterances.js", "charts.js", "threshold.js")


class Headline(NamedTuple):
    """A figure at the top of the page. ``show`` names the utterances behind it, as the page's menu does."""

    figure: str
    name: str
    about: str
    show: str
    alarming: bool = False
    alignment: str = "garb"


class FindingRow(NamedTuple):
    number: int
    cells: Finding
    utterances: list[int]


class FigureTable(NamedTuple):
    """A table of counts or rates, with the meaning of each row."""

    table: Table
    meanings: list[str]


def to_html(report: Report, audio: bool = True, audio_dir: Pathlike | None = None) -> str:
    """Return the page.

    :param audio: whether to embed audio, the worst utterances' first.
    :param audio_dir: a folder of audio files named for their recordings, for references that are not cuts.
    """
    comparison = report.comparison
    judged = outcomes(comparison)
    order = worst_first(report, judged, comparison.garb.count(comparison.garb.edits != CORRECT))
    sounds, audio_notes = clips(comparison, order, audio_dir) if audio else ({}, [])
    guessed = guesses(comparison) if applies(comparison) else {}
    findings = _findings(comparison)
    utterances = [describe(each, judged[each.index], guessed.get(each.index)) for each in comparison]
    missing = set(comparison.missing)
    for fields in (each for each in utterances if each["id"] in missing):
        fields["note"] = "there is no hypothesis, so every word counts as left out"
    data: dict[str, Json] = {
        "words": comparison.symbols.words,
        "garbage": GARBAGE,
        "alignments": {name: _columns(alignment) for name, alignment in _alignments(comparison)},
        "utterances": utterances,
        "outcomes": {outcome.name: outcome.value for outcome in Outcome},
        "worstFirst": order,
        "facets": facets(report),
        "findings": [
            {"name": f"{kind.title}: {' → '.join(cell or 'nothing' for cell in row.cells)}", "members": row.utterances}
            for kind, rows, _ in findings
            for row in rows
        ],
        "audio": {str(index): url for index, url in sounds.items()},
    }
    script = "\n".join(map(_resource, _SCRIPTS))
    families = summary.families(report.counts)
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True, finalize=_writable)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return environment.from_string(_resource("report.html")).render(
        title=" against ".join(Path(side.path).name for side in (comparison.hyp, comparison.ref) if side.path),
        notes=[*report.notes(), *audio_notes],
        headlines=[*_command_headlines(Counter(judged)), *_word_headlines(report)],
        has_threshold=any("guess" in each for each in utterances),
        findings=findings,
        families=[(_abouts(report, family), list(_figure_tables(report, family))) for family in families],
        subsets=list(summary.subset_tables(report.figures, families)),
        paired=list(summary.paired_tables(report.figures, families)),
        has_intervals=any("intervals" in report[name] for name in report.counts),
        data=data,
        style=_resource("report.css"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _resource(name: str) -> str:
    return files("k2garb.scoring.page").joinpath(name).read_text("utf-8")


def _writable(value: object) -> object:
    """Escape what UTF-8 cannot hold in users' text. The page's own markup is a subclass of ``str``."""
    return one_line(value) if type(value) is str else value


def _command_headlines(counts: "Counter[Outcome | None]") -> Iterator[Headline]:
    wrong, false, rejected = (counts[o] for o in (Outcome.WRONG_COMMAND, Outcome.FALSE_ACCEPT, Outcome.FALSE_REJECT))
    commands = counts[Outcome.RIGHT_COMMAND] + wrong + rejected
    off_topic = counts[Outcome.RIGHT_REJECT] + false
    if commands or off_topic:
        parts = [f"{wrong:,} of {commands:,} commands" if commands else ""]
        parts.append(f"{false:,} of {off_topic:,} off-topic utterances" if off_topic else "")
        about = f"A program would have acted wrongly on {' and '.join(filter(None, parts))}."
        about += "" if off_topic else " No off-topic speech was tested."
        name = "wrong accept" if wrong + false == 1 else "wrong accepts"
        yield Headline(f"{wrong + false:,}", name, about, "wrong accepts of any kind", wrong + false > 0)
    if commands:
        about = f"The speaker would have had to repeat {percent(rejected / commands)} of the commands."
        name = "command rejected" if rejected == 1 else "commands rejected"
        yield Headline(f"{rejected:,}", name, about, Outcome.FALSE_REJECT.value)
        right = counts[Outcome.RIGHT_COMMAND]
        about = f"{right:,} of {commands:,} had exactly the labelled intent and slots."
        yield Headline(percent(right / commands), "of commands right", about, Outcome.RIGHT_COMMAND.value)
    if doubtful := counts[Outcome.ACCEPTED_WITH_ERRORS]:
        about = "These may be wrong accepts. Their references have no intent label to tell."
        yield Headline(f"{doubtful:,}", "accepted with word errors", about, Outcome.ACCEPTED_WITH_ERRORS.value, True)


def _word_headlines(report: Report) -> Iterator[Headline]:
    for name, how in (("transcript", ", with GARB filled in"), ("garb", ""), ("nist", ", as sclite counts them")):
        if name in report.counts and report[name]["wer"] is not None:
            errors, words = report[name]["errors"], report[name]["words"]
            about = f"{errors:,} error{'s' * (errors != 1)} in {words:,} word{'s' * (words != 1)}{how}."
            yield Headline(percent(report[name]["wer"]), "word error rate", about, "word errors", alignment=name)
            return


def _alignments(comparison: Comparison) -> Iterator[tuple[str, Alignment]]:
    """Yield the alignments that can differ. Without garbage, all are the same."""
    yield "garb", comparison.garb
    if comparison.garb is not comparison.nist:
        yield "nist", comparison.nist
        if comparison.has_transcript:
            yield "transcript", comparison.transcript


def _columns(alignment: Alignment) -> dict[str, Json]:
    return {name: getattr(alignment, name).tolist() for name in ("edits", "ref", "hyp", "starts")}


def _findings(comparison: Comparison) -> list[tuple[terms.FindingKind, list[FindingRow], int]]:
    """Return each kind that occurs, its commonest findings, numbered through the page, and how many there are."""
    kinds, numbered = [], 0
    for kind in terms.FINDING_KINDS:
        if found := commonest(kind.find(comparison)):
            rows = [FindingRow(number, *each) for number, each in enumerate(found[:MOST_FINDINGS], numbered)]
            kinds.append((kind, rows, len(found)))
            numbered += len(rows)
    return kinds


def _abouts(report: Report, family: summary.Family) -> dict[str, str]:
    return {name: terms.about_metric(report.counts[name].metric) for name in family.metrics}


def _figure_tables(report: Report, family: summary.Family) -> Iterator[FigureTable]:
    meanings = terms.FIGURES if family.metrics[0] in terms.METRICS else {}
    keys = filter(None, (family.totals, family.rates))
    for table, names in zip(summary.total_tables(report.figures, family), keys, strict=True):
        yield FigureTable(table, [meanings.get(name, "") for name in names])
