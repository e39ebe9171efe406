"""The configuration of a comparison. docs/compare.md describes its keys."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

import yaml

from k2garb.building.config import Config, config_from_yaml, existing_path
from k2garb.config.schema import suggestion
from k2garb.config.yaml import Yaml
from k2garb.errors import K2garbError, Place
from k2garb.files import Pathlike, read_text

GREEDY = "greedy"
ALL = "all"

_KEYS = (
    *("variables", "models", "test", "where", "resample_by", "coverage"),
    *("subsets", "systems", "tables", "analyses"),
)
_VARIABLE = re.compile(r"\$\{([^}]*)}")

Conditions = Mapping[str, Yaml]
"""For each field of a turn, the value or the list of values that it must have."""


@dataclass(frozen=True, eq=False)
class Variant:
    """A system at one value of its sweep. With no ``config``, it is greedy decoding.

    :param label: the swept value, or "" if there is no sweep.
    :param lang: a stored language, of which ``config`` only changes the settings.
    """

    system: str
    label: str
    place: Place
    config: Config | None = None
    lang: Path | None = None

    def __str__(self) -> str:
        return f"{self.system} at {self.label}" if self.label else self.system


@dataclass(frozen=True)
class System:
    """The variants of a system by their labels, and the key that is swept, if any."""

    variants: Mapping[str, Variant]
    swept: str | None = None


@dataclass(frozen=True)
class TablePlan:
    """A table's figures, such as ``nist.wer``, and the names of what they are measured on."""

    figures: list[Yaml]
    systems: list[str]
    subsets: list[str]
    models: list[str]
    baseline: str | None


@dataclass(frozen=True)
class Plan:
    """A configuration whose names have been checked against each other."""

    models: Mapping[str, Yaml]
    test: Path | None
    where: Conditions
    resample_by: Yaml | None
    coverage: str | None
    subsets: Mapping[str, Conditions]
    systems: Mapping[str, System]
    tables: Mapping[str, TablePlan]
    analyses: Mapping[str, Yaml]


def read_plan(path: Pathlike, variables: Mapping[str, str] | None = None) -> Plan:
    """Read a configuration. ``variables`` replace the values that it gives its own."""
    text, place = read_text(path), Place(str(path))
    if not re.search(r"^\s*[^#\s]", text, re.MULTILINE):
        raise K2garbError("The configuration is empty", place, "Give systems, and models or a test set")
    root = Yaml.parse(text, str(path))
    given = known_keys(root, _KEYS)

    def section(name: str) -> dict[str, Yaml]:
        return given[name].members() if name in given else {}

    values = {name: value.text() for name, value in section("variables").items()}
    values |= {one_of(name, values, "variable", place): value for name, value in (variables or {}).items()}
    _substitute(root, values, set())
    models = section("models")
    if not models and "test" not in given:
        raise K2garbError("There is nothing to test on", place, "Give models, with their posteriors, or test")
    systems = {name: _system(name, value) for name, value in section("systems").items()}
    subsets = {ALL: {}, **{name: value.members() for name, value in section("subsets").items()}}
    tables = {name: _table(value, systems, subsets, models) for name, value in section("tables").items()}
    if not tables and not section("analyses"):
        if not systems:
            raise K2garbError("There are no systems", place, "Name some under 'systems'")
        figures = Yaml.parse("[transcript.wer, garb.wer]" if models else "[text.perplexity, text.oov_rate]", str(path))
        tables = {"results": TablePlan(figures.items(), list(systems), list(subsets), list(models), None)}
    return Plan(
        models=models,
        test=existing_path(given["test"]) if "test" in given else None,
        where=section("where"),
        resample_by=given.get("resample_by"),
        coverage=_name(given.get("coverage"), systems, "system"),
        subsets=subsets,
        systems=systems,
        tables=tables,
        analyses=section("analyses"),
    )


def one_of(name: str, known: Collection[str], kind: str, place: Place | None) -> str:
    """Return ``name`` if it is known, and otherwise say which known ones are like it."""
    if name not in known:
        raise K2garbError(f"There is no {kind} {name!r}", place, suggestion(name, known) if known else "Define it")
    return name


def known_keys(section: Yaml, keys: Collection[str]) -> dict[str, Yaml]:
    """Return a mapping's members, whose keys may be in any case and have - for _."""
    return {
        one_of(key.lower().replace("-", "_"), keys, "key", value.place): value
        for key, value in section.members().items()
    }


def listed(value: Yaml) -> list[Yaml]:
    """Return a list's items, or a lone value as a list of one."""
    return [value] if value.is_scalar else value.items()


def _substitute(value: Yaml, variables: Mapping[str, str], done: set[int]) -> None:
    """Fill in each ``${name}`` once. What is filled in is never read as YAML, except as a lone number or boolean."""
    node = value.node
    if id(node) in done:
        return
    done.add(id(node))
    if not value.is_scalar:
        for child in node.value:
            _substitute(Yaml(child[1] if isinstance(child, tuple) else child, value.path), variables, done)
    elif _VARIABLE.search(node.value):
        node.value = _VARIABLE.sub(
            lambda use: variables[one_of(use[1], variables, "variable", value.place)], node.value
        )
        node.tag = yaml.resolver.Resolver().resolve(yaml.ScalarNode, node.value, (True, False))


def _mapping(members: Mapping[str, Yaml], at: Yaml) -> Yaml:
    pairs = [(yaml.ScalarNode("tag:yaml.org,2002:str", key), value.node) for key, value in members.items()]
    return Yaml(yaml.MappingNode("tag:yaml.org,2002:map", pairs, at.node.start_mark), at.path)


def _system(name: str, section: Yaml) -> System:
    if section.is_scalar:
        if section.text().lower() != GREEDY:
            raise K2garbError(f"The system {name} has no keys", section.place, f"Give those of a build, or {GREEDY}")
        return System({"": Variant(name, "", section.place)})
    members = section.members()
    sweep = members.pop("sweep", None)
    if sweep is None:
        return System({"": _variant(name, "", _mapping(members, section))})
    if len(sweep.members()) != 1:
        raise K2garbError("A sweep has one key", sweep.place, "Write it as sweep: {order: [2, 3]}")
    ((key, values),) = sweep.members().items()
    points = values.members() if values.is_mapping else _labelled(listed(values))
    if not points:
        raise K2garbError("The sweep has no values", values.place, "List some")
    variants = {label: _variant(name, label, _mapping({**members, key: at}, section)) for label, at in points.items()}
    return System(variants, key)


def _labelled(values: Iterable[Yaml]) -> dict[str, Yaml]:
    return {"default" if value.value() is None else value.text(): value for value in values}


def _variant(name: str, label: str, section: Yaml) -> Variant:
    members = section.members()
    lang = members.pop("lang", None)
    config = config_from_yaml(_mapping(members, section))
    if lang and config != Config(settings=config.settings):
        raise K2garbError("A stored language is already built", lang.place, "Give only settings beside lang")
    return Variant(name, label, section.place, config, existing_path(lang) if lang else None)


def _name(value: Yaml | None, known: Collection[str], kind: str) -> str | None:
    return one_of(value.text(), known, kind, value.place) if value else None


def _table(section: Yaml, *defined: Collection[str]) -> TablePlan:
    given = known_keys(section, ("figures", "systems", "subsets", "models", "baseline"))
    if "figures" not in given or not listed(given["figures"]):
        raise K2garbError("The table has no figures", section.place, "Add, for example, figures: [transcript.wer]")
    systems, subsets, models = (
        [one_of(item.text(), known, key[:-1], item.place) for item in listed(given[key])] if key in given else [*known]
        for key, known in zip(("systems", "subsets", "models"), defined, strict=True)
    )
    baseline = _name(given.get("baseline"), defined[0], "system")
    return TablePlan(listed(given["figures"]), systems, subsets, models, baseline)
