"""What a comparison shows: tables, and the data of their plots."""

from collections.abc import Sequence
from dataclasses import dataclass

from k2garb.scoring.metric import Figures
from k2garb.scoring.tables import Table

__all__ = ["Exhibit", "Panel", "Series", "Table", "format_cell"]

Interval = Sequence[float] | None


@dataclass(frozen=True)
class Series:
    """One line. If ``xs`` are names, they are spaced evenly. With no ``xs``, the one value spans the panel."""

    name: str
    xs: Sequence[float] | Sequence[str]
    ys: Sequence[float | None]
    intervals: Sequence[Interval] | None = None


@dataclass(frozen=True)
class Panel:
    """One pair of axes. Unless ``joined``, a series's points stand apart, beside those of the others."""

    title: str
    x_label: str
    y_label: str
    series: Sequence[Series]
    log_x: bool = False
    log_y: bool = False
    joined: bool = True


@dataclass(frozen=True)
class Exhibit:
    """A table, a plot, or both. ``cells`` are the table's figures, unrounded."""

    name: str
    table: Table | None = None
    panels: Sequence[Panel] = ()
    cells: Sequence[Figures] = ()


def format_cell(value: float | None, interval: Interval = None, percent: bool = False, sign: str = "") -> str:
    """Return a figure with its interval. A count stays whole, and a fraction is multiplied by 100 if ``percent``.

    >>> format_cell(0.125, [0.1, 0.15], percent=True), format_cell(1200), format_cell(None)
    ('12.5 [10.0, 15.0]', '1,200', '-')
    """
    if value is None:
        return "-"
    if isinstance(value, int):
        return f"{value:,}"
    scale, digits = (100, 1) if percent else (1, 2 if abs(value) < 10 else 1)
    first, *ends = (f"{round(scale * each, digits) + 0.0:{sign}.{digits}f}" for each in (value, *(interval or ())))
    return f"{first} [{', '.join(ends)}]" if ends else first
