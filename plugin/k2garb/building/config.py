"""What to build: the options of ``k2garb build``, and the YAML file that says the same."""

import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields, replace
from itertools import starmap
from pathlib import Path
from typing import Any, NamedTuple

from k2garb.building.list_files import Members, bare_name, from_yaml, read_list
from k2garb.config.schema import ChoiceByIntent, Kind, Phrases, locale_code, schema, suggestion
from k2garb.config.yaml import Yaml
from k2garb.decimals import is_number, read_number
from k2garb.errors import K2garbError, Place
from k2garb.files import Pathlike, read_text
from k2garb.grammar import Grammar, ListEntry, list_entries, read_entries
from k2garb.language import defaults
from k2garb.lm.training.options import Options
from k2garb.settings import Settings

_BIGRAM = {"lm": "ngram", "order": 2}
PRESETS: dict[str, dict[str, Any]] = {
    "grammar": {"lm": "grammar"},
    "slm1": {**_BIGRAM, "smoothing": "absolute"},
    "slm1+g": {**_BIGRAM, "smoothing": "absolute", "garbage_probability": 0.05},
    "slm2": {**_BIGRAM, "smoothing": "katz"},
}
"""The four systems of ten Bosch's paper."""

NO_PARSER = "none"

_FIELD_NAMES = {"global": "global_"}


class RuleList(NamedTuple):
    """The entries that replace a rule of the grammar, and where they were given."""

    name: str
    entries: tuple[ListEntry, ...]
    place: Place | None = None


@dataclass(frozen=True)
class Scope:
    """What one dialogue state has of its own, or the global commands.

    :param rules: rules of any of the configuration's grammars, each with the place that names it, if any.
    """

    grammar: tuple[Pathlike, ...] = ()
    rules: Mapping[str, Place | None] = field(default_factory=dict)
    text: tuple[Pathlike, ...] = ()
    heldout: tuple[Pathlike, ...] = ()


@dataclass(frozen=True)
class Config:
    """Everything that a build reads. docs/building.md describes each field.

    :param class_rules: the grammar's rules to make classes, each with the place that names it, if any.
    :param options: fields of :class:`Options`, which override the preset's.
    :param settings: fields of :class:`Settings`, likewise.
    """

    grammar: tuple[Pathlike, ...] = ()
    text: tuple[Pathlike, ...] = ()
    heldout: tuple[Pathlike, ...] = ()
    classes: tuple[Pathlike | Members, ...] = ()
    class_rules: Mapping[str, Place | None] = field(default_factory=dict)
    lists: tuple[RuleList, ...] = ()
    arpa: Pathlike | None = None
    g: Pathlike | None = None
    words: Pathlike | None = None
    vocab: Pathlike | None = None
    lexicon: Pathlike | None = None
    group: str | None = None
    intent: str | None = None
    locale: str | None = None
    labels: bool | None = None
    parser: str | None = None
    garbage_from_text: bool | None = None
    preset: str | None = None
    states: Mapping[str, Scope] = field(default_factory=dict)
    global_: Scope | None = None
    options: Mapping[str, Any] = field(default_factory=dict)
    settings: Mapping[str, Any] = field(default_factory=dict)

    def overridden(self, other: "Config") -> "Config":
        """Return this with all that ``other`` gives. Its files replace those of the same kind or list."""
        given = {name: value for name, value in vars(other).items() if value not in (None, (), {})}
        merged = {
            "lists": tuple({each.name: each for each in (*self.lists, *other.lists)}.values()),
            "options": {**self.options, **other.options},
            "settings": {**self.settings, **other.settings},
        }
        return replace(self, **{**given, **merged})

    def locale_with(self, grammar: Grammar | None) -> str:
        """Return the locale that the grammar declares, or else this one's, without a region."""
        return (grammar.locale if grammar else None) or locale_code(self.locale)

    def resolved(self) -> tuple[Options, Settings]:
        """Return the options and settings, checked, on top of the preset's."""
        preset = preset_options(self.preset) if self.preset else {}
        if self.options.get("garbage_ratio"):
            preset.pop("garbage_probability", None)
        options = Options().updated(preset).updated(self.options)
        settings = Settings().updated({} if options.lm == "grammar" else defaults.NGRAM)
        return options, settings.updated(defaults.PRESET if self.preset else {}).updated(self.settings)


def preset_options(name: str, place: Place | None = None) -> dict[str, Any]:
    """Return a preset's options."""
    if name.lower() not in PRESETS:
        raise K2garbError(f"There is no preset {name!r}", place, f"Use one of: {', '.join(PRESETS)}")
    return dict(PRESETS[name.lower()])


def read_config(path: Pathlike) -> Config:
    """Read a configuration. Its paths are relative to its own folder."""
    text = read_text(path)
    if not re.search(r"^\s*[^#\s]", text, re.MULTILINE):
        raise K2garbError("The configuration is empty", Place(str(path)), "Give a grammar or text")
    return config_from_yaml(Yaml.parse(text, str(path)))


def config_from_yaml(section: Yaml) -> Config:
    """Read one mapping. Options and settings stand in it directly, or under ``options`` and ``settings``."""
    found: dict[str, Any] = {}
    options: dict[str, Any] = {}
    settings: dict[str, Any] = {}
    own = [each.name for each in fields(Config)]
    pairs = list(section.members().items())
    for key, value in pairs:
        name = _name(key)
        if name in ("options", "settings"):
            pairs += value.members().items()
        elif name in schema(Options):
            options[name] = _typed(value, schema(Options)[name].kind)
            Options().updated(options, value.place)
        elif name in schema(Settings):
            settings[name] = _typed(value, schema(Settings)[name].kind)
            Settings().updated(settings, value.place)
        elif name in own:
            found[name] = _field(name, value)
        else:
            keys = [*(each.rstrip("_") for each in own), *schema(Options), *schema(Settings)]
            raise K2garbError(f"Unknown key {key!r}", value.place, suggestion(name, keys))
    return Config(**found, options=options, settings=settings)


def _name(key: str) -> str:
    name = key.lower().replace("-", "_")
    return _FIELD_NAMES.get(name, name)


def _scope(value: Yaml, keys: tuple[str, ...]) -> Scope:
    """Read a mapping with some of these keys, or just grammar files."""
    if not value.is_mapping:
        return Scope(_field("grammar", value))
    found = {}
    for key, each in value.members().items():
        if _name(key) not in keys:
            raise K2garbError(
                f"{key!r} has no meaning here", each.place, f"Use {', '.join(keys)}, or move it to the top"
            )
        found[_name(key)] = _field("class_rules" if _name(key) == "rules" else _name(key), each)
    return Scope(**found)


def _field(name: str, value: Yaml) -> Any:
    if value.is_scalar and value.value() is None:
        return getattr(Config(), name)
    return _READERS[name](value) if name in _READERS else value.text()


def _items(value: Yaml) -> list[Yaml]:
    return [value] if value.is_scalar or value.is_mapping else value.items()


def _states(value: Yaml) -> dict[str, Scope]:
    keys = tuple(each.name for each in fields(Scope))
    return {state: _scope(each, keys) for state, each in value.members().items()}


def _flag(value: Yaml) -> bool:
    if not isinstance(flag := value.value(), bool):
        raise K2garbError(f"{value.text()!r} is neither true nor false", value.place, "Give one of those")
    return flag


def _preset(value: Yaml) -> str:
    preset_options(value.text(), value.place)
    return value.text()


def _typed(value: Yaml, kind: Kind) -> Any:
    """Return a value for a field of this kind. YAML alone would take 1e-3 for text, and the word "no" for false."""
    if isinstance(kind, ChoiceByIntent) and value.is_mapping:
        return {intent: each.text() for intent, each in value.members().items()}
    if isinstance(kind, Phrases):
        return [item.text() for item in ([value] if value.is_scalar else value.items()) if item.text()]
    text = value.text().strip()
    if re.fullmatch(r"[-+]?\d{1,18}", text):
        return int(text)
    return read_number(text, value.place) if is_number(text) else value.value()


def existing_path(value: Yaml) -> Path:
    """Return the path that a value gives from its own file's folder."""
    path = Path(value.path).parent / os.path.expanduser(value.text().replace("\\", "/"))
    if not os.path.exists(path):
        raise K2garbError(f"There is no file {path}", value.place, "Give its path from this file's folder")
    return path


def _members(name: str, value: Yaml) -> Members:
    """Read ``name: file`` or ``name: [members]``."""
    return read_list(name, existing_path(value)) if value.is_scalar and value.text() else from_yaml(name, value)


def _classes(value: Yaml) -> tuple[Pathlike | Members, ...]:
    sources: list[Pathlike | Members] = []
    for item in _items(value):
        sources += starmap(_members, item.members().items()) if item.is_mapping else [existing_path(item)]
    return tuple(sources)


def _rule_list(name: str, value: Yaml) -> RuleList:
    """Entries with a context, such as Home Assistant's entities, are mappings."""
    entries = None
    if value.is_scalar and value.text():
        entries = read_entries(name, existing_path(value))
    elif not value.is_mapping and any(item.is_mapping for item in value.items()):
        entries = list_entries([item.value() if item.is_mapping else item.text() for item in value.items()], name)
    if entries is None:
        entries = list_entries(list(_members(name, value).weights))
    return RuleList(bare_name(name), entries, value.place)


_READERS: dict[str, Callable[[Yaml], Any]] = {
    **dict.fromkeys(("grammar", "text", "heldout"), lambda value: tuple(map(existing_path, _items(value)))),
    **dict.fromkeys(("arpa", "vocab", "lexicon", "g", "words"), existing_path),
    **dict.fromkeys(("garbage_from_text", "labels"), _flag),
    "classes": _classes,
    "class_rules": lambda value: {bare_name(item.text()): item.place for item in _items(value)},
    "lists": lambda value: tuple(starmap(_rule_list, value.members().items())),
    "states": _states,
    "global_": lambda value: _scope(value, ("grammar", "rules")),
    "locale": lambda value: locale_code(value.text(), value.place),
    "preset": _preset,
}
