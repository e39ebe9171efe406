"""A report's figures as notes and tables, for the terminal and the page alike."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from k2garb.scoring.comparison import Comparison
from k2garb.scoring.metric import Counts, Figures
from k2garb.scoring.tables import Table, label, percent
from k2garb.scoring.transcripts import name_ids
from k2garb.scoring.understanding import is_accepted


class Family(NamedTuple):
    """Metrics with the same counts and rates, which stand side by side."""

    metrics: list[str]
    totals: tuple[str, ...]
    rates: tuple[str, ...]


def families(counts: Mapping[str, Counts]) -> list[Family]:
    """Group the metrics that counted anything."""
    groups: dict[tuple[tuple[str, ...], tuple[str, ...]], list[str]] = {}
    for name, own in counts.items():
        if own.table.any():
            groups.setdefault((tuple(own.names), tuple(own.rates(own.table[:1]))), []).append(name)
    return [Family(names, *figures) for figures, names in groups.items()]


def notes(comparison: Comparison, figures: Figures) -> list[str]:
    """Return what a reader must know to trust the figures. The first note is only the size and the reading."""
    reading = "spoken out, without punctuation" if figures["spoken"] else "taken as written"
    size = f"{len(comparison):,} utterance{'' if len(comparison) == 1 else 's'}"
    found = [f"{size}. Words are {reading}."]
    if not comparison.transcribed.any():
        found = [f"{size}, with no transcripts to score words against."]
    elif not comparison.transcribed.all():
        found.append(f"{np.sum(~comparison.transcribed):,} have no transcript to score.")
    found += _pairing_notes(comparison)
    failed = [r["id"] for r in comparison.hyp.records or () if r.get("status") == "error" and "id" in r]
    for ids, what in (
        (figures["missing"], "no hypothesis"),
        (figures.get("baseline_missing"), "no hypothesis from the baseline"),
        (list(map(str, failed)), "an error for a result"),
    ):
        if ids:
            found.append(f"{len(ids):,} with {what}, counted as deleted: {name_ids(ids)}.")
    if "understanding" in figures:
        unjudged = [each.id for each in comparison if "intent" not in each.labels and is_accepted(each.result)]
        if unjudged:
            found.append(f"{len(unjudged):,} accepted with no intent label to check: {name_ids(unjudged)}.")
    return found


def _pairing_notes(comparison: Comparison) -> Iterator[str]:
    if comparison.ref.format == "sentences":
        yield "The files have no ids, so their sentences are paired line by line."
    elif comparison.ref.plain_lines and comparison.hyp.plain_lines:
        words = [name for name in comparison.ids if name.isalpha() or name.isdigit()]
        if words:
            yield f"The first word of each line is not scored, and is taken as its id: {name_ids(words, 3)}."


def total_tables(figures: Figures, family: Family) -> Iterator[Table]:
    """Yield a family's counts, and then its rates."""
    for keys, cell in ((family.totals, _total), (family.rates, _rate)):
        if keys:
            rows = [[label(key), *(cell(figures[name], key) for name in family.metrics)] for key in keys]
            yield Table(["", *family.metrics], rows)


def subset_tables(figures: Figures, groups: list[Family]) -> Iterator[Table]:
    """Yield a table for each family and each way of dividing the utterances."""
    for division, parts in figures.get("subsets", {}).items():
        for family in groups:
            keys, cell = (family.rates, _rate) if family.rates else (family.totals, _total)
            rows = [
                [value, name, _total(part, "utterances"), *(cell(part[name], key) for key in keys)]
                for value, part in parts.items()
                for name in family.metrics
            ]
            yield Table([division, "metric", "utterances", *map(label, keys)], rows, labels=2)


def paired_tables(figures: Figures, groups: list[Family]) -> Iterator[Table]:
    """Yield the table of paired tests, if there is a baseline."""
    everything = [("all", figures)]
    for division, parts in figures.get("subsets", {}).items():
        everything += [(f"{division}: {value}", part) for value, part in parts.items()]
    rows = [
        [subset, name, label(rate), percent(part[name][rate]), *_test(test)]
        for subset, part in everything
        for family in groups
        for name in family.metrics
        for rate, test in part[name].get("paired", {}).items()
        if test["difference"] is not None
    ]
    if rows:
        header = ["paired test", "metric", "rate", "system", "baseline", "difference", "95% interval", "p"]
        yield Table(header, rows, labels=3)


def tables(figures: Figures, counts: Mapping[str, Counts]) -> Iterator[Table]:
    """Yield the totals, the subsets and the paired tests."""
    groups = families(counts)
    for family in groups:
        yield from total_tables(figures, family)
    yield from subset_tables(figures, groups)
    yield from paired_tables(figures, groups)


def _total(figures: Figures, name: str) -> str:
    total = figures[name]
    return "-" if total is None else f"{total:,}" if isinstance(total, int) else f"{total:,.3f}"


def _interval(interval: list[float] | None) -> str:
    return "" if interval is None else "[{:.1f}, {:.1f}]".format(*(100 * end for end in interval))


def _rate(figures: Figures, rate: str) -> str:
    return f"{percent(figures[rate])} {_interval(figures.get('intervals', {}).get(rate))}".strip()


def _test(test: Figures) -> list[str]:
    difference = percent(test["difference"], "+")
    return [percent(test["baseline"]), difference, _interval(test["interval"]), f"{test['p_value']:.3f}"]
