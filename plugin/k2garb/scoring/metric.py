"""The hook: a metric counts things in each utterance, and makes rates of the totals."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from k2garb.arrays import Array
from k2garb.scoring.comparison import Comparison, Utterance
from k2garb.scoring.fields import Json

Figures = dict[str, Any]


class Metric:
    """Subclass this, set ``name``, and write :meth:`count` and :meth:`rates`.

    Because counts add up, every metric gets subsets, intervals and paired tests with no more code.
    The first paragraph of its docstring explains it in the HTML report.
    """

    name: str

    def count(self, utterance: Utterance) -> Mapping[str, float]:
        """Return named counts for one utterance. A count that is left out is 0."""
        raise NotImplementedError(f"{type(self).__name__} needs a method count or count_all")

    def count_all(self, comparison: Comparison) -> Mapping[str, ArrayLike]:
        """Return each count for all the utterances, or nothing if the metric does not apply to them."""
        rows = [self.count(utterance) for utterance in comparison]
        names = dict.fromkeys(name for row in rows for name in row)
        return {name: [row.get(name, 0) for row in rows] for name in names}

    def rates(self, totals: Mapping[str, Array]) -> Mapping[str, Array]:
        """Return named fractions. Each total is an array, one value for each subset or resample.

        Divide freely: a rate of nothing is reported as null.
        """
        return {}

    def details(self, comparison: Comparison) -> Mapping[str, Json]:
        """Return anything else for the JSON report, such as a curve."""
        return {}


@dataclass(frozen=True)
class Counts:
    """A metric's counts, as a table with a row for each utterance and a column for each name."""

    metric: Metric
    names: list[str]
    table: Array

    @classmethod
    def of(cls, metric: Metric, comparison: Comparison) -> "Counts":
        columns = metric.count_all(comparison)
        table = np.array(list(columns.values()), float).reshape(len(columns), len(comparison))
        return cls(metric, list(columns), table.T)

    def with_names(self, names: list[str]) -> "Counts":
        """Return the counts in these columns, which include their own."""
        table = np.zeros((len(self.table), len(names)))
        table[:, [names.index(name) for name in self.names]] = self.table
        return Counts(self.metric, names, table)

    def rates(self, totals: Array) -> dict[str, Array]:
        """Return the metric's rates for each row of ``totals``, NaN where one is undefined."""
        named = _Totals(len(totals), zip(self.names, totals.T.copy(), strict=True))
        with np.errstate(divide="ignore", invalid="ignore"):
            rates = self.metric.rates(named)
        return {name: np.where(np.isfinite(rate), rate, np.nan) for name, rate in rates.items()}

    def figures(self, rows: Array | slice) -> Figures:
        """Return the totals and rates of some utterances."""
        totals = self.table[rows].sum(axis=0)
        counts = {
            name: int(total) if total.is_integer() else or_none(total)
            for name, total in zip(self.names, totals.tolist(), strict=True)
        }
        return counts | {name: or_none(rate.item()) for name, rate in self.rates(totals[None]).items()}


class _Totals(dict[str, Array]):
    """Totals in which a count that no utterance had is 0."""

    def __init__(self, size: int, columns: Iterable[tuple[str, Array]]) -> None:
        super().__init__(columns)
        self.size = size

    def __missing__(self, name: str) -> Array:
        return np.zeros(self.size)


def or_none(value: float) -> float | None:
    """Return a number that JSON can hold."""
    return float(value) if np.isfinite(value) else None
