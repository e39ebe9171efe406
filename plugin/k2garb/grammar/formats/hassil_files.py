"""Several hassil files merged into one set of intents, lists and rules, as Home Assistant merges them."""

from dataclasses import dataclass, field
from typing import Any

from k2garb.config.yaml import Yaml
from k2garb.errors import K2garbError, Place
from k2garb.grammar.tree import Condition

SECTIONS = frozenset(("intents", "lists", "expansion_rules", "skip_words", "settings", "responses"))
"""A hassil file has at least one of these."""


@dataclass
class DataBlock:
    """Sentences that share fixed slots, a response and a context.

    :param custom: whether they are the user's own, which win over the published ones.
    """

    source: Yaml
    slots: dict[str, Any]
    response: str | None
    condition: Condition
    custom: bool


@dataclass
class IntentSet:
    """What the files define. A list has all its definitions, since later ones add values to it."""

    language: str | None = None
    ignore_whitespace: bool = False
    intents: dict[str, list[DataBlock]] = field(default_factory=dict)
    places: dict[str, Place] = field(default_factory=dict)
    lists: dict[str, list[Yaml]] = field(default_factory=dict)
    rules: dict[str, Yaml] = field(default_factory=dict)
    skip_words: list[str] = field(default_factory=list)

    def add_file(self, top: Yaml, custom: bool = False, replace_lists: bool = False) -> None:
        """Add a file in hassil's own layout. Its rules replace those of the same name."""
        members = top.members()
        self.language = self.language or declared_language(top)
        if setting := top.section("settings").get("ignore_whitespace"):
            self.ignore_whitespace = bool(setting.value())
        for name, source in top.section("lists").items():
            self.lists[name] = [source] if replace_lists else [*self.lists.get(name, ()), source]
        self.rules |= top.section("expansion_rules")
        if "skip_words" in members:
            self.skip_words += [each.text() for each in members["skip_words"].items()]
        for name, intent in top.section("intents").items():
            self.add_sentences(name, intent, custom)

    def add_sentences(self, intent: str, source: Yaml, custom: bool = False, combination: Yaml | None = None) -> None:
        """Add an intent's ``data``. ``combination`` is its entry in the repository's ``intents.yaml``."""
        self.places.setdefault(intent, source.place)
        blocks = [_block(data, combination, custom) for data in source.member("data").items()]
        self.intents.setdefault(intent, []).extend(blocks)


def declared_language(top: Yaml) -> str | None:
    return top.member("language").text() if "language" in top.members() else None


def _block(data: Yaml, combination: Yaml | None, custom: bool) -> DataBlock:
    members = data.members()
    slots, required, excluded = (
        {key: value.value() for key, value in data.section(name).items()}
        for name in ("slots", "requires_context", "excludes_context")
    )
    if "name_domains" in members:
        required["domain"] = _name_domains(members["name_domains"], combination)
    elif "inferred_domain" in members:
        slots["domain"] = members["inferred_domain"].value()
    if combination and (area := combination.members().get("context_area")) and area.value():
        required["area"] = {"slot": True}
    response = members["response"].text() if "response" in members else None
    return DataBlock(data, slots, response, _condition(required, excluded), custom)


def _name_domains(source: Yaml, combination: Yaml | None) -> list[str]:
    if source.is_scalar:
        groups = combination.section("name_domain_groups") if combination else {}
        if source.text() not in groups:
            remedy = "List the domains here, or keep the file in the repository whose intents.yaml defines the group"
            raise K2garbError(f"There is no group of domains named {source.text()!r}", source.place, remedy)
        source = groups[source.text()]
    return [domain.text() for domain in source.items()]


def _condition(required: dict[str, Any], excluded: dict[str, Any]) -> Condition:
    def values(written: Any) -> list[Any] | None:
        value = written.get("value") if isinstance(written, dict) else written
        return value if value is None or isinstance(value, list) else [value]

    copies = {key: written.get("slot") for key, written in required.items() if isinstance(written, dict)}
    return Condition(
        {key: values(written) for key, written in required.items()},
        {key: values(written) or [] for key, written in excluded.items()},
        {key: slot if isinstance(slot, str) else key for key, slot in copies.items() if slot},
    )
