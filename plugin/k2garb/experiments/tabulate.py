"""A planned table: a column for each system, and a row for each model, figure, subset and swept value."""

from collections.abc import Iterator
from operator import itemgetter
from typing import Any

from k2garb.config.yaml import Yaml
from k2garb.errors import K2garbError
from k2garb.experiments.experiment import Experiment
from k2garb.experiments.plan import TablePlan, one_of
from k2garb.experiments.sections import Exhibit, Panel, Series, Table, format_cell
from k2garb.experiments.text_metrics import TEXT_METRICS, TextScores
from k2garb.plugins import plugin_names
from k2garb.scoring.metric import Figures
from k2garb.scoring.report import BUILTIN, GROUP
from k2garb.scoring.tables import label

_PERPLEXITY, _OOV_RATE = "text.perplexity", "text.oov_rate"
_ROW = ("model", "figure", "subset", "at")


def tabulate(name: str, plan: TablePlan, experiment: Experiment) -> Exhibit:
    """Measure a table's cells, and lay them out."""
    for figure in plan.figures:
        metric = one_of(_split(figure)[0], [*plugin_names(GROUP, BUILTIN), *TEXT_METRICS], "metric", figure.place)
        if metric not in TEXT_METRICS and not plan.models:
            raise K2garbError(f"{figure.text()} needs posteriors", figure.place, "Give them under 'models'")
    figures = _with_unknown_words(plan, experiment)
    cells = [
        cell
        for model in ["", *plan.models]
        for figure in figures
        if (_split(figure)[0] in TEXT_METRICS) == (not model)
        for subset in plan.subsets
        for cell in _cells(plan, experiment, model, figure, subset)
    ]
    swept = ", ".join(dict.fromkeys(filter(None, (experiment.systems[system].swept for system in plan.systems))))
    return Exhibit(name, _table(cells, plan, swept), list(_panels(cells, plan, swept)), cells)


def _with_unknown_words(plan: TablePlan, experiment: Experiment) -> list[Yaml]:
    """Return the figures. Knowing fewer words lowers a perplexity, so where systems differ in that, show it too."""
    names = [".".join(_split(figure)) for figure in plan.figures]
    if _PERPLEXITY not in names or _OOV_RATE in names:
        return plan.figures
    added = Yaml.parse(_OOV_RATE, plan.figures[0].path)
    for subset in plan.subsets:
        if len({cell["value"] for cell in _cells(plan, experiment, "", added, subset)} - {None}) > 1:
            return [*plan.figures, added]
    return plan.figures


def _split(figure: Yaml) -> tuple[str, str]:
    metric, _, name = figure.text().lower().rpartition(".")
    if not metric:
        raise K2garbError(f"{name!r} has no metric", figure.place, "Write a figure as metric.name, such as nist.wer")
    return metric, name


def _cells(plan: TablePlan, experiment: Experiment, model: str, figure: Yaml, subset: str) -> Iterator[Figures]:
    metric, name = _split(figure)
    variants = [variant for system in plan.systems for variant in experiment.systems[system].variants.values()]
    if not any(experiment.counts(metric, model, variant).names for variant in variants):
        remedy = "Check that the references have what it needs, such as intents, and that a system has a language"
        raise K2garbError(f"The metric {metric!r} has nothing to score", figure.place, remedy)
    rivals = experiment.systems[plan.baseline].variants if plan.baseline else {}
    for variant in variants:
        counts, rival = experiment.counts(metric, model, variant), rivals.get(variant.label, rivals.get(""))
        found: Figures = {}
        if counts.names:
            baseline = experiment.counts(metric, model, rival) if rival and rival is not variant else None
            found = experiment.measure(counts, subset, baseline)
            one_of(name, found.keys() - {"intervals", "paired"}, f"figure of {metric} named", figure.place)
        yield {
            "model": model,
            "figure": f"{metric}.{name}",
            "subset": subset,
            "turns": len(experiment.rows(subset)),
            "at": variant.label,
            "system": variant.system,
            "is_count": name in counts.names,
            "value": found.get(name),
            "interval": found.get("intervals", {}).get(name),
            "paired": found.get("paired", {}).get(name),
        }


def _is_percent(cells: list[Figures]) -> bool:
    """Whether the cells of one figure are fractions, as every rate is but perplexity."""
    return cells[0]["figure"] != _PERPLEXITY and not any(cell["is_count"] for cell in cells)


def _title(cells: list[Figures]) -> str:
    metric, _, name = cells[0]["figure"].rpartition(".")
    return f"{'' if metric == TextScores.name else metric} {label(name)}{' %' if _is_percent(cells) else ''}".strip()


def _groups(cells: list[Figures], *keys: str) -> Iterator[list[Figures]]:
    groups: dict[Any, list[Figures]] = {}
    for cell in cells:
        groups.setdefault(itemgetter(*keys)(cell), []).append(cell)
    return iter(groups.values())


def _table(cells: list[Figures], plan: TablePlan, swept: str) -> Table:
    rows = []
    for group in _groups(cells, *_ROW):
        first, percent, by_system = group[0], _is_percent(group), {cell["system"]: cell for cell in group}
        shown = [by_system.get(system) for system in plan.systems]
        subset = f"{first['subset']} ({first['turns']:,})"
        values = [format_cell(cell["value"], cell["interval"], percent) if cell else "" for cell in shown]
        rows.append([first["model"], _title(group), subset, first["at"], *values])
        if any(tests := [cell and cell["paired"] for cell in shown]):
            values = [format_cell(test["difference"], test["interval"], percent, "+") if test else "" for test in tests]
            rows.append([first["model"], f"less {plan.baseline}'s", subset, first["at"], *values])
    header = ["model", "figure", "subset (turns)", swept, *plan.systems]
    kept = [n for n in range(len(header)) if n >= len(_ROW) or any(row[n] for row in rows)]
    return Table([header[n] for n in kept], [[row[n] for n in kept] for row in rows], len(kept) - len(plan.systems))


def _panels(cells: list[Figures], plan: TablePlan, swept: str) -> Iterator[Panel]:
    """A sweep is drawn along its values, with a panel for each subset. Otherwise the subsets are the x axis."""
    for group in _groups(cells, *_ROW[: 3 if swept else 2]):
        scale, series = 100 if _is_percent(group) else 1, []
        for line in _groups([cell for cell in group if cell["value"] is not None], "system"):
            xs = [cell["at" if swept else "subset"] for cell in line]
            intervals = [cell["interval"] and [scale * end for end in cell["interval"]] for cell in line]
            series.append(
                Series(line[0]["system"], xs if all(xs) else [], [scale * c["value"] for c in line], intervals)
            )
        title = ", ".join(filter(None, (group[0]["model"], swept and group[0]["subset"])))
        log_y = group[0]["figure"] == _PERPLEXITY
        yield Panel(title, swept, _title(group), series, log_y=log_y, joined=bool(swept))
