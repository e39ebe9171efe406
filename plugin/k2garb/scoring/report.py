"""Scoring a system: every metric, on all the utterances and on each subset, alone or against a baseline."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Literal, overload

from k2garb.arrays import Array
from k2garb.errors import K2garbError
from k2garb.plugins import find_plugin, plugin_names
from k2garb.scoring import summary
from k2garb.scoring.comparison import Comparison
from k2garb.scoring.fields import UnderstandingFigures, WordFigures
from k2garb.scoring.metric import Counts, Figures, Metric
from k2garb.scoring.normalise import Conventions
from k2garb.scoring.readers import Source, load
from k2garb.scoring.significance import Resampler, Resampling
from k2garb.scoring.subsets import Divider, by_coverage, by_field, divide, subset_numbers
from k2garb.scoring.tables import as_columns
from k2garb.scoring.understanding import Understanding
from k2garb.scoring.word_metrics import GarbageDetection, GarbErrors, TranscriptErrors, WordErrors

if TYPE_CHECKING:
    from k2garb.grammar import Grammar

GROUP = "k2garb.metrics"
BUILTIN = {m.name: m for m in (WordErrors, GarbErrors, TranscriptErrors, GarbageDetection, Understanding)}
_RESERVED = ("utterances", "missing", "baseline_missing", "spoken", "subsets")


@dataclass(frozen=True)
class Report:
    """``report["nist"]["wer"]`` is a figure, and ``str(report)`` the table.

    :param figures: what ``k2garb score --json`` prints.
    :param counts: the counts of each metric that applies.
    :param subsets: for each way of dividing the utterances, the indices of each subset.
    """

    comparison: Comparison
    figures: Figures
    counts: dict[str, Counts]
    subsets: dict[str, dict[str, Array]]

    @overload
    def __getitem__(self, name: Literal["nist", "garb", "transcript"]) -> WordFigures: ...
    @overload
    def __getitem__(self, name: Literal["understanding"]) -> UnderstandingFigures: ...
    @overload
    def __getitem__(self, name: str) -> Any: ...
    def __getitem__(self, name: str) -> Any:
        return self.figures[name]

    def to_dict(self) -> Figures:
        return self.figures

    def notes(self) -> list[str]:
        """Return what a reader must know to trust the figures."""
        return summary.notes(self.comparison, self.figures)

    def __str__(self) -> str:
        return "\n\n".join(["\n".join(self.notes()), *map(as_columns, summary.tables(self.figures, self.counts))])


def score(
    ref: Source,
    hyp: Source,
    *,
    metrics: Iterable[Metric] = (),
    only: Iterable[str] = (),
    conventions: Conventions | None = None,
    grammar: "Grammar | None" = None,
    vocabulary: Iterable[str] | None = None,
    by: Iterable[str] | Mapping[str, str | Divider] = (),
    baseline: Source | None = None,
    intervals: bool = False,
    resampling: Resampling | None = None,
) -> Report:
    """Score hypotheses against references.

    :param ref: a file, a mapping from id to text, or Lhotse supervisions or cuts.
    :param hyp: the same, or results.
    :param metrics: metrics to report besides the built-in and registered ones.
    :param only: the names of the built-in and registered metrics to report, if not all.
    :param grammar: adds the subsets ``coverage``, and is the default ``vocabulary``.
    :param vocabulary: the recogniser's words, for the metric ``oov``.
    :param by: fields to divide the utterances by, or names with a field or a function of an utterance each.
    :param baseline: a second system's hypotheses, for a paired test.
    :param intervals: whether to give each rate a 95% bootstrap interval.
    """
    if vocabulary is None and grammar is not None:
        vocabulary = grammar.words
    comparison, rival = _comparisons(ref, hyp, baseline, conventions, vocabulary)
    only = list(only)
    counts = _count(_choose(metrics, only), comparison)
    for name in set(only) - counts.keys():
        remedy = "Give k2garb's results for transcript, a vocabulary for oov, and labels for understanding"
        raise K2garbError(f"The metric {name!r} has nothing to score", remedy=remedy)
    rival_counts = _count({name: found.metric for name, found in counts.items()}, rival) if rival else {}

    subsets = {name: divide(comparison, divider) for name, divider in _dividers(by, grammar, comparison).items()}
    settings = resampling or Resampling()
    blocks = subset_numbers(divide(comparison, by_field(settings.by, comparison))) if settings.by else None

    def measure(rows: Array | slice, size: int) -> Figures:
        found: Figures = {"utterances": size}
        resampler = Resampler(settings, rows, blocks)
        for name, table in counts.items():
            found[name] = table.figures(rows)
            if intervals:
                found[name]["intervals"] = resampler.intervals(table)
            if name in rival_counts:
                found[name]["paired"] = resampler.paired(table, rival_counts[name])
        return found

    figures = measure(slice(None), len(comparison))
    for name, table in counts.items():
        figures[name].update(table.metric.details(comparison))
    figures.update(missing=comparison.missing, spoken=comparison.conventions.spoken)
    if rival:
        figures["baseline_missing"] = rival.missing
    if subsets:
        figures["subsets"] = {
            name: {value: measure(rows, len(rows)) for value, rows in parts.items()} for name, parts in subsets.items()
        }
    return Report(comparison, figures, counts, subsets)


def _comparisons(
    ref: Source,
    hyp: Source,
    baseline: Source | None,
    conventions: Conventions | None,
    vocabulary: Iterable[str] | None,
) -> tuple[Comparison, Comparison | None]:
    """Pair the references with the system and with any baseline, reading the words of both in one way."""
    references = load(ref, "ref")
    comparison = Comparison(references, hyp, conventions, vocabulary)
    if baseline is None:
        return comparison, None
    rival = Comparison(references, baseline, conventions, comparison.vocabulary)
    if rival.ids != comparison.ids:
        cause = "The two systems' results are not for the same utterances, as when one is for whole recordings"
        raise K2garbError(cause, rival.hyp.place(), "Decode the same input with both")
    if rival.conventions.spoken != comparison.conventions.spoken:
        rival.conventions = comparison.conventions = replace(comparison.conventions, spoken=True)
    return comparison, rival


def _dividers(
    by: Iterable[str] | Mapping[str, str | Divider], grammar: "Grammar | None", comparison: Comparison
) -> dict[str, Divider]:
    dividers = {} if grammar is None else {"coverage": by_coverage(grammar)}
    for name in [by] if isinstance(by, str) else by:
        divider = by[name] if isinstance(by, Mapping) else name
        dividers[name] = by_field(divider, comparison) if isinstance(divider, str) else divider
    return dividers


def _choose(extra: Iterable[Metric], only: list[str]) -> dict[str, Metric]:
    chosen = {name: find_plugin(GROUP, name, BUILTIN) for name in only or plugin_names(GROUP, BUILTIN)}
    chosen.update((metric.name, metric) for metric in extra)
    for name, metric in chosen.items():
        if not isinstance(metric, Metric):
            raise K2garbError(f"{name!r} is not a metric", remedy="Subclass k2garb.scoring.Metric")
        if name in _RESERVED:
            raise K2garbError(f"A report already has a key {name!r}", remedy="Give the metric another name")
    return chosen


def _count(metrics: dict[str, Metric], comparison: Comparison) -> dict[str, Counts]:
    counts = {name: Counts.of(metric, comparison) for name, metric in metrics.items()}
    return {name: found for name, found in counts.items() if found.names}
