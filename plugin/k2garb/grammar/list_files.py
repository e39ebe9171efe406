"""Files of list entries that have values or context, such as a home's entities with their domains."""

import re
from typing import Any

from k2garb.config.yaml import Yaml
from k2garb.errors import K2garbError, Place
from k2garb.files import Pathlike, plain_suffix, read_text
from k2garb.grammar.lists import ListEntry, list_entries
from k2garb.manifests.jsonl import strict
from k2garb.manifests.table import column_names, read_table

_SECTIONS = {"name": "entities", "area": "areas", "floor": "floors"}
_COLUMNS = column_names(name="friendly_name in", domain="", entity_id="", device_class="", aliases="alias", out="")
_HEADER = re.compile(r"""(?:^|[,;|\t])[ "]*(?:domain|entity[ _-]?id)[ "]*(?:$|[,;|\t])""", re.IGNORECASE | re.MULTILINE)


def read_entries(name: str, path: Pathlike) -> tuple[ListEntry, ...] | None:
    """Read the list ``name`` from YAML, JSON or a table with a ``domain`` or ``entity_id`` column.

    YAML and JSON hold the entries alone, under hassil's ``lists`` or ``values``, or under ``entities``, ``areas`` and
    ``floors``. Return None for any other file, such as a name a line or names with weights.
    """
    suffix = plain_suffix(path)
    if suffix in (".yaml", ".yml", ".json"):
        return _yaml_entries(name, path)
    if suffix in (".csv", ".tsv") and _HEADER.search(read_text(path)):
        rows = [(row.place, _table_fields(row.cells)) for row in strict(read_table(path, _COLUMNS))]
        return _placed(name, rows)
    return None


def _yaml_entries(name: str, path: Pathlike) -> tuple[ListEntry, ...] | None:
    text = read_text(path)
    if not re.search(r"^[^#\n]*:", text, re.MULTILINE):
        return None
    node = top = Yaml.parse(text, str(path))
    for key in ("lists", _SECTIONS.get(name, name), name, "values"):
        if node.is_mapping and key in node.members():
            node = node.member(key)
    is_sequence = not node.is_mapping and not node.is_scalar
    has_section = top.is_mapping and bool(top.members().keys() & {"lists", "values", *_SECTIONS.values()})
    if is_sequence and (has_section or any(_is_entry(item) for item in node.items())):
        return _placed(name, [(item.place, _yaml_fields(item)) for item in node.items()])
    if has_section:
        remedy = f"Put its entries under '{_SECTIONS.get(name, name)}:'"
        raise K2garbError(f"The file has no entries for the list {name}", node.place, remedy)
    return None


def _is_entry(item: Yaml) -> bool:
    return item.is_mapping and bool(item.members().keys() & {"name", "in"})


def _yaml_fields(item: Yaml) -> str | dict[str, Any]:
    """Names stay text, so that a light called "on" or "1.10" keeps its name."""
    if item.is_scalar:
        return item.text()
    members = item.members()
    fields = {key: value.text() if key in ("name", "in") else value.value() for key, value in members.items()}
    if isinstance(fields.get("aliases"), list):
        fields["aliases"] = [alias.text() for alias in members["aliases"].items()]
    return fields


def _table_fields(cells: dict[str, Any]) -> dict[str, Any]:
    fields = {column: cell for column, cell in cells.items() if cell}
    aliases = [alias.strip() for alias in re.split("[,;|]", fields.get("aliases", "")) if alias.strip()]
    return fields | {"aliases": aliases}


def _placed(name: str, rows: list[tuple[Place, Any]]) -> tuple[ListEntry, ...]:
    entries: list[ListEntry] = []
    for place, fields in rows:
        try:
            entries += list_entries([fields], name)
        except K2garbError as error:
            raise error.placed(place) from None
    return tuple(entries)
