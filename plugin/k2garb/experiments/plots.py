"""Drawing an exhibit's panels."""

import io
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure

from k2garb.experiments.sections import Panel

_COLUMNS = 3
_MARKERS = "os^Dv<>PX*"
_STYLE: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "k2garb",  # The same data give the same file.
    "text.parse_math": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "font.size": 9,
}


def as_svg(panels: Sequence[Panel]) -> str:
    """Return the panels side by side. A series has one colour in all of them."""
    names = list(dict.fromkeys(series.name for panel in panels for series in panel.series))
    columns = 2 if len(panels) == 4 else min(len(panels), _COLUMNS)
    rows = -(-len(panels) // columns)
    with rc_context(_STYLE):
        figure = Figure(figsize=(4 * columns + 1.5, 3 * rows), layout="constrained")
        handles = {}
        for number, panel in enumerate(panels, 1):
            handles.update(_draw(figure.add_subplot(rows, columns, number), panel, names))
        figure.legend([handles[name] for name in names], names, loc="outside right upper", frameon=False)
        figure.savefig(text := io.StringIO(), format="svg", metadata={"Date": None, "Creator": None})
    return text.getvalue()


def _draw(axes: Any, panel: Panel, names: list[str]) -> dict[str, Any]:
    ticks = list(dict.fromkeys(x for series in panel.series for x in series.xs if isinstance(x, str)))
    handles = {}
    for rank, series in enumerate(panel.series):
        number = names.index(series.name)
        color, ys = f"C{number % 10}", np.array(series.ys, float)
        xs = np.array([ticks.index(x) if isinstance(x, str) else x for x in series.xs], float)
        ends = np.array([each or (np.nan, np.nan) for each in series.intervals or [None] * len(ys)], float).T
        if not len(xs):
            handles[series.name] = axes.axhline(ys[0], color=color, linestyle="--", linewidth=1)
            continue
        if panel.joined:
            axes.fill_between(xs, *ends, color=color, alpha=0.12, linewidth=0)
        else:
            xs += 0.6 * ((rank + 0.5) / len(panel.series) - 0.5)
            axes.vlines(xs, *ends, color=color, linewidth=1)
        marker = _MARKERS[number % len(_MARKERS)] if len(xs) < 30 else None
        style = "-" if panel.joined else "none"
        (handles[series.name],) = axes.plot(xs, ys, color=color, marker=marker, markersize=4, linestyle=style)
    axes.set(title=panel.title, xlabel=panel.x_label, ylabel=panel.y_label)
    for log, axis, set_scale in (
        (panel.log_x, axes.xaxis, axes.set_xscale),
        (panel.log_y, axes.yaxis, axes.set_yscale),
    ):
        if log:
            set_scale("log")
            axis.set_major_formatter("{x:,g}")
            axis.set_minor_formatter("")
    if ticks:
        axes.set_xticks(range(len(ticks)), ticks)
    axes.grid(axis="y", alpha=0.3)
    return handles
