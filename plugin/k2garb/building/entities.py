"""Slots as other toolkits label them: a list of entities, marks in the text, or Rasa's YAML."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from k2garb.config.yaml import Yaml
from k2garb.errors import K2garbError, Place
from k2garb.manifests.jsonl import Row
from k2garb.manifests.table import json_cell

_MARKED = re.compile(r"\[([^\[\]]+)\](?:\(([^()\s:]+)(?::([^()]+))?\)|(\{[^{}]*\}))")
_EXAMPLE = '{"entity": "city", "value": "Rome"}'
_NAME_KEYS = ("role", "entity", "slot", "name")


def with_entities_as_slots(row: Row) -> Row:
    """Return the row with plain text, and with its entities under ``slots``."""
    text, entities = row.cells.get("text"), row.cells.get("slots")
    if isinstance(entities, str) and entities.startswith("["):
        entities = json_cell(entities, "slots", row.place, f"[{_EXAMPLE}]")
    if not entities and isinstance(text, str) and (marks := list(_MARKED.finditer(text))):
        text, entities = _MARKED.sub(r"\1", text), [_marked_entity(mark, row.place) for mark in marks]
    if not isinstance(entities, list):
        return row
    slots = defaultdict(list)
    for entity in entities:
        name = next((entity[key] for key in _NAME_KEYS if entity.get(key)), None) if isinstance(entity, dict) else None
        if not isinstance(name, str) or "value" not in entity:
            raise K2garbError(f"The entity {entity!r:.60} lacks a name or a value", row.place, f"Write {_EXAMPLE}")
        slots[name].append(entity["value"])
    values = {name: each if len(each) > 1 else each[0] for name, each in slots.items()}
    return Row(row.place, {**row.cells, "text": text, "slots": values})


def rasa_rows(text: str, path: str) -> Iterator[Row]:
    """Yield the examples of each intent under ``nlu``. Synonyms, regular expressions and lookups are passed over."""
    document = Yaml.parse(text, path)
    if not document.is_mapping or "nlu" not in document.members():
        raise K2garbError("The YAML has no key 'nlu'", Place(path, 1), "Give Rasa's training data, or a table")
    for entry in map(Yaml.members, document.members()["nlu"].items()):
        if "intent" in entry and "examples" in entry:
            for place, example in _examples(entry["examples"]):
                yield Row(place, {"text": example, "intent": entry["intent"].text()})


def _marked_entity(mark: re.Match[str], place: Place) -> dict[str, Any]:
    said, name, value, details = mark.groups()
    if details:
        return {"value": said, **json_cell(details, "text", place, f"[Rome]{_EXAMPLE}")}
    return {"entity": name, "value": value or said}


def _examples(examples: Yaml) -> Iterator[tuple[Place, str]]:
    if examples.is_scalar:
        for number, line in enumerate(examples.text().split("\n"), (examples.place.line or 0) + 1):
            yield Place(examples.path, number), line.strip().removeprefix("-")
    else:
        for item in examples.items():
            yield item.place, (item.members().get("text", item) if item.is_mapping else item).text()
