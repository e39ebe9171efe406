"""Finding built-in and third-party extensions by name."""

from collections.abc import Mapping
from typing import Any

from k2garb.errors import K2garbError


def _entry_points(group: str) -> dict[str, Any]:
    from importlib.metadata import entry_points

    return {point.name: point for point in entry_points(group=group)}


def plugin_names(group: str, builtin: Mapping[str, Any]) -> list[str]:
    """Return the built-in names, then those that installed packages register in the entry-point ``group``."""
    return list(dict.fromkeys([*builtin, *_entry_points(group)]))


def find_plugin(group: str, name: str, builtin: Mapping[str, Any]) -> Any:
    """Return the object called ``name``. A class is instantiated with no arguments."""
    if name in builtin:
        found = builtin[name]
    elif point := _entry_points(group).get(name):
        try:
            found = point.load()
        except (ImportError, AttributeError) as error:
            raise K2garbError(f"Cannot load {point.value}: {error}", remedy="Reinstall its package") from error
    else:
        known = ", ".join(plugin_names(group, builtin))
        raise K2garbError(f"There is no {name!r} in {group}", remedy=f"Choose one of: {known}")
    return found() if isinstance(found, type) else found
