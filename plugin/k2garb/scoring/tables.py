"""A report's figures as tables of strings, for the terminal and the page alike."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from k2garb.scoring.metric import Figures
from k2garb.scoring.report import Report
from k2garb.scoring.transcripts import name_ids

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_MARKUP = re.compile(r"[\\|<*`&]|(?<=])\(")


class Table(NamedTuple):
    """The first ``labels`` columns hold names, and the rest hold figures."""

    header: list[str]
    rows: list[list[str]]
    labels: int = 1


def label(name: str) -> str:
    """Return a figure's name as people write it."""
    return "WER" if name == "wer" else name.replace("_", " ")


def percent(rate: float | None, sign: str = "") -> str:
    return "-" if rate is None else f"{100 * rate:{sign}.2f}%"


def notes(report: Report) -> list[str]:
    """Return what a reader must know to trust the figures."""
    comparison = report.comparison
    reading = "spoken out, without punctuation" if report["spoken"] else "taken as written"
    size = f"{len(comparison):,} utterance{'' if len(comparison) == 1 else 's'}"
    found = [f"{size}. Words are {reading}."]
    if not comparison.transcribed.any():
        found = [f"{size}, with no transcripts to score words against."]
    elif not comparison.transcribed.all():
        found.append(f"{np.sum(~comparison.transcribed):,} have no transcript to score.")
    failed = [r["id"] for r in comparison.hyp.records or () if r.get("status") == "error" and "id" in r]
    for ids, what in (
        (report["missing"], "no hypothesis"),
        (report.figures.get("baseline_missing"), "no hypothesis from the baseline"),
        (list(map(str, failed)), "an error for a result"),
    ):
        if ids:
            found.append(f"{len(ids):,} with {what}, counted as deleted: {name_ids(ids)}.")
    return found


def tables(report: Report) -> Iterator[Table]:
    """Yield the totals, the subsets and the paired tests. Like metrics stand side by side."""
    families: dict[tuple[tuple[str, ...], tuple[str, ...]], list[str]] = {}
    for name, counts in report.counts.items():
        if counts.table.any():
            families.setdefault((tuple(counts.names), tuple(counts.rates(counts.table[:1]))), []).append(name)
    for (totals, rates), names in families.items():
        rows = [[label(total), *(_number(report[name][total]) for name in names)] for total in totals]
        yield Table(["", *names], rows)
        if rates:
            rows = [[label(rate), *(_rate(report[name], rate) for name in names)] for rate in rates]
            yield Table(["", *names], rows)

    subsets = report.figures.get("subsets", {})
    for division, parts in subsets.items():
        for (totals, rates), names in families.items():
            shown, cell = (rates, _rate) if rates else (totals, lambda figures, total: _number(figures[total]))
            rows = [
                [value, name, _number(figures["utterances"]), *(cell(figures[name], key) for key in shown)]
                for value, figures in parts.items()
                for name in names
            ]
            yield Table([division, "metric", "utterances", *map(label, shown)], rows, labels=2)

    everything = [("all", report.figures)]
    everything += [(f"{division}: {value}", f) for division, parts in subsets.items() for value, f in parts.items()]
    rows = [
        [subset, name, label(rate), percent(figures[name][rate]), *_test(test)]
        for subset, figures in everything
        for names in families.values()
        for name in names
        for rate, test in figures[name].get("paired", {}).items()
        if test["difference"] is not None
    ]
    if rows:
        header = ["paired test", "metric", "rate", "system", "baseline", "difference", "95% interval", "p"]
        yield Table(header, rows, labels=3)


def as_text(report: Report) -> str:
    """Return the notes and the tables, in aligned columns."""
    blocks = ["\n".join(notes(report))]
    blocks += ["\n".join(map("  ".join, _aligned(table))) for table in tables(report)]
    return "\n\n".join(blocks)


def as_markdown(table: Table) -> str:
    """Return a table in Markdown that is also readable as it stands. No cell can become markup."""
    header, *rows = ([_MARKUP.sub(r"\\\g<0>", cell) for cell in row] for row in (table.header, *table.rows))
    lines = _aligned(Table(header, rows, table.labels), least=3)
    lines[1][table.labels :] = [rule[1:] + ":" for rule in lines[1][table.labels :]]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _aligned(table: Table, least: int = 0) -> list[list[str]]:
    """Return the header, a rule and the rows, with each column's cells padded to one width."""
    rows = [[_CONTROL.sub(" ", cell) for cell in row] for row in (table.header, *table.rows)]
    widths = [max(least, *map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    pads = [str.ljust if n < table.labels else str.rjust for n in range(len(widths))]
    return [[pad(cell, width) for pad, cell, width in zip(pads, row, widths, strict=True)] for row in rows]


def _number(total: float | None) -> str:
    return "-" if total is None else f"{total:,}" if isinstance(total, int) else f"{total:,.3f}"


def _interval(interval: list[float] | None) -> str:
    return "" if interval is None else "[{:.1f}, {:.1f}]".format(*(100 * end for end in interval))


def _rate(figures: Figures, rate: str) -> str:
    return f"{percent(figures[rate])} {_interval(figures.get('intervals', {}).get(rate))}".strip()


def _test(test: Figures) -> list[str]:
    difference = percent(test["difference"], "+")
    return [percent(test["baseline"]), difference, _interval(test["interval"]), f"{test['p_value']:.3f}"]
