"""Running a comparison, and writing what it shows."""

import json
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from pkgutil import resolve_name
from urllib.parse import quote

from k2garb.errors import K2garbError, Place
from k2garb.experiments.experiment import Experiment
from k2garb.experiments.plan import Variant, one_of, read_plan
from k2garb.experiments.sections import Exhibit
from k2garb.experiments.tabulate import tabulate
from k2garb.files import Pathlike, read_text, write_text
from k2garb.manifests.jsonl import Entry, write_manifest
from k2garb.scoring.tables import as_markdown

FORMAT_VERSION = 1

ANALYSES = {
    "corpus": "k2garb.experiments.papers.overview:analyse",
    "merging": "k2garb.experiments.papers.merging:analyse",
    "rescoring": "k2garb.experiments.papers.nbest:analyse",
    "utterances": "k2garb.experiments.papers.utterances:analyse",
}
"""For each name under ``analyses``, a function from its section and the :class:`Experiment` to exhibits."""

_BLOCK = re.compile(r"(<!-- (table|plot): (.+?) -->\n)(?:(?!<!-- (?:table|plot): ).*\n)*?(<!-- end -->)")


@dataclass(frozen=True)
class Findings:
    """A comparison's exhibits by name, and the results of each model and system. ``str`` gives the tables."""

    exhibits: Mapping[str, Exhibit]
    results: Mapping[tuple[str, Variant], Sequence[Entry]]

    def __str__(self) -> str:
        return "\n\n".join(f"## {name}\n\n{table}" for name, table in self._tables.items())

    def save(self, folder: Pathlike) -> None:
        """Write NAME.md and NAME.svg for each exhibit, figures.json, and the results under results/."""
        folder = Path(folder)
        for name, table in self._tables.items():
            write_text(folder / f"{_file_name(name)}.md", table + "\n")
        for name, plot in self._plots.items():
            write_text(folder / f"{_file_name(name)}.svg", plot)
        cells = {name: exhibit.cells for name, exhibit in self.exhibits.items() if exhibit.cells}
        write_text(folder / "figures.json", json.dumps({"version": FORMAT_VERSION, "tables": cells}, indent=1) + "\n")
        for (model, variant), results in self.results.items():
            name = "@".join(map(_file_name, filter(None, (variant.system, variant.label))))
            write_manifest(folder / "results" / f"{_file_name(model)}@{name}.jsonl", results)

    def update(self, document: Pathlike) -> None:
        """Rewrite a Markdown file from each ``<!-- table: NAME -->`` or ``<!-- plot: NAME -->`` to ``<!-- end -->``.

        Blocks for other names stay. Plots go into the folder ``plots`` beside the file.
        """

        def renewed(block: re.Match[str]) -> str:
            start, kind, name, end = block.groups()
            if name not in (self._tables if kind == "table" else self._plots):
                return block[0]
            if kind == "table":
                return f"{start}\n{self._tables[name]}\n\n{end}"
            plot = f"plots/{_file_name(name)}.svg"
            write_text(Path(document).parent / plot, self._plots[name])
            return f"{start}![{_file_name(name)}]({quote(plot)})\n{end}"

        text = read_text(document)
        if not any(block[3] in self.exhibits for block in _BLOCK.finditer(text)):
            remedy = "Mark one with the two lines <!-- table: NAME --> and <!-- end -->"
            raise K2garbError("There is no place here for any of the tables", Place(str(document)), remedy)
        write_text(document, _BLOCK.sub(renewed, text))

    @cached_property
    def _tables(self) -> dict[str, str]:
        return {name: as_markdown(exhibit.table) for name, exhibit in self.exhibits.items() if exhibit.table}

    @cached_property
    def _plots(self) -> dict[str, str]:
        from k2garb.experiments.plots import as_svg

        return {name: as_svg(exhibit.panels) for name, exhibit in self.exhibits.items() if exhibit.panels}


def compare(
    config: Pathlike,
    variables: Mapping[str, str] | None = None,
    only: Collection[str] = (),
    progress: Callable[[str], None] = lambda step: None,
) -> Findings:
    """Build, decode and score what a configuration's tables and analyses need. Nothing is written.

    :param variables: values for the configuration's variables, in place of its own.
    :param only: the names of the tables and analyses to make, if not all.
    """
    plan = read_plan(config, variables)
    for name in only:
        one_of(name, [*plan.tables, *plan.analyses], "table or analysis", Place(str(config)))
    for name, section in plan.analyses.items():
        one_of(name, ANALYSES, "analysis", section.place)
    experiment = Experiment(plan, progress)
    exhibits = [tabulate(name, table, experiment) for name, table in plan.tables.items() if name in only or not only]
    for name, section in plan.analyses.items():
        if name in only or not only:
            exhibits += resolve_name(ANALYSES[name])(section, experiment)
    return Findings({exhibit.name: exhibit for exhibit in exhibits}, experiment.decoded)


def _file_name(name: str) -> str:
    return quote(name, safe="+")
